import base64
import re
from datetime import UTC, datetime, timedelta

from tests.trackers.servers.base import START, Server, at, stamp

CLOUD_ID = "11111111-2222-3333-4444-555555555555"
_UNSEEN = 404, {"errorMessages": ["Issue does not exist or you do not have permission to see it."]}


class FakeJira(Server):
    """Flavours: cloud, datacenter, gateway. Issues are WID-<number>; Cloud's user is dev@example.com.

    A gateway serves the Cloud site `site` below /ex/jira/. A site with `scoped` treats the token as none.
    """

    def __init__(self, flavour="datacenter", *, window=10_000, site=None, scoped=False, **options):
        super().__init__(**options, **{"prefix": f"/ex/jira/{CLOUD_ID}"} if flavour == "gateway" else {})
        self.cloud, self.window, self.remote_links = flavour != "datacenter", window, {}
        self.site, self.scoped, self.keys = site or self, scoped, {}
        self.internal = None  # For a Service Management project: the texts of its internal comments.
        self.browser_path = "/browse/WID"

    def move(self, number, key, minute):
        self.keys[number], self.items[number]["changed"] = key, at(minute)

    def route(self, path, request):
        if re.fullmatch(r"/rest/api/\d/serverInfo", path):
            return 200, {"baseUrl": self.site.url, "deploymentType": "Cloud" if self.cloud else "Server"}
        if path == "/_edge/tenant_info":
            return (200, {"cloudId": CLOUD_ID}) if self.cloud else None
        if self.cloud and re.fullmatch(r"/rest/api/\d/search", path):
            return 410, {"errorMessages": ["The requested API has been removed."]}
        if self.scoped:
            return (
                (401, "Client must be authenticated") if path.endswith("/myself") else (200, {"issues": []})
            )
        basic = "Basic " + base64.b64encode(f"dev@example.com:{self.token}".encode()).decode()
        if self.token and request.headers.get("authorization") != (
            basic if self.cloud else f"Bearer {self.token}"
        ):
            return 401, {"errorMessages": ["Log in first"]}
        if path == "/rest/api/2/myself":
            return 200, {"displayName": "Dev"}
        if path == "/rest/api/2/project":
            return 200, [
                {"id": "100", "key": "WID", "name": "Widget"},
                {"id": "101", "key": "GEAR", "name": "Gears"},
            ]
        if self.cloud and (request.method, path) == ("POST", "/rest/api/3/search/approximate-count"):
            return 200, {"count": len(self.matches(request.json["jql"]))}
        if path == ("/rest/api/3/search/jql" if self.cloud else "/rest/api/2/search"):
            return self.search(request)
        if found := re.match(r"/(?:secure/attachment|rest/api/3/attachment/content)/(\d+)", path):
            return 200, self.files[int(found[1])]["content"]
        if found := re.fullmatch(r"/rest/api/\d/issue/WID-(\d+)(?:/(comment|remotelink))?", path):
            number = int(found[1])
            if number in self.forbidden or number not in self.items:
                return _UNSEEN
            if found[2] == "comment":
                return 200, self.comments(
                    self.items[number], int(request.get("startAt", 0)), request.get("expand")
                )
            return 200, self.remote_links.get(number, []) if found[2] else self.issue(
                self.items[number], request
            )
        return None

    def matches(self, jql):
        since = datetime.fromtimestamp(int(re.search(r"updated >= (\d+)", jql)[1]) / 1000, UTC)
        project = re.search(r'project = "(\w+)"', jql)
        return [
            i for i in self.changed_since(since) if not project or self.key(i).startswith(f"{project[1]}-")
        ]

    def search(self, request):
        jql = request.get("jql", "")
        if "updated >=" not in jql or jql.count("ORDER BY") > 1:
            return 400, {"errorMessages": ["Error in the JQL Query"]}
        if not self.cloud and re.search(r'project = "(?!WID"|GEAR")', jql):  # Cloud just finds nothing.
            return 400, {"errorMessages": ["The value does not exist for the field 'project'."]}
        items = self.matches(jql)[:: 1 if "ORDER BY updated ASC" in jql else -1]
        start = int(request.get("nextPageToken", "t0")[1:] if self.cloud else request.get("startAt", 0))
        end = start + min(self.page_size, int(request.get("maxResults", 50)))
        issues = [self.issue(i, request) if request.get("fields") else {"id": "1"} for i in items[start:end]]
        if self.cloud:
            return 200, {"issues": issues, **({"nextPageToken": f"t{end}"} if end < len(items) else {})}
        return 200, {"issues": issues if end <= self.window else [], "startAt": start, "total": len(items)}

    def key(self, item):
        return self.keys.get(item["number"], f"WID-{item['number']}")

    def issue(self, item, request):
        project_type = "software" if self.internal is None else "service_desk"
        fields = {
            "summary": item["title"],
            "description": self.rich(item["text"]),
            "project": {"id": "100", "key": "WID", "name": "Widget", "projectTypeKey": project_type},
            "issuetype": {"id": "1", "name": "Bug"},
            "status": {"name": "New", "statusCategory": {"key": "new"}},
            "security": None,
            "created": START.strftime("%Y-%m-%dT%H:%M:%S.000+0000"),
            "updated": (item["changed"] - timedelta(hours=5)).strftime("%Y-%m-%dT%H:%M:%S.000-0500"),
            "comment": self.comments(item, 0),
            "attachment": [self.attachment(file) for file in self.files_of(item["number"])],
        }
        issue = {"id": str(item["number"]), "key": self.key(item), "fields": fields | item["extra"]}
        if item["number"] in self.keys and "changelog" in request.get("expand", ""):
            change = {"field": "Key", "fromString": f"WID-{item['number']}", "toString": issue["key"]}
            issue["changelog"] = {"histories": [{"items": [change]}]}
        return issue

    def attachment(self, file):
        path = "rest/api/3/attachment/content/{id}" if self.cloud else "secure/attachment/{id}/{name}"
        details = {"filename": file["name"], "size": len(file["content"]), "mimeType": file["type"]}
        return (
            {"id": str(file["id"]), "content": f"{self.site.url}/{path.format(**file)}"}
            | details
            | file["extra"]
        )

    def comments(self, item, start, expand=None):
        thread = [
            {"id": str(n), "body": self.rich(text), "created": stamp(at(n))} | self.audience(text, expand)
            for n, text in enumerate(item["comments"], 1)
        ]
        return {"comments": thread[start : start + self.page_size], "startAt": start, "total": len(thread)}

    def audience(self, text, expand):
        is_internal = text in (self.internal or ())
        if self.cloud:
            return {"jsdPublic": not is_internal}
        if is_internal and expand == "properties":
            return {"properties": [{"key": "sd.public.comment", "value": {"internal": True}}]}
        return {}

    def rich(self, text):
        paragraph = {"type": "paragraph", "content": [{"type": "text", "text": text}]}
        return {"type": "doc", "version": 1, "content": [paragraph]} if self.cloud else text

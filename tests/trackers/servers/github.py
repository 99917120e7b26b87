import re
from datetime import datetime, timedelta

from tests.trackers.servers.base import START, Server, at, stamp


class FakeGitHub(Server):
    """The repository acme/widget. REST pages past `last_page` are refused, as on large repositories.

    `graph` holds, by issue, what only GraphQL tells. A server that `lacks` a field refuses a query with it.
    """

    def __init__(self, api="/api/v3", *, last_page=10, lacks=(), **options):
        super().__init__(**options)
        self.api, self.repository, self.last_page = api, f"{api}/repos/acme/widget", last_page
        self.graph, self.lacks, self.written = {}, lacks, {}
        self.browser_path = "/acme/widget/issues"

    def add(self, number, minute=0, **details):
        super().add(number, minute, **details)
        for place, text in enumerate(self.items[number]["comments"], 1):
            self.written.setdefault((number, place, text), at(minute))

    def add_pull(self, number, minute, text, *, merged=True, title="Mend it", state="closed"):
        link = f"{self.url}/acme/widget/pull/{number}"
        pull = {"html_url": link, "merged_at": stamp(at(minute)) if merged else None}
        self.add(number, minute, title=title, text=text, state=state, html_url=link, pull_request=pull)

    def attach(self, number, name, content, media_type="text/plain"):
        file = super().attach(number, name, content, media_type)
        self.items[number]["text"] += f"\n\n[{name}]({self.url}/user-attachments/files/{file}/{name})"
        return file

    def route(self, path, request):
        signed_in = "authorization" in request.headers
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return 401, {"message": "Bad credentials"}
        if found := re.match(r"/user-attachments/files/(\d+)/", path):
            return 200, self.files[int(found[1])]["content"]
        if (request.method, path) == ("POST", self.api.removesuffix("/v3") + "/graphql"):
            return (
                self.graphql(**request.json) if signed_in else (401, {"message": "Requires authentication"})
            )
        if path == f"{self.api}/search/issues":
            since = re.search(r"updated:>=(\S+)", request.get("q"))
            labels = [set(re.findall(r'"(.*?)"', term)) for term in request.get("q").split("label:")[1:]]
            items = self.issues(datetime.fromisoformat(since[1]) if since else START)
            return 200, {"total_count": sum(all(_labels(item) & names for names in labels) for item in items)}
        found = re.fullmatch(rf"{self.repository}(/issues(?:/(\d+))?(/comments)?)?", path)
        if not found:
            return None
        if not found[1]:
            return 200, {"full_name": "acme/widget"}
        if not found[2]:
            return self.listing(request, comments=bool(found[3]))
        if int(found[2]) in self.forbidden or int(found[2]) not in self.items:
            return 410, {"message": "This issue was deleted"}
        item = self.items[int(found[2])]
        return self.page(request, self.comments(item)) if found[3] else (200, self.issue(item))

    def listing(self, request, comments):
        since = request.get("since", "")
        if comments:
            rows = [comment for item in self.items.values() for comment in self.comments(item)]
        else:
            rows = map(self.issue, self.items.values())
            rows = [issue for issue in rows if request.get("state", "open") in ("all", issue["state"])]
        rows = sorted(
            (row for row in rows if row["updated_at"] > since), key=lambda r: (r["updated_at"], r["id"])
        )
        return self.page(request, rows if request.get("direction") == "asc" else rows[::-1])

    def page(self, request, rows):
        if int(request.get("page", 1)) > self.last_page:
            return 422, {"message": "Pagination with the page parameter is not supported for large datasets"}
        return 200, *self.slice(request, rows, 30)

    def issue(self, item):
        return {
            "id": item["number"],
            "number": item["number"],
            "title": item["title"],
            "body": item["text"],
            "state": "open",
            "labels": [],
            "user": {"login": "dev"},
            "html_url": f"{self.url}/acme/widget/issues/{item['number']}",
            "comments": len(item["comments"]),
            "created_at": stamp(START),
            "updated_at": stamp(item["changed"]),
            **item["extra"],
        }

    def comments(self, item):
        return [
            {
                "id": item["number"] * 1000 + place,
                "body": text,
                "user": {"login": "dev"},
                "html_url": f"{self.issue(item)['html_url']}#issuecomment-{place}",
                "issue_url": f"{self.url}{self.repository}/issues/{item['number']}",
                "created_at": stamp(START + timedelta(seconds=place)),
                "updated_at": stamp(self.written.get((item["number"], place, text), item["changed"])),
            }
            for place, text in enumerate(item["comments"], 1)
        ]

    def issues(self, since, labels=None):
        """Given several labels, GraphQL finds the issues with any."""
        items = [item for item in self.changed_since(since) if "pull_request" not in item["extra"]]
        return [item for item in items if not labels or _labels(item) & set(labels)]

    def graphql(self, query, variables):
        """Errors come with status 200."""
        if lacked := [name for name in self.lacks if name in query]:
            return 200, {"errors": [{"message": f"Field '{lacked[0]}' doesn't exist on type 'Issue'"}]}
        if (variables["owner"], variables["name"]) != ("acme", "widget"):
            error = {"type": "NOT_FOUND", "message": "Could not resolve to a Repository with that name."}
            return 200, {"data": {"repository": None}, "errors": [error]}
        paging = variables["size"], variables["after"]
        if "pullRequests(" in query:
            items = [i for i in self.changed_since(START) if "pull_request" in i["extra"]]
            items = [i for i in items if self.pull_node(i)["state"] in variables["states"]]
            found = {"pullRequests": self.connection(items[::-1], *paging, self.pull_node)}
        elif "issue(number" in query:
            number = variables["number"]
            found = {"issue": None if number in self.forbidden else self.thread(self.items[number], *paging)}
        else:
            since, origin = (datetime.fromisoformat(variables[name]) for name in ("since", "origin"))
            found = {
                "issues": self.connection(self.issues(since, variables["labels"]), *paging, self.issue_node),
                "counted": {"totalCount": len(self.issues(origin, variables["labels"]))},
            }
        return 200, {"data": {"repository": found}}

    def connection(self, items, size, after, as_node):
        start = int(after or 0)
        end = start + min(size, self.page_size)
        info = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": [as_node(item) for item in items[start:end]], "pageInfo": info}

    def thread(self, item, size=100, after=None):
        def as_node(comment):
            return {"body": comment["body"], "createdAt": comment["created_at"], "author": comment["user"]}

        return {"comments": self.connection(self.comments(item), size, after, as_node)}

    def node(self, item):
        issue = self.issue(item)
        shared = {name: issue[name] for name in ("number", "title", "body")}
        return shared | {"url": issue["html_url"], "updatedAt": issue["updated_at"]}

    def pull_node(self, item):
        merged = item["extra"]["pull_request"]["merged_at"]
        return self.node(item) | {
            "state": "MERGED" if merged else item["extra"]["state"].upper(),
            "mergedAt": merged,
        }

    def issue_node(self, item):
        issue = self.issue(item)
        graph = self.graph.get(item["number"], {})
        return {
            **self.node(item),
            **self.thread(item),
            "state": issue["state"].upper(),
            "stateReason": issue.get("state_reason", "").upper() or None,
            "createdAt": issue["created_at"],
            "author": issue["user"],
            "labels": {"nodes": issue["labels"]},
            "timelineItems": {"nodes": []},
            **{name: value for name, value in graph.items() if name not in self.lacks},
        }


def _labels(item):
    return {label["name"] for label in item["extra"].get("labels", ())}

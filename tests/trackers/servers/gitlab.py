import re
from datetime import datetime
from urllib.parse import unquote

from tests.trackers.servers.base import START, Server, at, stamp

PROJECTS = {"acme/tools/widget": 7, "acme/tools/gears": 8}
_NOT_FOUND = 404, {"message": "404 Not found"}


class FakeGitLab(Server):
    """The group acme/tools, with the projects widget and gears. An issue's `project` says which.

    Notes need a token, even where issues do not. One that starts with "private" is internal.
    `events` holds an issue's system notes and, as dicts, its changes of state, which are no notes.
    `closers` holds its merge requests. A server without `state_events` has no route for those.
    """

    def __init__(self, *, counts_up_to=10_000, uploads_api=True, state_events=True, **options):
        super().__init__(**options)
        self.events, self.closers, self.counts_up_to, self.uploads_api = {}, {}, counts_up_to, uploads_api
        self.state_events, self.archived = state_events, set()
        self.browser_path = "/acme/tools/widget/-/issues"

    def add(self, number, minute=0, *, project="acme/tools/widget", **details):
        super().add(number, minute, **details)
        self.items[number]["project"] = project

    def attach(self, number, name, content, media_type="text/plain"):
        file = super().attach(number, name, content, media_type)
        self.items[number]["text"] += f"\n\n[{name}](/uploads/{file:032x}/{name})"
        return file

    def route(self, path, request):
        token = request.headers.get("private-token")
        if upload := re.search(r"/uploads/(\w{32})/", path):
            by_api = path.startswith("/api/v4/projects/acme%2Ftools%2Fwidget/")
            if (by_api and not self.uploads_api) or (by_api and self.token and token != self.token):
                return _NOT_FOUND
            if self.token and not by_api:
                return 200, "<html>Sign in</html>", {"Content-Type": "text/html"}
            return 200, self.files[int(upload[1], 16)]["content"]
        found = re.fullmatch(
            r"/api/v4/(projects|groups)/([^/]+)(?:/(issues\w*)(?:/(\d+)(?:/(\w+))?)?)?", path
        )
        if not found:
            return None
        if self.token and token != self.token:
            return (401, {"message": "401 Unauthorized"}) if token else _NOT_FOUND
        name = unquote(found[2])
        projects = [
            project
            for project, number in PROJECTS.items()
            if (project.startswith(f"{name}/") if found[1] == "groups" else name in (project, str(number)))
        ]
        if not (projects and found[3]):
            return (
                (200, {"full_path" if found[1] == "groups" else "namespace": name})
                if projects
                else _NOT_FOUND
            )
        if found[1] == "groups" and found[3] == "issues" and request.get("non_archived") != "false":
            projects = [project for project in projects if project not in self.archived]
        if not found[4]:
            return self.listing(request, projects, statistics=found[3] == "issues_statistics")
        item = self.items.get(int(found[4]))
        if not item or item["number"] in self.forbidden or item["project"] not in projects:
            return _NOT_FOUND
        return self.part(found[5], item, request) if found[5] else (200, self.issue(item))

    def part(self, name, item, request):
        if name in ("notes", "resource_state_events") and "private-token" not in request.headers:
            return 401, {"message": "401 Unauthorized"}
        requests = self.closers.get(item["number"], [])
        lists = {
            "notes": self.notes(item, request),
            "closed_by": [r for r in requests if f"/{item['project']}/" in r["web_url"]],
            "related_merge_requests": requests,
        }
        if self.state_events:
            lists["resource_state_events"] = [
                {"source_commit": None, "source_merge_request_id": None, "created_at": time} | event
                for event, _, time in self.history(item)
                if isinstance(event, dict)
            ]
        return self.page(request, lists[name]) if name in lists else _NOT_FOUND

    def history(self, item):
        entries = [(text, False) for text in item["comments"]]
        entries += [(event, True) for event in self.events.get(item["number"], [])]
        return [(*entry, stamp(at(place))) for place, entry in enumerate(entries, 1)]

    def listing(self, request, projects, statistics):
        items = self.changed_since(datetime.fromisoformat(request.get("updated_after", stamp(START))))
        if (request.get("order_by"), request.get("sort")) != ("updated_at", "asc"):
            items.sort(key=lambda item: -item["number"])
        issues = [self.issue(item) for item in items if item["project"] in projects]
        labels = set(filter(None, request.get("labels", "").split(",")))
        issues = [issue for issue in issues if labels <= set(issue["labels"])]
        return (
            (200, {"statistics": {"counts": {"all": len(issues)}}})
            if statistics
            else self.page(request, issues)
        )

    def page(self, request, rows):
        part, headers = self.slice(request, rows, 20)
        headers["x-next-page"] = int(request.get("page", 1)) + 1 if headers else ""
        return 200, part, headers | {"x-total": len(rows) if len(rows) <= self.counts_up_to else None}

    def issue(self, item):
        return {
            "id": 9000 + item["number"],
            "iid": item["number"],
            "project_id": PROJECTS[item["project"]],
            "title": item["title"],
            "description": item["text"],
            "state": "opened",
            "labels": [],
            "confidential": False,
            "author": {"username": "dev"},
            "web_url": f"{self.url}/{item['project']}/-/issues/{item['number']}",
            "user_notes_count": len(item["comments"]),
            "merge_requests_count": len(self.closers.get(item["number"], [])),
            "created_at": stamp(START),
            "updated_at": item["changed"].isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            **item["extra"],
        }

    def notes(self, item, request):
        notes = [
            {
                "body": text,
                "system": system,
                "internal": text.startswith("private"),
                "author": {"username": "dev"},
                "created_at": time,
            }
            for text, system, time in self.history(item)
            if isinstance(text, str)
        ]
        return notes if request.get("sort") == "asc" else notes[::-1]

"""After `search` in Bugzilla's WebService/Bug.pm, and its Search.pm and Quicksearch.pm."""

import base64
import re
from datetime import datetime

from tests.trackers.servers.base import START, Server, at, stamp

_VERSIONS = {"upstream": "5.2", "redhat": "5.0.4.rh99", "mozilla": "20240301.1"}
_FIELDS = {"short_desc": "summary", "bug_status": "status", "delta_ts": "last_change_time", "bug_id": "id"}
_OPERATORS = {
    "equals": lambda ours, theirs: ours == theirs,
    "substring": lambda ours, theirs: theirs in ours,
    "allwordssubstr": lambda ours, theirs: all(word in ours for word in theirs.split()),
    "anywordssubstr": lambda ours, theirs: any(word in ours for word in theirs.split()),
    "greaterthaneq": lambda ours, theirs: ours.replace("T", " ").rstrip("Z") >= theirs,
}


class FakeBugzilla(Server):
    """Flavours: upstream, redhat, mozilla. A comment that starts with "private" is private."""

    def __init__(self, flavour="upstream", *, rest="/rest", **options):
        super().__init__(**options)
        self.flavour, self.rest, self.products = flavour, rest, ["Widget", "Widget Tools", "Gearbox"]
        self.browser_path = "/buglist.cgi?product=Widget&list_id=7"

    def route(self, path, request):
        if not path.startswith(f"{self.rest}/"):
            return None
        path = path.removeprefix(self.rest)
        if path == "/version":
            return 200, {"version": _VERSIONS[self.flavour]}
        if self.flavour == "redhat" and request.get("api_key"):
            return self.error(400, 32000, "Keys in parameters are not accepted")
        key = {
            "upstream": request.get("api_key"),
            "redhat": request.headers.get("authorization", "").removeprefix("Bearer "),
            "mozilla": request.headers.get("x-bugzilla-api-key"),
        }[self.flavour]
        if self.token and key != self.token:
            return self.error(
                *(400, 306, f"The API key {key} is invalid") if key else (401, 410, "Log in first")
            )
        if path == "/product":
            return 200, {"products": [{"name": name} for name in self.products]}
        if found := re.fullmatch(r"/bug/attachment/(\d+)", path):
            file = self.files[int(found[1])]
            data = base64.b64encode(file["content"]).decode()
            return 200, {"attachments": {found[1]: self.attachment(file) | {"data": data}}, "bugs": {}}
        if found := re.fullmatch(r"/bug/(\d+)/(comment|attachment)", path):
            numbers = {int(number) for number in (found[1], *request.all("ids"))}
            if denied := numbers & self.forbidden:
                return self.error(401, 102, f"You are not authorized to access bug #{min(denied)}")
            if found[2] == "attachment":
                return 200, {"bugs": {n: list(map(self.attachment, self.files_of(n))) for n in numbers}}
            return 200, {
                "bugs": {n: {"comments": self.thread(self.items[n])} for n in numbers},
                "comments": {},
            }
        if found := re.fullmatch(r"/bug/([a-zA-Z][\w.-]*)", path):
            named = [item for item in self.items.values() if found[1] in item["extra"].get("alias", ())]
            if not named:
                return self.error(400, 100, f"'{found[1]}' is not a valid bug number nor an alias to a bug.")
            return 200, {"bugs": [self.bug(item, False) for item in named]}
        return self.search(request) if path == "/bug" else self.error(404, 32614, "No such resource")

    def search(self, request):
        parameters = {name: values[0] for name, values in request.query.items()}
        if since := parameters.get("last_change_time"):
            # A quicksearch rebuilds the parameters from the raw query, after the time has been converted.
            converted = datetime.fromisoformat(since).strftime("%Y-%m-%d %H:%M:%S")
            n = sum(bool(re.fullmatch(r"f\d+", name)) for name in parameters) + 1
            time = since if "quicksearch" in parameters else converted
            parameters |= {f"f{n}": "delta_ts", f"o{n}": "greaterthaneq", f"v{n}": time}
        if words := parameters.get("longdesc"):  # The API overrules the type that the search gives.
            parameters |= {"f99": "longdesc", "o99": "anywordssubstr", "v99": words}
        by_change = parameters.get("order") == "changeddate,bug_id"
        items = sorted(self.items.values(), key=lambda item: (by_change and item["changed"], item["number"]))
        inline = self.flavour != "upstream" and "comments" in parameters.get("include_fields", "")
        bugs = [self.bug(item, inline) for item in items]
        for name in ("product", "id", "bug_status"):
            if wanted := [part for value in request.all(name) for part in value.split(",")]:
                bugs = [bug for bug in bugs if str(bug[_FIELDS.get(name, name)]) in wanted]
        texts = {item["number"]: item["text"] for item in items}
        bugs = [
            bug
            for bug in bugs
            if _meets(bug | {"longdesc": texts.get(bug["id"])}, parameters)
            and _is_found(bug, parameters.get("quicksearch"))
        ]
        if self.flavour == "mozilla" and request.get("count_only"):
            return 200, {"bug_count": len(bugs)}
        if "_default" not in (names := parameters.get("include_fields", "_default").split(",")):
            bugs = [{name: bug[name] for name in names} for bug in bugs]
        if re.match(r"(ALL|OPEN)\+", parameters.get("quicksearch", "")):  # This drops limit and offset.
            return 200, {"bugs": bugs}
        offset, limit = int(request.get("offset", 0)), min(int(request.get("limit", 20)), self.page_size)
        totals = {"total_matches": len(bugs), "limit": limit} if self.flavour == "redhat" else {}
        return 200, {"bugs": bugs[offset : offset + limit], **totals}

    def bug(self, item, inline):
        return {
            "id": item["number"],
            "summary": item["title"],
            "product": "Widget",
            "component": ["Installer"] if self.flavour == "redhat" else "Installer",
            "status": "NEW",
            "resolution": "",
            "groups": [],
            "creation_time": stamp(START),
            "last_change_time": stamp(item["changed"]),
            **({"comments": self.thread(item)} if inline else {}),
            **item["extra"],
        }

    def thread(self, item):
        return [
            {
                "count": count,
                "text": text,
                "creator": "dev@example.com",
                "creation_time": stamp(at(count)),
                "is_private": text.startswith("private"),
            }
            for count, text in enumerate([item["text"], *item["comments"]])
        ]

    def attachment(self, file):
        details = {"file_name": file["name"], "size": len(file["content"]), "content_type": file["type"]}
        return {"id": file["id"], "is_private": 0, "is_patch": 0} | details | file["extra"]

    def error(self, status, code, message):
        return status, {"error": True, "code": code, "message": message}


def _is_found(bug, quicksearch):
    """Words in the summary, among the open bugs unless the first word is ALL."""
    words = (quicksearch or "ALL").split()
    every_state = words[0].rstrip("+") == "ALL"
    return (every_state or not bug["resolution"]) and all(
        word in bug["summary"] for word in words[every_state:]
    )


def _meets(bug, parameters):
    """The numbered conditions, in groups from OP to CP. A group that is never closed runs to the end."""
    numbers = iter(sorted(int(name[1:]) for name in parameters if re.fullmatch(r"f\d+", name)))

    def group(joiner):
        results = []
        for n in numbers:
            if (field := parameters[f"f{n}"]) == "CP":
                break
            if field == "OP":
                result = group(parameters.get(f"j{n}"))
            else:
                ours = str(bug[_FIELDS.get(field, field)])
                result = _OPERATORS[parameters[f"o{n}"]](ours, parameters[f"v{n}"])
            results.append(result != (f"n{n}" in parameters))
        return any(results) if joiner == "OR" and results else all(results)

    return group(parameters.get("j_top"))

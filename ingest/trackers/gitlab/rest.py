"""GitLab's REST issues, with their notes and the merge requests that close them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from urllib.parse import urlsplit

from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.values import Json, as_object, label
from ingest.keys import host_of, make_key
from ingest.model import Bug, Change, Comment, Link, Role
from ingest.trackers.github.rest import REOPENED, labelled_resolution
from ingest.trackers.see_also import is_revert

_ISSUE_PATH = re.compile(r"/(.+?)(?:/-)?/(?:issues(?:/incident)?|work_items)/\d+")
# The notes that GitLab itself writes. They are not translated.
_CONTINUED = re.compile(r"(marked this \w+ as a duplicate of|moved to) ([\w./+-]*)#(\d+)", re.IGNORECASE)
# As in `closed via merge request tools!12` and `closed via commit 1a2b3c4`.
_CLOSED_VIA = re.compile(
    r"""closed\ via[ ]
        (?: merge\ request\ ([\w./+-]*) !(\d+)
          | commit\ (?:([\w./+-]+)@)? ([0-9a-f]{7,64})
          | (https?://\S+) )
    """,
    re.VERBOSE,
)
_STATED_BY = {
    "status": "state",
    "keywords": "labels",
    "target_releases": "milestone",
    "assignee": "assignees",
    "private": "confidential",
}


def project_of(issue: Json) -> str:
    """The project's path on its host."""
    found = _ISSUE_PATH.fullmatch(urlsplit(label(issue.get("web_url"), "web_url") or "").path)
    if not found:
        raise InputError("the issue has no web_url that names its project")
    return found[1]


def read_issue(
    issue: Json,
    site: str,
    notes: Sequence[Json] | None,
    closers: Sequence[Json],
    states: Sequence[Json],
) -> Bug:
    """One issue; `notes` is None if they could not be had. Raises InputError if it cannot be used."""
    project = project_of(issue)
    number = values.identifier(issue.get("iid"), "iid")
    title = values.line(issue.get("title"), "title")
    if not (number and title):
        raise InputError("the issue lacks its number or its title")
    is_open = issue.get("state") != "closed"
    written = [*(notes or ()), *(_as_note(event, closers) for event in states)]
    thread = sorted(((_comment(note), bool(note.get("system"))) for note in written), key=_when)
    events = [comment for comment, is_system in thread if is_system]
    changes = _changes(closers, events, site, project, is_open)
    links = [] if is_open else _continuation(issue, events, closers, site, project)
    keywords = values.unique(
        values.named(tag, "name", "name") for tag in values.as_list(issue.get("labels"), "labels")
    )
    fixed = "FIXED" if any(change.role == "fix" for change in changes) else None
    ending = "DUPLICATE" if links else fixed or labelled_resolution(keywords)
    complete = values.stated(issue, _STATED_BY) | {"closed"}
    if notes is not None:
        complete.add("comments")
    if is_open or notes is not None:
        complete |= {"resolution", "duplicate_of"}
    return Bug(
        tracker=_tracker(site, project),
        id=number,
        url=f"{site}/{project}/-/issues/{number}",
        title=title,
        product=project,
        target_releases=values.unique([values.named(issue.get("milestone"), "title", "title")]),
        status="OPEN" if is_open else "CLOSED",
        resolution=None if is_open else ending,
        keywords=keywords,
        reporter=values.named(issue.get("author"), "username", "username"),
        assignee=values.named(
            next(iter(values.as_list(issue.get("assignees"), "assignees")), None), "username", "username"
        ),
        created=values.time(issue.get("created_at"), "created_at"),
        updated=values.time(issue.get("updated_at"), "updated_at"),
        closed=None if is_open else values.time(issue.get("closed_at"), "closed_at"),
        private=values.flag(issue.get("confidential")),
        description=values.prose(issue.get("description"), "description") or None,
        comments=[comment for comment, is_system in thread if not is_system],
        links=links,
        changes=changes,
        complete=frozenset(complete),
    )


def _tracker(site: str, project: str) -> str:
    return f"{host_of(site)}/{project.lower()}"


def _comment(note: Json) -> Comment:
    return Comment(
        values.prose(note.get("body"), "a note's body"),
        values.named(note.get("author"), "username", "username"),
        values.time(note.get("created_at"), "a note's time"),
        private=bool(note.get("internal") or note.get("confidential")),
    )


def _as_note(event: Json, closers: Sequence[Json]) -> Json:
    """A change of state, in the words of the note that GitLab wrote for it before it had such events."""
    body = label(event.get("state"), "an event's state") or ""
    number = event.get("source_merge_request_id")
    if commit := label(event.get("source_commit"), "source_commit"):
        body += f" via commit {commit}"
    elif request := next((request for request in closers if number and request.get("id") == number), None):
        body += f" via {request.get('web_url')}"
    return {"body": body, "system": True, "created_at": event.get("created_at")}


def _when(entry: tuple[Comment, bool]) -> float:
    return entry[0].created.timestamp() if entry[0].created else 0


def _resolve(reference: str | None, project: str) -> str:
    """A reference names no project for its own, and a neighbour by its last part."""
    if not reference or "/" in reference:
        return reference or project
    return f"{project.rpartition('/')[0]}/{reference}"


def _merged_at(request: Json) -> datetime | None:
    return values.time(request.get("merged_at"), "merged_at")


def _continuation(
    issue: Json, events: list[Comment], closers: Sequence[Json], site: str, project: str
) -> list[Link]:
    """The issue that this one duplicates or was moved to. A later fix shows that it was taken up again."""
    merges = [time for request in closers if (time := _merged_at(request))]
    for event in reversed(events):
        if event.text == "reopened" or (merges and event.created and event.created < max(merges)):
            return []
        if found := _CONTINUED.match(event.text):
            tracker = _tracker(site, _resolve(found[2], project))
            return [Link("duplicate_of", make_key(tracker, found[3]), found[0])]
    master = label(as_object(issue.get("_links"), "_links").get("closed_as_duplicate_of"), "the duplicate")
    route, _, number = (master or "").rpartition("/")
    if route.endswith(f"/projects/{issue.get('project_id')}/issues") and number.isdecimal():
        return [Link("duplicate_of", make_key(_tracker(site, project), number), "closed as a duplicate")]
    return []


def _changes(
    closers: Sequence[Json], events: list[Comment], site: str, project: str, is_open: bool
) -> list[Change]:
    changes: dict[str, Change] = {}
    for request in closers:
        if url := label(request.get("web_url"), "a merge request's web_url"):
            title = values.line(request.get("title"), "title") or ""
            state = request.get("state")
            role: Role = "fix" if state == "merged" and not is_open and not is_revert(title) else "mention"
            changes[url] = Change(
                url,
                role,
                f"closes this issue: {title}",
                state="merged" if state == "merged" else "unmerged",
                proposed=state in ("opened", "locked"),
            )
    closed_by: list[str] = []
    for event in events:
        if event.text == "reopened":
            changes |= {url: replace(changes[url], role="mention", evidence=REOPENED) for url in closed_by}
        elif found := _CLOSED_VIA.match(event.text):
            page = f"merge_requests/{found[2]}" if found[2] else f"commit/{found[4]}"
            url = found[5] or f"{site}/{_resolve(found[1] or found[3], project)}/-/{page}"
            changes.setdefault(url, Change(url, "mention" if is_open else "fix", found[0], state="merged"))
            closed_by.append(url)
    return list(changes.values())

"""Jira's REST issues, versions 2 and 3. Its XML and CSV are brought into this shape and read here too."""

import re
from collections.abc import Callable
from dataclasses import replace

from ingest.errors import InputError
from ingest.fields import kind_of, kinds_of, named_fields
from ingest.formats import values
from ingest.formats.values import Json, as_object, label, objects
from ingest.keys import LOCAL, host_of, make_key
from ingest.model import BY_RESOLUTION, Attachment, Bug, Comment, Link, LinkKind
from ingest.state import is_closed, is_fixed, is_known_resolution, state_of, usual_resolution
from ingest.trackers.jira.markup import rich_text
from ingest.trackers.see_also import SeeAlso, distinct_links

MarkupReader = Callable[[object, str], str]

_CUSTOM_NAMES = {
    "severity": ("severity",),
    "target_releases": ("target version", "target versions", "target version/s", "target release"),
    "qa_contact": ("qa contact",),
}
# Other sites use the same ids for other fields.
_RED_HAT_NAMES = {
    "redhat.atlassian.net": {"customfield_10840": "Severity", "customfield_10855": "Target Version"},
    "issues.redhat.com": {
        "customfield_12316142": "Severity",
        "customfield_12319940": "Target Version",
        "customfield_12323140": "Target Version",
    },
}
_STATED_BY = {
    **{name: name for name in ("status", "resolution", "priority", "assignee", "components", "versions")},
    **{"keywords": "labels", "closed": "resolutiondate", "attachments": "attachment", "private": "security"},
    **dict.fromkeys(("has_duplicate", "clone_of", "has_clone", "blocks", "depends_on"), "issuelinks"),
}
# Administrators rename link types, so the phrase decides, and the type's name only without one.
_PHRASES: dict[str, LinkKind] = {
    r"duplicated (?:by|in)|has (?:a )?duplicate": "has_duplicate",
    r"duplicates|duplicate of": "duplicate_of",
    r"cloned (?:by|to|into|as)|has (?:a )?clone": "has_clone",
    r"clones|clone of|cloned from": "clone_of",
    r"blocked by|depends (?:up)?on|requires": "depends_on",
    r"blocks|depended (?:up)?on by|required by": "blocks",
}
_TYPE_NAMES: dict[str, tuple[LinkKind, LinkKind]] = {
    r"dupli": ("duplicate_of", "has_duplicate"),
    r"clon": ("clone_of", "has_clone"),
    r"^block(?:s|ers?)?$": ("blocks", "depends_on"),
    r"^depends?$": ("depends_on", "blocks"),
}


_ENGLISH_CATEGORIES = {None, "Done", "Complete", "To Do", "New", "In Progress", "No Category"}
# The ids that Jira Server and Jira Cloud come with.
_RESOLUTIONS = {
    **{"1": "FIXED", "2": "WONTFIX", "3": "DUPLICATE", "4": "INCOMPLETE", "5": "WORKSFORME"},
    **{"10000": "FIXED", "10001": "WONTFIX", "10002": "DUPLICATE", "10003": "WORKSFORME"},
}
# A last status that says nothing was fixed, as "Cancelled" and "Won't Do".
_GIVES_UP = re.compile(
    r"(?i)cancel|reject|declin|abandon|obsolete|invalid|discard|dropped|won.?t|\bnot\b|archiv"
)


def read_issue(
    issue: Json, tracker: str = LOCAL, base_url: str | None = None, remote_links: list[Json] | None = None
) -> Bug:
    """One issue. Raises InputError if it cannot be used."""
    bug = build_issue(as_object(issue, "an issue"), base_url, remote_links)
    return bug if tracker == LOCAL else bug.on_tracker(tracker)


def build_issue(
    issue: Json,
    base_url: str | None = None,
    remote_links: list[Json] | None = None,
    read_text: MarkupReader = rich_text,
) -> Bug:
    key = (values.identifier(issue.get("key"), "key") or "").upper()
    fields = as_object(issue.get("fields"), "fields")
    get = fields.get
    title = values.line(get("summary"), "summary")
    description = read_text(get("description"), "description") or None
    if not key:
        raise InputError("the issue has no key")
    if not (title or description or {"summary", "created"} <= fields.keys()):
        raise InputError("the issue has neither a summary nor a description")

    base_url = base_url or site_of(issue)
    tracker = (base_url and host_of(base_url)) or LOCAL
    names = as_object(issue.get("names"), "names") or _RED_HAT_NAMES.get(tracker, {})
    custom = _custom_fields(fields, names)
    texts = _free_texts(fields, names, read_text)
    fix_versions = _names(get("fixVersions"), "fixVersions")
    status, resolution = read_state(get("status"), get("resolution"), bool(fix_versions))
    aliases = _former_keys(issue, key)
    fixed = is_fixed(None, resolution)
    thread = get("comment") if isinstance(get("comment"), dict) else {"comments": get("comment")}
    remote = read_remote_links(remote_links, make_key(tracker, key))
    remote.trust_titles([key, *aliases], state_of(status, resolution))
    links = _issue_links(get("issuelinks"), tracker, resolution) + remote.links
    return Bug(
        tracker=tracker,
        id=key,
        url=f"{base_url.rstrip('/')}/browse/{key}" if base_url and tracker != LOCAL else None,
        aliases=aliases,
        title=title,
        product=key.rpartition("-")[0] or None,
        components=_names(get("components"), "components"),
        versions=_names(get("versions"), "versions"),
        target_releases=values.unique((*custom.get("target_releases", ()), *(() if fixed else fix_versions))),
        fixed_in=fix_versions if fixed else (),
        status=status,
        resolution=resolution,
        severity=next(iter(custom.get("severity", ())), None),
        priority=_name(get("priority"), "priority"),
        keywords=_names(get("labels"), "labels"),
        reporter=_name(get("reporter") or get("creator"), "reporter"),
        assignee=_name(get("assignee"), "assignee"),
        qa_contact=next(iter(custom.get("qa_contact", ())), None),
        created=values.time(get("created"), "created"),
        updated=values.time(get("updated"), "updated"),
        closed=values.time(get("resolutiondate"), "resolutiondate"),
        private=values.flag(get("security")),
        description=description,
        comments=read_comments(as_object(thread, "comment").get("comments"), read_text, is_request(issue)),
        attachments=_attachments(get("attachment")),
        links=distinct_links(links, remote.own_key),
        changes=list(remote.changes.values()),
        advisories=values.unique(remote.advisories),
        fields=named_fields(texts),
        internal_id=label(issue.get("id"), "id"),
        complete=_complete(fields, custom, resolution, links, remote_links is not None) | kinds_of(texts),
    )


def site_of(record: Json) -> str | None:
    """The site's address, from a record's own. An app's gateway address is not the site's."""
    site, found, _ = (label(record.get("self"), "self") or "").partition("/rest/")
    return site if found and host_of(site) not in (None, "api.atlassian.com") else None


def is_request(issue: Json) -> bool:
    """Whether the issue is in a Service Management project, where agents write internal comments."""
    project = as_object(issue.get("fields"), "fields").get("project")
    return isinstance(project, dict) and project.get("projectTypeKey") == "service_desk"


def read_comments(
    records: object, read_text: MarkupReader = rich_text, of_request: bool = False
) -> list[Comment]:
    return [
        Comment(
            read_text(record.get("body"), "a comment's body"),
            _name(record.get("author"), "a comment's author"),
            values.time(record.get("created"), "a comment's time"),
            private=bool(record.get("visibility")) or _is_internal(record, of_request),
        )
        for record in objects(records, "comments")
    ]


def _is_internal(comment: Json, of_request: bool) -> bool:
    """Cloud says so in `jsdPublic`. Data Center says so in a property, which it sends only when asked.

    A request's comment that comes with neither may be internal, and so counts as that.
    """
    if comment.get("jsdPublic") is False:
        return True
    for entry in objects(comment.get("properties"), "a comment's properties"):
        if entry.get("key") == "sd.public.comment":
            return values.flag(as_object(entry.get("value"), "a comment's property").get("internal"))
    return of_request and "jsdPublic" not in comment and "properties" not in comment


def read_remote_links(records: object, own_key: str) -> SeeAlso:
    references = SeeAlso(own_key)
    for record in objects(records, "remote links"):
        target = as_object(record.get("object"), "a remote link's object")
        status = as_object(target.get("status"), "a remote link's status")
        shown = label(as_object(status.get("icon"), "icon").get("title"), "a remote link's status")
        if shown is None and "resolved" in status:
            shown = "resolved" if status["resolved"] is True else "open"
        references.add(
            label(target.get("url"), "a remote link's url") or "",
            "remote link",
            status=shown,
            title=label(target.get("title"), "a remote link's title"),
        )
    return references


def _name(value: object, field: str) -> str | None:
    """Of a status, version, option or person. Cloud gives people no account name."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("value") or value.get("displayName")
    return label(value, field)


def _names(value: object, field: str) -> tuple[str, ...]:
    return values.unique(_name(item, field) for item in (value if isinstance(value, list) else [value]))


def _custom_fields(fields: Json, names: Json) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for field_id, name in names.items():
        for ours, spellings in _CUSTOM_NAMES.items():
            if field_id in fields and isinstance(name, str) and name.lower() in spellings:
                found[ours] = found.get(ours, ()) + _names(fields[field_id], name)
    return found


def _free_texts(fields: Json, names: Json, read_text: MarkupReader) -> list[tuple[str, str]]:
    def text(value: object, name: str) -> str:
        if isinstance(value, list):
            return "\n".join(text(item, name) for item in value if not isinstance(item, list))
        is_text = isinstance(value, str) or (isinstance(value, dict) and value.get("type") == "doc")
        return read_text(value, name) if is_text else ""

    return [
        (name, text(fields[field_id], name))
        for field_id, name in (names | {"environment": "Environment"}).items()
        if field_id in fields and isinstance(name, str) and kind_of(name)
    ]


def _former_keys(issue: Json, key: str) -> tuple[str, ...]:
    """An issue gets a new key when it is moved to another project."""
    histories = objects(as_object(issue.get("changelog"), "changelog").get("histories"), "changelog")
    moves = (
        item
        for entry in histories
        for item in objects(entry.get("items"), "changelog")
        if item.get("field") == "Key"
    )
    keys = values.unique(values.identifier(move.get("fromString"), "a former key") for move in moves)
    return tuple(former for former in keys if former != key)


def _attachments(records: object) -> list[Attachment]:
    return [
        Attachment(name, label(record.get("id"), "an attachment's id"))
        for record in objects(records, "attachment")
        if (name := values.line(record.get("filename"), "an attachment's filename"))
    ]


def _issue_links(records: object, tracker: str, resolution: str | None) -> list[Link]:
    links = []
    for record in objects(records, "issuelinks"):
        link_type = as_object(record.get("type"), "a link's type")
        name = label(link_type.get("name"), "a link type's name") or ""
        for side in ("outward", "inward"):
            other = as_object(record.get(f"{side}Issue"), f"{side}Issue")
            if key := values.identifier(other.get("key"), "a linked issue's key"):
                phrase = label(link_type.get(side), "a link's phrase")
                kind = _link_kind(name, phrase or "", side)
                evidence = f"{phrase} {key}" if phrase else f"{side} link ({name})"
                links.append(Link(kind, make_key(tracker, key.upper()), evidence))
    links = distinct_links(links, "")
    return _turn_backwards_link(links) if resolution == "DUPLICATE" else links


def _link_kind(name: str, phrase: str, side: str) -> LinkKind:
    for pattern, kind in _PHRASES.items():
        if re.search(pattern, phrase.lower()):
            return kind
    for pattern, (outward, inward) in _TYPE_NAMES.items():
        if re.search(pattern, name.lower()):
            return outward if side == "outward" else inward
    return "related"


def _turn_backwards_link(links: list[Link]) -> list[Link]:
    """An issue resolved Duplicate whose one duplicate link points at itself was linked backwards."""
    kinds = [link.kind for link in links]
    if "duplicate_of" in kinds or kinds.count("has_duplicate") != 1:
        return links
    return [
        replace(link, kind="duplicate_of", evidence=f"{BY_RESOLUTION}{link.evidence}")
        if link.kind == "has_duplicate"
        else link
        for link in links
    ]


def _complete(
    fields: Json, custom: Json, resolution: str | None, links: list[Link], has_remote_links: bool
) -> frozenset[str]:
    complete = values.stated(fields, _STATED_BY) | set(custom)
    if "fixVersions" in fields and "resolution" in fields:
        complete |= {"fixed_in", "target_releases"}
    if "issuelinks" in fields and has_remote_links:
        complete.add("related")
    # Most issues resolved Duplicate have no link, and name the other issue in a comment.
    if "issuelinks" in fields and (resolution != "DUPLICATE" or any(x.kind == "duplicate_of" for x in links)):
        complete.add("duplicate_of")
    thread = fields.get("comment")
    if isinstance(thread, dict) and thread.get("total") == len(thread.get("comments") or ()):
        complete.add("comments")
    return frozenset(complete)


def read_state(status: object, resolution: object, has_fix_version: bool) -> tuple[str | None, str | None]:
    """The status and the resolution, such that `ingest.state` understands them."""
    shown = _fields(status)
    ending = _fields(resolution)
    name = label(shown.get("name"), "status")
    ended = usual_resolution(label(ending.get("name"), "resolution"))
    category = _fields(shown.get("statusCategory"))
    translated = (
        label(category.get("name"), "status") not in _ENGLISH_CATEGORIES or not (ended or "").isascii()
    )
    if ended and translated and not is_known_resolution(ended):
        by_category = "FIXED" if category.get("key") == "done" and has_fix_version else ended
        return name, _RESOLUTIONS.get(str(ending.get("id")), by_category)
    if ended or category.get("key") != "done":
        return name, ended
    # Many workflows set no resolution, and the last status stands for it.
    if _GIVES_UP.search(name or ""):
        return name, "WONTFIX"
    if is_known_resolution(name) and (has_fix_version or not is_closed(name, None)):
        return name, usual_resolution(name)
    if has_fix_version:
        return name, "FIXED"
    says_enough = is_closed(name, None) or is_fixed(name, None)  # "Release Pending" comes after the fix.
    return name if says_enough else "Done", None


def _fields(value: object) -> Json:
    """Tables give only the name."""
    return value if isinstance(value, dict) else {"name": value}

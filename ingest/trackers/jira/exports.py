"""Jira's files: the XML export, which is an RSS feed of issues; the CSV export; and saved REST replies."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.values import Json
from ingest.formats.window import TextWindow
from ingest.formats.xml_records import Element, read_records, text_of
from ingest.keys import LOCAL, host_of, make_key
from ingest.model import Bug, Problem, Reading, Record, Skipped, Supplement
from ingest.trackers.jira.markup import html_text
from ingest.trackers.jira.rest import build_issue, read_comments, read_issue, read_remote_links, site_of
from ingest.trackers.tracker import JsonReader, NotABugError

_SINGLE = {
    **{
        name: name
        for name in ("summary", "description", "status", "priority", "created", "updated", "environment")
    },
    **{"resolutiondate": "resolved", "security": "security"},
}
_REPEATED = {"components": "component", "versions": "version", "fixVersions": "fixVersion"}
_NOBODY = "-1"
_REQUEST_TYPE = "com.atlassian.servicedesk:vp-origin"

JIRA_LINK = re.compile(r"(inward|outward) issue link \((.+)\)")
_JIRA_FIELDS = {
    **{name: name for name in ("summary", "description", "status", "resolution", "priority")},
    **{"component": "components", "version": "versions", "fix_versions": "fixVersions", "keywords": "labels"},
    **{"creator": "reporter", "assigned_to": "assignee", "groups": "security", "creation_time": "created"},
    **{"last_change_time": "updated", "cf_last_closed": "resolutiondate"},
}
_JIRA_CUSTOM = {"severity": "Severity", "target_release": "Target Version", "qa_contact": "QA Contact"}
_JIRA_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_]*+-\d++")
_JIRA_CHILD = re.compile(r"/rest/api/(?:\w+/)?issue/([\w-]+)/(comment|remotelink)\b")


def is_xml(root: str, head: str) -> bool:
    return root == "rss" and ("<key" in head or "JIRA" in head.upper())


def read_xml(window: TextWindow, file: str) -> Iterator[Reading]:
    return read_records(window, file, ("rss", "item"), _read, "key")


def _read(item: Element) -> Bug:
    key = text_of(item.find("key")).strip()
    if not key:
        raise InputError("the item has no issue key")
    fields: Json = {name: text_of(e) for name, tag in _SINGLE.items() if (e := item.find(tag)) is not None}
    fields.setdefault("summary", text_of(item.find("title")).strip().removeprefix(f"[{key}]"))
    for name, tag in (_REPEATED | {"labels": "labels/label"}).items():
        if found := item.findall(tag):
            fields[name] = [text_of(child) for child in found]
    for name in ("reporter", "assignee"):
        if (person := item.find(name)) is not None:
            unassigned = _NOBODY in (person.get("username"), person.get("accountid"))
            fields[name] = None if unassigned else person.get("username") or text_of(person)
    if (resolution := item.find("resolution")) is not None:
        unresolved = resolution.get("id") == _NOBODY
        fields["resolution"] = (
            None if unresolved else {"name": text_of(resolution), "id": resolution.get("id")}
        )
        fields.setdefault("resolutiondate", None)
    if (category := item.find("statusCategory")) is not None:
        fields["status"] = {"name": fields.get("status"), "statusCategory": {"key": category.get("key")}}
    if attachments := item.findall("attachments/attachment"):
        fields["attachment"] = [{"id": a.get("id"), "filename": a.get("name")} for a in attachments]
    # Empty fields are left out. An export with the subtasks element was not narrowed to chosen fields.
    if item.find("subtasks") is not None:
        fields = {
            name: [] for name in (*_REPEATED, "labels", "attachment", "issuelinks", "security")
        } | fields
    if links := list(_links(item)):
        fields["issuelinks"] = links
    fields["comment"] = [_comment(comment) for comment in item.iterfind("comments/comment")]

    names = {}
    for index, custom in enumerate(item.iterfind("customfields/customfield")):
        names[f"custom {index}"] = text_of(custom.find("customfieldname")).strip()
        fields[f"custom {index}"] = [
            text_of(e) for e in custom.iterfind("customfieldvalues/customfieldvalue")
        ]
        # The export does not give the project's type, but only a request has a request type.
        if custom.get("key") == _REQUEST_TYPE and any(map(str.strip, fields[f"custom {index}"])):
            fields["project"] = {"projectTypeKey": "service_desk"}
    site = text_of(item.find("link")).strip().rpartition("/browse/")[0]
    return build_issue(
        {"key": key, "id": item.xpath("string(key/@id)"), "fields": fields, "names": names},
        site or None,
        read_text=_text,
    )


def _text(value: object, field: str) -> str:
    return html_text(values.prose(value, field))


def _comment(element: Element) -> Json:
    return {
        "body": text_of(element),
        "author": element.get("author"),
        "created": element.get("created"),
        "visibility": any(element.get(name) for name in ("rolelevel", "grouplevel", "level")),
    }


def _links(item: Element) -> Iterator[Json]:
    for link_type in item.iterfind("issuelinks/issuelinktype"):
        name = text_of(link_type.find("name"))
        for side in ("outward", "inward"):
            for group in link_type.iterfind(f"{side}links"):
                for key in group.iterfind("issuelink/issuekey"):
                    described = {"name": name, side: group.get("description")}
                    yield {"type": described, f"{side}Issue": {"key": text_of(key)}}


def read_row(record: Json, texts: dict[str, str]) -> Bug | None:
    """A row of the CSV export. Its key tells it from other tables."""
    if not _JIRA_KEY.fullmatch(values.label(record.get("key"), "key") or ""):
        return None
    fields = {theirs: record[ours] for ours, theirs in _JIRA_FIELDS.items() if ours in record}
    fields |= {ours: record[ours] for ours in _JIRA_CUSTOM if ours in record}
    fields["comment"] = [
        {"body": c["text"], "author": c["creator"], "created": c["time"], "visibility": c["is_private"]}
        for c in record.get("comments", ())
    ]
    fields["attachment"] = [
        {"filename": a["file_name"], "id": a["id"]} for a in record.get("attachments", ())
    ]
    fields["issuelinks"] = [
        {"type": {"name": link[2]}, f"{link[1]}Issue": {"key": key}}
        for column, keys in record.items()
        if (link := JIRA_LINK.fullmatch(column))
        for key in keys
    ]
    fields["project"] = {"projectTypeKey": record.get("project_type")}
    if record.get("status_category") == "Done":
        fields["status"] = {"name": record.get("status"), "statusCategory": {"key": "done"}}
    names = _JIRA_CUSTOM | {name: name for name in texts}
    # Every Jira counts from 10000, and a table names no host: only the filing time tells two sites apart.
    number = record["id"] if str(record.get("id")).isdecimal() and record.get("creation_time") else None
    bug = build_issue({"key": record["key"], "id": number, "fields": fields | texts, "names": names})
    unlisted = {"duplicate_of", "has_duplicate", "clone_of", "has_clone", "blocks", "depends_on"}
    if "target_release" not in record:
        unlisted.add("target_releases")
    return replace(bug, complete=bug.complete - unlisted)


class JiraJson(JsonReader):
    """Jira's comment replies name their issue by an internal number, which only the issue's file explains."""

    def __init__(self) -> None:
        self._keys: dict[tuple[str, str], str | None] = {}
        self._waiting: dict[tuple[str, str, str], list[Bug]] = {}

    def read(self, record: Json) -> Iterable[Record] | None:
        if "fields" not in record or not ("key" in record or "self" in record):
            return None
        bug = read_issue(record)
        self._keys[bug.tracker, str(record.get("id"))] = bug.id
        return [bug]

    def read_addition(self, record: Json, file: str) -> Iterable[Record] | None:
        if isinstance(record.get("comments"), list) and record["comments"]:
            comments = values.objects(record["comments"], "comments")
            return [found for comment in comments for found in self._addition(comment, file)]
        if "body" in record or "object" in record or "comments" in record:
            return self._addition(record, file)
        return None

    def finish(self) -> Iterator[Record]:
        for (tracker, number, file), additions in self._waiting.items():
            if key := self._keys.get((tracker, number)):
                yield from (Supplement(replace(addition, id=key), file) for addition in additions)
            else:
                cause = f"names its Jira issue only by the number {number}; ingest it with that issue's JSON"
                yield Problem(file, None, cause)

    def _addition(self, record: Json, file: str) -> Iterator[Record]:
        found = _JIRA_CHILD.search(values.label(record.get("self"), "self") or "")
        if not found:
            raise NotABugError("holds comments or links that do not say which issue they belong to")
        issue, part = found.groups()
        addition = Bug(tracker=host_of(site_of(record) or "") or LOCAL, id=issue.upper())
        if part == "comment":
            addition = replace(addition, comments=read_comments([record] if "body" in record else []))
        else:
            remote = read_remote_links([record], make_key(addition.tracker, issue))
            changes = list(remote.changes.values())
            addition = replace(addition, links=remote.links, changes=changes, advisories=remote.advisories)
        if not (addition.comments or addition.links or addition.changes or addition.advisories):
            yield Skipped("Jira comment lists and remote links that add nothing")
        elif issue.isdigit():
            self.held += 1
            self._waiting.setdefault((addition.tracker, issue, file), []).append(addition)
        else:
            yield Supplement(addition, file)

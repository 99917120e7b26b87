"""Bugzilla's files: the XML of `show_bug.cgi?ctype=xml`, and saved REST replies."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ingest.errors import InputError
from ingest.formats import values
from ingest.formats.values import Json
from ingest.formats.window import TextWindow
from ingest.formats.xml_records import Element, read_records, text_of
from ingest.model import Bug, Reading, Record, Skipped, Supplement
from ingest.trackers.bugzilla.rest import read_attachments, read_bug, read_thread
from ingest.trackers.tracker import JsonReader

_SINGLE = {
    **{name: name for name in ("product", "resolution", "priority", "assigned_to", "qa_contact")},
    "target_milestone": "target_milestone",
    **{"bug_id": "id", "short_desc": "summary", "bug_status": "status", "bug_severity": "severity"},
    **{"reporter": "creator", "creation_ts": "creation_time", "delta_ts": "last_change_time"},
    "dup_id": "dupe_of",
}
_REPEATED = {
    **{name: name for name in ("alias", "component", "version", "target_release", "cc", "see_also")},
    **{"dependson": "depends_on", "blocked": "blocks", "group": "groups", "regressed_by": "regressed_by"},
}
_COMMENT = {"text": "thetext", "creator": "who", "time": "bug_when", "count": "comment_count"}
_ATTACHMENT = {"id": "attachid", "file_name": "filename", "summary": "desc", "data": "data"}
_ERRORS = {
    "NotFound": "there is no such bug",
    "NotPermitted": "the account may not see this bug",
    "InvalidBugId": "the id is not valid",
}
_URLBASE = re.compile(r"""<bugzilla\s[^<]{0,2000}?urlbase=["']([^"'<>]*+)""")

_BUGZILLA_FIELDS = frozenset(
    ("creation_time", "last_change_time", "is_open", "assigned_to_detail", "creator_detail", "external_bugs")
)


def read_xml(window: TextWindow, file: str) -> Iterator[Reading]:
    found = _URLBASE.search(window.ahead(64 * 1024))
    base_url = html.unescape(found[1]) if found else None
    return read_records(window, file, ("bugzilla", "bug"), lambda bug: _read(bug, base_url), "bug_id")


def _read(element: Element, base_url: str | None) -> Bug:
    if error := element.get("error"):
        raise InputError(f"Bugzilla answered {error[:40]}: {_ERRORS.get(error, 'it sent no bug')}")
    record = _children(element, {ours: tag for tag, ours in _SINGLE.items()})
    record |= {child.tag: text_of(child) for child in element if str(child.tag).startswith("cf_")}
    for tag, name in _REPEATED.items():
        if found := element.findall(tag):
            record[name] = [text_of(child) for child in found]
    if (keywords := element.find("keywords")) is not None:
        record["keywords"] = text_of(keywords).split(",")
    # Custom time fields are in the same zone as the others, but do not say so.
    zone = record.get("last_change_time", "").strip().split(" ")[2:]
    for name in ("cf_last_closed", "cf_last_resolved"):
        if len(closed := record.get(name, "").split()) == 2:
            record[name] = " ".join(closed + zone)
    if "status" in record:
        record.setdefault("resolution", None)
    # Empty fields are left out. An export with comments was not narrowed to chosen fields.
    if thread := element.findall("long_desc"):
        record = {name: [] for name in ("alias", "cc", "depends_on", "blocks", "groups", "keywords")} | record
    record["comments"] = [_children(c, _COMMENT) | {"is_private": c.get("isprivate")} for c in thread]
    if attachments := element.findall("attachment"):
        record["attachments"] = [
            _children(a, _ATTACHMENT) | {"is_private": a.get("isprivate"), "is_patch": a.get("ispatch")}
            for a in attachments
        ]
    bug = read_bug(record, base_url=base_url)
    return replace(bug, complete=bug.complete - {"related"})


def _children(element: Element, tags: dict[str, str]) -> Json:
    return {name: text_of(child) for name, tag in tags.items() if (child := element.find(tag)) is not None}


class BugzillaJson(JsonReader):
    def read(self, record: Json) -> Iterable[Record] | None:
        return [read_bug(record)] if _is_bugzilla(record) else None

    def read_addition(self, record: Json, file: str) -> Iterable[Record] | None:
        if isinstance(record.get("bugs"), dict):
            return [
                _addition(bug_id, held if isinstance(held, dict) else {"attachments": held}, file)
                for bug_id, held in record["bugs"].items()
            ]
        if "bug_id" in record and "text" in record:
            return [_addition(record["bug_id"], {"comments": [{"count": None} | record]}, file)]
        if "id" in record and "self" not in record and isinstance(record.get("comments"), list):
            return [_addition(record["id"], record, file)]
        return None


def _is_bugzilla(record: Json) -> bool:
    if "title" in record or "bug_id" in record or "id" not in record:
        return False
    thread = record.get("comments")
    inline = isinstance(thread, list) and any(isinstance(c, dict) and "text" in c for c in thread[:1])
    return not _BUGZILLA_FIELDS.isdisjoint(record) or (
        "summary" in record and inline and "description" not in record
    )


def _addition(bug_id: object, held: Json, file: str) -> Record:
    description, comments = read_thread(held.get("comments"))
    attachments = read_attachments(held.get("attachments"))
    if not (description or comments or attachments):
        return Skipped("bugs listed without any comment or attachment")
    if (number := values.identifier(bug_id, "the bug's id")) is None:
        raise InputError("the comments do not say which bug they belong to")
    return Supplement(
        Bug(id=number, description=description, comments=comments, attachments=attachments), file
    )

"""Bugzilla's XML export: `show_bug.cgi?ctype=xml`."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from ingest.errors import InputError
from ingest.model import Bug
from ingest.readers.bugzilla_json import read_bug
from ingest.readers.located import Reading
from ingest.readers.text_window import TextWindow
from ingest.readers.values import Json
from ingest.readers.xml_stream import Element, read_records, text_of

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


def read_bugzilla_xml(window: TextWindow, file: str) -> Iterator[Reading]:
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

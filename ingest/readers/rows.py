"""A row of named cells as a bug: any tracker's CSV, or JSON under the usual column names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from ingest import limits
from ingest.dates import is_ambiguous, is_day_first, parse_time
from ingest.errors import InputError
from ingest.keys import host_of, split_key
from ingest.model import Bug, Problem, iso_time
from ingest.readers import values
from ingest.readers.bugzilla_json import build_bug
from ingest.readers.columns import JIRA_LINK, Cells
from ingest.readers.jira_json import build_issue
from ingest.readers.values import Json
from ingest.references import key_from_url
from ingest.state import is_fixed

_TIMES = ("creation_time", "last_change_time", "cf_last_closed")
_ID_LISTS = ("dupe_of", "duplicates", "cf_clone_of", "depends_on", "blocks")
_LISTS = ("keywords", "alias", "version", "target_release", "fix_versions", "see_also", "groups")
_JIRA_FIELDS = {
    **{name: name for name in ("summary", "description", "status", "resolution", "priority")},
    **{"component": "components", "version": "versions", "fix_versions": "fixVersions", "keywords": "labels"},
    **{"creator": "reporter", "assigned_to": "assignee", "groups": "security", "creation_time": "created"},
    **{"last_change_time": "updated", "cf_last_closed": "resolutiondate"},
}
_JIRA_CUSTOM = {"severity": "Severity", "target_release": "Target Version", "qa_contact": "QA Contact"}
_JIRA_KEY = re.compile(r"[A-Za-z][A-Za-z0-9_]*+-\d++")
_JIRA_STAMP = re.compile(r"(\d[^;\n]{5,40});([^;\n]{0,200});(.*)", re.DOTALL)
_STATUS_AND_RESOLUTION = re.compile(r"(CLOSED|RESOLVED|VERIFIED)[- ]([A-Z_]+)")
_SPREADSHEET_DAY = re.compile(r"[2-6]\d{4}(?:\.\d+)?")


@dataclass(frozen=True)
class Row:
    position: str
    cells: Cells


class RowReader:
    """Reads the rows of one file, holding them back while 01/02/2024 could mean either date."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._orders: set[bool] = set()
        self._held: list[Row] = []
        self._held_bytes = 0

    def add(self, row: Row) -> Iterator[Bug | Problem]:
        dates = list(_dates(row.cells))
        self._orders.update(order for order in map(is_day_first, dates) if order is not None)
        if not (self._held or any(map(is_ambiguous, dates))):
            yield self._read(row)
            return
        self._held.append(row)
        self._held_bytes += len(repr(row)) + 200 * len(row.cells)
        if self._held_bytes > limits.UNSETTLED_BYTES:
            yield from self.finish()

    def finish(self) -> Iterator[Bug | Problem]:
        held, self._held, self._held_bytes = self._held, [], 0
        return map(self._read, held)

    def _read(self, row: Row) -> Bug | Problem:
        try:
            return _read_row(row.cells, next(iter(self._orders)) if len(self._orders) == 1 else None)
        except InputError as error:
            bug_id = (row.cells.get("key") or row.cells.get("id") or [None])[0]
            return Problem(self._file, values.position_of(row.position, bug_id), str(error))


def _dates(cells: Cells) -> Iterator[str]:
    for column in _TIMES:
        yield from (cell for cell in cells.get(column, ()) if isinstance(cell, str))
    for cell in cells.get("comments", ()):
        if isinstance(cell, str) and (stamp := _JIRA_STAMP.match(cell)):
            yield stamp[1]


def _read_row(cells: Cells, day_first: bool | None) -> Bug:
    record: Json = {}
    for column, items in cells.items():
        if column in _TIMES:
            record[column] = _time(items[0], column, day_first) if items else None
        elif column == "comments":
            # A number here is how many comments there are.
            record[column] = [_comment(item, day_first) for item in items if not str(item).strip().isdigit()]
        elif column == "attachments":
            record[column] = [_attachment(item) for item in items if not str(item).strip().isdigit()]
        elif column in _ID_LISTS or JIRA_LINK.fullmatch(column):
            record[column] = _split([_ungrouped(item, cells) for item in items], column, r"[,;\s]")
        elif column in _LISTS:
            record[column] = _split(items, column, ",")
        else:
            record[column] = (
                [*map(_named, items)] if column == "component" else _named(next(iter(items), None))
            )
    if both := _STATUS_AND_RESOLUTION.fullmatch(values.label(record.get("status"), "status") or ""):
        record["status"], record["resolution"] = both[1], record.get("resolution") or both[2]
    record["groups"] = any(map(values.flag, record.get("groups", ())))

    key = values.label(record.get("key"), "key")
    bug = _jira_issue(record) if key and _JIRA_KEY.fullmatch(key) else _plain_bug(record)
    # A table has the columns that its maker chose, and links in full only where it has them all.
    partial = {"comments", "attachments", "related", *(() if "groups" in cells else ("private",))}
    return _at_address(replace(bug, complete=bug.complete - partial), record.get("url"))


def _plain_bug(record: Json) -> Bug:
    record["id"] = record.get("key") if record.get("id") is None else record["id"]
    if fix_versions := record.get("fix_versions"):
        fixed = is_fixed(None, values.resolution(record.get("resolution")))
        column = "cf_fixed_in" if fixed else "target_release"
        record[column] = [*values.labels(record.get(column), column), *fix_versions]
    return build_bug(record)


def _jira_issue(record: Json) -> Bug:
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
    bug = build_issue({"key": record["key"], "fields": fields, "names": _JIRA_CUSTOM})
    unlisted = {"duplicate_of", "has_duplicate", "clone_of", "has_clone", "blocks", "depends_on"}
    if "target_release" not in record:
        unlisted.add("target_releases")
    return replace(bug, complete=bug.complete - unlisted)


def _at_address(bug: Bug, url: object) -> Bug:
    """A URL column may hold the bug's own address or, as in Bugzilla, that of the page that fails."""
    if not isinstance(url, str) or not host_of(url):
        return bug
    tracker, bug_id = split_key(key_from_url(url) or "")
    if bug_id and bug_id == bug.id:
        return replace(bug.on_tracker(tracker), url=url.strip())
    return replace(bug, url=url.strip()) if bug.id and url.strip().endswith(f"/{bug.id}") else bug


def _named(cell: object) -> object:
    if not isinstance(cell, dict):
        return cell
    return next((cell[key] for key in ("login", "username", "name", "title") if key in cell), cell)


def _ungrouped(cell: object, cells: Cells) -> object:
    """Whether 123,456 is one id or two shows in the length of the row's own."""
    number = values.whole_number(" ".join(cell.split())) if isinstance(cell, str) else None
    own = values.whole_number(" ".join(str(next(iter(cells.get("id", ())), "")).split()))
    return number if number and own and len(own) > 3 and len(number) <= len(own) + 1 else cell


def _split(items: list[Any], column: str, separator: str) -> list[str]:
    texts = (str(item) if isinstance(item, bool) else values.line(_named(item), column) for item in items)
    return [part for text in texts if text for part in re.split(separator, text) if part]


def _time(cell: object, column: str, day_first: bool | None) -> str | None:
    if _SPREADSHEET_DAY.fullmatch(text := str(cell).strip()):
        return (datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))).isoformat()
    return iso_time(values.time(cell, column.removeprefix("cf_").replace("_", " "), day_first))


def _is_time(text: str) -> bool:
    return parse_time(text, day_first=True) is not None


def _comment(cell: object, day_first: bool | None) -> Json:
    fields: Json = {"text": cell}
    if isinstance(cell, dict):
        fields = cell
    elif isinstance(cell, str) and (stamp := _JIRA_STAMP.match(cell)) and _is_time(stamp[1]):
        fields = dict(zip(("time", "author", "text"), stamp.groups(), strict=True))

    def first(*names: str) -> object:
        return next(filter(None, map(fields.get, names)), None)

    return {
        "text": first("text", "body", "comment", "content"),
        "creator": _named(first("creator", "author", "user")),
        "time": _time(
            first("time", "creation_time", "created", "created_at", "date"), "a comment's time", day_first
        ),
        "is_private": values.flag(first("is_private", "private")),
        "count": fields.get("count"),
    }


def _attachment(cell: object) -> Json:
    if isinstance(cell, dict):
        return {"id": None, "file_name": cell.get("filename") or cell.get("name")} | cell
    if isinstance(cell, str) and (stamp := _JIRA_STAMP.match(cell)):
        name, _, url = stamp[3].rpartition(";")
        number = re.search(r"/attachment/(?:content/)?(\d+)", url)
        return {"file_name": name or url, "id": number and number[1]}
    return {"file_name": cell, "id": None}

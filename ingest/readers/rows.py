"""A row of named cells as a bug: any tracker's CSV, or JSON under the usual column names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from ingest import limits
from ingest.dates import is_ambiguous, is_day_first, parse_time, stated_order
from ingest.errors import InputError
from ingest.fields import kinds_of, named_fields
from ingest.keys import host_of, split_key
from ingest.ledger import Ledger
from ingest.model import REPEATED_ROWS, Bug, Link, LinkKind, Problem, Skipped, iso_time
from ingest.readers import values
from ingest.readers.bugzilla_json import build_bug
from ingest.readers.columns import FREE_TEXT, JIRA_LINK, Cells
from ingest.readers.jira_json import build_issue
from ingest.readers.link_cells import named_bugs
from ingest.readers.located import Located, Note, Reading
from ingest.readers.values import Json
from ingest.references import key_from_url
from ingest.see_also import distinct_links
from ingest.state import is_fixed

_TIMES = ("creation_time", "last_change_time", "cf_last_closed")
_COMMENT_TIMES = ("time", "creation_time", "created", "created_at", "date")
_LINK_KINDS: dict[str, LinkKind] = {
    "dupe_of": "duplicate_of",
    "duplicates": "has_duplicate",
    "cf_clone_of": "clone_of",
    "blocks": "blocks",
    "depends_on": "depends_on",
}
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
_WORD = re.compile(r"[^\W\d_]{2}")
_COMPARED_TEXTS = 60
_COMPARED_COMMENTS = 1000
_RENAME = 'if the column holds comments, name it "Comment"'
_ONLY_ONE_IS_KEPT = f"differs from an earlier row of this bug, and only one of them is kept; {_RENAME}"
_NOT_READ = f"differs from an earlier row of this bug, and is not read; {_RENAME}"


@dataclass(frozen=True)
class Row:
    position: str
    cells: Cells
    unread: dict[str, str]
    """The texts under headings that name no column."""

    @property
    def id(self) -> Any:
        return (self.cells.get("key") or self.cells.get("id") or [None])[0]

    def continues(self, first: "Row") -> bool:
        """Whether this row adds a comment to the bug of an earlier row, and says nothing else that is new."""
        others = (column for column, items in self.cells.items() if items and column != "comments")
        is_repeat = all(self.cells[column] == first.cells.get(column) for column in others)
        return is_repeat and bool(self.cells.get("comments"))


class RowReader:
    """Reads the rows of one table.

    It holds rows back while 01/02/2024 could mean either date, and while more comments of a bug may follow.
    """

    def __init__(self, file: str) -> None:
        self._file = file
        self._orders: dict[str, set[bool]] = {}
        """What each column's dates have shown: whether the day is first. Both, if they disagree."""
        self._held: list[Row] = []
        self._held_bytes = 0
        self._noted: set[str] = set()
        self._texts = Ledger()
        """Digests of the texts that each bug's first row holds."""

    def add(self, row: Row) -> Iterator[Reading]:
        yield from self._lost_texts(row)
        dates = [] if stated_order.get() else list(_dates(row.cells))
        for column, date in dates:
            if (order := is_day_first(date)) is not None:
                self._orders.setdefault(column, set()).add(order)
        if not (self._held or "comments" in row.cells or any(is_ambiguous(date) for _, date in dates)):
            yield from self._read(row)
            return
        self._held.append(row)
        self._held_bytes += len(repr(row)) + 200 * len(row.cells)
        if self._held_bytes > limits.UNSETTLED_BYTES:
            yield from self.finish()

    def finish(self) -> Iterator[Reading]:
        held = _with_comments_joined(self._held)
        yield from [Skipped(REPEATED_ROWS)] * (len(self._held) - len(held))
        self._held = []
        self._held_bytes = 0
        for row in held:
            for column, date in _dates(row.cells):
                if column not in self._orders and is_ambiguous(date) and self._day_first(column) is not None:
                    remark = "its column does not show whether the day is first, so it is read as the others"
                    yield from self._note(row, column, date, f"{remark}; --date-order settles it")
            yield from self._read(row)

    def _lost_texts(self, row: Row) -> Iterator[Note]:
        """Name each column in which a further row of a bug has a text that the bug will not keep."""
        if row.id is None:
            return
        for column, items in row.cells.items():
            if items and (column == "description" or column.startswith(FREE_TEXT)):
                key = f"{row.id} {column}"
                digest = _digest(str(items))
                if (first := self._texts.get(key)) is None:
                    self._texts.put(key, digest)
                elif first != digest:
                    yield from self._note(row, column, str(items[0]), _ONLY_ONE_IS_KEPT)
        longest = sorted(row.unread.items(), key=lambda entry: -len(entry[1]))[:_COMPARED_TEXTS]
        digests = [_digest(text) for _, text in longest]
        if (first := self._texts.get(str(row.id))) is None:
            self._texts.put(str(row.id), b"".join(digests))
            return
        for (heading, text), digest in zip(longest, digests, strict=True):
            if digest not in first and _WORD.search(text) and "://" not in text[:10]:
                yield from self._note(row, heading, text, _NOT_READ)

    def _day_first(self, column: str) -> bool | None:
        """A column that shows nothing follows the others, where these agree."""
        orders = self._orders.get(column) or set().union(*self._orders.values())
        return next(iter(orders)) if len(orders) == 1 else None

    def _read(self, row: Row) -> Iterator[Reading]:
        bug_id = row.id
        try:
            own_id, targets = values.line(_named(bug_id), "id"), dict[str, list[str]]()
            for column in filter(_holds_links, row.cells):
                targets[column] = []
                for text in _texts(row.cells[column], column):
                    if (keys := named_bugs(text, own_id)) is None:
                        yield from self._note(row, column, text, "names no bug, so such cells make no link")
                    targets[column] += keys or ()
            yield Located(_read_row(row.cells, targets, self._day_first), self._file, row.position)
        except InputError as error:
            yield Problem(self._file, values.position_of(row.position, bug_id), str(error))

    def _note(self, row: Row, column: str, cell: str, remark: str) -> Iterator[Note]:
        """Once for a column."""
        if column not in self._noted:
            self._noted.add(column)
            yield Note(f"{self._file}: {row.position}: {_spoken(column)} {cell[:60]!r}: {remark}")


def _digest(text: str) -> bytes:
    return (hash(text) % 2**32).to_bytes(4)


def _with_comments_joined(rows: list[Row]) -> list[Row]:
    """Where a table has one row for each comment, each bug's first row with all of its comments."""
    joined: list[Row] = []
    firsts: dict[str, Row] = {}
    for row in rows:
        first = firsts.get(str(row.id))
        if row.id is None and joined and not row.cells.get("summary"):
            first = joined[-1]  # A spreadsheet leaves the repeated cells empty.
        if first and row.continues(first):
            thread = first.cells.setdefault("comments", [])
            recent = thread[-_COMPARED_COMMENTS:]
            thread += [comment for comment in row.cells["comments"] if comment not in recent]
        else:
            joined.append(row)
            if row.id is not None:
                firsts[str(row.id)] = row
    return joined


def _dates(cells: Cells) -> Iterator[tuple[str, str]]:
    for column in _TIMES:
        yield from ((column, cell) for cell in cells.get(column, ()) if isinstance(cell, str))
    for cell in cells.get("comments", ()):
        if isinstance(cell, str) and (stamp := _JIRA_STAMP.match(cell)):
            yield "comments", stamp[1]
        elif isinstance(cell, dict):
            yield from (
                ("comments", cell[name]) for name in _COMMENT_TIMES if isinstance(cell.get(name), str)
            )


def _holds_links(column: str) -> bool:
    return column in _LINK_KINDS or JIRA_LINK.fullmatch(column) is not None


def _spoken(column: str) -> str:
    return column.removeprefix("cf_").replace("_", " ")


def _read_row(cells: Cells, targets: dict[str, list[str]], day_first: Callable[[str], bool | None]) -> Bug:
    record: Json = {}
    for column, items in cells.items():
        if column in _TIMES:
            record[column] = _time(items[0], column, day_first(column)) if items else None
        elif column == "comments":
            # A number here is how many comments there are.
            record[column] = [_comment(c, day_first(column)) for c in items if not str(c).strip().isdigit()]
        elif column == "attachments":
            record[column] = [_attachment(item) for item in items if not str(item).strip().isdigit()]
        elif column in targets:
            record[column] = [] if column in _LINK_KINDS else [split_key(key)[1] for key in targets[column]]
        elif column.startswith(FREE_TEXT):
            record[column] = "\n".join(item for item in items if isinstance(item, str))
        elif column in _LISTS:
            record[column] = [part for text in _texts(items, column) for part in text.split(",") if part]
        else:
            record[column] = (
                [*map(_named, items)] if column == "component" else _named(next(iter(items), None))
            )
    if both := _STATUS_AND_RESOLUTION.fullmatch(values.label(record.get("status"), "status") or ""):
        record["status"], record["resolution"] = both[1], record.get("resolution") or both[2]
    record["groups"] = any(map(values.flag, record.get("groups", ())))

    key = values.label(record.get("key"), "key")
    bug = _jira_issue(record) if key and _JIRA_KEY.fullmatch(key) else _plain_bug(record)
    if "resolution" in record and bug.resolution != "DUPLICATE":  # It was reopened.
        targets = targets | {"dupe_of": []}
    links = [Link(kind, key, name) for name, kind in _LINK_KINDS.items() for key in targets.get(name, ())]
    complete = bug.complete | ({"duplicate_of"} if targets.get("dupe_of") else set())
    # A table has the columns that its maker chose, and links in full only where it has them all.
    partial = {"comments", "attachments", "related", *(() if "groups" in cells else ("private",))}
    bug = replace(bug, links=distinct_links([*links, *bug.links], bug.key), complete=complete - partial)
    return _at_address(bug, record.get("url"))


def _plain_bug(record: Json) -> Bug:
    record["id"] = record.get("key") if record.get("id") is None else record["id"]
    if fix_versions := record.get("fix_versions"):
        fixed = is_fixed(None, values.resolution(record.get("resolution")))
        column = "cf_fixed_in" if fixed else "target_release"
        record[column] = [*values.labels(record.get(column), column), *fix_versions]
    bug, texts = build_bug(record), list(_free_texts(record).items())
    return replace(bug, fields=named_fields(texts), complete=bug.complete | kinds_of(texts))


def _free_texts(record: Json) -> dict[str, str]:
    return {name.removeprefix(FREE_TEXT): text for name, text in record.items() if name.startswith(FREE_TEXT)}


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
    if record.get("status_category") == "Done":
        fields["status"] = {"name": record.get("status"), "statusCategory": {"key": "done"}}
    texts = _free_texts(record)
    names = _JIRA_CUSTOM | {name: name for name in texts}
    # Every Jira counts from 10000, and a table names no host: only the filing time tells two sites apart.
    number = record["id"] if str(record.get("id")).isdecimal() and record.get("creation_time") else None
    bug = build_issue({"key": record["key"], "id": number, "fields": fields | texts, "names": names})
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


def _texts(items: list[Any], column: str) -> Iterator[str]:
    return filter(None, (str(i) if isinstance(i, bool) else values.line(_named(i), column) for i in items))


def _time(cell: object, column: str, day_first: bool | None) -> str | None:
    if _SPREADSHEET_DAY.fullmatch(text := str(cell).strip()):
        return (datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))).isoformat()
    return iso_time(values.time(cell, _spoken(column), day_first))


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
        "time": _time(first(*_COMMENT_TIMES), "a comment's time", day_first),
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

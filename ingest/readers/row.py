"""A row of named cells as a bug: any tracker's CSV, or JSON under the usual column names."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from ingest.dates import parse_time
from ingest.fields import kinds_of, named_fields
from ingest.formats import values
from ingest.formats.values import Json
from ingest.keys import LOCAL, host_of, make_key, split_key
from ingest.model import (
    Bug,
    Link,
    LinkKind,
    iso_time,
)
from ingest.readers.columns import FREE_TEXT, Cells
from ingest.references import bugs_at, key_from_url
from ingest.state import is_fixed
from ingest.trackers import TRACKERS
from ingest.trackers.bugzilla.rest import build_bug
from ingest.trackers.jira.exports import JIRA_LINK
from ingest.trackers.see_also import distinct_links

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
_JIRA_STAMP = re.compile(r"(\d[^;\n]{5,40});([^;\n]{0,200});(.*)", re.DOTALL)
_STATUS_AND_RESOLUTION = re.compile(r"(CLOSED|RESOLVED|VERIFIED)[- ]([A-Z_]+)")
_SPREADSHEET_DAY = re.compile(r"[2-6]\d{4}(?:\.\d+)?")


_NUMBERED = re.compile(r"([A-Za-z]\w*-)?\d+")
# What people write round the ids in a cell, as in `duplicate of bug 12 (reopened)`.
_FILLER = re.compile(
    r"""\( [^()]* \)
      | (?<![\w/.?&-])
        (?:bugs? | bz | issues? | tickets? | and | & | see | same\ as | (?:dupe?|duplicate)\ of)
        (?=[\s:]) :?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def dates_in(cells: Cells) -> Iterator[tuple[str, str]]:
    for column in _TIMES:
        yield from ((column, cell) for cell in cells.get(column, ()) if isinstance(cell, str))
    for cell in cells.get("comments", ()):
        if isinstance(cell, str) and (stamp := _JIRA_STAMP.match(cell)):
            yield "comments", stamp[1]
        elif isinstance(cell, dict):
            yield from (
                ("comments", cell[name]) for name in _COMMENT_TIMES if isinstance(cell.get(name), str)
            )


def holds_links(column: str) -> bool:
    return column in _LINK_KINDS or JIRA_LINK.fullmatch(column) is not None


def spoken(column: str) -> str:
    return column.removeprefix("cf_").replace("_", " ")


def read_row(cells: Cells, targets: dict[str, list[str]], day_first: Callable[[str], bool | None]) -> Bug:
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
            record[column] = [part for text in texts_in(items, column) for part in text.split(",") if part]
        else:
            record[column] = (
                [*map(own_name, items)] if column == "component" else own_name(next(iter(items), None))
            )
    if both := _STATUS_AND_RESOLUTION.fullmatch(values.label(record.get("status"), "status") or ""):
        record["status"] = both[1]
        record["resolution"] = record.get("resolution") or both[2]
    record["groups"] = any(map(values.flag, record.get("groups", ())))

    claimed = (tracker.read_row(record, _free_texts(record)) for tracker in TRACKERS)
    bug = next(filter(None, claimed), None) or _plain_bug(record)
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
    bug = build_bug(record)
    texts = list(_free_texts(record).items())
    return replace(bug, fields=named_fields(texts), complete=bug.complete | kinds_of(texts))


def _free_texts(record: Json) -> dict[str, str]:
    return {name.removeprefix(FREE_TEXT): text for name, text in record.items() if name.startswith(FREE_TEXT)}


def _at_address(bug: Bug, url: object) -> Bug:
    """A URL column may hold the bug's own address or, as in Bugzilla, that of the page that fails."""
    if not isinstance(url, str) or not host_of(url):
        return bug
    tracker, bug_id = split_key(key_from_url(url) or "")
    if bug_id and bug_id == bug.id:
        return replace(bug.on_tracker(tracker), url=url.strip())
    return replace(bug, url=url.strip()) if bug.id and url.strip().endswith(f"/{bug.id}") else bug


def own_name(cell: object) -> object:
    if not isinstance(cell, dict):
        return cell
    return next((cell[key] for key in ("login", "username", "name", "title") if key in cell), cell)


def texts_in(items: list[Any], column: str) -> Iterator[str]:
    return filter(None, (str(i) if isinstance(i, bool) else values.line(own_name(i), column) for i in items))


def _time(cell: object, column: str, day_first: bool | None) -> str | None:
    if _SPREADSHEET_DAY.fullmatch(text := str(cell).strip()):
        return (datetime(1899, 12, 30) + timedelta(seconds=round(float(text) * 86400))).isoformat()
    return iso_time(values.time(cell, spoken(column), day_first))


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
        "creator": own_name(first("creator", "author", "user")),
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


def is_id(text: str) -> bool:
    """Whether it has the form of a tracker's id: 12, #12, 1,234 or GEAR-12."""
    return bool(_NUMBERED.fullmatch(text := values.unwrapped(text.strip())) or values.whole_number(text))


def named_bugs(cell: str, own_id: str | None) -> list[str] | None:
    """The keys, of which a placeholder such as "N/A" has none. None for other text."""
    if values.is_unfilled(cell):
        return []
    cell = values.narrowed(cell)
    # Whether 123,456 is one id or two shows in the length of the row's own.
    number = values.whole_number(cell)
    own = values.whole_number(own_id or "")
    if number and own and len(own) > 3 and len(number) <= len(own) + 1:
        cell = number
    words = [word for word in re.split(r"[,;|\s]+", _FILLER.sub(" ", cell)) if not values.is_unfilled(word)]
    keys = [_key(word, own_id) for word in words]
    return None if None in keys else list(filter(None, keys))


def _key(word: str, own_id: str | None) -> str | None:
    """Empty for the zero that stands for "none"."""
    bare = values.unwrapped(word)
    if number := values.whole_number(bare.removeprefix("-")):
        return make_key(LOCAL, number) if number.strip("0") and not bare.startswith("-") else ""
    if is_id(bare) and own_id and own_id.rpartition("-")[0].upper() == bare.rpartition("-")[0].upper():
        return make_key(LOCAL, bare)
    keys, end = bugs_at(word, 0, None)
    if len(keys) == 1 and not word[end:].strip("."):
        return keys[0]
    # A table with ids of its own kind, such as a1f3 or login-loop, links by these.
    unusual = own_id and not is_id(own_id) and _has_digit(own_id) == _has_digit(bare)
    return make_key(LOCAL, bare) if unusual and ":" not in bare and len(bare) <= 200 else None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))

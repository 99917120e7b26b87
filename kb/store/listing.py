"""The filters and orders of a list of bugs, as SQL."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

from ingest.errors import InputError
from ingest.model import as_utc
from ingest.products import is_named
from ingest.state import is_closed, state_of
from kb.results.brief import BugSummary
from kb.store import changes
from kb.store.releases import is_within_release
from kb.store.sql import IN_LIST, as_list, column

STATES = ("open", "closed", "fixed", "duplicate", "declined", "unknown")
"""They overlap: `closed` is any bug that its tracker is done with, however it ended."""

DUPLICATES = "SELECT master, count(*) AS duplicates FROM bugs WHERE master != key GROUP BY master"
_NEWEST = "created DESC, id DESC"
ORDERS = {"newest": _NEWEST, "oldest": "created NULLS LAST, id", "duplicates": f"duplicates DESC, {_NEWEST}"}

_SUMMARY_COLUMNS = "key, title, url, status, resolution, product, component, created, master, private"
_AFFECTED = "versions WHERE kind = 'affected'"


@dataclass(frozen=True)
class Filters:
    """A bug must pass all that are given. docs/api.md and docs/web.md say what each means."""

    among: str | None = None
    """The row ids of the bugs that fit the words, from `as_list`."""
    state: str | None = None
    product: str | None = None
    component: str | None = None
    version: str | None = None
    tracker: str | None = None
    fixed_in: str | None = None
    fixed_by: str | None = None
    advisory: str | None = None
    signature: str | None = None
    family: str | None = None
    duplicate_of: str | None = None
    since: str | None = None
    before: str | None = None

    def __post_init__(self) -> None:
        if self.state and self.state not in STATES:
            raise InputError(f"no state is named {self.state!r}; choose from {', '.join(STATES)}")


def state_key(table: str) -> str:
    """SQL for a bug's status and resolution as one value, to compare with `state_keys`."""
    return f"ifnull({table}.status, '') || '/' || ifnull({table}.resolution, '')"


# Each takes one parameter. The subqueries read only an index, where the bugs' own rows hold long text.
_CONDITIONS = {
    "among": f"+id {IN_LIST}",
    "state": f"{state_key('bugs')} {IN_LIST}",
    "product": "product IN (SELECT DISTINCT product FROM bugs WHERE product = ? COLLATE NOCASE)",
    "component": "id IN (SELECT bug_id FROM components WHERE component = ? COLLATE NOCASE)",
    "version": f"id IN (SELECT bug_id FROM {_AFFECTED} AND version {IN_LIST})",
    "tracker": "+id IN (SELECT id FROM bugs WHERE tracker = ? COLLATE NOCASE)",
    "fixed_in": f"id IN (SELECT bug_id FROM kb_fixed_in WHERE release {IN_LIST})",
    "fixed_by": f"id {IN_LIST}",
    "advisory": "id IN (SELECT bug_id FROM advisories WHERE advisory = ? COLLATE NOCASE)",
    "signature": "id IN (SELECT bug_id FROM bug_signatures WHERE signature_id = ?)",
    "family": "family = ?",
    "duplicate_of": "bugs.master = ? AND bugs.master != key",
    "since": "created >= ?",
    "before": "created < ?",
}


def states_of(status: str | None, resolution: str | None) -> list[str]:
    """Those of `STATES` that such a bug is in, the broadest first."""
    state = state_of(status, resolution).value
    return ["closed", state] if is_closed(status, resolution) else [state]


def state_keys(connection: Connection, state: str, *, negated: bool = False) -> str:
    """The `state_key` of the bugs that are in that state, or that are not, as a parameter for IN_LIST."""
    rows = connection.execute(f"SELECT status, resolution, {state_key('bugs')} FROM bugs GROUP BY 1, 2")
    return as_list(
        key for status, resolution, key in rows if (state in states_of(status, resolution)) != negated
    )


def count(connection: Connection, filters: Filters) -> int:
    where, values = conditions(connection, filters)
    return int(column(connection, f"SELECT count(*) FROM bugs WHERE {where}", *values)[0])


def matching(
    connection: Connection, filters: Filters, order: str, limit: int = -1, offset: int = 0
) -> list[int]:
    """The row ids of the bugs that pass the filters, in one of `ORDERS`."""
    where, values = conditions(connection, filters)
    counted = f"LEFT JOIN ({DUPLICATES}) AS counted ON counted.master = key" if order == "duplicates" else ""
    query = f"SELECT id FROM bugs {counted} WHERE {where} ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
    return column(connection, query, *values, limit, offset)


def passing(connection: Connection, filters: Filters) -> list[int] | None:
    """The row ids of the bugs that pass the filters, in no order. None if there is no filter."""
    where, values = conditions(connection, filters)
    query = f"SELECT json_group_array(id) FROM bugs WHERE {where}"
    return json.loads(column(connection, query, *values)[0]) if values else None


def row_ids(connection: Connection, keys: Iterable[str]) -> list[int]:
    """In the order of the keys, without those that are not held."""
    query = "SELECT bugs.id FROM json_each(?) CROSS JOIN bugs ON bugs.key = value"
    return column(connection, query, as_list(keys))


def summaries(connection: Connection, bug_ids: list[int]) -> list[BugSummary]:
    query = f"SELECT id, {_SUMMARY_COLUMNS} FROM bugs WHERE id {IN_LIST}"
    found = {bug_id: _summary(*row) for bug_id, *row in connection.execute(query, (as_list(bug_ids),))}
    return [found[bug_id] for bug_id in bug_ids]


def _summary(*row: Any) -> BugSummary:
    values = dict(zip(_SUMMARY_COLUMNS.split(", "), row, strict=True))
    values["created"] = as_utc(values["created"])
    values["private"] = bool(values["private"])
    return BugSummary(**values)


def with_component(connection: Connection, filters: Filters, limit: int) -> list[tuple[int, str | None, str]]:
    """Row id, product and component, of the newest first."""
    where, values = conditions(connection, filters)
    query = f"SELECT id, product, component FROM bugs WHERE component IS NOT NULL AND {where}"
    return connection.execute(f"{query} ORDER BY created DESC, id LIMIT ?", (*values, limit)).fetchall()


def held_product(connection: Connection, filters: Filters, name: str | None) -> str | None:
    """The bugs' own name for a product. Of several, as after a move to another tracker, the latest in use."""
    if not name:
        return None
    where, values = conditions(connection, filters)
    query = f"SELECT product FROM bugs WHERE product IS NOT NULL AND {where} GROUP BY product"
    held = column(connection, f"{query} ORDER BY max(created) DESC", *values)
    spelled_alike = (product for product in held if product.casefold() == name.casefold())
    return next(spelled_alike, next((product for product in held if is_named(name, [product])), None))


def names_products(connection: Connection, filters: Filters) -> bool:
    where, values = conditions(connection, filters)
    return bool(
        column(connection, f"SELECT 1 FROM bugs WHERE product IS NOT NULL AND {where} LIMIT 1", *values)
    )


def usual_address(connection: Connection, filters: Filters) -> str | None:
    """The page of the latest bug of the tracker that has most of the recent ones."""
    where, values = conditions(connection, filters)
    found = connection.execute(
        f"SELECT url, max(created) FROM (SELECT * FROM bugs WHERE url IS NOT NULL AND {where}"
        " ORDER BY created DESC LIMIT 1000) GROUP BY tracker ORDER BY count(*) DESC, tracker",
        values,
    ).fetchone()
    return str(found[0]) if found else None


def conditions(connection: Connection, filters: Filters) -> tuple[str, list[str]]:
    """What follows WHERE in a query of `bugs`, and its parameters."""
    given = {name: text for name, value in vars(filters).items() if (text := storable(value))}
    where = " AND ".join(_CONDITIONS[name] for name in given) or "true"
    return where, [_parameter(connection, name, text) for name, text in given.items()]


def _parameter(connection: Connection, name: str, text: str) -> str:
    match name:
        case "state":
            return state_keys(connection, text)
        case "version":
            return _names_within(connection, text, f"SELECT DISTINCT version FROM {_AFFECTED}")
        case "fixed_in":
            return _names_within(connection, text, "SELECT DISTINCT release FROM kb_fixed_in")
        case "fixed_by":
            return as_list(changes.bugs_fixed_by(connection, text))
    return text


def _names_within(connection: Connection, release: str, query: str) -> str:
    return as_list(name for name in column(connection, query) if is_within_release(name, release))


def storable(value: str | None) -> str:
    return (value or "").replace("\0", " ").encode(errors="replace").decode().strip()

"""The list of bugs, with its filters and facets."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from sqlite3 import Connection
from typing import NamedTuple

from ingest.model import Bug
from ingest.state import is_closed
from kb.store.family_facts import load_families
from kb.store.site.bugs import DUPLICATES, all_of, state_key, states
from kb.store.sql import IN_LIST, column

_NEWEST = "created DESC, id DESC"
ORDERS = {
    "newest": _NEWEST,
    "oldest": "created NULLS LAST, id",
    "duplicates": f"duplicates DESC, {_NEWEST}",
}
_PARTS = {"component": "components WHERE true", "version": "versions WHERE kind = 'affected'"}
_CONDITIONS = {
    "q": "id IN (SELECT rowid FROM bugs_fts WHERE bugs_fts MATCH ?)",
    "state": f"{state_key('bugs')} {IN_LIST}",
    "product": "product = ?",
    **{name: f"id IN (SELECT bug_id FROM {rows} AND {name} = ?)" for name, rows in _PARTS.items()},
    "tracker": "+tracker = ?",
    "signature": "id IN (SELECT bug_id FROM bug_signatures WHERE signature_id = ?)",
    "family": "family = ?",
    "duplicate_of": "bugs.master = ? AND bugs.master != key",
    "since": "created >= ?",
    "before": "created < ?",
}


@dataclass(frozen=True)
class Filters:
    q: str = ""
    state: str = ""
    """Open or closed."""
    product: str = ""
    component: str = ""
    version: str = ""
    tracker: str = ""
    signature: str = ""
    family: str = ""
    duplicate_of: str = ""
    since: str = ""
    before: str = ""

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}


class ListedBug(NamedTuple):
    bug: Bug
    fixed_in: list[str]
    duplicates: int


def facets(sql: Connection, filters: Filters) -> dict[str, Counter[str]]:
    """How many of the bugs have each value. `state` counts as if no state were chosen."""
    found: dict[str, Counter[str]] = {"state": Counter(), "product": Counter()}
    where, values = _where(sql, replace(filters, state=""))
    groups = (
        f"SELECT status, resolution, product, count(*), group_concat(id) FROM bugs {where} GROUP BY 1, 2, 3"
    )
    chosen = []
    for status, resolution, product, count, ids in sql.execute(groups, values):
        state = "closed" if is_closed(status, resolution) else "open"
        found["state"][state] += count
        if filters.state in ("", state):
            found["product"][product] += count
            chosen.append(ids)
    del found["product"][None]
    among, values = (f"AND +bug_id {IN_LIST}", [f"[{','.join(chosen)}]"]) if filters.given else ("", [])
    for name, rows in _PARTS.items():
        counts = sql.execute(f"SELECT {name}, count(*) FROM {rows} {among} GROUP BY 1", values)
        found[name] = Counter(dict(counts.fetchall()))
    return found


def matching(sql: Connection, filters: Filters, order: str, limit: int = -1, offset: int = 0) -> list[int]:
    where, values = _where(sql, filters)
    counted = f"LEFT JOIN ({DUPLICATES}) AS counted ON counted.master = key" if order == "duplicates" else ""
    query = f"SELECT id FROM bugs {counted} {where} ORDER BY {ORDERS[order]} LIMIT ? OFFSET ?"
    return column(sql, query, *values, limit, offset)


def listed(sql: Connection, bug_ids: list[int]) -> list[ListedBug]:
    families, rows = load_families(sql, bug_ids), []
    for bug_id in filter(families.__contains__, bug_ids):
        family = families[bug_id]
        bug = family.members[bug_id]
        duplicates = sum(family.masters[other] == bug.key for other in family.members if other != bug_id)
        rows.append(ListedBug(bug, family.fixed_in, duplicates))
    return rows


def _where(sql: Connection, filters: Filters) -> tuple[str, list[str]]:
    given = filters.given
    if filters.q:
        given["q"] = all_of(filters.q.split())
    if filters.state:
        given["state"] = states(sql, closed=filters.state == "closed")
    conditions = " AND ".join(_CONDITIONS[name] for name in given)
    return conditions and f"WHERE {conditions}", list(given.values())

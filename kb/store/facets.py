"""How many bugs each choice of a filter would keep."""

from collections import Counter
from dataclasses import replace
from sqlite3 import Connection

from kb.store.listing import Filters, conditions, states_of
from kb.store.releases import by_release
from kb.store.sql import IN_LIST

_FIELDS = ("state", "product", "component", "version")


def count(connection: Connection, filters: Filters) -> dict[str, Counter[str]]:
    """Each field counts as if it were not chosen itself, so that one can switch from a value to another."""
    groups: dict[Filters, list[_Group]] = {}
    found = {}
    for field in _FIELDS:
        others = replace(filters, **{field: None})
        if others not in groups:
            groups[others] = _groups(connection, others)
        found[field] = _COUNTERS[field](connection, groups[others])
    return found


_Group = tuple[str | None, str | None, str | None, int, str]
"""A status, a resolution and a product, with the number of such bugs and their row ids."""


def _groups(connection: Connection, filters: Filters) -> list[_Group]:
    where, values = conditions(connection, filters)
    query = "SELECT status, resolution, product, count(*), group_concat(id) FROM bugs"
    return connection.execute(f"{query} WHERE {where} GROUP BY 1, 2, 3", values).fetchall()


def _row_ids(groups: list[_Group]) -> list[str]:
    return [f"[{','.join(ids for *_, ids in groups)}]"]


def _states(_: Connection, groups: list[_Group]) -> Counter[str]:
    found: Counter[str] = Counter()
    for status, resolution, _product, bugs, _ids in groups:
        found.update(dict.fromkeys(states_of(status, resolution), bugs))
    return found


def _products(_: Connection, groups: list[_Group]) -> Counter[str]:
    found: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for _status, _resolution, product, bugs, _ids in groups:
        if product:
            found[spellings.setdefault(product.lower(), product)] += bugs
    return found


def _components(connection: Connection, groups: list[_Group]) -> Counter[str]:
    query = (
        "SELECT component, count(DISTINCT bug_id) FROM components"
        f" WHERE +bug_id {IN_LIST} GROUP BY component COLLATE NOCASE"
    )
    return Counter(dict(connection.execute(query, _row_ids(groups))))


def _versions(connection: Connection, groups: list[_Group]) -> Counter[str]:
    query = (
        "SELECT version, group_concat(bug_id) FROM versions"
        f" WHERE kind = 'affected' AND +bug_id {IN_LIST} GROUP BY 1"
    )
    named = {name: set(ids.split(",")) for name, ids in connection.execute(query, _row_ids(groups))}
    return Counter({name: len(ids) for name, ids in by_release(named).items()})


_COUNTERS = {"state": _states, "product": _products, "component": _components, "version": _versions}

"""Lists of bugs by their fields, words, releases and changes."""

import re
from collections.abc import Mapping
from sqlite3 import Connection

from ingest.errors import InputError
from ingest.model import as_utc
from ingest.state import State
from kb.results.brief import BugPage, BugSummary
from kb.store import changes
from kb.store.sql import as_list, column

_FIXES = "SELECT bug_id, release FROM changes WHERE role = 'fix' AND release IS NOT NULL"
# A target release counts once the bug is resolved as fixed, and only if it names no other.
_RELEASES = f"""
SELECT bug_id, version FROM versions WHERE kind = 'fixed_in' UNION ALL {_FIXES} UNION ALL
SELECT bug_id, versions.version FROM versions JOIN bugs ON id = bug_id
WHERE kind = 'target' AND resolution IS NOT NULL AND bug_state(status, resolution) = 'fixed'
AND bug_id NOT IN (SELECT bug_id FROM versions WHERE kind = 'fixed_in')
"""
_CONDITIONS = {
    "words": "id IN (SELECT rowid FROM bugs_fts WHERE bugs_fts MATCH :words)",
    "tracker": "tracker = :tracker COLLATE NOCASE",
    "product": "product = :product COLLATE NOCASE",
    "component": "id IN (SELECT bug_id FROM components WHERE component = :component COLLATE NOCASE)",
    "state": "bug_state(status, resolution) = :state",
    "since": "created >= :since",
    "before": "created < :before",
    "version": "id IN (SELECT bug_id FROM versions WHERE kind = 'affected'"
    " AND version IN (SELECT value FROM json_each(:version)))",
    "fixed_in": f"id IN (SELECT bug_id FROM ({_RELEASES})"
    " WHERE version IN (SELECT value FROM json_each(:fixed_in))) AND bug_state(status, resolution) != 'open'",
    "fixed_by": "id IN (SELECT bug_id FROM changes WHERE role = 'fix'"
    " AND bug_id || '/' || position IN (SELECT value FROM json_each(:fixed_by)))",
}
_COLUMNS = "key, title, url, status, resolution, product, component, created, master, private"

Filters = Mapping[str, str | None]


def search(connection: Connection, filters: Filters, limit: int | None, offset: int) -> BugPage:
    """The bugs that pass every filter, the newest first."""
    if (state := filters.get("state")) and state not in list(State):
        raise InputError(f"no state is named {state!r}; choose from {', '.join(State)}")
    if offset < 0:
        raise InputError(f"offset must be 0 or more, not {offset}")
    where, values = _where(connection, filters)
    (total,) = connection.execute(f"SELECT count(*) FROM bugs WHERE {where}", values).fetchone()
    rows = connection.execute(
        f"SELECT {_COLUMNS} FROM bugs WHERE {where} ORDER BY created DESC, key LIMIT :limit OFFSET :offset",
        {**values, "limit": min(limit or total, total), "offset": min(offset, total)},
    )
    names = _COLUMNS.split(", ")
    found = [dict(zip(names, row, strict=True)) for row in rows]
    for row in found:
        row["created"] = as_utc(row["created"])
        row["private"] = bool(row["private"])
    return BugPage(total, [BugSummary(**row) for row in found])


def count_with_component(connection: Connection, filters: Filters) -> int:
    where, values = _where(connection, filters)
    query = f"SELECT count(*) FROM bugs WHERE component IS NOT NULL AND {where}"
    return int(connection.execute(query, values).fetchone()[0])


def with_component(
    connection: Connection, filters: Filters, limit: int, offset: int, chars: int
) -> list[tuple[str, str, str | None, str]]:
    """Title, the start of the description, product and component, of the newest first."""
    where, values = _where(connection, filters)
    return connection.execute(
        "SELECT coalesce(title, ''), coalesce(substr(description, 1, :chars), ''), product, component"
        f" FROM bugs WHERE component IS NOT NULL AND {where}"
        " ORDER BY created DESC, id LIMIT :limit OFFSET :offset",
        {**values, "chars": chars, "limit": limit, "offset": offset},
    ).fetchall()


def usual_address(connection: Connection, filters: Filters) -> str | None:
    """The page of the latest bug of the tracker that has most of the recent ones."""
    where, values = _where(connection, filters)
    found = connection.execute(
        f"SELECT url, max(created) FROM (SELECT * FROM bugs WHERE url IS NOT NULL AND {where}"
        " ORDER BY created DESC LIMIT 1000) GROUP BY tracker ORDER BY count(*) DESC, tracker",
        values,
    ).fetchone()
    return str(found[0]) if found else None


def _where(connection: Connection, filters: Filters) -> tuple[str, dict[str, str]]:
    values = {name: text for name, value in filters.items() if (text := _storable(value))}
    if "words" in values:
        # In quotes, a word is never an operator of the full-text syntax.
        values["words"] = " ".join('"' + word.replace('"', '""') + '"' for word in values["words"].split())
    for name in values.keys() & {"version", "fixed_in"}:
        held = column(connection, f"SELECT version FROM versions UNION SELECT release FROM ({_FIXES})")
        within = re.compile(
            rf"(?:^|[\s/_-])v?{re.escape(values[name].removeprefix('v'))}(?!\w)", re.IGNORECASE
        )
        values[name] = as_list(version for version in held if within.search(version))
    if "fixed_by" in values:
        named = changes.named(connection, values["fixed_by"])
        values["fixed_by"] = as_list(f"{bug_id}/{position}" for bug_id, position in named)
    return " AND ".join(_CONDITIONS[name] for name in values) or "1", values


def _storable(value: str | None) -> str:
    return (value or "").replace("\0", " ").encode(errors="replace").decode().strip()

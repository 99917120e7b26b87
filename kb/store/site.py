"""The web site's read queries. Each takes a connection whose rows are `sqlite3.Row`."""

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from sqlite3 import Connection as Connection
from sqlite3 import DatabaseError as DatabaseError
from sqlite3 import Row
from typing import Any, TypeVar

from ingest.state import SQL_FUNCTIONS
from ingest.state import is_closed as is_closed
from kb.store.format import APPLICATION_ID
from kb.store.migrations import begin_reading
from kb.store.sql import IN_LIST, as_list, column, get_setting
from kb.store.writing import signature_id as signature_id

T = TypeVar("T")

_STEPS_BETWEEN_TIME_CHECKS = 100_000
_CHART_ROWS, _MOST_RELEASES = 10, 12
_SUMMARY = "SELECT id, key, title, status, resolution, created, product, component, family, master FROM bugs"
_NOISE = "(SELECT signature FROM corrections WHERE kind = 'noise')"
_SHOWING = "(SELECT bug_id FROM bug_signatures WHERE signature_id = ?)"

_TOTALS = """
SELECT (SELECT count(*) FROM bugs) AS bugs,
       (SELECT count(DISTINCT family) FROM bugs) AS families,
       (SELECT count(*) FROM signatures) AS signatures,
       (SELECT count(DISTINCT bug_id) FROM changes WHERE role = 'fix') AS fixes,
       (SELECT count(DISTINCT bug_id) FROM workarounds) AS workarounds,
       (SELECT max(created) FROM bugs) AS newest
"""
# Counting families needs the bugs' rows, so it is done only for the signatures that most bugs show.
_WIDESPREAD = f"""
WITH common AS (
    SELECT signature_id AS id FROM bug_signatures GROUP BY signature_id ORDER BY count(*) DESC LIMIT 100
)
SELECT text, (SELECT count(DISTINCT family) FROM bug_signatures JOIN bugs ON bugs.id = bug_id
              WHERE signature_id = common.id) AS families
FROM common JOIN signatures USING (id) WHERE text NOT IN {_NOISE}
ORDER BY families DESC, text LIMIT {_CHART_ROWS}
"""
# A pair that has been settled since the command ran is no longer worth anyone's time.
_PAIRS = """
SELECT a.key AS later, b.key AS earlier, confidence, why
FROM triage JOIN bugs a ON a.id = bug_id JOIN bugs b ON b.id = other_id
WHERE a.family != b.family AND (:product = '' OR :product IN (a.product, b.product))
AND NOT EXISTS (SELECT 1 FROM corrections WHERE kind = 'not-duplicate'
                AND subject IN (a.key, b.key) AND value IN (a.key, b.key))
ORDER BY confidence DESC, bug_id, other_id
"""


class _Connection(Connection):
    def set_progress_handler(self, progress_handler: Callable[[], int | None] | None, n: int) -> None:
        """Each check of Datasette's time limit waits for the interpreter, which lookups hold for long."""
        super().set_progress_handler(progress_handler, max(n, _STEPS_BETWEEN_TIME_CHECKS))


def connect(path: Path) -> Connection:
    uri = f"{path.as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(uri, uri=True)) as trial:
            is_knowledge_base(trial)
    except sqlite3.OperationalError:
        if os.access(path.parent, os.W_OK):
            raise
        uri += "&immutable=1"
    return sqlite3.connect(uri, uri=True, check_same_thread=False, factory=_Connection)


def add_functions(sql: Connection) -> None:
    function: Any
    for name, function in SQL_FUNCTIONS.items():
        sql.create_function(name, 2, function, deterministic=True)


def in_one_view(sql: Connection, query: Callable[..., T], *arguments: Any) -> T:
    try:
        begin_reading(sql)
        return query(sql, *arguments)
    finally:
        sql.rollback()


def is_knowledge_base(sql: Connection) -> bool:
    return column(sql, "PRAGMA application_id") == [APPLICATION_ID]


def revision(sql: Connection) -> tuple[Any, ...]:
    """Changes whenever a bug or a correction does."""
    return get_setting(sql, "generation"), *sql.execute(
        "SELECT max(id), count(*) FROM corrections"
    ).fetchone()


def overview(sql: Connection) -> dict[str, Any]:
    def commonest(name: str) -> list[Row]:
        counts = f"SELECT {name}, count(*) FROM bugs WHERE {name} IS NOT NULL GROUP BY 1"
        return sql.execute(f"{counts} ORDER BY 2 DESC, 1 LIMIT {_CHART_ROWS}").fetchall()

    months = "SELECT substr(created, 1, 7), count(*) FROM bugs WHERE created IS NOT NULL GROUP BY 1"
    return {
        "totals": sql.execute(_TOTALS).fetchone(),
        "trackers": commonest("tracker"),
        "components": commonest("component"),
        "months": dict(sql.execute(months).fetchall()),
        "signatures": sql.execute(_WIDESPREAD).fetchall(),
    }


def sources(sql: Connection) -> list[Row]:
    return sql.execute("SELECT label, synced FROM sources ORDER BY label").fetchall()


def summaries(sql: Connection, keys: Iterable[str]) -> dict[str, Row]:
    return {row["key"]: row for row in sql.execute(f"{_SUMMARY} WHERE key {IN_LIST}", [as_list(keys)])}


def linking_to(sql: Connection, key: str) -> list[Row]:
    query = f"{_SUMMARY} WHERE id IN (SELECT bug_id FROM links WHERE target = ?) ORDER BY created LIMIT 50"
    return sql.execute(query, [key]).fetchall()


def signature(sql: Connection, number: int) -> Row | None:
    query = f"SELECT text, sample, text IN {_NOISE} AS noise FROM signatures JOIN bug_signatures"
    found: Row | None = sql.execute(f"{query} ON signature_id = id WHERE id = ? LIMIT 1", [number]).fetchone()
    return found


def bugs_showing(sql: Connection, number: int) -> list[Row]:
    return sql.execute(f"{_SUMMARY} WHERE id IN {_SHOWING} ORDER BY created DESC, key", [number]).fetchall()


def releases_showing(sql: Connection, number: int) -> list[Row]:
    return sql.execute(
        "SELECT versions.version, count(DISTINCT bug_id) AS bugs, min(created) AS first, max(created) AS last"
        f" FROM versions JOIN bugs ON id = bug_id WHERE bug_id IN {_SHOWING} AND kind = 'affected'"
        f" GROUP BY 1 ORDER BY bugs DESC, last DESC LIMIT {_MOST_RELEASES}",
        [number],
    ).fetchall()


def pairs(sql: Connection, product: str) -> list[Row]:
    return sql.execute(_PAIRS, {"product": product}).fetchall()


def products_in_triage(sql: Connection) -> list[str]:
    query = (
        "SELECT DISTINCT product FROM triage JOIN bugs ON id = bug_id WHERE product IS NOT NULL ORDER BY 1"
    )
    return column(sql, query)

"""The pairs that triage found, and the state in which it last compared each bug."""

import json
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from sqlite3 import Connection
from typing import NamedTuple

from ingest.model import iso_time
from kb.store.listing import state_key, state_keys
from kb.store.sql import IN_LIST, as_list, column, get_setting, set_setting

FoundPairs = dict[tuple[str, str], tuple[float, str]]
"""The confidence and the reason, by the keys of a bug and of its earlier twin."""

LAST_SEARCH = "triage_finished"

_OPEN = f"SELECT id FROM bugs WHERE {state_key('bugs')} {IN_LIST}"

# A pair that anyone has decided stays, so that it is there again when the decision is undone.
_DROP_UNDECIDED = """
WITH decided AS MATERIALIZED (
    SELECT a.id AS one, b.id AS other
    FROM (SELECT subject, value FROM corrections UNION SELECT subject, value FROM kb_past_corrections)
    JOIN bugs a ON a.key = subject JOIN bugs b ON b.key = value
)
DELETE FROM triage WHERE (bug_id {0} OR other_id {0})
AND (bug_id, other_id) NOT IN (SELECT one, other FROM decided UNION SELECT other, one FROM decided)
""".format

# "Not a duplicate" parts whole families. A bug that has its original needs no second one.
_WAITING = f"""
WITH marked AS MATERIALIZED (
    SELECT kind, min(a.family, b.family) AS low, max(a.family, b.family) AS high
    FROM corrections JOIN bugs a ON a.key = subject JOIN bugs b ON b.key = value
    WHERE kind IN ('not-duplicate', 'skip')
), waiting AS (
    SELECT a.id, b.id AS other_id, a.key AS later, b.key AS earlier, a.product, b.product AS other_product,
           confidence, why, min(a.family, b.family) AS low, max(a.family, b.family) AS high
    FROM triage CROSS JOIN bugs a ON a.id = bug_id CROSS JOIN bugs b ON b.id = other_id
    WHERE a.family != b.family AND a.master = a.key
    AND {state_key("a")} {IN_LIST} AND {state_key("b")} {IN_LIST}
)
SELECT json_group_array(json_array(
    later, earlier, confidence, why, (low, high) IN (SELECT low, high FROM marked),
    json_array(product, other_product),
    json((SELECT json_group_array(component) FROM components WHERE bug_id IN (id, other_id)))
))
FROM waiting WHERE (low, high) NOT IN (SELECT low, high FROM marked WHERE kind = 'not-duplicate')
"""


class Pair(NamedTuple):
    later: str
    earlier: str
    confidence: float
    why: str
    skipped: bool
    products: list[str | None]
    components: list[str]
    """These and `products` are those of both bugs."""


class Coverage(NamedTuple):
    finished: str | None
    """When a search last ran to its end."""
    has_run: bool
    """Earlier releases kept no time, and a search may have been interrupted."""
    new_bugs: int
    """The open bugs that no search has compared."""


def queue(connection: Connection) -> list[Pair]:
    """The pairs that wait for a decision, the surest first."""
    not_closed = _not_closed(connection)
    # The rows come as one value, since fetching each would wait for Python's interpreter lock.
    (rows,) = column(connection, _WAITING, not_closed, not_closed)
    return sorted((Pair(*row) for row in json.loads(rows)), key=lambda pair: (-pair.confidence, pair[:2]))


def coverage(connection: Connection) -> Coverage:
    finished = get_setting(connection, LAST_SEARCH)
    has_pairs = bool(column(connection, "SELECT 1 FROM triage LIMIT 1"))
    unseen = f"SELECT count(*) FROM ({_OPEN}) WHERE id NOT IN (SELECT bug_id FROM kb_triaged)"
    (new_bugs,) = column(connection, unseen, _not_closed(connection))
    return Coverage(finished, bool(finished) or has_pairs, new_bugs)


def open_bugs(connection: Connection) -> dict[int, int]:
    """The revision of each, by row id."""
    query = f"SELECT bug_id, revision FROM kb_stated WHERE bug_id IN ({_OPEN}) ORDER BY bug_id"
    return dict(connection.execute(query, (_not_closed(connection),)))


def compared(connection: Connection) -> dict[int, int]:
    """The revision that each bug had when it was last compared."""
    return dict(connection.execute("SELECT bug_id, revision FROM kb_triaged"))


def partners(connection: Connection, bug_ids: Collection[int]) -> set[int]:
    query = f"SELECT bug_id, other_id FROM triage WHERE bug_id {IN_LIST} OR other_id {IN_LIST}"
    return {bug_id for pair in connection.execute(query, (as_list(bug_ids),) * 2) for bug_id in pair}


def renew(connection: Connection, revisions: Mapping[int, int], pairs: FoundPairs) -> None:
    """Put these pairs in place of those that the bugs in `revisions` had."""
    connection.execute(_DROP_UNDECIDED(IN_LIST), (as_list(revisions),) * 2)
    connection.executemany(
        "INSERT OR REPLACE INTO triage SELECT later.id, earlier.id, ?, ? FROM bugs later, bugs earlier"
        " WHERE later.key = ? AND earlier.key = ?",
        [(*found, *keys) for keys, found in pairs.items()],
    )
    connection.executemany(
        "INSERT OR REPLACE INTO kb_triaged SELECT id, ?2 FROM bugs WHERE id = ?1", revisions.items()
    )


def finish(connection: Connection) -> None:
    """Note the time, and drop the pairs of bugs that have been closed."""
    connection.execute(_DROP_UNDECIDED(f"NOT IN ({_OPEN})"), (_not_closed(connection),) * 2)
    set_setting(connection, LAST_SEARCH, iso_time(datetime.now(UTC)))


def _not_closed(connection: Connection) -> str:
    return state_keys(connection, "closed", negated=True)

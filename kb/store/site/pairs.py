"""The pairs of `bugkb triage` that still wait for a decision."""

import json
from sqlite3 import Connection
from typing import NamedTuple

from kb.store.listing import state_key, state_keys
from kb.store.sql import IN_LIST, column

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


def queue(sql: Connection) -> list[Pair]:
    """The pairs that wait for a decision, the surest first."""
    not_closed = state_keys(sql, "closed", negated=True)
    # The rows come as one value, since fetching each would wait for Python's interpreter lock.
    (rows,) = column(sql, _WAITING, not_closed, not_closed)
    return sorted((Pair(*row) for row in json.loads(rows)), key=lambda pair: (-pair.confidence, pair[:2]))

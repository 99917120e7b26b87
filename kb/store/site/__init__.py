"""The web site's read queries. Each takes a connection whose rows are `sqlite3.Row`."""

from sqlite3 import Connection, DatabaseError, Row

from ingest.state import is_closed
from kb.store.corrections import BY_CORRECTION, is_change
from kb.store.listing import ORDERS, Filters, count, matching, states_of
from kb.store.site.bugs import (
    OPENING_CHARS,
    ListedBug,
    bugs_showing,
    completions,
    facets,
    is_held_change,
    linking_to,
    listed,
    releases_showing,
    signature,
    summaries,
)
from kb.store.site.connections import (
    connect,
    in_one_view,
    is_knowledge_base,
    is_older,
    prepare,
    revision,
    runs_revision,
)
from kb.store.site.overview import overview, sources
from kb.store.triage import Pair, coverage, queue
from kb.store.writing import BUG_TABLES, signature_id

__all__ = [
    "BUG_TABLES",
    "BY_CORRECTION",
    "OPENING_CHARS",
    "ORDERS",
    "Connection",
    "DatabaseError",
    "Filters",
    "ListedBug",
    "Pair",
    "Row",
    "bugs_showing",
    "completions",
    "connect",
    "count",
    "coverage",
    "facets",
    "in_one_view",
    "is_change",
    "is_closed",
    "is_held_change",
    "is_knowledge_base",
    "is_older",
    "linking_to",
    "listed",
    "matching",
    "overview",
    "prepare",
    "queue",
    "releases_showing",
    "revision",
    "runs_revision",
    "signature",
    "signature_id",
    "sources",
    "states_of",
    "summaries",
]

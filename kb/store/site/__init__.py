"""The web site's read queries. Each takes a connection whose rows are `sqlite3.Row`."""

from sqlite3 import Connection, DatabaseError, Row

from ingest.state import is_closed
from kb.store.changes import naming as naming_change
from kb.store.corrections import BY_CORRECTION, is_change
from kb.store.listing import Filters, states_of
from kb.store.site.bugs import (
    OPENING_CHARS,
    ListedBug,
    bugs_showing,
    completions,
    latest_fixes,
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
)
from kb.store.site.overview import overview, sources
from kb.store.site.runs import run_choices
from kb.store.site.variants import variants
from kb.store.triage import Pair, coverage, queue
from kb.store.writing import BUG_TABLES, signature_id

__all__ = [
    "BUG_TABLES",
    "BY_CORRECTION",
    "OPENING_CHARS",
    "Connection",
    "DatabaseError",
    "Filters",
    "ListedBug",
    "Pair",
    "Row",
    "bugs_showing",
    "completions",
    "connect",
    "coverage",
    "in_one_view",
    "is_change",
    "is_closed",
    "is_knowledge_base",
    "is_older",
    "latest_fixes",
    "linking_to",
    "listed",
    "naming_change",
    "overview",
    "prepare",
    "queue",
    "releases_showing",
    "revision",
    "run_choices",
    "signature",
    "signature_id",
    "sources",
    "states_of",
    "summaries",
    "variants",
]

"""The connections that Datasette reads through."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from ingest.state import SQL_FUNCTIONS
from kb.store.changes import change_needle, names_change
from kb.store.migrations import APPLICATION_ID, pending
from kb.store.releases import is_within_release
from kb.store.sql import column, get_setting
from kb.store.triage import LAST_SEARCH

T = TypeVar("T")

_STEPS_BETWEEN_TIME_CHECKS = 100_000
_CHANGES = (
    "SELECT bug_id, NULL AS stub, url, role, evidence, revision, proposed FROM changes"
    " UNION ALL SELECT NULL, key, url, role, evidence, revision, 0 FROM stub_changes"
)


class _Connection(Connection):
    def set_progress_handler(self, progress_handler: Callable[[], int | None] | None, n: int) -> None:
        """Each check of Datasette's time limit waits for the interpreter lock, which lookups hold long."""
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


def prepare(sql: Connection) -> None:
    """Add what the canned queries use. Each call waits for the interpreter lock: make none for every bug."""
    functions: dict[str, Any] = {
        **SQL_FUNCTIONS,
        "change_needle": change_needle,
        "names_change": names_change,
        "within_release": is_within_release,
    }
    for name, function in functions.items():
        sql.create_function(name, -1, function, deterministic=True)
    if is_knowledge_base(sql):
        sql.execute(f"CREATE TEMP VIEW IF NOT EXISTS every_change AS {_CHANGES}")


def in_one_view(sql: Connection, query: Callable[..., T], *arguments: Any) -> T:
    try:
        sql.execute("BEGIN")
        return query(sql, *arguments)
    finally:
        sql.rollback()


def is_knowledge_base(sql: Connection) -> bool:
    return column(sql, "PRAGMA application_id") == [APPLICATION_ID]


def is_older(path: Path) -> bool:
    """Whether the file is a knowledge base that lacks a migration."""
    with suppress(sqlite3.DatabaseError), closing(connect(path.absolute())) as sql:
        return is_knowledge_base(sql) and bool(pending(sql))
    return False


def revision(sql: Connection) -> tuple[Any, ...]:
    """Changes whenever a bug, a correction or the pairs of triage do."""
    corrections = sql.execute("SELECT max(id), count(*), total(id) FROM corrections").fetchone()
    pairs = sql.execute("SELECT count(*), total(confidence * bug_id + other_id) FROM triage").fetchone()
    return get_setting(sql, "generation"), get_setting(sql, LAST_SEARCH), *corrections, *pairs

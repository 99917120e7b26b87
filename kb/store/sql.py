"""Small helpers that every part of the store uses."""

import json
from collections.abc import Iterable
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sqlite_utils import Database

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""Takes `as_list(...)` as its one parameter, however long the list."""


def as_list(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


def column(connection: Connection, query: str, *parameters: object) -> list[Any]:
    return [row[0] for row in connection.execute(query, parameters)]


def tables_of(connection: Connection) -> "Database":
    """sqlite-utils, working inside the caller's transaction.

    It takes longer to import than a lookup takes to run, and twice as long as `executemany` to insert many
    rows. So what a lookup runs, and the bugs' own rows, use plain SQL.
    """
    import sqlite_utils

    return sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)


def get_setting(connection: Connection, name: str, default: Any = None) -> Any:
    found = column(connection, "SELECT value FROM kb_settings WHERE name = ?", name)
    return json.loads(found[0]) if found else default


def set_setting(connection: Connection, name: str, value: Any) -> None:
    connection.execute("INSERT OR REPLACE INTO kb_settings VALUES (?, ?)", (name, json.dumps(value)))

"""SQLite's full-text indexes of the reports and the comments."""

import json
from sqlite3 import Connection

from kb.store.sql import column

_HOLDERS = """
SELECT json_group_array(id) FROM (
    SELECT rowid AS id FROM bugs_fts WHERE bugs_fts MATCH ?1
    UNION ALL
    SELECT bug_id FROM comments_fts CROSS JOIN comments ON id = comments_fts.rowid WHERE comments_fts MATCH ?1
    LIMIT ?2
)
"""


def all_of(words: list[str]) -> str:
    """A full-text query in which each word stands in quotes, and so is never an operator."""
    escaped = (word.replace('"', '""').replace("\0", " ") for word in words)
    return " ".join(f'"{word}"' for word in escaped)


def holders(connection: Connection, phrase: str, most: int | None = None) -> list[int]:
    """The row id of the bug of each report or comment that has the phrase."""
    (listed,) = column(connection, _HOLDERS, all_of([phrase]), most or -1)
    found: list[int] = json.loads(listed)
    return found

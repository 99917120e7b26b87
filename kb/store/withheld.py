"""Which bugs and parts of bugs are known to be private, so that an older copy cannot bring them back.

A part is named by a short hash or by its time. No text is kept.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from sqlite3 import Connection

from ingest.model import iso_time
from kb.store.sql import IN_LIST, as_list, column

WHOLE_BUG = "bug"

Withheld = dict[str, datetime]
"""By the name of a part, the time of the latest copy that showed it to be private."""


def load(connection: Connection, keys: Iterable[str]) -> dict[str, Withheld]:
    found: dict[str, Withheld] = defaultdict(dict)
    query = f"SELECT key, part, since FROM kb_withheld WHERE key {IN_LIST}"
    for key, part, since in connection.execute(query, (as_list(keys),)):
        found[key][part] = datetime.fromisoformat(since)
    return found


def save(connection: Connection, key: str, parts: Withheld) -> None:
    connection.execute("DELETE FROM kb_withheld WHERE key = ?", (key,))
    rows = [(key, part, iso_time(since)) for part, since in parts.items()]
    connection.executemany("INSERT INTO kb_withheld VALUES (?, ?, ?)", rows)


def rekey(connection: Connection, old: str, new: str) -> None:
    connection.execute("UPDATE OR IGNORE kb_withheld SET key = ? WHERE key = ?", (new, old))


def absent(connection: Connection, keys: Iterable[str]) -> set[str]:
    """Those of the keys whose whole bug is withheld, and is not held as a private one either."""
    query = (
        f"SELECT key FROM kb_withheld WHERE key {IN_LIST} AND part = ?"
        " AND NOT EXISTS (SELECT 1 FROM bugs WHERE bugs.key = kb_withheld.key)"
    )
    return set(column(connection, query, as_list(keys), WHOLE_BUG))

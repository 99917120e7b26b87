"""Which copies of each bug have been merged, and how often the bug has been written."""

from collections.abc import Iterable
from sqlite3 import Connection

from kb.store.sql import IN_LIST, as_list


def revisions(connection: Connection, keys: Iterable[str]) -> dict[str, tuple[int, int]]:
    """Row id and revision, for those of the keys that are held."""
    query = f"SELECT key, id, revision FROM bugs JOIN kb_stated ON bug_id = id WHERE key {IN_LIST}"
    return {key: (bug_id, revision) for key, bug_id, revision in connection.execute(query, (as_list(keys),))}


def merged(connection: Connection, bug_ids: Iterable[int]) -> list[tuple[int, int, str]]:
    """Row id, digest, and the tracker that the copy was read from."""
    query = f"SELECT bug_id, digest, tracker FROM kb_copies WHERE bug_id {IN_LIST}"
    return connection.execute(query, (as_list(bug_ids),)).fetchall()


def add(connection: Connection, copies: Iterable[tuple[int, int, str]]) -> None:
    connection.executemany("INSERT OR IGNORE INTO kb_copies VALUES (?, ?, ?)", copies)

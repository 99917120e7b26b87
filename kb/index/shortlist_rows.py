"""What the index holds of the shortlisted bugs."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any

from kb.index.writer import Integers
from kb.store.sql import IN_LIST, as_list


def documents(connection: Connection, ids: Integers) -> Iterator[tuple[Any, ...]]:
    return connection.execute(
        "SELECT closed, errors, words, pairs, grams, clues, thread FROM kb_documents"
        f" WHERE bug_id {IN_LIST} ORDER BY bug_id",
        (as_list(ids.tolist()),),
    )

"""The marks that are not in force: superseded by a later one, undone, or hidden along with their bug."""

from collections.abc import Iterable
from dataclasses import replace
from sqlite3 import Connection

from kb.store import corrections
from kb.store.corrections import COLUMNS, Correction, State
from kb.store.sql import IN_LIST, as_list, column


def load(connection: Connection) -> list[Correction]:
    query = f"SELECT state, superseded_by, {COLUMNS} FROM kb_past_corrections ORDER BY id"
    return [
        replace(corrections.from_row(row), state=state, superseded_by=superseded_by)
        for state, superseded_by, *row in connection.execute(query)
    ]


def has_hidden(connection: Connection) -> bool:
    return bool(column(connection, "SELECT 1 FROM kb_past_corrections WHERE state = 'hidden' LIMIT 1"))


def retire(
    connection: Connection, marks: Iterable[Correction], state: State, superseded_by: int | None = None
) -> None:
    ids = as_list(mark.id for mark in marks)
    connection.execute(
        f"INSERT INTO kb_past_corrections (state, superseded_by, {COLUMNS})"
        f" SELECT ?, ?, {COLUMNS} FROM corrections WHERE id {IN_LIST}",
        (state, superseded_by, ids),
    )
    connection.execute(f"DELETE FROM corrections WHERE id {IN_LIST}", (ids,))


def restore(connection: Connection, mark: Correction) -> None:
    """It keeps its number, its author and its time."""
    query = f"INSERT INTO corrections ({COLUMNS}) SELECT {COLUMNS} FROM kb_past_corrections WHERE id = ?"
    connection.execute(query, (mark.id,))
    connection.execute("DELETE FROM kb_past_corrections WHERE id = ?", (mark.id,))

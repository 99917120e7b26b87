"""Keeps the word vectors in step with a growing base."""

from sqlite3 import Connection

import numpy as np

from kb.index.arrays import FAMILY, VECTOR_LENGTH
from kb.index.vectors import Vectors
from kb.index.view import Index, View
from kb.index.writer import IndexWriter

LEAST_BUGS, GROWTH = 5000, 1.25

_BUGS_AT_ONCE = 2000


def is_due(vectors: Vectors | None, bugs: int) -> bool:
    return bugs >= (GROWTH * vectors.bugs if vectors else LEAST_BUGS)


def fit(view: View) -> Vectors | None:
    from kb.index import vector_fitting  # scikit-learn takes a second to import.

    return vector_fitting.fit(view)


def are_outgrown(connection: Connection) -> bool:
    return is_due(Vectors.read(connection), int(np.count_nonzero(FAMILY.read(connection))))


def refresh(connection: Connection) -> None:
    """Fit the vectors again if the base has outgrown them."""
    if are_outgrown(connection):
        install(connection, fit(Index().view(connection)))


def install(connection: Connection, vectors: Vectors | None) -> None:
    generation = IndexWriter(connection).generation
    connection.execute("DELETE FROM kb_vectors")
    if not vectors:
        return
    view = Index().view(connection)
    vectors.write(connection)
    ids = np.flatnonzero(view.visible)
    for part in np.split(ids, range(_BUGS_AT_ONCE, len(ids), _BUGS_AT_ONCE)):
        VECTOR_LENGTH.write(
            connection, generation, part, vectors.lengths(view.documents(part.tolist()).words)
        )

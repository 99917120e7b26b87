"""Keeps the word vectors in step with a growing base."""

from sqlite3 import Connection

import numpy as np

from kb.index.arrays import FAMILY
from kb.index.vectors import Vectors
from kb.index.view import Index, View
from kb.index.writer import VECTORS_TRIED_AT, IndexWriter
from kb.store.sql import get_setting, set_setting

LEAST_BUGS, GROWTH = 5000, 1.25


def is_due(tried_at: int, bugs: int) -> bool:
    return bugs >= (GROWTH * tried_at or LEAST_BUGS)


def fit(view: View) -> Vectors | None:
    from kb.index import vector_fitting  # scikit-learn takes a second to import.

    return vector_fitting.fit(view)


def are_outgrown(connection: Connection) -> bool:
    return is_due(
        get_setting(connection, VECTORS_TRIED_AT, 0), int(np.count_nonzero(FAMILY.read(connection)))
    )


def refresh(connection: Connection) -> None:
    """Fit the vectors again if the base has outgrown them."""
    if are_outgrown(connection):
        view = Index().view(connection)
        install(connection, fit(view))
        set_setting(connection, VECTORS_TRIED_AT, view.count)


def install(connection: Connection, vectors: Vectors | None) -> None:
    IndexWriter(connection)  # A new generation tells readers.
    connection.execute("DELETE FROM kb_vectors")
    if vectors:
        vectors.write(connection)

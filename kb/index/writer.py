"""Changes to the index, inside the transaction that changes the bugs."""

from collections.abc import Collection, Mapping
from functools import partial
from sqlite3 import Connection

import numpy as np

from kb.index import documents, postings, vocabulary
from kb.index.arrays import CREATED, FAMILY, FREQUENCY
from kb.index.document import Document
from kb.index.packing import Integers as Integers
from kb.store.sql import IN_LIST, as_list, get_setting, set_setting

VECTORS_TRIED_AT = "vectors_tried_at"
"""The setting that counts the bugs at the last fit, which may have found too few words for any vectors."""


class IndexWriter:
    """One transaction's changes. Readers see from the new generation which chunks to read again."""

    def __init__(self, connection: Connection, *, cleared: bool = False) -> None:
        self._connection = connection
        self.generation = get_setting(connection, "generation", 0) + 1
        set_setting(connection, "generation", self.generation)
        if cleared:
            for table in ("kb_vocabulary", "kb_holders", "kb_packed", "kb_arrays", "kb_vectors"):
                connection.execute(f"DELETE FROM {table}")
            set_setting(connection, "terms", 0)
            set_setting(connection, VECTORS_TRIED_AT, 0)
            set_setting(connection, "rebuilt", self.generation)

    def put(self, made: Mapping[int, Document]) -> None:
        """Add or replace bugs. A new one is a family of its own until `set_families`."""
        self.remove(made)
        ids = np.fromiter(made, np.int64)
        added = documents.assemble(ids, [*made.values()], partial(vocabulary.register, self._connection))
        self._store(added)
        self._count(added, 1)
        CREATED.write(self._connection, self.generation, ids, np.array([d.created for d in made.values()]))
        FAMILY.write(self._connection, self.generation, ids, ids)

    def remove(self, bug_ids: Collection[int]) -> None:
        old = documents.read(self._connection, [*bug_ids])
        if not len(old.ids):
            return
        postings.remove(self._connection, old)
        self._count(old, -1)
        for array in (FAMILY, CREATED):
            array.write(self._connection, self.generation, old.ids, np.zeros_like(old.ids))
        self._connection.execute(f"DELETE FROM kb_packed WHERE bug_id {IN_LIST}", (as_list(bug_ids),))

    def set_families(self, families: Mapping[int, int]) -> None:
        ids, numbers = np.fromiter(families, np.int64), np.fromiter(families.values(), np.int64)
        FAMILY.write(self._connection, self.generation, ids, numbers)

    def drop_unused_terms(self) -> None:
        vocabulary.keep_only(self._connection, FREQUENCY.read(self._connection) > 0)

    def _store(self, added: documents.Documents) -> None:
        self._connection.executemany(f"INSERT INTO kb_packed VALUES (?{', ?' * 9})", added.rows())
        postings.add(self._connection, added)

    def _count(self, changed: documents.Documents, sign: int) -> None:
        places, counts = np.unique(changed.counted()[1], return_counts=True)
        FREQUENCY.write(self._connection, self.generation, places, sign * counts, add=True)

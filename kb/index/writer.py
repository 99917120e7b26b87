"""Changes to the index, inside the transaction that changes the bugs."""

from collections.abc import Collection, Iterator, Mapping
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from kb.index.arrays import CREATED, FAMILY, FREQUENCY
from kb.index.document import ENTRY, SEGMENT_BITS, Document
from kb.index.terms import Hashes
from kb.store.sql import IN_LIST, as_list, get_setting, set_setting

Integers = NDArray[np.int64]

_WITHIN_SEGMENT = 2**SEGMENT_BITS - 1


def term_ids(connection: Connection, hashes: Hashes) -> Integers:
    """The id of each term; 0 for one that no bug has held."""
    query = "SELECT coalesce(term, 0) FROM json_each(?) LEFT JOIN kb_terms ON hash = value"
    return np.array([row[0] for row in connection.execute(query, (as_list(hashes.tolist()),))], np.int64)


def stored_terms(
    connection: Connection, bug_ids: Collection[int]
) -> Iterator[tuple[int, NDArray[np.uint32]]]:
    """The places in FREQUENCY where each of these bugs is counted."""
    query = f"SELECT bug_id, words, clues, thread FROM kb_documents WHERE bug_id {IN_LIST}"
    for bug_id, *blobs in connection.execute(query, (as_list(bug_ids),)):
        yield bug_id, counted_at(np.frombuffer(b"".join(blobs), ENTRY), np.frombuffer(blobs[0], ENTRY))


def counted_at(entries: NDArray[np.void], words: NDArray[np.void]) -> NDArray[np.uint32]:
    in_title = words["payload"].astype(np.uint8) > 0
    return np.concatenate((entries["term"], words["term"][in_title] + 1))


class IndexWriter:
    """One transaction's changes. Readers see from the new generation which chunks to read again."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._generation = get_setting(connection, "generation", 0) + 1
        set_setting(connection, "generation", self._generation)

    def clear(self) -> None:
        for table in ("kb_terms", "kb_postings", "kb_documents", "kb_arrays"):
            self._connection.execute(f"DELETE FROM {table}")
        set_setting(self._connection, "terms", 0)
        set_setting(self._connection, "rebuilt", self._generation)

    def put(self, documents: Mapping[int, Document]) -> None:
        """Add or replace bugs. A new one is a family of its own until `set_families`."""
        self.remove(documents)
        ids, docs = np.fromiter(documents, np.int64), list(documents.values())
        hashes, places = np.unique(
            np.frombuffer(b"".join(d.hashes for d in docs), "<i8"), return_inverse=True
        )
        vocabulary = self._register(hashes)
        entries = np.empty(len(places), ENTRY)
        entries["term"] = vocabulary[places]
        entries["payload"] = np.frombuffer(b"".join(d.payloads for d in docs), "<u4")
        rows, packed, start = [], entries.tobytes(), 0
        for bug_id, doc in documents.items():
            traits = start + doc.word_count * ENTRY.itemsize
            thread = traits + doc.trait_count * ENTRY.itemsize
            end = start + len(doc.hashes)
            blobs = packed[start:traits], doc.pairs, doc.grams, packed[traits:thread]
            rows.append((bug_id, doc.closed, *blobs, doc.errors, packed[thread:end]))
            start = end
        self._connection.executemany("INSERT INTO kb_documents VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        owners = np.repeat(ids, [len(d.hashes) // 8 for d in docs])
        impacts = np.frombuffer(b"".join(d.impacts for d in docs), "<u2")
        fetched = impacts > 0
        self._append(owners[fetched], entries["term"][fetched], impacts[fetched])
        words = np.frombuffer(b"".join(row[2] for row in rows), ENTRY)
        counted, counts = np.unique(counted_at(entries, words), return_counts=True)
        FREQUENCY.write(self._connection, self._generation, counted, counts, add=True)
        CREATED.write(self._connection, self._generation, ids, np.array([d.created for d in docs]))
        FAMILY.write(self._connection, self._generation, ids, ids)

    def remove(self, bug_ids: Collection[int]) -> None:
        old = dict(stored_terms(self._connection, bug_ids))
        if not old:
            return
        ids, terms = np.fromiter(old, np.int64), np.concatenate(list(old.values())).astype(np.int64)
        owners = np.repeat(ids, [len(held) for held in old.values()])
        for segment in np.unique(ids >> SEGMENT_BITS).tolist():
            stays = np.ones(_WITHIN_SEGMENT + 1, bool)
            stays[ids[ids >> SEGMENT_BITS == segment] & _WITHIN_SEGMENT] = False
            keys = np.unique(terms[owners >> SEGMENT_BITS == segment]) | segment << 32
            self._filter(keys.tolist(), stays)
        distinct, counts = np.unique(terms, return_counts=True)
        FREQUENCY.write(self._connection, self._generation, distinct, -counts, add=True)
        for array in (FAMILY, CREATED):
            array.write(self._connection, self._generation, ids, np.zeros_like(ids))
        self._connection.execute(f"DELETE FROM kb_documents WHERE bug_id {IN_LIST}", (as_list(old),))

    def set_families(self, families: Mapping[int, int]) -> None:
        ids, numbers = np.fromiter(families, np.int64), np.fromiter(families.values(), np.int64)
        FAMILY.write(self._connection, self._generation, ids, numbers)

    def drop_unused_terms(self) -> None:
        unused = np.flatnonzero(FREQUENCY.read(self._connection) == 0)
        self._connection.execute(f"DELETE FROM kb_terms WHERE term {IN_LIST}", (as_list(unused.tolist()),))

    def _register(self, hashes: Hashes) -> Integers:
        terms = term_ids(self._connection, hashes)
        new, used = terms == 0, get_setting(self._connection, "terms", 0)
        terms[new] = 2 * (np.arange(new.sum()) + used + 1)
        rows = zip(hashes[new].tolist(), terms[new].tolist(), strict=True)
        self._connection.executemany("INSERT INTO kb_terms VALUES (?, ?)", rows)
        set_setting(self._connection, "terms", used + int(new.sum()))
        return terms

    def _append(self, owners: Integers, terms: NDArray[np.uint32], impacts: NDArray[np.uint16]) -> None:
        keys = owners >> SEGMENT_BITS << 32 | terms
        order = np.argsort(keys)
        packed = np.column_stack((owners & _WITHIN_SEGMENT, impacts)).astype("<u2")[order].tobytes()
        keys = keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        edges = [*(starts * 4).tolist(), len(packed)]
        self._connection.executemany(
            "INSERT INTO kb_postings VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET postings = CAST(postings || excluded.postings AS BLOB)",
            ((key, packed[a:b]) for key, a, b in zip(keys[starts].tolist(), edges, edges[1:], strict=False)),
        )

    def _filter(self, keys: list[int], stays: NDArray[np.bool_]) -> None:
        query = f"SELECT segment_term, postings FROM kb_postings WHERE segment_term {IN_LIST}"
        kept = []
        for key, blob in self._connection.execute(query, (as_list(keys),)):
            postings = np.frombuffer(blob, "<u4")
            kept.append((postings[stays[postings & 0xFFFF]].tobytes(), key))
        self._connection.executemany(
            "UPDATE kb_postings SET postings = ? WHERE segment_term = ?", (row for row in kept if row[0])
        )
        self._connection.executemany(
            "DELETE FROM kb_postings WHERE segment_term = ?", ((key,) for blob, key in kept if not blob)
        )

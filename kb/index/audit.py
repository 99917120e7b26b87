"""Does the index agree with the bugs?"""

from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np

from kb.index.arrays import CREATED, FAMILY, FREQUENCY
from kb.index.document import ENTRY, SEGMENT_BITS, document
from kb.index.writer import counted_at, term_ids
from kb.results import Progress
from kb.store import reading
from kb.store.sql import IN_LIST, as_list, column

_BATCH_BUGS = 2000


def index_faults(connection: Connection, progress: Progress | None, *, recompute: bool) -> Iterator[str]:
    """With `recompute`, every bug's text is analysed again, which is fair only under the same rules."""
    ids = reading.row_ids(connection)
    try:
        family = FAMILY.read(connection)
        documents = column(connection, "SELECT bug_id FROM kb_documents")
        if not ids == documents == np.flatnonzero(family).tolist():
            yield "the search index does not hold the same bugs as the bugs table"
            return
        query = "SELECT id, min(id) OVER (PARTITION BY family) FROM bugs"
        if any(family[bug_id] != lowest for bug_id, lowest in connection.execute(query)):
            yield "the search index has other families than the bugs table"
        if recompute:
            yield from _content_faults(connection, ids, progress)
    except (ValueError, IndexError, TypeError):
        yield "the search index holds values that cannot be read"


def _content_faults(connection: Connection, ids: list[int], progress: Progress | None) -> Iterator[str]:
    frequency, created = FREQUENCY.read(connection), CREATED.read(connection)
    stale = expected_postings = 0
    for start in range(0, len(ids), _BATCH_BUGS):
        bugs = reading.load(connection, ids[start : start + _BATCH_BUGS], noise=True)
        documents = {bug_id: document(bug) for bug_id, bug in bugs.items()}
        hashes = np.unique(np.frombuffer(b"".join(doc.hashes for doc in documents.values()), "<i8"))
        vocabulary = term_ids(connection, hashes)
        columns = "bug_id, pairs, grams, errors, words, clues, thread"
        query = f"SELECT {columns} FROM kb_documents WHERE bug_id {IN_LIST}"
        for bug_id, pairs, grams, errors, *blobs in connection.execute(query, (as_list(bugs),)):
            doc, entries = documents[bug_id], np.frombuffer(b"".join(blobs), ENTRY)
            terms = vocabulary[np.searchsorted(hashes, np.frombuffer(doc.hashes, "<i8"))]
            stale += not (
                np.array_equal(terms, entries["term"])
                and (doc.payloads, doc.pairs, doc.grams, doc.errors)
                == (entries["payload"].tobytes(), pairs, grams, errors)
                and np.array_equal(doc.created, created[bug_id], equal_nan=True)
            )
            frequency[counted_at(entries, entries[: doc.word_count])] -= 1
            expected_postings += _checksum(terms, bug_id, np.frombuffer(doc.impacts, "<u2"))
        if progress:
            progress(start + len(bugs), len(ids))
    if stale:
        yield f"the search index is out of date for {stale} bugs"
    elif frequency.any():
        yield "the search index miscounts how many bugs hold its terms"
    elif expected_postings % 2**64 != _stored_checksum(connection) % 2**64:
        yield "the search index lists the wrong bugs for some terms"


def _checksum(terms: np.ndarray, bug_ids: np.ndarray | int, impacts: np.ndarray) -> int:
    """Of a set of postings, in any order."""
    mixed = (terms.astype(np.int64) << 32 | bug_ids).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return int(((mixed ^ mixed >> np.uint64(29)) * impacts).sum())


def _stored_checksum(connection: Connection) -> int:
    total = 0
    rows = connection.execute("SELECT segment_term, postings FROM kb_postings")
    while batch := rows.fetchmany(5000):
        keys = np.repeat([key for key, _ in batch], [len(blob) // 4 for _, blob in batch])
        postings = np.frombuffer(b"".join(blob for _, blob in batch), "<u2")
        total += _checksum(keys & 0xFFFFFFFF, keys >> 32 << SEGMENT_BITS | postings[::2], postings[1::2])
    return total

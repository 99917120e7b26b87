"""Reading the index as format 1 laid it out. The first change to it converts it."""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from kb.index import postings
from kb.index.document import FULL_IMPACT
from kb.index.documents import StoredDocuments
from kb.index.packing import Column, Integers, joined
from kb.index.profile import PAIR_BITS, distinct_within
from kb.index.terms import Hashes
from kb.store.sql import IN_LIST, as_list, column

TABLES = ("kb_terms", "kb_postings", "kb_documents")

_SEGMENT_BITS = 14
_TERMS_AT_ONCE = 500_000


def is_in_use(connection: Connection) -> bool:
    return bool(column(connection, "SELECT 1 FROM sqlite_master WHERE name = 'kb_documents'"))


def term_ids(connection: Connection, hashes: Hashes) -> Integers:
    query = "SELECT coalesce(term, 0) FROM json_each(?) LEFT JOIN kb_terms ON hash = value"
    return np.array(column(connection, query, as_list(hashes.tolist())), np.int64)


def all_terms(connection: Connection) -> Iterator[Integers]:
    """Hashes and their ids, a part at a time."""
    rows = connection.execute("SELECT hash, term FROM kb_terms")
    while part := rows.fetchmany(_TERMS_AT_ONCE):
        yield np.array(part, np.int64).T


def read_postings(
    connection: Connection, terms: list[int], visible: NDArray[np.bool_]
) -> Iterator[postings.Segment]:
    for first, found, blobs in postings.rows(connection, "kb_postings", _SEGMENT_BITS, terms, visible):
        both = joined(blobs, "<u4")
        places, impacts = both.values.view("<u2").reshape(-1, 2).T
        yield postings.Segment(first, found, both.sizes, places, impacts.astype(np.float32), FULL_IMPACT)


def read_documents(connection: Connection, bug_ids: Sequence[int]) -> StoredDocuments:
    query = "SELECT bug_id, closed, pairs, words, clues, thread FROM kb_documents"
    rows = connection.execute(
        f"{query} WHERE bug_id {IN_LIST} ORDER BY bug_id", (as_list(bug_ids),)
    ).fetchall()
    ids, closed, *blobs = zip(*rows, strict=True) if rows else [()] * 6
    pairs, *lists = (joined(each, "<u4") for each in blobs)
    words, traits, thread = (Column(each.values.reshape(-1, 2), each.sizes // 2) for each in lists)
    pairs = distinct_within(Column(pairs.values % 2**PAIR_BITS, pairs.sizes))
    return StoredDocuments(
        np.array(ids, np.int64), np.array(closed, float), words, pairs, traits, thread, connection
    )

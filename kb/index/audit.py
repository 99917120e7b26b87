"""Does the index agree with the bugs?"""

from collections.abc import Iterator
from functools import partial
from sqlite3 import Connection

import numpy as np

from kb.index import documents, postings, vocabulary
from kb.index.arrays import CREATED, FAMILY, FREQUENCY
from kb.index.document import documents_of
from kb.index.packing import joined
from kb.index.vectors import Vectors
from kb.results import Progress
from kb.store import reading
from kb.store.sql import IN_LIST, as_list, column

_BATCH_BUGS = 2000


def index_faults(connection: Connection, progress: Progress | None, *, recompute: bool) -> Iterator[str]:
    """With `recompute`, every bug's text is analysed again, which is fair only under the same rules."""
    ids = reading.row_ids(connection)
    try:
        family = FAMILY.read(connection)
        if not ids == column(connection, "SELECT bug_id FROM kb_packed") == np.flatnonzero(family).tolist():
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
    Vectors.read(connection)  # Raises if they are damaged.
    stale = expected_postings = 0
    for start in range(0, len(ids), _BATCH_BUGS):
        bugs = reading.load(connection, ids[start : start + _BATCH_BUGS], noise=True)
        part, made = np.fromiter(bugs, np.int64), documents_of([*bugs.values()])
        expected = documents.assemble(part, made, partial(vocabulary.term_ids, connection))
        stored = {*connection.execute(f"SELECT * FROM kb_packed WHERE bug_id {IN_LIST}", (as_list(bugs),))}
        differs = np.array([row not in stored for row in expected.rows()])
        differs |= ~np.isclose([doc.created for doc in made], created[part], 0, 0, equal_nan=True)
        stale += int(differs.sum())
        np.subtract.at(frequency, expected.counted()[1], 1)
        expected_postings += _checksum(*postings.of(expected))
        if progress:
            progress(start + len(bugs), len(ids))
    if stale:
        yield f"the search index is out of date for {stale} bugs"
    elif frequency.any():
        yield "the search index miscounts how many bugs hold its terms"
    elif expected_postings % 2**64 != _stored_checksum(connection) % 2**64:
        yield "the search index lists the wrong bugs for some terms"


def _checksum(keys: np.ndarray, entries: np.ndarray) -> int:
    """Of a set of postings, in any order."""
    mixed = (keys << postings.SEGMENT_BITS | entries["place"]).astype(np.uint64) * np.uint64(
        0x9E3779B97F4A7C15
    )
    return int(((mixed ^ mixed >> np.uint64(29)) * entries["level"]).sum())


def _stored_checksum(connection: Connection) -> int:
    total = 0
    rows = connection.execute("SELECT segment_term, postings FROM kb_holders")
    while batch := rows.fetchmany(5000):
        keys, blobs = zip(*batch, strict=True)
        entries = joined(blobs, postings.POSTING)
        total += _checksum(np.repeat(keys, entries.sizes), entries.values)
    return total

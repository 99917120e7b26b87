"""The bugs that hold each term, and the term's weight in each."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kb.index.document import KIND_BITS, SUBLINEAR
from kb.index.documents import Documents
from kb.index.packing import Column, Integers, joined, split
from kb.index.profile import LOG, PROSE, TITLE, Trait
from kb.store.sql import IN_LIST, as_list

SEGMENT_BITS = 16
"""A row holds one term for this many bits of row ids, so that an addition rewrites little."""

POSTING = np.dtype([("place", "<u2"), ("level", "u1")])
_FULL_LEVEL = 200
"""A weight is the square of its level, so that steps are finest among the small weights of long reports."""

_TITLE_SHARE = 0.6
_SHORT_TEXT_PIVOT = 20.0


class Segment(NamedTuple):
    """Some terms' postings among a range of bugs, end to end."""

    first_bug: int
    terms: tuple[int, ...]
    sizes: Integers
    places: NDArray[np.uint16]
    weights: NDArray[np.float32]
    """The reader's to change."""
    full_weight: int


def read(connection: Connection, terms: list[int], visible: NDArray[np.bool_]) -> Iterator[Segment]:
    for first, found, blobs in rows(connection, "kb_holders", SEGMENT_BITS, terms, visible):
        postings = joined(blobs, "V3")
        both = postings.values.view(POSTING)
        weights = both["level"].astype(np.float32)
        weights *= weights
        yield Segment(first, found, postings.sizes, both["place"], weights, _FULL_LEVEL**2)


def rows(
    connection: Connection, table: str, bits: int, terms: list[int], visible: NDArray[np.bool_]
) -> Iterator[tuple[int, tuple[int, ...], tuple[bytes, ...]]]:
    # In the order of the terms given, so that sums don't depend on the order of ingest.
    query = f"SELECT value, postings FROM json_each(?) CROSS JOIN {table} WHERE segment_term = ? + value"
    for first in range(0, len(visible), 2**bits):
        if visible[first : first + 2**bits].any():
            found = connection.execute(query, (as_list(terms), first >> bits << 32)).fetchall()
            if found:
                yield first, *zip(*found, strict=True)  # type: ignore[misc]


def of(documents: Documents) -> tuple[Integers, NDArray[Any]]:
    """The key of each posting's row, and the posting. Fields are hints, which never fetch a bug."""
    words, traits, thread = documents.words, documents.traits, documents.thread
    fetches = traits.values[:, 1] % 2**KIND_BITS < Trait.PRODUCT
    bugs = documents.ids[np.concatenate((words.owners, traits.owners[fetches], thread.owners))]
    terms = np.concatenate((words.values[:, 0], traits.values[fetches, 0], thread.values[:, 0]))
    postings = np.empty(len(terms), POSTING)
    postings["place"], postings["level"] = bugs, _FULL_LEVEL
    postings["level"][: len(words.values)] = np.rint(np.sqrt(_weights(words)) * _FULL_LEVEL)
    return bugs >> SEGMENT_BITS << 32 | terms, postings


def add(connection: Connection, documents: Documents) -> None:
    keys, postings = of(documents)
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    blobs = split(postings.view("V3").take(order), np.diff(starts, append=len(keys)))
    connection.executemany(
        "INSERT INTO kb_holders VALUES (?, ?)"
        " ON CONFLICT DO UPDATE SET postings = CAST(postings || excluded.postings AS BLOB)",
        zip(keys[order[starts]].tolist(), blobs, strict=True),
    )


def remove(connection: Connection, documents: Documents) -> None:
    keys = np.unique(of(documents)[0])
    for segment in np.unique(keys >> 32).tolist():
        stays = np.ones(2**SEGMENT_BITS, bool)
        stays[documents.ids[documents.ids >> SEGMENT_BITS == segment] % 2**SEGMENT_BITS] = False
        query = f"SELECT segment_term, postings FROM kb_holders WHERE segment_term {IN_LIST}"
        kept = []
        for key, blob in connection.execute(query, (as_list(keys[keys >> 32 == segment].tolist()),)):
            places = np.frombuffer(blob, POSTING)["place"]
            kept.append((np.frombuffer(blob, "V3")[stays[places]].tobytes(), key))
        _replace(connection, kept)


def _replace(connection: Connection, kept: Iterable[tuple[bytes, int]]) -> None:
    connection.executemany(
        "UPDATE kb_holders SET postings = ? WHERE segment_term = ?", (r for r in kept if r[0])
    )
    connection.executemany("DELETE FROM kb_holders WHERE segment_term = ?", (r[1:] for r in kept if not r[0]))


def _weights(words: Column) -> NDArray[np.float64]:
    """Length-normalised without IDF, so that a posting never goes stale as other bugs arrive."""
    counts = np.ascontiguousarray(words.values[:, 1]).view(np.uint8).reshape(-1, 4)

    def normalised(times: NDArray[Any], pivot: float) -> Any:
        weights = SUBLINEAR[times].astype(float)
        return weights / np.sqrt(np.bincount(words.owners, weights**2) + pivot)[words.owners]

    whole = counts[:, TITLE].astype(np.intp) + counts[:, PROSE] + counts[:, LOG]
    return np.asarray(normalised(whole, _SHORT_TEXT_PIVOT) + _TITLE_SHARE * normalised(counts[:, TITLE], 1))

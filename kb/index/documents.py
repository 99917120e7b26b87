"""The terms of many bugs at once: made from new bugs, packed into rows, and read back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kb.index import packing
from kb.index.document import ERROR_CHARS, KIND_BITS, Document
from kb.index.packing import Column, Integers, Numbers
from kb.index.terms import Hashes
from kb.store.sql import IN_LIST, as_list

_FUZZY_ERRORS = 30


@dataclass
class Documents:
    """Each column but `pairs` holds a term and its payload in a row."""

    ids: Integers
    closed: NDArray[np.float64]
    words: Column
    pairs: Column
    traits: Column
    thread: Column

    def counted(self) -> tuple[Integers, Numbers]:
        """The bugs, and the places in FREQUENCY where each is counted."""
        parts = [
            (self.ids[part.owners], part.values[:, 0]) for part in (self.words, self.traits, self.thread)
        ]
        in_title = self.words.values[:, 1].astype(np.uint8) > 0
        owners, terms = zip(*parts, (parts[0][0][in_title], parts[0][1][in_title] + 1), strict=True)
        return np.concatenate(owners), np.concatenate(terms)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """For `kb_packed`."""
        words = _ordered(self.words, self.words.owners)
        return zip(
            self.ids.tolist(),
            [None if np.isnan(moment) else moment for moment in self.closed.tolist()],
            packing.pack_rising(words[:, 0] >> 1, self.words.sizes),
            *packing.pack_counts(words[:, 1], self.words.sizes),
            packing.pack_rising(self.pairs.values, self.pairs.sizes),
            *_pack_dated(self.traits),
            *_pack_dated(self.thread),
            strict=True,
        )


@dataclass
class StoredDocuments(Documents):
    """Also what the bugs' own tables give, which the index need not hold a second time."""

    connection: Connection

    def errors(self, cutoff: float) -> tuple[Integers, list[str]]:
        """For fuzzy matching: the errors that were known before the cutoff, and whose each is."""
        rows = self.connection.execute(
            f"SELECT bug_id, substr(text, 1, {ERROR_CHARS}) FROM bug_signatures own"
            f" JOIN signatures ON id = signature_id WHERE bug_id {IN_LIST} AND position <= {_FUZZY_ERRORS}"
            " AND (? OR NOT EXISTS (SELECT 1 FROM comments"
            " WHERE bug_id = own.bug_id AND position = own.comment AND unixepoch(created) >= ?))"
            " ORDER BY bug_id, position",
            (as_list(self.ids.tolist()), bool(np.isinf(cutoff)), cutoff),
        ).fetchall()
        return self.ids.searchsorted([row[0] for row in rows]), [" ".join(row[1].split()) for row in rows]


def assemble(ids: Integers, made: Sequence[Document], term_ids: Callable[[Hashes], Integers]) -> Documents:
    hashes, places = np.unique(np.frombuffer(b"".join(d.hashes for d in made), "<i8"), return_inverse=True)
    payloads = np.frombuffer(b"".join(d.payloads for d in made), "<u4")
    entries = _beside(term_ids(hashes)[places], payloads)
    sizes = np.array([doc.sizes for doc in made])
    parts = np.tile(np.arange(3, dtype=np.uint8), len(made)).repeat(sizes.ravel())
    words, traits, thread = (Column(entries[parts == part], sizes[:, part]) for part in range(3))
    pairs = packing.joined([doc.pairs for doc in made], "<u4")
    return Documents(ids, np.array([doc.closed for doc in made], float), words, pairs, traits, thread)


def read(connection: Connection, bug_ids: Sequence[int]) -> StoredDocuments:
    """Those of the bugs that the index holds, by row id."""
    query = f"SELECT * FROM kb_packed WHERE bug_id {IN_LIST} ORDER BY bug_id"
    rows = connection.execute(query, (as_list(bug_ids),)).fetchall()
    ids, closed, words, counts, unusual, pairs, *dated = zip(*rows, strict=True) if rows else [()] * 10
    terms = packing.unpack_rising(words)
    return StoredDocuments(
        np.array(ids, np.int64),
        np.array(closed, float),
        Column(_beside(terms.values << 1, packing.unpack_counts(counts, unusual)), terms.sizes),
        packing.unpack_rising(pairs),
        _unpack_dated(*dated[:2]),
        _unpack_dated(*dated[2:]),
        connection,
    )


def _beside(terms: NDArray[np.integer], payloads: Numbers) -> Numbers:
    """Each column lies in one piece, since they are used apart."""
    return np.array((terms, payloads), np.uint32).T


def _ordered(entries: Column, groups: Integers) -> Numbers:
    return entries.values[np.argsort(groups << 32 | entries.values[:, 0])]


def _pack_dated(entries: Column) -> tuple[list[bytes], list[bytes]]:
    """The terms, grouped by payload; and for each group its minute, then its length above its kind."""
    keys, groups = np.unique(entries.owners << 32 | entries.values[:, 1], return_inverse=True)
    payloads, lengths = keys & 0xFFFFFFFF, np.bincount(groups)
    heads = np.column_stack((payloads >> KIND_BITS, lengths << KIND_BITS | payloads % 2**KIND_BITS))
    return (
        packing.pack_rising(_ordered(entries, groups)[:, 0] >> 1, entries.sizes),
        packing.pack(heads.ravel(), 2 * np.bincount(keys >> 32, minlength=len(entries.sizes))),
    )


def _unpack_dated(blobs: Sequence[bytes], groups: Sequence[bytes]) -> Column:
    terms = packing.unpack_rising(blobs)
    minutes, rest = packing.unpack([b"".join(groups)]).values.reshape(-1, 2).T
    payloads = (minutes << KIND_BITS | rest % 2**KIND_BITS).repeat(rest >> KIND_BITS)
    return Column(_beside(terms.values << 1, payloads), terms.sizes)

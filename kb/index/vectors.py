"""Word vectors learned from the base, by which a bug is found in other words than its own."""

from dataclasses import dataclass
from functools import cached_property
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from kb.index.document import SUBLINEAR
from kb.index.packing import Column, Integers
from kb.index.profile import LOG, PROSE, TITLE

Matrix = NDArray[np.float32]

_TITLE_WEIGHT = 3
_LARGEST_BYTE = 127


def counts_of(words: Column) -> NDArray[np.uint8]:
    """As in `Profile.counts`."""
    return np.ascontiguousarray(words.values[:, 1]).view(np.uint8).reshape(-1, 4)


def word_weights(counts: NDArray[np.uint8], in_title: int = _TITLE_WEIGHT, in_body: int = 1) -> Matrix:
    """A log's repeats say nothing of the topic."""
    body = counts[:, PROSE].astype(np.intp) + (counts[:, LOG] > 0)
    weights: Matrix = SUBLINEAR.take(
        in_title * counts[:, TITLE].astype(np.intp) + in_body * body, mode="clip"
    )
    return weights


@dataclass(frozen=True)
class Vectors:
    """A text's vector is the weighted sum of its words'. Of a bug's, only the length is kept."""

    bugs: int
    """How many the base held at the fit."""
    terms: NDArray[np.uint32]
    scales: Matrix
    packed: NDArray[np.int8]

    @classmethod
    def of(cls, bugs: int, terms: Integers, rows: Matrix) -> "Vectors":
        scales = (np.abs(rows).max(axis=1) / _LARGEST_BYTE + 1e-12).astype(np.float32)
        return cls(bugs, terms.astype(np.uint32), scales, (rows / scales[:, None]).round().astype(np.int8))

    @classmethod
    def read(cls, connection: Connection) -> "Vectors | None":
        if not (row := connection.execute("SELECT bugs, terms, scales, vectors FROM kb_vectors").fetchone()):
            return None
        terms, scales, packed = map(np.frombuffer, row[1:], ("<u4", "<f4", "i1"))
        return cls(row[0], terms, scales, packed.reshape(len(terms), -1))

    def write(self, connection: Connection) -> None:
        blobs = (part.tobytes() for part in (self.terms, self.scales, self.packed))
        connection.execute("INSERT INTO kb_vectors VALUES (?, ?, ?, ?)", (self.bugs, *blobs))

    @cached_property
    def rows(self) -> Matrix:
        """The first is for the words that have no vector."""
        rows = np.zeros((len(self.terms) + 1, self.packed.shape[1]), np.float32)
        np.multiply(self.packed, self.scales[:, None], out=rows[1:])
        return rows

    @cached_property
    def _row_of(self) -> NDArray[np.uint16]:
        row_of = np.zeros(self.terms.max() + 2, np.uint16)
        row_of[self.terms] = 1 + np.arange(len(self.terms))
        return row_of

    def places(self, terms: NDArray[np.integer]) -> NDArray[np.uint16]:
        """In `rows`."""
        return self._row_of.take(terms, mode="clip")

    def lengths(self, words: Column) -> Matrix:
        places, weights = self.places(words.values[:, 0]), word_weights(counts_of(words))
        ends = words.sizes.cumsum().tolist()
        sums = [weights[a:b] @ self.rows[places[a:b]] for a, b in zip([0, *ends], ends, strict=False)]
        return np.asarray(np.linalg.norm(sums, axis=1) + 1e-6, np.float32)

    def products(self, terms: Integers, counts: NDArray[np.uint8], words: Column) -> Matrix:
        """Of each bug's vector with the unit vector of a query."""
        query = word_weights(counts) @ self.rows[self.places(terms)]
        by_row = self.rows @ (query / (np.linalg.norm(query) + 1e-6))
        parts = by_row[self.places(words.values[:, 0])] * word_weights(counts_of(words))
        return np.bincount(words.owners, parts, len(words.sizes)).astype(np.float32)

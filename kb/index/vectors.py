"""Word vectors learned from the base, by which a bug is found in other words than its own."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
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
    """A text's vector is the weighted sum of its words'."""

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

    def of_texts(self, terms: NDArray[np.integer], counts: NDArray[np.uint8], sizes: Integers) -> Matrix:
        """The unit vector of each text. Their words lie end to end."""
        places = self.places(terms)
        known = np.flatnonzero(places)
        places, weights = places[known].astype(np.intp), word_weights(counts.take(known, axis=0))
        ends, rows = known.searchsorted(sizes.cumsum()).tolist(), self.rows
        sums = np.array([weights[a:b] @ rows.take(places[a:b], axis=0) for a, b in pairwise([0, *ends])])
        return unit_rows(sums)


def unit_rows(rows: Matrix) -> Matrix:
    units: Matrix = rows / (np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None] + np.float32(1e-6))
    return units

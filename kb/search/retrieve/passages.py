"""A long log is many queries: finds the passages of it that some bug resembles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ingest.model import Signature
from kb.index.document import FULL_IMPACT
from kb.index.terms import hashed
from kb.index.view import Floats, View
from kb.search.read.lines import Line, signature_lines
from kb.search.retrieve.shortlist import affordable

WINDOW, STEP = 8, 4
MOST_PASSAGES = 8

_MOST_WINDOWS = 3000
_MOST_POSTINGS = 3_000_000
_NEIGHBOUR_SHARE = 0.5
"""A passage grows over the windows beside it that fit at least this share as well."""
_LONGEST_PASSAGE = 120
_ENOUGH_WORDS = 6


@dataclass(frozen=True)
class Passage:
    lines: Sequence[Line]
    fit: float
    """Against the passage that fits best, from 0 to 1."""

    @property
    def weight(self) -> float:
        """How far to trust its answers. A couple of words, such as "exit status 2", fit any bug well."""
        words = sum(len(hashed(line.message)[0]) for line in self.lines)
        return self.fit**2 * min(words / _ENOUGH_WORDS, 1.0) ** 2


def passages(view: View, lines: Sequence[Line], signatures: Sequence[Signature]) -> list[Passage]:
    """Runs of lines, and errors on their own, best first."""
    starts = range(0, max(len(lines) - WINDOW + STEP, len(lines) > 0), STEP)[:_MOST_WINDOWS]
    errors = [signature_lines(signature) for signature in signatures[:_MOST_WINDOWS]]
    fits = _fits(view, [*(lines[start : start + WINDOW] for start in starts), *errors])
    found = [Passage(lines[a:b], fit) for a, b, fit in _runs(fits[: len(starts)])]
    error_fits = fits[len(starts) :]
    found += [
        Passage(errors[n], error_fits[n]) for n in np.argsort(-error_fits, kind="stable")[:MOST_PASSAGES]
    ]
    found = sorted((passage for passage in found if passage.fit > 0), key=lambda passage: -passage.fit)
    return [Passage(passage.lines, float(passage.fit / found[0].fit)) for passage in found[:MOST_PASSAGES]]


def _runs(fits: Floats) -> list[tuple[int, int, float]]:
    """First line, end and fit of the runs of windows around each peak."""
    left = fits.copy()
    runs: list[tuple[int, int, float]] = []
    reach = _LONGEST_PASSAGE // STEP
    while len(runs) < MOST_PASSAGES and left.any():
        first = last = peak = int(left.argmax())
        floor = left[peak] * _NEIGHBOUR_SHARE
        while first > 0 and left[first - 1] >= floor and peak - first < reach // 2:
            first -= 1
        while last + 1 < len(left) and left[last + 1] >= floor and last - first < reach:
            last += 1
        runs.append((first * STEP, last * STEP + WINDOW, float(left[peak])))
        left[max(first - 1, 0) : last + 2] = 0
    return runs


def _fits(view: View, groups: Sequence[Sequence[Line]]) -> Floats:
    """For each group of lines, about the cosine with the bug that is most like it."""
    fits = np.zeros(len(groups))
    if not groups:
        return fits
    words = [np.unique(hashed("\n".join(line.message for line in group))[0]) for group in groups]
    vocabulary = np.unique(np.concatenate(words))
    terms = view.terms(vocabulary)
    postings = view.postings(terms[affordable(view, terms, _MOST_POSTINGS)])
    idf = view.idf(terms).astype(float)
    for place, held in enumerate(words):
        at = np.searchsorted(vocabulary, held)
        shared = [(postings[t], w) for t, w in zip(terms[at].tolist(), idf[at], strict=True) if t in postings]
        if shared:
            rows = np.concatenate([rows for rows, _ in shared])
            weights = np.repeat([w * w for _, w in shared], [len(rows) for rows, _ in shared])
            sums = np.bincount(rows[:, 0], weights * rows[:, 1], 1)
            fits[place] = sums.max() / FULL_IMPACT / np.linalg.norm(idf[at])
    return fits

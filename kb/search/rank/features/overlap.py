"""What the query and each shortlisted bug have in common."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from kb.index.document import ERROR_CHARS, KIND_BITS
from kb.index.view import Floats
from kb.index.writer import Integers
from kb.search.retrieve.query_terms import Terms
from kb.search.retrieve.seen_errors import SeenErrors
from kb.search.retrieve.shortlist import Column, Shortlist

Features = dict[str, Floats]
"""By name: a value for each bug of the shortlist."""

TINY = 1e-9
LEAST_RATIO = 55

_FUZZY_QUERY_ERRORS = 6


def shared(column: Column, wanted: NDArray[np.integer]) -> tuple[Integers, Integers]:
    """The places in the column that hold a wanted value, and that value's place among the wanted."""
    values = column.values if column.values.ndim == 1 else column.values[:, 0]
    if not len(wanted):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    sieve = np.zeros(2**16, bool)
    sieve[wanted & 0xFFFF] = True
    places = np.flatnonzero(sieve.take(values.astype(np.uint16)))
    order = np.argsort(wanted)
    found = order[np.searchsorted(wanted[order], values[places]).clip(max=len(wanted) - 1)]
    same = wanted[found] == values[places]
    return places[same], found[same]


class Overlap:
    def __init__(self, terms: Terms, shortlist: Shortlist, errors: SeenErrors) -> None:
        self.errors = errors
        self.terms, self.shortlist, self.view = terms, shortlist, terms.view
        self.ids = shortlist.ids
        self.words = shared(shortlist.words, terms.words)
        self.top_idf = float(self.view.idf_of_count(np.zeros(1, int))[0])
        # Comments written after `before` are no evidence.
        self._latest_minute = max(self.view.cutoff / 60, 0)

    def sum(self, owners: Integers, values: NDArray[np.floating] | None = None) -> Floats:
        return np.bincount(owners, values, len(self.ids)).astype(float)

    def max(self, owners: Integers, values: NDArray[np.floating]) -> Floats:
        highest = np.zeros(len(self.ids))
        np.maximum.at(highest, owners, values.astype(float))
        return highest

    def known_by_then(self, column: Column, places: Integers | slice) -> NDArray[np.bool_]:
        return (column.values[places, 1] >> KIND_BITS) <= self._latest_minute

    def shared_by_then(self, column: Column, wanted: Integers) -> tuple[Integers, Integers]:
        """Places in the shortlist, and among the wanted."""
        places, which = shared(column, wanted)
        known = self.known_by_then(column, places)
        return column.owners[places[known]], which[known]

    @cached_property
    def places(self) -> dict[int, int]:
        return {bug_id: place for place, bug_id in enumerate(self.ids.tolist())}

    @cached_property
    def title_words(self) -> tuple[Integers, Integers]:
        """The query's words in the bugs' titles: places in the shortlist, and among those words."""
        column, (places, which) = self.shortlist.words, self.words
        titled = column.values[places, 1].astype(np.uint8) > 0
        return column.owners[places[titled]], which[titled]

    @cached_property
    def traits(self) -> tuple[Integers, Integers]:
        return self.shared_by_then(self.shortlist.traits, self.terms.traits)

    @cached_property
    def thread_words(self) -> tuple[Integers, Integers]:
        return self.shared_by_then(self.shortlist.thread, self.terms.thread)

    @cached_property
    def error_ratios(self) -> tuple[Integers, NDArray[np.float32]]:
        """The shortlist's errors: whose each is, and by query signature, how alike from 0 to 100."""
        ours = [s.text[:ERROR_CHARS] for s in self.terms.query.signatures[:_FUZZY_QUERY_ERRORS]]
        owners, texts = self.shortlist.documents.errors(self.view.cutoff) if ours else (self.ids[:0], [])
        ratios = process.cdist(ours, texts, scorer=fuzz.ratio, score_cutoff=LEAST_RATIO)
        return owners, ratios

    def telling_words(self, place: int, count: int) -> list[int]:
        """The hashes of the shared words that say most for one bug, in its report or its comments."""
        owners, hashes = self._shared_by_weight
        return hashes[(start := bisect_left(owners, place)) : min(bisect_right(owners, place), start + count)]

    @cached_property
    def _shared_by_weight(self) -> tuple[list[int], list[int]]:
        """Each shared word's place in the shortlist and its hash: by place, then the weightiest first."""
        terms, (places, words), (talkers, talked) = self.terms, self.words, self.thread_words
        weights = np.concatenate((terms.weights * terms.importance, terms.thread_idf))
        order = np.argsort(-weights, kind="stable")
        ranks = np.argsort(order)[np.concatenate((words, talked + len(terms.words)))]
        keys = np.sort(np.concatenate((self.shortlist.words.owners[places], talkers)) << 32 | ranks)
        hashes = terms.profile.words.take(order[keys & 0xFFFFFFFF], mode="wrap")
        return (keys >> 32).tolist(), hashes.tolist()

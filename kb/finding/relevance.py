"""Which bugs fit the words of a search, and how well."""

import numpy as np
from numpy.typing import NDArray

from ingest.model import Bug
from kb.finding.excerpts import Excerpts
from kb.finding.wording import Word, Wording
from kb.index.document import thread_terms
from kb.index.view import Floats, View
from kb.results.brief import Excerpt
from kb.store import full_text
from kb.store.sql import as_list

_HALF_WORTH = 0.25
"""A word earns half of its rarity at this weight in a report. As in BM25, more of it adds ever less."""
_IN_COMMENT = 0.15
"""The share of its rarity that a word earns where only the comments have it."""
_PART_WORTH = 0.5
"""What "node" counts for, beside "NameNode"."""
_RARE_TEXTS = 1000
"""The index skips the end of a long comment, so a word that fewer texts have is also sought in full."""


class Relevance:
    def __init__(self, view: View, wording: Wording, all_words: bool) -> None:
        self._view = view
        self._scores = np.zeros(len(view.visible), np.float32)
        self._rarities: dict[str, float] = {}
        holders = [self._add(word) for word in wording.words]
        needed = [self._among(full_text.holders(view.connection, phrase)) for phrase in wording.phrases]
        if all_words:
            needed += holders
        self.fits = self._among([])
        if needed:
            self.fits = np.logical_and.reduce(needed)
        elif holders:
            self.fits = np.logical_or.reduce(holders)
        self._excerpts = Excerpts(wording, self._rarities)

    def put_first(self, bug_ids: list[int]) -> None:
        self.fits[bug_ids] = True
        self._scores[bug_ids] = np.inf

    def ranked(self, among: list[int] | None) -> list[int]:
        """The row ids of the bugs that fit, best first. Of equals, the newest goes first."""
        ids = np.flatnonzero(self.fits if among is None else self.fits & self._among(among))
        order = np.lexsort((-ids, -self._view.created[ids], -self._scores[ids]))
        best_first: list[int] = ids[order].tolist()
        return best_first

    def as_filter(self) -> str:
        return as_list(np.flatnonzero(self.fits).tolist())

    def passage(self, bug: Bug) -> Excerpt | None:
        return self._excerpts.best_of(bug)

    def _add(self, word: Word) -> NDArray[np.bool_]:
        """Add the word to the scores, and give the bugs that have it."""
        worths = {term: self._worth(term) for term in word.terms}
        own = [worths.pop(term) for term in word.own_terms]
        worth = np.minimum.reduce(own) if own else np.zeros_like(self._scores)
        if np.count_nonzero(worth) < _RARE_TEXTS:
            unindexed = full_text.holders(self._view.connection, word.text, _RARE_TEXTS if own else None)
            worth = np.maximum(worth, _IN_COMMENT * self._among(unindexed))
        self._rarities[word.text] = self._rarity(worth)
        self._scores += self._rarities[word.text] * worth
        for part in worths.values():
            self._scores += _PART_WORTH * self._rarity(part) * part
        return worth > 0

    def _worth(self, term: int) -> Floats:
        """By bug, from 0 to 1: how much it is about the term."""
        hashes = np.array([term], np.int64)
        ids = self._view.terms(np.concatenate((hashes, thread_terms(hashes))))
        reported, discussed = (self._view.scores(ids[at : at + 1], np.ones(1)) for at in (0, 1))
        saturated = reported / (reported + _HALF_WORTH)
        worth: Floats = _IN_COMMENT * (reported + discussed > 0) + (1 - _IN_COMMENT) * saturated
        return worth

    def _rarity(self, worth: Floats) -> float:
        """BM25's inverse document frequency."""
        holders = np.count_nonzero(worth)
        return float(np.log1p((self._view.count - holders + 0.5) / (holders + 0.5)))

    def _among(self, bug_ids: list[int]) -> NDArray[np.bool_]:
        chosen = np.zeros(len(self._scores), np.bool_)
        chosen[bug_ids] = True
        return chosen

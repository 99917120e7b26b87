"""A query in the terms of the index."""

from functools import cached_property

import numpy as np

from kb.index.document import SUBLINEAR, thread_terms
from kb.index.profile import LOG, PROSE, TITLE, Trait, field_traits, profile, signature_traits
from kb.index.terms import spellings
from kb.index.view import View
from kb.search.read.query import LONGEST_TITLE, Query

TITLE_WEIGHT = 3
MOST_SIGNATURES = 40

_COUNTED_BY_FAMILY = 2000


class Terms:
    """A query's terms with their ids and rarity in one view of the index."""

    def __init__(self, query: Query, view: View) -> None:
        self.query, self.view = query, view
        self.profile = profile(query.title, query.text)
        hints = query.hints
        traits = dict(
            field_traits(
                query.title or query.text[: 2 * LONGEST_TITLE],
                hints.product,
                [hints.component or ""],
                [hints.version or ""],
            )
            + [trait for s in query.signatures[:MOST_SIGNATURES] for trait in signature_traits(s)]
        )
        words = self.profile.words
        ids = view.terms(np.concatenate((words, thread_terms(words), np.fromiter(traits, np.int64))))
        self.words, self.thread, self.traits = np.split(ids, (len(words), 2 * len(words)))
        self.trait_places = {trait: place for place, trait in enumerate(traits)}
        self.trait_kinds = np.fromiter(traits.values(), np.int64)
        self.idf, self.importance = view.idf_and_importance(self.words)
        counts = self.profile.counts.astype(np.intp)
        self.weights = (
            self.idf * SUBLINEAR[TITLE_WEIGHT * counts[:, TITLE] + counts[:, PROSE] + counts[:, LOG]]
        )
        self.thread_idf = view.idf_of_count(view.frequency[self.words] + view.frequency[self.thread])

    @cached_property
    def spelled(self) -> dict[int, str]:
        """Each word as the query writes it."""
        return spellings(f"{self.query.title}\n{self.query.text}")

    @cached_property
    def trait_families(self) -> np.ndarray:
        """How many unrelated families show each trait, so that clones and duplicates don't make it common."""
        counts = self.view.frequency[self.traits].astype(np.int64)
        several = (self.trait_kinds <= Trait.TOP_FRAME) & (counts > 1) & (counts <= _COUNTED_BY_FAMILY)
        if several.any():
            holders = self.view.holders(self.traits[several])
            counts[several] = [
                len(set(self.view.family[holders[term]].tolist())) if term in holders else 0
                for term in self.traits[several].tolist()
            ]
        return counts

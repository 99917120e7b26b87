"""How each shortlisted bug compares with the query, as named numbers for the ranker."""

import math
from functools import cached_property

from kb.index.profile import FLAGS, LEADS
from kb.search.rank.features.errors import field_features, fuzzy_features, trait_features
from kb.search.rank.features.history import (
    OF_RELEASE,
    family_features,
    history_features,
    release_features,
    time_features,
)
from kb.search.rank.features.neighbours import neighbour_features
from kb.search.rank.features.overlap import TINY, Features, Overlap
from kb.search.rank.features.shared_errors import shared_error_features
from kb.search.rank.features.words import OF_QUOTATION, pair_features, quotation_features, word_features

__all__ = ["OF_LATE_ASKERS", "Comparison", "Features"]

OF_LATE_ASKERS = (*OF_QUOTATION, *OF_RELEASE)
"""These are fitted last, to everyone who asks. The other features are fitted to duplicates alone."""

_RELATIVE = (
    "retrieval",
    "topic",
    "whole",
    "gist",
    "title_title",
    "pairs",
    "distinguishing",
    "best_word",
    "frames",
    "frames_from_top",
)
"""These count also against the best in the shortlist, which evens out long and short queries."""


class Comparison(Overlap):
    @cached_property
    def features(self) -> Features:
        found = word_features(self) | pair_features(self) | trait_features(self) | fuzzy_features(self)
        found |= field_features(self, found["gist"]) | time_features(self) | history_features(self)
        found |= shared_error_features(self) | family_features(self, found)
        found |= neighbour_features(self, found) | quotation_features(self, found) | release_features(self)
        found["retrieval"] = self.shortlist.retrieval
        found["alike_and_just_filed"] = found["gist"] * found["within_day"]
        for name in _RELATIVE:
            found[f"{name}_of_best"] = found[name] / (found[name].max() + TINY)
        del found["retrieval"], found["best_word"]
        return found

    @cached_property
    def leading_weight(self) -> float:
        """How much the query's title and first words say."""
        weights = self.terms.importance[self.terms.profile.counts[:, FLAGS] >= LEADS] / self.top_idf
        return math.log1p(float(weights @ weights))

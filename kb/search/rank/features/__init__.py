"""How each shortlisted bug compares with the query, as named numbers for the ranker."""

from functools import cached_property

from kb.search.rank.features.errors import field_features, fuzzy_features, trait_features
from kb.search.rank.features.history import HISTORY, history_features, time_features, timeless_features
from kb.search.rank.features.overlap import TINY, Features, Overlap
from kb.search.rank.features.words import sequence_features, word_features

__all__ = ["HISTORY", "Comparison", "Features", "timeless_features"]

_RELATIVE = (
    "retrieval",
    "whole",
    "gist",
    "bm25",
    "title_title",
    "pairs",
    "distinguishing",
    "best_word",
    "frames",
)
"""These count also against the best in the shortlist, which evens out long and short queries."""


class Comparison(Overlap):
    @cached_property
    def features(self) -> Features:
        found = word_features(self) | sequence_features(self) | trait_features(self) | fuzzy_features(self)
        found |= field_features(self, found["gist"]) | time_features(self) | history_features(self)
        found["retrieval"] = self.shortlist.retrieval
        found["alike_and_just_filed"] = found["gist"] * found["within_day"]
        for name in _RELATIVE:
            found[f"{name}_of_best"] = found[name] / (found[name].max() + TINY)
        del found["retrieval"], found["best_word"]
        return found

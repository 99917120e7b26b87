"""One query's families in order, each with a confidence."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kb.index.view import Floats, View
from kb.index.writer import Integers
from kb.search.rank.confidence import EVEN, top_confidence
from kb.search.rank.features import Comparison, timeless_features
from kb.search.rank.model import Model, by_family
from kb.search.read.query import Query
from kb.search.retrieve.query_terms import Terms
from kb.search.retrieve.shortlist import shortlist

_VERBATIM_PAIRS = 3


@dataclass(frozen=True)
class Candidate:
    bug_id: int
    family: int
    confidence: float
    comparison: Comparison | None = None
    """None for a bug that only a rule has brought."""
    place: int = 0

    def feature(self, name: str) -> float:
        return float(self.comparison.features[name][self.place]) if self.comparison else 0.0


def compare_with_shortlist(query: Query, view: View) -> Comparison | None:
    terms = Terms(query, view)
    found = shortlist(terms)
    return Comparison(terms, found) if found else None


def rank(comparison: Comparison, model: Model, limit: int) -> list[Candidate]:
    families = comparison.view.family[comparison.ids]
    scores = model.scores(comparison.features)
    places, shares = by_family(scores, families)
    top = top_confidence(model, comparison.features | timeless_features(comparison), scores, families)
    confidences = top * shares / shares[0]
    if comparison.terms.query.kind != "report" and (verbatim := _verbatim(comparison, families)).any():
        places, confidences = _put_first(np.flatnonzero(verbatim), families, places, confidences)
    return [
        Candidate(int(comparison.ids[place]), int(families[place]), confidence, comparison, place)
        for place, confidence in zip(places[:limit].tolist(), confidences.tolist(), strict=False)
    ]


def _verbatim(comparison: Comparison, families: NDArray[np.integer]) -> NDArray[np.bool_]:
    """The bugs whose title is the query, or else the one family that holds it word for word."""
    titled = comparison.features["same_title"] > 0
    quoting = comparison.features["pairs_covered"] > 1 - 1e-6
    long_enough = len(comparison.terms.profile.pairs) >= _VERBATIM_PAIRS
    return quoting if long_enough and not titled.any() and len(set(families[quoting])) == 1 else titled


def _put_first(
    chosen: Integers, families: NDArray[np.integer], places: Integers, confidences: Floats
) -> tuple[Integers, Floats]:
    """Whatever their age. They keep their order among themselves, and are no surer than the ranker is."""
    place_of = {families[place]: place for place in chosen[::-1]}
    is_chosen = np.isin(families[places], list(place_of))
    confidences = np.where(is_chosen, np.maximum(confidences, EVEN + confidences / 100), confidences * EVEN)
    order = np.argsort(-confidences, kind="stable")
    return np.array([place_of.get(families[place], place) for place in places[order]]), confidences[order]

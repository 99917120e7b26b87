"""One query's families in order, each with the model's confidence."""

from dataclasses import dataclass

from kb.index.view import Floats, View
from kb.index.writer import Integers
from kb.results import Verdict
from kb.search.rank.features import Comparison, timeless_features
from kb.search.rank.model import Model, by_family
from kb.search.rank.signals import signals
from kb.search.read.query import Query
from kb.search.retrieve.query_terms import Terms
from kb.search.retrieve.shortlist import shortlist


@dataclass
class Candidate:
    """A family, by its best-matching bug."""

    bug_id: int
    family: int
    confidence: float
    comparison: Comparison | None = None
    """None for a bug that only a rule has brought."""
    place: int = 0
    verdict: Verdict = "new"
    leads: bool = False
    """Listed first, whatever its confidence."""

    @property
    def query(self) -> Query | None:
        return self.comparison.terms.query if self.comparison else None

    def feature(self, name: str) -> float:
        return float(self.comparison.features[name][self.place]) if self.comparison else 0.0


@dataclass
class Ranking:
    comparison: Comparison
    signals: dict[str, float]
    places: Integers
    """Of each family's best bug in the shortlist, best first."""
    confidences: Floats
    unscaled: Floats
    """Against the best family's."""

    def candidates(self, limit: int) -> list[Candidate]:
        ids, family = self.comparison.ids, self.comparison.view.family
        return [
            Candidate(int(ids[place]), int(family[ids[place]]), confidence, self.comparison, place)
            for place, confidence in zip(
                self.places[:limit].tolist(), self.confidences.tolist(), strict=False
            )
        ]


def compare_with_shortlist(query: Query, view: View) -> Comparison | None:
    terms = Terms(query, view)
    found = shortlist(terms)
    return Comparison(terms, found) if found else None


def rank(comparison: Comparison, model: Model) -> Ranking:
    families = comparison.view.family[comparison.ids]
    scores = model.scores(comparison.features)
    places, shares = by_family(scores, families)
    found = signals(comparison.features | timeless_features(comparison), scores, families)
    return Ranking(
        comparison, found, places, model.confidence(found) * shares / shares[0], shares / shares[0]
    )

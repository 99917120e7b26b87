"""Whether the best family is right at all, and not merely the best."""

import numpy as np
from numpy.typing import NDArray

from kb.index.view import Floats
from kb.search.rank.features import Features
from kb.search.rank.model import Model, by_family

EVEN = 0.5
"""Worth reading, and far from sure."""

_SIMILARITIES = ("tfidf", "title_title", "title_body", "fuzzy_error", "causes", "top_frames", "pairs_covered")
_SIMILAR_ENOUGH = 0.5
_FULL_SHORTLIST = 200
_A_COPY, _OF_A_COPY = 0.97, 0.9
_GIST_TO_CONFIDENCE = (0.45, 0.9), (0.0, EVEN)
_WIDEST_LEAD = 12.0


def top_confidence(model: Model, features: Features, scores: Floats, families: NDArray[np.integer]) -> float:
    found = signals(features, scores, families)
    # Among a few bugs one always stands out, however little it has in common with the query.
    similarity = min(max(found[name] for name in _SIMILARITIES) / _SIMILAR_ENOUGH, 1.0)
    doubt = 1 - min(len(scores) / _FULL_SHORTLIST, 1.0)
    confidence = max(
        model.confidence(found) * float(0.96 * similarity) ** (3 * doubt), _by_words_alone(found)
    )
    # A title that unrelated bugs have had before is a recurring chore or a vague complaint.
    recurs = len(set(families[features["same_title"] > 0])) > 1
    return confidence * EVEN if recurs else confidence


def _by_words_alone(found: dict[str, float]) -> float:
    """Triagers seldom link to a bug that was closed long ago, but whoever has its words wants to read it."""
    if found["same_title"] and found["whole"] >= _A_COPY and found["body_body"]:
        return _OF_A_COPY
    return float(np.interp(found["gist"], *_GIST_TO_CONFIDENCE))


def signals(features: Features, scores: Floats, families: NDArray[np.integer]) -> dict[str, float]:
    """The best bug's features, and how far it stands out."""
    places, shares = by_family(scores, families)
    best, gist = places[0], np.sort(features["gist"])

    def lead_over(rank: int) -> float:
        lead = scores[best] - scores[places[rank]] if rank < len(places) else _WIDEST_LEAD
        return min(float(lead), _WIDEST_LEAD) / 5

    return {
        "bias": 1.0,
        "share": float(shares[0]),
        "log_share": float(np.log(shares[0])) / 3,
        "share_of_three": float(shares[:3].sum()),
        "entropy": float(-shares @ np.log(shares + 1e-12)) / 5,
        "lead_over_second": lead_over(1),
        "lead_over_tenth": lead_over(9),
        "lead_over_middle": lead_over(len(places) // 2) / 2,
        "best_gist": float(gist[-1]),
        "tenth_gist": 2 * float(gist[-10:][0]),
        "middle_gist": 3 * float(gist[len(gist) // 2]),
        **{name: float(values[best]) for name, values in features.items()},
    }

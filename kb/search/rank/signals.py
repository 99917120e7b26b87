"""Whether the best family is right at all, and not merely the best."""

import numpy as np
from numpy.typing import NDArray

from kb.index.view import Floats
from kb.search.rank.features import Features
from kb.search.rank.model import by_family

_WIDEST_LEAD = 12.0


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

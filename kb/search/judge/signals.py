"""What the probability of a family rests on: its lead in the ranking, and evidence that needs no rival.

They are few on purpose. A model of all the features learns each tracker's habits, and misjudges the next one.
"""

import numpy as np
from numpy.typing import NDArray

from kb.index.view import Floats
from kb.index.writer import Integers
from kb.search.rank.features import Features
from kb.search.rank.model import by_family
from kb.search.read.query import KINDS, Kind

LOG_SHARE_SCALE = 3

_WIDEST_LEAD = 12.0
_ABSOLUTE = (
    "rare_pairs_count",
    "closed_for",
    "fuzzy_error",
    "errors_explained",
    "bug_title_covered",
    "title_body",
    "family_size",
    "likely_newer_twins_by_topic",
)


def signals(
    kind: Kind,
    features: Features,
    leading_weight: float,
    scores: Floats,
    families: NDArray[np.integer],
    count: int,
) -> tuple[Integers, Features]:
    """The places in the shortlist of the `count` best families, and each signal for these."""
    places, shares = by_family(scores, families)
    levels = np.log(shares + 1e-12)
    chosen, own = places[:count], levels[:count]

    def lead_over(rank: int) -> Floats:
        """Over the family that is at this rank among the others."""
        padded = np.append(levels[: rank + 2], [-np.inf] * (rank + 2))
        rival = np.where(np.arange(len(own)) <= rank, padded[rank + 1], padded[rank])
        lead: Floats = (own - rival).clip(-_WIDEST_LEAD, _WIDEST_LEAD) / 5
        return lead

    same_for_all = {
        **{f"is_{name}": name == kind for name in KINDS},
        "leading_weight": leading_weight,
        "tenth_gist": 2 * np.sort(features["gist"])[-10:][0],
    }
    found = {
        "log_share": own.clip(min=-_WIDEST_LEAD) / LOG_SHARE_SCALE,
        "lead_over_next": lead_over(0),
        "lead_over_tenth": lead_over(9),
        "lead_over_fiftieth": lead_over(49),
        **{name: features[name][chosen].astype(float) for name in _ABSOLUTE},
        **{name: np.full(len(chosen), float(value)) for name, value in same_for_all.items()},
    }
    return chosen, found | {
        "lead_over_tenth_in_report": found["lead_over_tenth"] * (kind == "report"),
        "pairs_covered_in_output": features["pairs_covered"][chosen].astype(float)
        * (kind in ("log", "error")),
    }

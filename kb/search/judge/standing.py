"""How a family stands among the others that a query has brought: the signals of its resemblance.

They are few on purpose. A model of all the features learns each tracker's habits, and misjudges the next one.
Age and state enter only through the ranking, so they count against a family only where another is as alike.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kb.index.packing import Integers
from kb.index.view import Floats, View
from kb.search.rank.features import Comparison, Features
from kb.search.rank.model import by_family
from kb.search.read.query import KINDS

_WIDEST_LEAD = 12.0
_ENOUGH_BUGS, _ENOUGH_RIVALS = 1000, 50
_OF_THE_BUG = (
    "rare_pairs_count",
    "fuzzy_error",
    "bug_title_covered",
    "title_body",
    "closer_bugs_by_words",
    "likely_newer_twins_by_topic",
)


class Contest(NamedTuple):
    """A shortlist, as far as the signals need it. Training keeps thousands of these."""

    features: Features
    families: NDArray[np.integer]
    of_query: dict[str, float]
    """The signals that are the same for every family."""


def contest_of(comparison: Comparison) -> Contest:
    view, features = comparison.view, comparison.features
    families = view.family[comparison.ids]
    of_query = {
        **{f"is_{kind}": float(kind == comparison.terms.query.kind) for kind in KINDS},
        "leading_weight": comparison.leading_weight,
        "few_words": 1 / max(len(comparison.terms.words), 1),
        "tenth_gist": 2 * float(np.sort(features["gist"])[-10:][0]),
        # Among a few bugs one always stands out, however little it shares.
        "few_bugs": few_bugs(view),
        "few_rivals": _shortfall(len(families), _ENOUGH_RIVALS),
    }
    return Contest(features, families, of_query)


def few_bugs(view: View) -> float:
    return _shortfall(view.count, _ENOUGH_BUGS)


def _shortfall(count: int, enough: int) -> float:
    """From 1 for a single one, to 0 for enough."""
    return max(1 - math.log(max(count, 1)) / math.log(enough), 0.0)


def standings(contest: Contest, scores: Floats) -> tuple[Integers, Features]:
    """The place in the shortlist of each family's best bug, best family first, and each signal for these."""
    places, shares = by_family(scores, contest.families)
    levels = np.log(shares + 1e-12)

    def lead_over(rank: int) -> Floats:
        """Over the family that is at this rank among the others, or over the last if there are fewer."""
        padded = np.append(levels[: rank + 2], [levels[-1]] * (rank + 2))
        rival = np.where(np.arange(len(levels)) <= rank, padded[rank + 1], padded[rank])
        lead: Floats = (levels - rival).clip(-_WIDEST_LEAD, _WIDEST_LEAD) / 5
        return lead

    # Bare prose gives the ranker few of its features, so its lead there understates a close match.
    is_bare_prose = contest.of_query["is_text"] + contest.of_query["is_title"]
    return places, {
        "lead_in_words": is_bare_prose * _lead_in_words(contest.features["tfidf"][places].astype(float)),
        "log_share": levels.clip(min=-_WIDEST_LEAD) / 3,
        "lead_over_next": lead_over(0),
        "lead_over_tenth": lead_over(9),
        "lead_over_fiftieth": lead_over(49),
        "gist_among_few": contest.features["gist"][places].astype(float) * contest.of_query["few_bugs"],
        **{name: contest.features[name][places].astype(float) for name in _OF_THE_BUG},
        **{name: np.full(len(places), value) for name, value in contest.of_query.items()},
    }


def _lead_in_words(cosines: Floats) -> Floats:
    """How much closer to the query each family is than the closest other one. Zero where it is not closer."""
    runner_up = np.sort(cosines)[-2:][0]
    lead: Floats = np.sqrt((cosines - runner_up).clip(min=0))
    return lead

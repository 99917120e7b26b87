"""Whether a bug shows the failure that a query shows: the signals of the errors that the two share.

No date and no state is among them, so a bug of any age is judged alike.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ingest.logs import informativeness
from ingest.logs.vocabulary import FRAME_SEPARATOR, is_library
from ingest.runs import SAYS_SOMETHING, TELLING
from kb.index.profile import Trait, trait_hash
from kb.search.judge.standing import few_bugs
from kb.search.rank.features import Comparison
from kb.search.read.query import Query
from kb.search.retrieve.seen_errors import Lookalike, SeenError

_MOST_BUGS, _MOST_ERRORS = 8, 12
_NEARLY_ALL, _FIRST_ERRORS = 0.9, 2
_QUOTED = 0.6
"""With all of a log's words and this share of its word pairs, a bug shows it, however it was read there."""
_PYTHON_CHAIN = ("During handling of the above exception", "The above exception was the direct cause")


@dataclass(frozen=True)
class SharedFailure:
    """What one bug of the shortlist shows of the query's errors."""

    place: int
    telling: float
    """How much the best of the shared errors says."""
    lacks_root: bool
    """Whether the query has an underlying error that the bug does not show."""
    is_main_error: bool
    """Whether neither side has another telling error, and no other family shows this one."""
    signals: dict[str, float]


class _Shown(NamedTuple):
    error: SeenError
    telling: float
    where: Lookalike | None
    """None where the bug only has the error's words."""


def shared_failures(comparison: Comparison) -> list[SharedFailure]:
    """One for each of the likeliest bugs that share an error which says something."""
    query = comparison.terms.query
    in_order = [comparison.errors.by_text[signature.text] for signature in query.signatures]
    errors = sorted(in_order, key=lambda error: -error.telling)[:_MOST_ERRORS]
    if not errors or errors[0].telling < SAYS_SOMETHING:
        return []
    places = _likeliest(comparison)
    comparison.errors.compare_with(comparison.ids[places].tolist())
    roots = [error for error in _underlying(query, in_order) if error in errors]
    found = (_shared_failure(comparison, place, errors, roots) for place in places)
    return [failure for failure in found if failure]


def _likeliest(comparison: Comparison) -> list[int]:
    features = comparison.features
    shares = features["same_error"] + features["same_cause"] + (features["quoted"] > _QUOTED)
    likeness = shares + features["errors_explained"] + features["quoted_best"] + features["whole"]
    best = np.argsort(-likeness, kind="stable")[:_MOST_BUGS]
    return [int(place) for place in best if shares[place] > 0]


def _underlying(query: Query, errors: Sequence[SeenError]) -> list[SeenError]:
    """The errors that others wrap. Java names them below their wrapper, and Python and .NET above it."""
    found = [error for error in errors if "Caused by" in error.signature.sample.partition("\n")[0]]
    is_python_chain = any(words in query.text for words in _PYTHON_CHAIN)
    for inner, outer in pairwise(errors):
        if inner.signature.frames and (is_python_chain or "--->" in outer.signature.sample):
            found.append(inner)
    return found


def _shared_failure(
    comparison: Comparison, place: int, errors: Sequence[SeenError], roots: Sequence[SeenError]
) -> SharedFailure | None:
    def feature(name: str) -> float:
        return float(comparison.features[name][place])

    bug_id, is_prose = int(comparison.ids[place]), not comparison.terms.query.is_output
    is_quoted = not is_prose and feature("quoted") > _QUOTED and not feature("conflicting_error")
    shown = [found for error in errors if (found := _shown(error, bug_id, is_quoted=is_quoted))]
    best = max(shown, key=lambda found: found.telling, default=None)
    if not best or best.telling < SAYS_SOMETHING:
        return None
    lacking = {error.signature.text for error in errors} - {found.error.signature.text for found in shown}
    explained = sum(found.telling**2 for found in shown) / sum(error.telling**2 for error in errors)
    holders = len(best.error.families | {int(comparison.view.family[bug_id])})
    frames_lacking = 0.0 if is_quoted else _frames_lacking(comparison, place, best.error)
    only_answer = (holders == 1 and not is_prose) * explained**2 * (1 - frames_lacking)
    other_error = _other_error(comparison, bug_id, shown, best)
    position = best.where.position if best.where else 0
    signals = {
        "any_error": 1.0,
        "in_a_report": float(is_prose),
        "errors_explained": explained,
        "causes": feature("causes"),
        "rarest_of_top_frames": feature("rarest_of_top_frames"),
        "frames_lacking": frames_lacking,
        "other_holders": math.log(holders),
        "only_answer": only_answer,
        "late_in_the_bug": min(math.log1p(position), 2),
        "other_error_in_the_bug": other_error,
        "quoted_best": 0.0 if is_prose else feature("quoted_best"),
        "whole": feature("whole"),
        "rare_pairs_count": feature("rare_pairs_count"),
        # Among few bugs, an error is seldom shared by chance.
        "few_bugs": few_bugs(comparison.view),
    }
    lacks_root = any(root.signature.text in lacking for root in roots)
    is_main_error = only_answer > _NEARLY_ALL and position < _FIRST_ERRORS and other_error < TELLING
    return SharedFailure(place, best.telling, lacks_root, is_main_error, signals)


def _shown(error: SeenError, bug_id: int, *, is_quoted: bool) -> _Shown | None:
    """The bug's signature that shows most of this error."""
    own = [(error.shown_in(other), other) for other in error.lookalikes if other.bug_id == bug_id]
    found = [_Shown(error, telling, other) for telling, other in own if telling is not None]
    best = max(found, key=lambda shown: shown.telling, default=None)
    return _Shown(error, error.telling, best.where if best else None) if is_quoted else best


def _frames_lacking(comparison: Comparison, place: int, error: SeenError) -> float:
    """The share of the error's own frames that a bug with a trace lacks. The top ones count most."""
    frames = [frame for frame in error.signature.frames if not is_library(frame)]
    signatures = comparison.errors.of_bugs.get(int(comparison.ids[place]), [])
    if not frames or not any(FRAME_SEPARATOR in text for text, _ in signatures):
        return 0.0
    owners, which = comparison.traits
    held = set(which[owners == place].tolist())
    asked = comparison.terms.trait_places
    is_lacking = [asked.get(trait_hash(Trait.FRAME, frame)) not in held for frame in frames]
    return float(np.average(is_lacking, weights=[1 / (3 + depth) for depth in range(len(frames))]))


def _other_error(comparison: Comparison, bug_id: int, shown: Sequence[_Shown], best: _Shown) -> float:
    """How much the bug's best unshared error says, in the same post. The shared one may be a side error."""
    shared = {found.where.text for found in shown if found.where}
    post = best.where.comment if best.where else 0
    signatures = comparison.errors.of_bugs.get(bug_id, [])
    others = [text for text, comment in signatures if comment == post and text not in shared]
    return max(map(informativeness, others[:_MOST_ERRORS]), default=0.0)

"""Features of the errors that a bug shares with the query: how much each says, and to how many it belongs."""

import re

import numpy as np

from ingest.logs import informativeness
from ingest.logs.vocabulary import FRAME_SEPARATOR
from kb.index.profile import Trait, trait_hash, word_pairs
from kb.index.terms import hashed
from kb.search.rank.features.overlap import TINY, Features, Overlap, shared
from kb.search.retrieve.seen_errors import SeenError

_MOST_ERRORS, _QUOTED_ERRORS = 12, 3
_NEAR_BUGS, _NEAR_RATIO = 8, 70
_PLACEHOLDER = re.compile(r"<[a-z]{1,8}>")
_NAMES = (
    *("same_error", "same_rare_error", "only_holder", "same_stock_error", "same_trace", "same_first_error"),
    *("errors_explained", "more_telling_error", "error_in_report", "error_in_comment", "central_error"),
    *("same_cause", "same_rare_cause", "reworded_error", "conflicting_error", "error_quoted"),
    *("error_in_title", "frames_from_top", "same_top_frame"),
)


def shared_error_features(overlap: Overlap) -> Features:
    found: Features = {name: np.zeros(len(overlap.ids)) for name in _NAMES}
    asked = [overlap.errors.by_text[signature.text] for signature in overlap.terms.query.signatures]
    errors = sorted(asked, key=lambda error: -error.telling)[:_MOST_ERRORS]
    if not errors:
        return found
    overlap.errors.compare_with(_near_bugs(overlap))
    same = np.array([_compare(overlap, error, found) for error in errors])
    telling = np.array([[error.telling] for error in errors])
    families = np.array([[max(len(error.families), 1)] for error in errors])
    traced = np.array([[bool(error.signature.frames)] for error in errors])
    best = found["same_error"] = (same * telling).max(axis=0)
    found["same_rare_error"] = (same * telling / families).max(axis=0)
    found["only_holder"] = (same * telling * (families == 1)).max(axis=0)
    found["same_stock_error"] = same.any(axis=0) * (1 - best)
    found["same_trace"] = (same * telling * traced).max(axis=0)
    found["errors_explained"] = (same * telling**2).sum(axis=0) / ((telling**2).sum() + TINY)
    found["more_telling_error"] = same.any(axis=0) * ((~same * telling).max(axis=0) - best).clip(min=0)
    found["conflicting_error"] *= 1 - best
    if first := [n for n, error in enumerate(errors) if error is asked[0]]:
        found["same_first_error"] = same[first[0]] * asked[0].telling
    for error in errors[:_QUOTED_ERRORS]:
        _quoted(overlap, error, found)
    _frames(overlap, asked, found)
    return found


def _near_bugs(overlap: Overlap) -> list[int]:
    owners, ratios = overlap.error_ratios
    nearest = [(row, np.argsort(-row, kind="stable")[:_NEAR_BUGS]) for row in ratios]
    return [n for row, at in nearest for n in overlap.ids[owners[at[row[at] >= _NEAR_RATIO]]].tolist()]


def _holders(overlap: Overlap, kind: Trait, text: str) -> np.ndarray:
    """The places in the shortlist of the bugs with this trait of the query."""
    owners, which = overlap.traits
    holders: np.ndarray = owners[which == overlap.terms.trait_places.get(trait_hash(kind, text), -1)]
    return holders


def _compare(overlap: Overlap, error: SeenError, found: Features) -> np.ndarray:
    """Which bugs show this error. Raises the features in `found` to what this error gives."""

    def lift(name: str, places: int | np.ndarray, value: float) -> None:
        found[name][places] = np.maximum(found[name][places], value)

    same = np.zeros(len(overlap.ids), bool)
    for depth, (cause, families) in enumerate(error.cause_families.items()):
        if len(holders := _holders(overlap, Trait.CAUSE, cause)):
            same[holders] |= depth == 0
            telling = informativeness(cause) if depth else error.telling
            lift("same_cause", holders, telling)
            lift("same_rare_cause", holders, telling / max(len(families), 1))
    for other in error.lookalikes:
        if (place := overlap.places.get(other.bug_id)) is None:
            continue
        if other.likeness.same:
            same[place] = True
            lift(
                "error_in_comment" if other.comment else "error_in_report",
                place,
                error.telling / (other.comment or 1) ** 0.3,
            )
            lift("central_error", place, error.telling / np.sqrt(other.among * (1 + other.position)))
        else:
            name = "conflicting_error" if other.likeness.conflict else "reworded_error"
            lift(name, place, error.telling * max(2 * other.likeness.score - 1, 0))
    return same


def _quoted(overlap: Overlap, error: SeenError, found: Features) -> None:
    """A bug may hold the error's words where no signature was read: in its title, or within a sentence."""
    words = hashed(_own_words(error))[0]
    if len(words) < 2:
        return
    column, pairs = overlap.shortlist.pairs, np.unique(word_pairs(words))
    quoted = overlap.sum(column.owners[shared(column, pairs)[0]]) / len(pairs)
    np.maximum(found["error_quoted"], error.telling * quoted**2, out=found["error_quoted"])
    terms, (owners, which) = overlap.terms, overlap.title_words
    weights = np.isin(terms.profile.words, words) * terms.idf**2
    titled = overlap.sum(owners, weights[which]) / (weights.sum() + TINY)
    np.maximum(found["error_in_title"], error.telling * titled, out=found["error_in_title"])


def _own_words(error: SeenError) -> str:
    header = error.signature.text.partition(FRAME_SEPARATOR)[0]
    return _PLACEHOLDER.sub(" ", header)


def _frames(overlap: Overlap, errors: list[SeenError], found: Features) -> None:
    """The nearer the top of its stack and the rarer, the more a shared frame says."""
    terms, (owners, which) = overlap.terms, overlap.traits
    weights, top = np.zeros(len(terms.traits)), np.zeros(len(terms.traits))
    for number, frames in enumerate(filter(None, (error.signature.frames for error in errors))):
        for depth, frame in enumerate(frames):
            if (at := terms.trait_places.get(trait_hash(Trait.FRAME, frame))) is not None:
                weights[at] = max(weights[at], 1 / (1 + depth / 2) / (1 + number))
        if not number:
            top[terms.trait_places.get(trait_hash(Trait.TOP_FRAME, frames[0]), slice(0))] = 1
    rarity = overlap.view.idf(terms.traits) / overlap.top_idf
    weights *= rarity**2
    found["frames_from_top"] = overlap.sum(owners, weights[which]) / (weights.sum() + TINY)
    found["same_top_frame"] = overlap.max(owners, (top * rarity)[which])

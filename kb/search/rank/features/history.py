"""Features of when a bug was filed, and of what has happened to it since."""

import numpy as np

from kb.index.view import DAY, Floats
from kb.search.rank.features.overlap import TINY, Features, Overlap

HISTORY = ("closed", "closed_for", "covered_by_comments", "family_size")
"""Many exports lack these, and a base that is not synced falls behind on them."""

_STALE_DAYS, _TYPICAL_BETWEEN = 90, 1000
_SPANS = {"hour": 1 / 24, "day": 1, "month": 30, "year": 365}


def time_features(overlap: Overlap) -> Features:
    view = overlap.view
    created, timeline = view.created[overlap.ids], view.timeline
    undated = np.isnan(created)
    days = np.abs(view.now - created) / DAY
    between = np.abs(np.searchsorted(timeline, view.now) - np.searchsorted(timeline, created)) * 1.0
    if len(timeline) > 1 and view.cutoff == np.inf and view.now > timeline[-1]:
        # A base that was last fed long ago has missed bugs at about its usual rate.
        between += (view.now - timeline[-1]) * len(timeline) / max(timeline[-1] - timeline[0], 30 * DAY)
    if undated.any():
        for values in (days, between):
            values[undated] = _SPANS["month"] if undated.all() else np.median(values[~undated])
    return _of_ages(days, between)


def timeless_features(overlap: Overlap) -> Features:
    """What confidence goes by in a base that has not been fed lately, where every bug looks outdated."""
    view, each = overlap.view, np.ones(len(overlap.ids))
    if view.cutoff < np.inf or not len(view.timeline) or view.now - view.timeline[-1] < _STALE_DAYS * DAY:
        return {}
    return _of_ages(_STALE_DAYS * each, _TYPICAL_BETWEEN * each) | {
        "closed": 0 * each,
        "closed_for": 0 * each,
    }


def _of_ages(days: Floats, between: Floats) -> Features:
    return {
        "age": np.log1p(days) / 8,
        "filed_since": np.log1p(between) / 10,
        **{f"within_{name}": np.exp(-days / span) for name, span in _SPANS.items()},
    }


def history_features(overlap: Overlap) -> Features:
    terms, (owners, which) = overlap.terms, overlap.thread_words
    weights = np.square(terms.weights / terms.idf * terms.thread_idf)
    closed_for = (overlap.view.now - overlap.shortlist.closed) / DAY
    closed = closed_for > 0
    _, members, sizes = np.unique(overlap.view.family[overlap.ids], return_inverse=True, return_counts=True)
    return {
        "closed": closed * 1.0,
        "closed_for": np.log1p(np.where(closed, closed_for, 0)) / 8,
        "covered_by_comments": overlap.sum(owners, weights[which]) / (weights.sum() + TINY),
        "family_size": np.log(sizes[members].clip(max=8)),
    }

"""Features of when a bug was filed, and of what has happened to it since."""

import numpy as np

from kb.index.document import KIND_BITS
from kb.index.view import DAY, Floats, View
from kb.search.rank.features.overlap import TINY, Features, Overlap

_STALE_DAYS, _TYPICAL_BETWEEN = 90, 1000
_OF_STATE = ("closed", "closed_for", "filed_since_closed", "idle", "family_open", "family_active")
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


def is_stale(view: View) -> bool:
    """Whether the base has not been fed lately, so that every bug looks outdated."""
    return view.cutoff == np.inf and not (view.timeline[-1:] > view.now - _STALE_DAYS * DAY).any()


def timeless_features(overlap: Overlap) -> Features:
    """In place of those that a stale base cannot give."""
    if not is_stale(overlap.view):
        return {}
    each = np.ones(len(overlap.ids))
    return _of_ages(_STALE_DAYS * each, _TYPICAL_BETWEEN * each) | dict.fromkeys(_OF_STATE, 0 * each)


def _of_ages(days: Floats, between: Floats) -> Features:
    return {
        "age": np.log1p(days) / 8,
        "filed_since": np.log1p(between) / 10,
        **{f"within_{name}": np.exp(-days / span) for name, span in _SPANS.items()},
    }


def history_features(overlap: Overlap) -> Features:
    """Only what had happened when the query was asked."""
    terms, view, (owners, which) = overlap.terms, overlap.view, overlap.thread_words
    weights = np.square(terms.weights / terms.idf * terms.thread_idf)
    closed_at, thread = overlap.shortlist.closed, overlap.shortlist.thread
    closed = closed_at < min(view.now, view.cutoff)
    said = overlap.known_by_then(thread, slice(None))
    last_said = overlap.max(thread.owners[said], (thread.values[said, 1] >> KIND_BITS) * 60.0)
    active = np.fmax(np.maximum(last_said, np.where(closed, closed_at, 0)), view.created[overlap.ids])
    since_closed = len(view.timeline) - np.searchsorted(view.timeline, closed_at)
    return {
        "closed": closed * 1.0,
        "closed_for": np.log1p(np.where(closed, view.now - closed_at, 0) / DAY) / 8,
        "filed_since_closed": np.log1p(closed * since_closed) / 10,
        "idle": np.log1p(np.where(active > 0, np.abs(view.now - active) / DAY, _SPANS["month"])) / 8,
        "discussed": np.log1p(overlap.sum(thread.owners[said])) / 6,
        "covered_by_comments": overlap.sum(owners, weights[which]) / (weights.sum() + TINY),
    }


def family_features(overlap: Overlap, own: Features) -> Features:
    """A family taken together, by its members in the shortlist."""
    _, members, sizes = np.unique(overlap.view.family[overlap.ids], return_inverse=True, return_counts=True)

    def gain(values: Floats) -> Floats:
        return overlap.max(members, values)[members] - values

    return {
        "family_size": np.log(sizes[members].clip(max=8)),
        "family_gist": gain(own["gist"]),
        "family_open": gain(1 - own["closed"]),
        "family_active": gain(2 - own["idle"]),
    }

"""Features of when a bug was filed, and of what has happened to it since."""

import numpy as np

from kb.index.document import KIND_BITS
from kb.index.view import DAY, Floats
from kb.search.rank.features.overlap import TINY, Features, Overlap

OF_RELEASE = ("near_release", "filed_after_release", "closed_before_release")

_SPANS = {"hour": 1 / 24, "day": 1, "month": 30, "year": 365}


def time_features(overlap: Overlap) -> Features:
    view = overlap.view
    created, timeline = view.as_aged(view.created[overlap.ids]), view.timeline
    undated = np.isnan(created)
    days = np.abs(view.now - created) / DAY
    between = np.abs(np.searchsorted(timeline, view.now) - np.searchsorted(timeline, created)) * 1.0
    if undated.any():
        for values in (days, between):
            values[undated] = _SPANS["month"] if undated.all() else np.median(values[~undated])
    return {
        "age": np.log1p(days) / 8,
        "filed_since": np.log1p(between) / 10,
        **{f"within_{name}": np.exp(-days / span) for name, span in _SPANS.items()},
    }


def release_features(overlap: Overlap) -> Features:
    """Ages as they count from the time of the asker's release. All are zero if that is not known."""
    view, version = overlap.view, overlap.terms.query.hints.version
    moment = view.release_time(version) if version else None
    if moment is None:
        return dict.fromkeys(OF_RELEASE, np.zeros(len(overlap.ids)))
    days_later = np.nan_to_num(view.created[overlap.ids] - moment) / DAY
    closed_at = overlap.shortlist.closed
    days_closed = np.where(closed_at < min(moment, view.cutoff), moment - closed_at, 0) / DAY
    return {
        "near_release": np.exp(-np.abs(days_later) / _SPANS["year"]),
        "filed_after_release": np.log1p(days_later.clip(min=0)) / 8,
        "closed_before_release": np.log1p(days_closed) / 8,
    }


def history_features(overlap: Overlap) -> Features:
    """Only what had happened when the query was asked."""
    terms, view, (owners, which) = overlap.terms, overlap.view, overlap.thread_words
    weights = np.square(terms.weights / terms.idf * terms.thread_idf)
    closed_at, thread = overlap.shortlist.closed, overlap.shortlist.thread
    closed = closed_at < min(view.asked_at, view.cutoff)
    said = overlap.known_by_then(thread, slice(None))
    last_said = overlap.max(thread.owners[said], (thread.values[said, 1] >> KIND_BITS) * 60.0)
    active = np.fmax(np.maximum(last_said, np.where(closed, closed_at, 0)), view.created[overlap.ids])
    days_idle = np.where(active > 0, np.abs(view.now - view.as_aged(active)) / DAY, _SPANS["month"])
    since_closed = len(view.timeline) - np.searchsorted(view.timeline, closed_at)
    return {
        "closed": closed * 1.0,
        "closed_for": np.log1p(np.where(closed, view.now - closed_at, 0).clip(min=0) / DAY) / 8,
        "filed_since_closed": np.log1p(closed * since_closed) / 10,
        "idle": np.log1p(days_idle) / 8,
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

"""Features of the words, and of neighbouring words."""

import numpy as np
from numpy.typing import NDArray

from kb.index.document import SUBLINEAR
from kb.index.profile import FLAGS, LEADS, LOG, PROSE, TITLE
from kb.index.terms import IDENTIFIER, NUMBER
from kb.index.vectors import counts_of
from kb.index.view import Floats
from kb.index.writer import Integers
from kb.search.rank.features.overlap import TINY, Features, Overlap, shared
from kb.search.retrieve.query_terms import TITLE_WEIGHT

_WHOLE, _TITLE, _BODY, _LOG, _LEAD, _IDENTIFIERS, _GIST, _PLAIN = range(8)
_COSINES = {
    "tfidf": (_PLAIN, _PLAIN),
    "whole": (_WHOLE, _WHOLE),
    "gist": (_GIST, _GIST),
    "title_title": (_TITLE, _TITLE),
    "body_body": (_BODY, _BODY),
    "title_body": (_TITLE, _BODY),
    "body_title": (_BODY, _TITLE),
    "log": (_LOG, _LOG),
    "lead": (_LEAD, _LEAD),
    "identifiers": (_IDENTIFIERS, _IDENTIFIERS),
}

_FORGIVEN = ("closed_for", "filed_since", "idle")
OF_QUOTATION = ("holds_all_words", "quoted", "quoted_best", *(f"quoted_and_{name}" for name in _FORGIVEN))


def _vectors(
    counts: NDArray[np.uint8], idf: NDArray[np.float32], importance: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Rows `_WHOLE` to `_PLAIN`: each word's weight in that view of a text. Only the last is by IDF alone."""
    title, prose, log, flags = (counts[:, column].astype(np.intp) for column in (TITLE, PROSE, LOG, FLAGS))
    rows = np.empty((_PLAIN + 1, len(counts)), np.float32)
    for row, count in enumerate((TITLE_WEIGHT * title + prose + log, title, prose + log, log)):
        SUBLINEAR.take(count, out=rows[row], mode="clip")
    rows[_LEAD], rows[_IDENTIFIERS] = flags >= LEADS, flags & 3 == IDENTIFIER
    rows[_GIST] = (
        1.5 * rows[_TITLE] + 0.5 * (rows[_LEAD] + SUBLINEAR.take(title + prose)) + 0.2 * rows[_WHOLE]
    )
    rows[_PLAIN] = rows[_WHOLE] * idf
    rows[:_PLAIN] *= importance
    return rows


def word_features(overlap: Overlap) -> Features:
    column, terms, (places, words) = overlap.shortlist.words, overlap.terms, overlap.words
    owners, ids = column.owners[places], column.values[:, 0].astype(np.intp)
    theirs = _vectors(counts_of(column), *overlap.view.idf_and_importance(ids))
    ours = _vectors(terms.profile.counts, terms.idf, terms.importance)
    left, right = ours.take(words, axis=1), theirs.take(places, axis=1)
    norms = np.sqrt(_by_owner(np.square(theirs, out=theirs), column.sizes)) + TINY
    our_norms = np.sqrt(np.square(ours).sum(axis=1)) + TINY
    importance, in_titles = terms.importance[words], (left[_TITLE] > 0) & (right[_TITLE] > 0)
    products = left[_WHOLE] * right[_WHOLE]
    # What few of the shortlisted bugs share tells them apart, however common it is elsewhere.
    local = np.log((len(overlap.ids) + 1) / (np.bincount(words)[words] + 0.5)) / np.log(len(overlap.ids) + 2)
    shares = {
        **{name: (left[a] * right[b], our_norms[a] * norms[b]) for name, (a, b) in _COSINES.items()},
        "query_title_covered": (left[_TITLE] ** 2, our_norms[_TITLE] ** 2),
        "query_title_in_title": (left[_TITLE] * in_titles, ours[_TITLE].sum() + TINY),
        "bug_title_covered": (right[_TITLE] ** 2, norms[_TITLE] ** 2),
        "query_covered": (left[_WHOLE] ** 2, our_norms[_WHOLE] ** 2),
        "bug_covered": (right[_WHOLE] ** 2, norms[_WHOLE] ** 2),
        "distinguishing": (products * local, our_norms[_WHOLE] * norms[_WHOLE]),
    }
    sums = _by_owner(
        np.stack([part for part, _ in shares.values()]), np.bincount(owners, minlength=len(overlap.ids))
    )
    return {
        **{name: total / whole for (name, (_, whole)), total in zip(shares.items(), sums, strict=True)},
        "best_word": overlap.max(owners, products),
        "rarest_word": overlap.max(owners, importance) / overlap.top_idf,
        "rarest_title_word": overlap.max(owners, importance * in_titles) / overlap.top_idf,
        "rarest_lead_word": overlap.max(owners, np.minimum(left[_LEAD], right[_LEAD])) / overlap.top_idf,
        "rarest_unshared": _rarest_unshared(overlap, ours[_LEAD]) / overlap.top_idf,
        "length": np.log1p(column.sizes) / 7,
        "length_gap": np.abs(np.log((column.sizes + 5) / (len(terms.words) + 5))) / 4,
    }


def _rarest_unshared(overlap: Overlap, leading: NDArray[np.float32]) -> Floats:
    """The weightiest of the query's opening words that the bug lacks."""
    (places, words), chosen = overlap.words, np.flatnonzero(leading)
    lacking = np.tile(leading[chosen], (len(overlap.ids), 1))
    leads = leading[words] > 0
    lacking[overlap.shortlist.words.owners[places[leads]], np.searchsorted(chosen, words[leads])] = 0
    return np.asarray(lacking.max(axis=1, initial=0), float)


def pair_features(overlap: Overlap) -> Features:
    column, wanted = overlap.shortlist.pairs, overlap.terms.profile.pairs
    places, which = shared(column, wanted)
    owners, scale = column.owners[places], np.sqrt(len(wanted) * column.sizes) + TINY
    holders, count = np.bincount(which)[which], overlap.sum(owners)
    return {
        "pairs": count / scale,
        "rare_pairs": overlap.sum(owners, 1 / np.sqrt(holders)) / scale,
        "rare_pairs_count": np.log1p(overlap.sum(owners, 1 / holders)) / 5,
        "pairs_covered": count / (len(wanted) + TINY),
    }


def quotation_features(overlap: Overlap, own: Features) -> Features:
    """Whether the bug holds every word of the query, in its report or its comments, and how nearly in order.

    People who meet an old bug seldom file one, so duplicates teach that old means wrong. The products
    with age let the fit take that back for a bug that quotes the query.
    """
    terms, (places, words), (talkers, talked) = overlap.terms, overlap.words, overlap.thread_words
    is_word = terms.profile.counts[:, FLAGS] & 3 != NUMBER
    owners = np.concatenate((overlap.shortlist.words.owners[places], talkers))
    held = overlap.sum(owners, is_word[np.concatenate((words, talked))] * 1.0)
    has_all = held >= max(is_word.sum(), 1)
    quoted = has_all * own["pairs_covered"]
    is_best = has_all & (quoted >= quoted.max())
    equals = len(set(overlap.view.family[overlap.ids[is_best]].tolist()))
    return {
        "holds_all_words": has_all * 1.0,
        "quoted": quoted,
        "quoted_best": is_best * quoted / max(equals, 1),
        **{f"quoted_and_{name}": quoted * own[name] for name in _FORGIVEN},
    }


def _by_owner(rows: NDArray[np.floating], sizes: Integers) -> Floats:
    """Each row summed over each bug's run of entries."""
    sums = np.zeros((len(rows), len(sizes)))
    if rows.size:
        sums[:, sizes > 0] = np.add.reduceat(rows, (np.cumsum(sizes) - sizes)[sizes > 0], axis=1, dtype=float)
    return sums

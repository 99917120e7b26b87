"""Features of how the shortlisted bugs resemble each other.

The right bug tends to lie amid the shortlist. But one that is closer to other bugs than to the query is about
something else, and near copies share the chance that each would have alone.
"""

import numpy as np

from kb.index.vectors import Matrix, counts_of, unit_rows, word_weights
from kb.index.view import Floats
from kb.search.rank.features.overlap import TINY, Features, Overlap

_ON_ONE_THREAD = 200_000
"""Multiplications. With many more, BLAS wakes threads that spin for longer than a lookup takes."""


def neighbour_features(overlap: Overlap, own: Features) -> Features:
    """By the query's words, and by the learned vectors. A small base has only the words."""
    by_words, words_to_query = _by_words(overlap)
    by_topic, topic = _by_topic(overlap) or (np.sqrt(by_words), np.sqrt(own["whole"]))
    created = overlap.view.created[overlap.ids]
    is_newer = (created > created[:, None]).astype(np.float32)
    chances = (own["gist"] * (0.3 + topic) * overlap.view.recency[overlap.ids]) ** 3
    chances = (chances / (chances.sum() + TINY**3)).astype(np.float32)
    found: Features = {"topic": topic}
    for way, likeness, to_query in (("words", by_words, words_to_query), ("topic", by_topic, topic)):
        np.fill_diagonal(likeness, 0)
        newer = likeness * is_newer
        for age, part in (("newer", newer), ("older", likeness - newer)):
            found[f"{age}_twin_by_{way}"] = part.max(axis=1)
            found[f"likely_{age}_twins_by_{way}"] = np.square(part) @ chances
        # The margin keeps rounding from deciding between a copy of the bug and a query that is one too.
        closer = likeness > (to_query + 1e-4).astype(np.float32)[:, None]
        found[f"closer_bugs_by_{way}"] = np.log1p(np.count_nonzero(closer, axis=1)) / 5
        found[f"central_by_{way}"] = likeness.mean(axis=1)
    return found


def _by_words(overlap: Overlap) -> tuple[Matrix, Floats]:
    """The cosines among the bugs, and with the query, where only the query's words count."""
    terms, column, (places, which) = overlap.terms, overlap.shortlist.words, overlap.words
    asked = word_weights(terms.profile.counts)
    is_shared = np.bincount(which, minlength=len(asked)) > 0
    bugs = np.zeros((len(overlap.ids), np.count_nonzero(is_shared)), np.float32)
    weights = (
        word_weights(counts_of(column).take(places, axis=0)) * (terms.importance * np.sqrt(asked))[which]
    )
    bugs[column.owners[places], is_shared.cumsum()[which] - 1] = weights
    bugs, query = unit_rows(bugs), unit_rows((asked * terms.importance)[None])[0]
    return _among(bugs), np.einsum("ij,j->i", bugs, query[is_shared])


def _by_topic(overlap: Overlap) -> tuple[Matrix, Floats] | None:
    terms, column, vectors = overlap.terms, overlap.shortlist.words, overlap.view.vectors
    if not vectors:
        return None
    bugs = vectors.of_texts(column.values[:, 0], counts_of(column), column.sizes)
    query = vectors.of_texts(terms.words, terms.profile.counts, np.array([len(terms.words)]))[0]
    return np.maximum(_among(bugs), 0), np.maximum(bugs @ query, 0)


def _among(rows: Matrix) -> Matrix:
    step, columns = max(_ON_ONE_THREAD // max(rows.size, 1), 1), np.ascontiguousarray(rows.T)
    return np.concatenate([rows[start : start + step] @ columns for start in range(0, len(rows), step)])

"""Fits the word vectors, without labels: LSA, then tuned so that a title lands near its own description."""

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from kb.index.packing import Integers
from kb.index.vectors import Matrix, Vectors, counts_of, word_weights
from kb.index.view import View

DIMENSIONS, MOST_TERMS, MOST_BUGS = 128, 8000, 20_000

_LEAST_HOLDERS, _ENOUGH_HOLDERS, _TITLE_BONUS = 3, 50, 20
_BUGS_AT_ONCE = 2000
_PASSES, _BATCH, _STEP, _SHARPNESS = 5, 512, 0.015, 11
_WITHOUT_TITLE_WORDS = 0.7
"""The share of descriptions from which the title's own words are taken, so that others must do."""
_SAME_TIME = 1200
"""In bugs. A batch is drawn from about one time, since age already tells the others apart."""


def fit(view: View) -> Vectors | None:
    """To the newest of the bugs that the view shows. None if they have too few words in common."""
    ids = np.flatnonzero(view.visible)
    ids = np.sort(ids[np.argsort(view.created[ids], kind="stable")[-MOST_BUGS:]])
    used, (whole, titles, bodies) = _word_counts(view, ids)
    holders, titled = whole.getnnz(axis=0), titles.getnnz(axis=0)
    worth = holders.clip(max=_ENOUGH_HOLDERS) + _TITLE_BONUS * titled.clip(max=_ENOUGH_HOLDERS)
    columns = np.flatnonzero(holders >= _LEAST_HOLDERS)
    columns = columns[np.argsort(-worth[columns], kind="stable")[:MOST_TERMS]]
    terms = used[columns]
    if len(terms) < 2 * DIMENSIONS:
        return None
    importance = view.idf_and_importance(terms)[1]
    whole, titles, bodies = (
        normalize(counts[:, columns].multiply(importance).tocsr()) for counts in (whole, titles, bodies)
    )
    rows = randomized_svd(whole, DIMENSIONS, n_iter=2, random_state=0)[2].T.copy()
    _tune(rows, titles, bodies)
    return Vectors.of(view.count, terms, rows * importance[:, None])


def _word_counts(view: View, ids: Integers) -> tuple[Integers, list[csr_matrix]]:
    """The terms that these bugs use, and by bug and such term: whole reports, titles and descriptions."""
    terms, counts, sizes = [], [], []
    for start in range(0, len(ids), _BUGS_AT_ONCE):
        words = view.documents(ids[start : start + _BUGS_AT_ONCE].tolist()).words
        terms.append(words.values[:, 0].astype(np.int32))
        counts.append(counts_of(words))
        sizes.append(words.sizes)
    # A column for every term of the base would make memory grow with it.
    used = np.unique(np.concatenate(terms)).astype(np.int64)
    columns = np.concatenate([used.searchsorted(each).astype(np.int32) for each in terms])
    places = columns, np.concatenate([[0], *sizes]).cumsum()
    found = []
    for parts in ((), (1, 0), (0, 1)):
        weights = np.concatenate([word_weights(each, *parts) for each in counts])
        found.append(csr_matrix((weights, *places), (len(ids), len(used)), copy=True))
        found[-1].eliminate_zeros()
    return used, found


def _tune(rows: Matrix, titles: csr_matrix, bodies: csr_matrix) -> None:
    """AdaGrad on a softmax loss, in which the batch's other bugs are the wrong answers."""
    chance = np.random.default_rng(0)
    usable = np.flatnonzero((titles.getnnz(axis=1) > 1) & (bodies.getnnz(axis=1) > 3))
    squares = np.full((len(rows), 1), 1e-8, np.float32)
    for _ in range(_PASSES if len(usable) >= _BATCH else 0):
        order = usable[np.argsort(usable + chance.normal(0, _SAME_TIME, len(usable)))]
        batches = np.array_split(order, len(usable) // _BATCH)
        for batch in map(batches.__getitem__, chance.permutation(len(batches))):
            title, body = titles[batch], bodies[batch]
            body -= body.multiply(title > 0).multiply(chance.random((len(batch), 1)) < _WITHOUT_TITLE_WORDS)
            (x, x_lengths), (y, y_lengths) = _unit(title @ rows), _unit(body @ rows)
            odds = np.exp(_SHARPNESS * (x @ y.T))
            slopes = odds / odds.sum(axis=0) + odds / odds.sum(axis=1, keepdims=True)
            slopes[np.diag_indices(len(batch))] -= 2
            gradient = title.T @ (_across(slopes @ y, x) / x_lengths)
            gradient += body.T @ (_across(slopes.T @ x, y) / y_lengths)
            squares += np.square(gradient).mean(axis=1, keepdims=True)
            rows -= _STEP * gradient / np.sqrt(squares)


def _unit(rows: Matrix) -> tuple[Matrix, Matrix]:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-9)
    return rows / lengths, lengths


def _across(gradient: Matrix, unit: Matrix) -> Matrix:
    """The part of a gradient that turns a unit vector."""
    turning: Matrix = gradient - unit * (gradient * unit).sum(axis=1, keepdims=True)
    return turning

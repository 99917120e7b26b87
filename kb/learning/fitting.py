"""The ranker's weights by a softmax loss for each query, and its confidence by logistic regression."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from kb.index.view import Floats
from kb.learning.replay import Example
from kb.search.rank.features import HISTORY
from kb.search.rank.model import Model, by_family, expand
from kb.search.rank.signals import signals

FALSE_ALARMS = 0.008
"""The share of fresh bugs that the `known` threshold lets through."""

_MOST_ROUNDS = 150


def fit_weights(examples: Sequence[Example], start: Model | None, stiffness: float) -> dict[str, list[float]]:
    """`stiffness` pulls the weights towards those of `start`, or towards zero."""
    usable = [e if n % 2 else _without_history(e) for n, e in enumerate(examples) if e.right.any()]
    names = list(usable[0].features)
    sizes = np.array([len(example.right) for example in usable])
    starts = np.cumsum(sizes) - sizes
    rows = expand(np.column_stack([np.concatenate([e.features[name] for e in usable]) for name in names]))
    rows -= np.repeat(np.add.reduceat(rows, starts) / sizes[:, None].astype(rows.dtype), sizes, axis=0)
    right = np.concatenate([example.right for example in usable])
    prior = np.array(
        [start.weights.get(name, (0, 0)) if start else (0, 0) for name in names], float
    ).T.ravel()
    # The features are strongly correlated; in whitened coordinates the search takes few rounds.
    spread = (rows.T @ rows).astype(float) / len(rows) + np.eye(len(prior)) * stiffness / len(usable)
    whiten = np.linalg.inv(np.linalg.cholesky(spread)).T

    def loss(point: Floats) -> tuple[float, Floats]:
        change = whiten @ point
        scores = (rows @ (prior + change).astype(rows.dtype)).astype(float)
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-300
        total, of_right = np.add.reduceat(odds, starts), np.add.reduceat(odds * right, starts)
        slopes = odds / np.repeat(total, sizes) - odds * right / np.repeat(of_right, sizes)
        value = np.log(total / of_right).sum() + stiffness / 2 * change @ change
        gradient = slopes.astype(rows.dtype) @ rows + stiffness * change
        return value / len(usable), whiten.T @ gradient / len(usable)

    options = {"maxiter": _MOST_ROUNDS, "ftol": 1e-7}
    found = minimize(loss, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options=options)
    pairs = (prior + whiten @ found.x).reshape(2, -1).T.round(3)
    return {name: pair for name, pair in zip(names, pairs.tolist(), strict=True) if any(pair)}


def _without_history(example: Example) -> Example:
    """Half of the examples go without, so that the weights also serve a base that has none."""
    return replace(
        example, features=example.features | {name: example.features[name] * 0 for name in HISTORY}
    )


def reciprocal_rank(model: Model, example: Example) -> float:
    places, _ = by_family(model.scores(example.features), example.families)
    return 1 / (int(example.right[places].argmax()) + 1) if example.right.any() else 0.0


def calibrated(model: Model, duplicates: Sequence[Example], fresh: Sequence[Example]) -> Model:
    """A confidence is the chance of being right where half of all lookups have an earlier twin."""
    examples = [e if n % 2 else _without_history(e) for n, e in enumerate((*duplicates, *fresh))]
    table = [signals(e.features, model.scores(e.features), e.families) for e in examples]
    hits = [reciprocal_rank(model, example) == 1 for example in examples]
    weights = [1.0] * len(duplicates) + [len(duplicates) / len(fresh)] * len(fresh)
    regression = LogisticRegression(C=0.15, max_iter=1000).fit(
        [list(row.values()) for row in table], hits, weights
    )
    fitted = dict(zip(table[0], regression.coef_[0].tolist(), strict=True))
    fitted["bias"] += float(regression.intercept_[0])
    model = replace(
        model, calibration={name: round(value, 3) for name, value in fitted.items() if round(value, 3)}
    )
    return replace(model, known=known_threshold(model, fresh))


def known_threshold(model: Model, fresh: Sequence[Example]) -> float:
    levels = [model.confidence(signals(e.features, model.scores(e.features), e.families)) for e in fresh]
    return round(float(np.quantile(levels, 1 - FALSE_ALARMS)), 3)

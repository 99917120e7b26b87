"""Fits the rankers, by a softmax loss for each query, and the odds, by logistic regression."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from kb.index.view import Floats
from kb.learning.replay import Example
from kb.search.judge.odds import Odds
from kb.search.judge.signals import signals
from kb.search.rank.model import Ranker, Rankers, by_family

_MOST_ROUNDS = 150
_ROOT_OF_PLENTY = 20


def _rows(example: Example, names: list[str]) -> Floats:
    values = np.column_stack([example.features[name] for name in names]).astype(np.float32)
    rows = np.hstack((values, np.sqrt(np.maximum(values, 0))))
    rows -= rows.mean(axis=0)
    return rows


def fit_ranker(examples: Sequence[Example], start: Ranker | None, stiffness: float) -> Ranker:
    """`stiffness` pulls the weights towards those of `start`, or towards zero. `start` names the features."""
    usable = [example for example in examples if example.right.any()]
    names = list(start.weights if start else usable[0].features)
    rows = np.concatenate([_rows(example, names) for example in usable])
    right = np.concatenate([example.right for example in usable])
    sizes = np.array([len(example.right) for example in usable])
    starts = np.cumsum(sizes) - sizes
    prior = np.array([start.weights[name] if start else (0, 0) for name in names], float).T.ravel()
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
    return Ranker(dict(zip(names, pairs.tolist(), strict=True)))


def reciprocal_rank(ranker: Ranker, example: Example) -> float:
    places, _ = by_family(ranker.scores(example.features), example.families)
    return 1 / (int(example.right[places].argmax()) + 1) if example.right.any() else 0.0


class Trials:
    """The two best families of each example: their signals, and whether they are right."""

    def __init__(self, rankers: Rankers, trackers: Sequence[Sequence[Example]]) -> None:
        rows, right, counts = [], [], []
        for examples in trackers:
            sizes = Counter((example.kind, example.is_duplicate) for example in examples)
            for e in examples:
                scores = rankers[e.kind].scores(e.features)
                places, found = signals(e.kind, e.features, e.leading_weight, scores, e.families, 2)
                self.names = list(found)
                rows.append(np.column_stack(list(found.values())))
                right.append(e.right[places])
                # Duplicates and fresh bugs weigh the same, and a large tracker little more than a small one.
                fewer = min(sizes[e.kind, True], sizes[e.kind, False])
                counts += [min(fewer, _ROOT_OF_PLENTY * fewer**0.5) / sizes[e.kind, e.is_duplicate]] * len(
                    places
                )
        self.rows, self.right, self.counts = np.vstack(rows), np.concatenate(right), np.array(counts)

    def weights(self, odds: Odds | None) -> Floats:
        return np.array([odds.weights[name] if odds else 0.0 for name in self.names])

    def loss(self, weights: Floats) -> tuple[float, Floats]:
        """The log loss, and its gradient."""
        logits = self.rows @ weights
        value = float(self.counts @ (np.logaddexp(0, logits) - self.right * logits))
        return value, (self.counts * (expit(logits) - self.right)) @ self.rows


def fit_odds(trials: Trials, start: Odds | None, stiffness: float) -> Odds:
    prior = trials.weights(start)

    def loss(change: Floats) -> tuple[float, Floats]:
        value, gradient = trials.loss(prior + change)
        return value + stiffness / 2 * float(change @ change), gradient + stiffness * change

    found = minimize(loss, np.zeros(len(prior)), jac=True, method="BFGS")
    return Odds(dict(zip(trials.names, (prior + found.x).round(3).tolist(), strict=True)))

"""Fits the rankers, by a softmax loss for each query, and the odds, by logistic regression."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from kb.index.view import Floats
from kb.learning.examples import Example
from kb.search.judge.odds import Odds
from kb.search.judge.standing import standings
from kb.search.rank.features import OF_LATE_ASKERS
from kb.search.rank.model import Ranker, Rankers, by_family
from kb.search.read.query import Kind

_MOST_ROUNDS = 150
_RANKING_WEIGHTS = {"met again": 0.4, "typed": 0.25}
"""Against a duplicate. These queries are made from the bug itself, so they are easier than real ones."""
_TYPED_WEIGHT = 0.2
_PLENTY = 400
"""Each tracker counts for this many examples of a kind, unless it has under a tenth of them."""
_UNPENALISED = 100.0
"""A column that is scaled up by this much is hardly held back by the regularisation."""


def fit_to_duplicates(examples: Sequence[Example], start: Ranker | None, stiffness: float) -> Ranker:
    """Fit the features that `start` has, or else all, apart from those that serve late askers."""
    duplicates = [example for example in examples if example.asker in ("filing", "late report")]
    names = start.weights if start else duplicates[0].contest.features
    free = [name for name in names if name not in OF_LATE_ASKERS]
    return fit_ranker(duplicates, start or Ranker({}), free, stiffness)


def fit_ranker(examples: Sequence[Example], start: Ranker, free: Sequence[str], stiffness: float) -> Ranker:
    """Only the weights of the `free` features move. `stiffness` pulls them towards those of `start`."""
    usable = [example for example in examples if example.right.any() and not example.in_small_base]
    rows = np.concatenate([_rows(example, free) for example in usable])
    offsets = np.concatenate([start.scores(example.contest.features) for example in usable])
    right = np.concatenate([example.right for example in usable])
    sizes = np.array([len(example.right) for example in usable])
    starts = np.cumsum(sizes) - sizes
    counts = np.array([_RANKING_WEIGHTS.get(example.asker, 1) for example in usable])
    # The features are strongly correlated; in whitened coordinates the search takes few rounds.
    spread = (rows.T @ rows).astype(float) / len(rows) + np.eye(rows.shape[1]) * stiffness / len(usable)
    whiten = np.linalg.inv(np.linalg.cholesky(spread)).T

    def loss(point: Floats) -> tuple[float, Floats]:
        change = whiten @ point
        scores = offsets + rows @ change.astype(rows.dtype)
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes)) + 1e-300
        total = np.add.reduceat(odds, starts)
        of_right = np.add.reduceat(odds * right, starts)
        slopes = odds * np.repeat(counts / total, sizes) - odds * right * np.repeat(counts / of_right, sizes)
        value = counts @ np.log(total / of_right) + stiffness / 2 * change @ change
        gradient = slopes.astype(rows.dtype) @ rows + stiffness * change
        return value / len(usable), whiten.T @ gradient / len(usable)

    options = {"maxiter": _MOST_ROUNDS, "ftol": 1e-7}
    found = minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", options=options)
    before = np.array([start.weights.get(name, (0, 0)) for name in free])
    after = (before + (whiten @ found.x).reshape(2, -1).T).round(3)
    return Ranker(start.weights | dict(zip(free, after.tolist(), strict=True)))


def _rows(example: Example, names: Sequence[str]) -> Floats:
    values = np.column_stack([example.contest.features[name] for name in names]).astype(np.float32)
    rows = np.hstack((values, np.sqrt(np.maximum(values, 0))))
    rows -= rows.mean(axis=0)
    return rows


def reciprocal_rank(ranker: Ranker, example: Example) -> float:
    places, _ = by_family(ranker.scores(example.contest.features), example.contest.families)
    return 1 / (int(example.right[places].argmax()) + 1) if example.right.any() else 0.0


@dataclass
class Trials:
    """Families that were put to a model: their signals, whether they were right, and how much each counts."""

    signals: list[Mapping[str, float]] = field(default_factory=list)
    right: list[bool] = field(default_factory=list)
    counts: list[float] = field(default_factory=list)

    def add(self, signals: Mapping[str, float], right: bool, count: float) -> None:
        self.signals.append(signals)
        self.right.append(right)
        self.counts.append(count)

    def columns(self) -> dict[str, Floats]:
        return {name: np.array([row[name] for row in self.signals]) for name in self.signals[0]}

    def loss(self, odds: Odds) -> float:
        chances = odds.chances(self.columns())
        return float(log_loss(self.right, chances, sample_weight=self.counts, labels=[False, True]))


def standing_trials(rankers: Rankers, trackers: Sequence[Sequence[Example]]) -> Trials:
    """The two best families of each report at its filing, and of each few typed words."""
    trials = Trials()
    for examples in trackers:
        sizes = Counter((e.kind, e.in_small_base, e.has_twin) for e in examples if e.asker == "filing")
        for example in examples:
            if count := _standing_count(example, sizes):
                scores = rankers[example.kind].scores(example.contest.features)
                places, signals = standings(example.contest, scores)
                for rank, place in enumerate(places[:2]):
                    own = {name: float(values[rank]) for name, values in signals.items()}
                    trials.add(own, bool(example.right[place]), count)
    return trials


def _standing_count(example: Example, sizes: Counter[tuple[Kind, bool, bool]]) -> float:
    """Half of the askers have a twin in the base, and a third of them in a small base."""
    if example.asker != "filing":
        return _TYPED_WEIGHT if example.asker == "typed" else 0
    sort = example.kind, example.in_small_base
    total = min(10 * sizes[*sort, True], 10 * sizes[*sort, False], _PLENTY)
    if example.in_small_base and example.has_twin:
        total //= 2
    return total / sizes[*sort, example.has_twin]


def fit_odds(trials: Trials, start: Odds | None = None, stiffness: float = 1.0) -> Odds:
    """`stiffness` pulls the weights towards zero or, with `start`, towards a multiple of its weights."""
    columns = trials.columns()
    trusted = _UNPENALISED * start.logits(columns) if start else np.zeros(len(trials.right))
    model = LogisticRegression(C=1 / stiffness, fit_intercept=False, solver="newton-cholesky")
    model.fit(np.column_stack([trusted, *columns.values()]), trials.right, sample_weight=trials.counts)
    trust, *changes = model.coef_[0]
    before = np.array([start.weights[name] if start else 0 for name in columns])
    weights = (_UNPENALISED * trust * before + changes).round(3)
    return Odds(dict(zip(columns, weights.tolist(), strict=True)))

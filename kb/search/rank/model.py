"""The fitted numbers: how features become a score, and the best score a confidence."""

import json
import logging
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kb.index.view import Floats
from kb.index.writer import Integers
from kb.search.rank.features import Features
from kb.search.read.query import Kind
from kb.store.database import Connection
from kb.store.sql import get_setting

DEFAULTS_FILE = Path(__file__).with_name("weights.json")
TRAINED = "ranker"
"""The setting in which `train` keeps the models that it has fitted, by kind."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    weights: dict[str, list[float]]
    """By feature: the weight of its value, and of that value's square root."""
    calibration: dict[str, float]
    """A logistic regression on the best family's signals."""
    known: float
    """The confidence that fresh reports seldom reach."""

    def scores(self, features: Features) -> Floats:
        names = [name for name in self.weights if name in features]
        weights = np.array([self.weights[name] for name in names])
        scores: Floats = expand(np.column_stack([features[name] for name in names])) @ weights.T.ravel()
        return scores

    def confidence(self, signals: dict[str, float]) -> float:
        logit = sum(weight * signals.get(name, 0.0) for name, weight in self.calibration.items())
        return float(1 / (1 + np.exp(-logit)))


Models = dict[Kind, Model]


def expand(values: Floats) -> Floats:
    return np.hstack((values, np.sqrt(np.maximum(values, 0))))


@cache
def defaults() -> Models:
    return {kind: Model(**fitted) for kind, fitted in json.loads(DEFAULTS_FILE.read_text()).items()}


def models(connection: Connection) -> Models:
    if is_outdated(connection):
        _log.warning("the stored ranker fits other features, so the shipped one is used; run `bugkb train`")
        return defaults()
    return defaults() | {kind: Model(**m) for kind, m in get_setting(connection, TRAINED, {}).items()}


def is_outdated(connection: Connection) -> bool:
    """Whether `train` fitted the stored ranker to other features than today's."""
    known = {name for model in defaults().values() for name in model.weights}
    return any(m["weights"].keys() - known for m in get_setting(connection, TRAINED, {}).values())


def by_family(scores: Floats, families: NDArray[np.integer]) -> tuple[Integers, Floats]:
    """Each family's best place in the shortlist and its share of the softmax, best family first."""
    order = np.argsort(-scores.round(6), kind="stable")
    _, first, members = np.unique(families[order], return_index=True, return_inverse=True)
    shares = np.bincount(members, np.exp(scores[order] - scores.max())).astype(float)
    shares /= shares.sum()
    best = np.lexsort((first, -shares.round(9)))
    return order[first[best]], shares[best]

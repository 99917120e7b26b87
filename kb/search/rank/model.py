"""The fitted weights by which features become a score."""

import json
import logging
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kb.index.view import Floats
from kb.index.writer import Integers
from kb.search.rank.features import Features
from kb.search.read.query import Kind
from kb.store.database import Connection
from kb.store.sql import get_setting

RANKERS_FILE = Path(__file__).with_name("weights.json")
TRAINED = "ranker"
"""The setting in which `train` keeps the rankers that it has fitted, by kind."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ranker:
    weights: dict[str, list[float]]
    """By feature: the weight of its value, and of that value's square root."""

    def scores(self, features: Features) -> Floats:
        if not self.weights:
            return np.zeros(len(next(iter(features.values()))))
        names, weights = self._table
        if not features.keys() >= self.weights.keys():
            names = [name for name in names if name in features]
            weights = np.array([self.weights[name] for name in names])
        values = np.array([features[name] for name in names], float)
        scores: Floats = weights[:, 0] @ values + weights[:, 1] @ np.sqrt(np.maximum(values, 0))
        return scores

    @cached_property
    def _table(self) -> tuple[list[str], Floats]:
        return list(self.weights), np.array(list(self.weights.values()))


Rankers = dict[Kind, Ranker]


@cache
def shipped_rankers() -> Rankers:
    return {kind: Ranker(weights) for kind, weights in json.loads(RANKERS_FILE.read_text()).items()}


def rankers(connection: Connection) -> Rankers:
    if not (stored := get_setting(connection, TRAINED, {})):
        return shipped_rankers()
    if is_outdated(connection):
        _log.warning("the stored ranker fits other features, so the shipped one is used; run `bugkb train`")
        return shipped_rankers()
    return shipped_rankers() | {kind: Ranker(**ranker) for kind, ranker in stored.items()}


def is_outdated(connection: Connection) -> bool:
    """Whether `train` fitted the stored ranker to other features than today's."""
    stored = get_setting(connection, TRAINED, {}).items()
    return any(r["weights"].keys() != shipped_rankers()[kind].weights.keys() for kind, r in stored)


def by_family(scores: Floats, families: NDArray[np.integer]) -> tuple[Integers, Floats]:
    """Each family's best place in the shortlist and its share of the softmax, best family first."""
    order = np.argsort(-scores.round(6), kind="stable")
    _, first, members = np.unique(families[order], return_index=True, return_inverse=True)
    shares = np.bincount(members, np.exp(scores[order] - scores.max())).astype(float)
    shares /= shares.sum()
    best = np.lexsort((first, -shares.round(9)))
    return order[first[best]], shares[best]

"""The two logistic models that turn signals into the chance that a bug is the asker's failure."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kb.index.view import Floats
from kb.store.database import Connection
from kb.store.sql import get_setting

ODDS_FILE = Path(__file__).with_name("weights.json")
TRAINED_ODDS = "odds"
"""The setting in which `train` keeps its fit of the odds by standing."""


@dataclass(frozen=True)
class Odds:
    weights: dict[str, float]
    """By signal, in log-odds."""

    def logits(self, signals: Mapping[str, Floats | float]) -> Floats:
        values = np.array([signals[name] for name in self.weights])
        logits: Floats = np.array(list(self.weights.values())) @ values
        return logits

    def chances(self, signals: Mapping[str, Floats | float]) -> Floats:
        chances: Floats = 1 / (1 + np.exp(-self.logits(signals)))
        return chances


class Models(NamedTuple):
    by_standing: Odds
    """From how far a family leads the others."""
    by_failure: Odds
    """From the errors that a bug shares with the query."""


@cache
def shipped_models() -> Models:
    return Models(**{name: Odds(weights) for name, weights in json.loads(ODDS_FILE.read_text()).items()})


def models(connection: Connection) -> Models:
    shipped, stored = shipped_models(), get_setting(connection, TRAINED_ODDS, {})
    fits_today = stored.keys() == shipped.by_standing.weights.keys()
    return shipped._replace(by_standing=Odds(stored)) if fits_today else shipped

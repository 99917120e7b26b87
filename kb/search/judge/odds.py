"""The one model that turns a family's signals into the probability that it is the asker's bug."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from kb.index.view import Floats
from kb.search.rank.features import Features
from kb.store.database import Connection
from kb.store.sql import get_setting

ODDS_FILE = Path(__file__).with_name("weights.json")
TRAINED_ODDS = "odds"
"""The setting in which `train` keeps its fit."""


@dataclass(frozen=True)
class Odds:
    weights: dict[str, float]
    """By signal, in log-odds."""

    def chances(self, signals: Features) -> Floats:
        logits = np.array(list(self.weights.values())) @ np.array([signals[name] for name in self.weights])
        chances: Floats = 1 / (1 + np.exp(-logits))
        return chances


@cache
def shipped_odds() -> Odds:
    return Odds(json.loads(ODDS_FILE.read_text()))


def odds(connection: Connection) -> Odds:
    stored = get_setting(connection, TRAINED_ODDS, {})
    return Odds(stored) if stored.keys() == shipped_odds().weights.keys() else shipped_odds()

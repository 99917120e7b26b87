"""Scores how likely each line of a failed step is to explain the failure.

The model is a sum of small decision trees. benchmarks/fit_lines.py fits it, and docs/models.md describes it.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np

from ingest.runs.jobs.line_features import Column, line_features
from ingest.runs.jobs.model import Step

WEIGHTS = Path(__file__).with_name("weights.json")

Tree = float | tuple[str, float, "Tree", "Tree"]
"""A leaf's value; or a feature, a threshold, the tree for values up to that, and the tree for the others."""


@cache
def shipped_trees() -> list[Tree]:
    trees: list[Tree] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return trees


def ranked_lines(step: Step) -> dict[int, float]:
    """The log-odds of the lines that are worth ranking, by their number and with the best first."""
    numbers, features = line_features(step)
    scores = log_odds(shipped_trees(), features)
    return {numbers[at]: float(scores[at]) for at in np.argsort(-scores, kind="stable")}


def log_odds(trees: list[Tree], features: dict[str, Column]) -> Column:
    def value_of(tree: Tree) -> Column | float:
        if isinstance(tree, float):
            return tree
        feature, threshold, lower, higher = tree
        return np.where(features[feature] <= threshold, value_of(lower), value_of(higher))

    scores = np.zeros(len(features["length"]))
    for tree in trees:
        scores += value_of(tree)
    return scores

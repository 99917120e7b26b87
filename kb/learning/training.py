"""Refits the weights to the user's own duplicates, and keeps what wins on the most recent of them."""

from dataclasses import asdict

import numpy as np

from kb.index.view import Index
from kb.learning import replay
from kb.learning.examples import Example, Examples
from kb.learning.fitting import fit_odds, fit_to_duplicates, reciprocal_rank, standing_trials
from kb.results import Progress, TrainReport
from kb.search.judge.odds import TRAINED_ODDS, Odds, shipped_models
from kb.search.rank.model import TRAINED, Ranker, Rankers, shipped_rankers
from kb.search.read.query import KINDS, Kind
from kb.store.database import Connection, Database
from kb.store.sql import set_setting

LEAST_DUPLICATES = 40

_MOST_DUPLICATES, _MOST_FRESH = 2000, 500
_HELD_OUT_SHARE = 0.25
_RANKER_STIFFNESS, _ODDS_STIFFNESS = 2.0, 10.0


def train(database: Database, index: Index, progress: Progress | None) -> TrainReport:
    database.require_writable()
    with database.reading() as connection:
        duplicates = replay.duplicates(connection, _MOST_DUPLICATES)
        if len(duplicates) < LEAST_DUPLICATES:
            reason = f"Training needs {LEAST_DUPLICATES} dated duplicates; there are {len(duplicates)}."
            return TrainReport(False, reason, len(duplicates))
        examples = list(Examples(connection, index).at_filing(_MOST_DUPLICATES, _MOST_FRESH, progress))
    held_out = set(duplicates[int(len(duplicates) * (1 - _HELD_OUT_SHARE)) :])
    cut = next((n for n, example in enumerate(examples) if example.bug_id in held_out), len(examples))
    earlier, recent = examples[:cut], examples[cut:]
    trials = {kind: trial for kind in KINDS if (trial := _try_ranker(kind, earlier, recent))}
    kept = {kind: ranker for kind, (ranker, before, after) in trials.items() if after > before}
    odds = _try_odds(shipped_rankers() | kept, earlier, recent) if trials else None
    with database.writing() as connection:
        store(connection, kept, odds)
    database.checkpoint()
    _, before, after = next(iter(trials.values()), (None, None, None))
    reason = (
        f"The fit wins on the most recent duplicates, and is kept, for queries of kind: {', '.join(kept)}."
        if kept
        else "The fit does not beat the shipped weights on the most recent duplicates, so those are used."
    )
    reason += " The confidence is refitted to this base." if odds else ""
    return TrainReport(bool(kept), reason, len(duplicates), len(held_out), before, after)


def store(connection: Connection, rankers: Rankers, odds: Odds | None) -> None:
    set_setting(connection, TRAINED, {kind: asdict(ranker) for kind, ranker in rankers.items()})
    set_setting(connection, TRAINED_ODDS, odds.weights if odds else {})


def _try_ranker(
    kind: Kind, earlier: list[Example], recent: list[Example]
) -> tuple[Ranker, float, float] | None:
    """The refitted ranker, and the mean reciprocal rank of the shipped one and of it."""
    taught = [e for e in earlier if e.kind == kind and e.right.any() and not e.in_small_base]
    held_out = [e for e in recent if e.kind == kind and e.has_twin and not e.in_small_base]
    if len(taught) < LEAST_DUPLICATES // 2 or not held_out:
        return None
    shipped = shipped_rankers()[kind]
    fitted = fit_to_duplicates(taught, shipped, _RANKER_STIFFNESS)
    before, after = (
        round(float(np.mean([reciprocal_rank(r, e) for e in held_out])), 4) for r in (shipped, fitted)
    )
    return fitted, before, after


def _try_odds(rankers: Rankers, earlier: list[Example], recent: list[Example]) -> Odds | None:
    taught, held_out = standing_trials(rankers, [earlier]), standing_trials(rankers, [recent])
    if len(set(taught.right)) < 2 or not held_out.right:
        return None
    shipped = shipped_models().by_standing
    fitted = fit_odds(taught, shipped, _ODDS_STIFFNESS)
    return fitted if held_out.loss(fitted) < held_out.loss(shipped) else None

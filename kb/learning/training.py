"""Refits the ranker to the user's own duplicates, and keeps what wins on the most recent of them."""

from dataclasses import replace

import numpy as np

from kb.index.view import Index
from kb.learning import replay
from kb.learning.fitting import fit_weights, known_threshold, reciprocal_rank
from kb.results import Progress, TrainReport
from kb.search.rank.model import TRAINED, Model, defaults
from kb.search.read.query import KINDS, Kind
from kb.store.database import Database
from kb.store.sql import set_setting

LEAST_DUPLICATES = 40

_MOST_DUPLICATES, _MOST_FRESH = 2000, 500
_HELD_OUT_SHARE = 0.25
_STIFFNESS = 1.0


def train(database: Database, index: Index, progress: Progress | None) -> TrainReport:
    database.require_writable()
    found: dict[Kind, list[replay.Example]] = {kind: [] for kind in KINDS}
    with database.reading() as connection:
        duplicates = replay.duplicates(connection, _MOST_DUPLICATES)
        if len(duplicates) < LEAST_DUPLICATES:
            reason = f"Training needs {LEAST_DUPLICATES} dated duplicates; there are {len(duplicates)}."
            return TrainReport(False, reason, len(duplicates))
        asked = duplicates + replay.fresh(connection, duplicates, _MOST_FRESH)
        for done, replayed in enumerate(replay.replay(connection, index, asked), 1):
            for example in replay.examples(*replayed, KINDS):
                found[example.kind].append(example)
            if progress:
                progress(done, len(asked))
    earlier = set(duplicates[: int(len(duplicates) * (1 - _HELD_OUT_SHARE))])
    recent = set(duplicates) - earlier
    trials = {
        kind: trial for kind in KINDS if (trial := _trial(defaults()[kind], found[kind], earlier, recent))
    }
    kept = {kind: model for kind, (model, before, after) in trials.items() if after > before}
    with database.writing() as connection:
        set_setting(connection, TRAINED, {kind: vars(model) for kind, model in kept.items()})
    database.checkpoint()
    _, before, after = next(iter(trials.values()), (None, None, None))
    reason = (
        f"The fit wins on the most recent duplicates, and is kept, for queries of kind: {', '.join(kept)}."
        if kept
        else "The fit does not beat the shipped weights on the most recent duplicates, so those are used."
    )
    return TrainReport(bool(kept), reason, len(duplicates), len(recent), before, after)


def _trial(
    default: Model, examples: list[replay.Example], earlier: set[int], recent: set[int]
) -> tuple[Model, float, float] | None:
    """The refitted model, and the mean reciprocal rank of the default and of it."""
    taught = [example for example in examples if example.bug_id in earlier and example.right.any()]
    held_out = [example for example in examples if example.bug_id in recent]
    fresh = [
        example for example in examples if example.bug_id not in earlier and example.bug_id not in recent
    ]
    if len(taught) < LEAST_DUPLICATES // 2 or not held_out:
        return None
    model = replace(default, weights=fit_weights(taught, default, _STIFFNESS))
    if fresh:
        model = replace(model, known=max(default.known, known_threshold(model, fresh)))
    before, after = (
        round(float(np.mean([reciprocal_rank(m, e) for e in held_out])), 4) for m in (default, model)
    )
    return model, before, after

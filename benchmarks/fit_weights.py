"""Reproduce the shipped weights of the rankers and of the two models of confidence.

    python benchmarks/fit_weights.py corpora/{hadoop,titanium,xamarin,syzbot,openshift}

It learns from the links within each corpus's bugs.jsonl.gz, from the bugs' own errors, and from the
model-labelled pairs in labels/pairs.tsv. docs/models.md describes the fit.
"""

import argparse
import csv
import json
import pickle
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from kb import KnowledgeBase
from kb.index.view import Index
from kb.learning.examples import Example, Examples
from kb.learning.fitting import Trials, fit_odds, fit_ranker, fit_to_duplicates, standing_trials
from kb.search.judge.odds import ODDS_FILE, Models
from kb.search.rank.features import OF_LATE_ASKERS
from kb.search.rank.model import RANKERS_FILE, Ranker
from kb.search.read.query import KINDS

ROOT = Path(__file__).resolve().parents[1]
PAIRS = Path(__file__).with_name("labels") / "pairs.tsv"
MOST_DUPLICATES, MOST_FRESH, LATE_ASKERS = 1500, 400, 600
STIFFNESS = {"report": 3, "title": 3, "text": 3, "log": 5, "error": 5}
MET_AGAIN_WEIGHT = 0.9
DUPLICATE_WEIGHT = 0.5


class Tracker(NamedTuple):
    examples: list[Example]
    labels: dict[frozenset[int], str]
    """For two bugs, by row id: `same` failure, `other` or `unclear`."""


def database_of(corpus, folder):
    db = folder / f"{corpus.name}.db"
    if not db.exists():
        with KnowledgeBase(db) as base:
            base.ingest(corpus / "bugs.jsonl.gz")
    return db


def labels_of(corpus, connection):
    row_ids = dict(connection.execute("SELECT number, id FROM bugs"))
    with PAIRS.open() as lines:
        pairs = [pair for pair in csv.DictReader(lines, delimiter="\t") if pair["corpus"] == corpus.name]
    return {frozenset((row_ids[pair["bug"]], row_ids[pair["other"]])): pair["label"] for pair in pairs}


def prepare(corpus, folder):
    """Writes the corpus's training examples, unless they are there."""
    db, kept = database_of(corpus, folder), folder / f"{corpus.name}.examples"
    if not kept.exists():
        with KnowledgeBase(db, read_only=True)._database.reading() as connection:
            labels, source = labels_of(corpus, connection), Examples(connection, Index())
            examples = [
                *source.at_filing(MOST_DUPLICATES, MOST_FRESH),
                *source.late(LATE_ASKERS),
                *source.of_pairs(sorted({bug_id for pair in labels for bug_id in pair})),
            ]
        kept.write_bytes(pickle.dumps((examples, labels)))
    return kept


def trackers_of(corpora, folder):
    with ProcessPoolExecutor() as pool:
        files = list(pool.map(prepare, corpora, [folder] * len(corpora)))
    return [Tracker(*pickle.loads(kept.read_bytes())) for kept in files]


def fit_rankers(trackers):
    """Few duplicates hold a log, so each kind of query starts from weights for all kinds."""
    found = [e for tracker in trackers for e in tracker.examples if e.has_twin and not e.in_small_base]
    pooled = fit_to_duplicates(found[::3], None, 1)
    # Logs share so many words that their likeness by those misleads on another tracker.
    of_output = Ranker({name: pair for name, pair in pooled.weights.items() if not name.endswith("by_words")})
    rankers = {}
    for kind in KINDS:
        own = [example for example in found if example.kind == kind]
        start = of_output if kind in ("log", "error") else pooled
        rankers[kind] = fit_ranker(own, fit_to_duplicates(own, start, STIFFNESS[kind]), OF_LATE_ASKERS, 1)
    return rankers


def failure_trials(trackers):
    """One bug for each query that shares an error: the asker's own, the labelled one, or the closest."""
    trials = Trials()
    for examples, labels in trackers:
        for example in examples:
            for rank, shared in enumerate(example.shared):
                other = int(example.ids[shared.place])
                label = labels.get(frozenset((example.bug_id, other)))
                if count := failure_count(example, other, rank, label):
                    trials.add(shared.signals, bool(example.right[shared.place]) or label == "same", count)
    return trials


def failure_count(example, other, rank, label):
    if label == "unclear" or example.asker in ("typed", "late report"):
        return 0
    if example.asker == "pair":
        return 1 if label else 0
    if example.asker == "met again" and example.has_twin:
        return MET_AGAIN_WEIGHT if other == example.bug_id else 0
    if rank > 0 or (example.asker == "filing" and example.in_small_base):
        return 0
    return DUPLICATE_WEIGHT if example.has_twin else 1


def fit_models(rankers, trackers):
    by_standing = fit_odds(standing_trials(rankers, [tracker.examples for tracker in trackers]))
    return Models(by_standing, fit_odds(failure_trials(trackers)))


def write(trackers, root=ROOT):
    """Fit, and write the weights into the source tree at `root`."""
    rankers = fit_rankers(trackers)
    models = fit_models(rankers, trackers)
    rankers_file, odds_file = (root / file.relative_to(ROOT) for file in (RANKERS_FILE, ODDS_FILE))
    text = json.dumps({kind: ranker.weights for kind, ranker in rankers.items()}, indent=1)
    rankers_file.write_text(re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", text) + "\n")
    weights = {name: odds.weights for name, odds in models._asdict().items()}
    odds_file.write_text(json.dumps(weights, indent=1) + "\n")


def arguments(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument(
        "--keep", type=Path, help="keep databases and examples in this folder, and reuse them"
    )
    return parser


def main():
    args = arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trackers = trackers_of(args.corpora, args.keep or Path(scratch))
    write(trackers)


if __name__ == "__main__":
    main()

"""Reproduce the shipped weights from the duplicate links within each corpus's bugs.jsonl.gz.

    python benchmarks/fit_weights.py ../shared/corpora/{hadoop,titanium,xamarin,syzbot}

verdicts.py scores weights on a corpus that they were fitted without.
"""

import argparse
import json
import pickle
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from kb import KnowledgeBase
from kb.index.view import Index
from kb.learning.fitting import Trials, fit_odds, fit_ranker
from kb.learning.replay import Replay
from kb.search.judge.odds import ODDS_FILE
from kb.search.rank.model import RANKERS_FILE, Ranker
from kb.search.read.query import KINDS

MOST_DUPLICATES, MOST_FRESH = 1500, 500
STIFFNESS = {"report": 3, "title": 3, "text": 3, "log": 5, "error": 5}


def database_of(corpus, folder):
    db = folder / f"{corpus.name}.db"
    if not db.exists():
        with KnowledgeBase(db) as base:
            base.ingest(corpus / "bugs.jsonl.gz")
    return db


def prepare(corpus, folder):
    """Writes the corpus's training examples, unless they are there."""
    db, kept = database_of(corpus, folder), folder / f"{corpus.name}.examples"
    if not kept.exists():
        with KnowledgeBase(db, read_only=True)._database.reading() as connection:
            kept.write_bytes(pickle.dumps(Replay(connection, Index()).lessons(MOST_DUPLICATES, MOST_FRESH)))
    return kept


def examples_of(corpora, folder):
    with ProcessPoolExecutor() as pool:
        return [
            pickle.loads(kept.read_bytes()) for kept in pool.map(prepare, corpora, [folder] * len(corpora))
        ]


def fit(trackers):
    """The rankers and the odds. Few duplicates hold a log, so each kind starts from weights for all kinds."""
    found = [example for examples in trackers for example in examples if example.right.any()]
    pooled = fit_ranker(found[::3], None, 1)
    # Logs share so many words that their likeness by those misleads on another tracker.
    of_output = Ranker({name: pair for name, pair in pooled.weights.items() if not name.endswith("by_words")})
    starts = dict.fromkeys(KINDS, pooled) | {"log": of_output, "error": of_output}
    rankers = {k: fit_ranker([e for e in found if e.kind == k], starts[k], STIFFNESS[k]) for k in KINDS}
    return rankers, fit_odds(Trials(rankers, trackers), None, 1)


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
        rankers, odds = fit(examples_of(args.corpora, args.keep or Path(scratch)))
    text = json.dumps({kind: ranker.weights for kind, ranker in rankers.items()}, indent=1)
    RANKERS_FILE.write_text(re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", text) + "\n")
    ODDS_FILE.write_text(json.dumps(odds.weights, indent=1) + "\n")


if __name__ == "__main__":
    main()

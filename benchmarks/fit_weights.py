"""Reproduce the shipped weights from the duplicate links within each corpus's bugs.jsonl.gz.

    python benchmarks/fit_weights.py ../shared/corpora/{hadoop,titanium,xamarin}

Leave a corpus out, and score on it, to check that a change carries over to an unseen tracker.
"""

import argparse
import json
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from kb import KnowledgeBase
from kb.index.view import Index
from kb.learning import replay
from kb.learning.fitting import calibrated, fit_weights
from kb.search.rank.model import DEFAULTS_FILE, Model
from kb.search.read.query import KINDS
from kb.store.database import Database

MOST_DUPLICATES, FRESH = 5000, 1000
STIFFNESS = {"report": 0.5, "title": 0.5, "text": 0.5, "log": 2.0}


def examples_of(corpus, db):
    """The examples of the duplicates, and those of the fresh bugs."""
    if not db.exists():
        with KnowledgeBase(db) as base:
            base.ingest(corpus / "bugs.jsonl.gz")
    with Database(db, read_only=True, create=False).reading() as connection:
        duplicates = replay.duplicates(connection, MOST_DUPLICATES)
        return [
            [
                example
                for asked in replay.replay(connection, Index(), ids)
                for example in replay.examples(*asked, KINDS)
            ]
            for ids in (duplicates, replay.fresh(connection, duplicates, FRESH))
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--databases", type=Path, help="keep CORPUS.db in this folder, and reuse it")
    parser.add_argument("--out", type=Path, default=DEFAULTS_FILE)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        databases = [(args.databases or Path(scratch)) / f"{corpus.name}.db" for corpus in args.corpora]
        found = list(pool.map(examples_of, args.corpora, databases))
    models = {}
    for kind in KINDS:
        duplicates, fresh = (
            [e for corpus in found for e in corpus[side] if e.kind == kind] for side in (0, 1)
        )
        # Few duplicates hold a log, so those weights start from the ones for any text.
        weights = fit_weights(duplicates, models["text"] if kind == "log" else None, STIFFNESS[kind])
        models[kind] = calibrated(Model(weights, {}, 1.0), duplicates, fresh)
        print(f"{kind}: {len(duplicates)} duplicates, {len(fresh)} fresh, known from {models[kind].known}")
    text = json.dumps({kind: vars(model) for kind, model in models.items()}, indent=1)
    args.out.write_text(re.sub(r"\[\s+(\S+)\s+(\S+)\s+\]", r"[\1 \2]", text) + "\n")


if __name__ == "__main__":
    main()

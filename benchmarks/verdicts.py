"""Score each corpus with weights that were fitted without it, and print the means.

    python benchmarks/verdicts.py ../shared/corpora/{hadoop,titanium,xamarin,syzbot}

The word vectors are fitted only to the bugs filed before the corpus's first query.
"""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from os import cpu_count
from pathlib import Path
from statistics import mean

from fit_weights import arguments, examples_of, fit

from kb import KnowledgeBase
from kb.index import vector_upkeep
from kb.index.view import Index
from kb.learning.training import store

FIGURES = (
    *("recall@1", "recall@10", "known_precision", "known_right", "known_false"),
    *("said_new", "fresh_new", "calibration_error"),
)


def first_query(corpus):
    truth = json.loads((corpus / "truth.json").read_text())
    asked = {*map(int, truth["duplicates"]), *truth["fresh"]}
    with gzip.open(corpus / "bugs.jsonl.gz") as lines:
        return next(bug["creation_time"] for bug in map(json.loads, lines) if bug["id"] in asked)


def base_to_score(corpus, folder, weights):
    db = shutil.copy(folder / f"{corpus.name}.db", folder / f"{corpus.name}.scored.db")
    database = KnowledgeBase(db, create=False)._database
    with database.writing() as connection:
        earlier = Index().view(connection, before=datetime.fromisoformat(first_query(corpus)))
        has_enough = vector_upkeep.is_due(0, earlier.count)
        vector_upkeep.install(connection, vector_upkeep.fit(earlier) if has_enough else None)
        store(connection, *weights)
    database.close()
    return db


def score(corpus, db, modes):
    scorer = corpus.parent.parent / "bench" / "score.py"
    command = [
        sys.executable,
        scorer,
        corpus,
        "--db",
        db,
        "--modes",
        modes,
        "--trace",
        db.with_suffix(".jsonl"),
    ]
    return [json.loads(line) for line in subprocess.check_output(command).splitlines()]


def mean_of(rows):
    found = {name: mean(row[name] for row in rows) for name in (*FIGURES, "known_wrong")}
    sure = found["known_right"] + found["known_wrong"] + found["known_false"]
    return found | {
        "corpus": "mean",
        "mode": rows[0]["mode"],
        "known_precision": found["known_right"] / (sure or 1),
    }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--modes", default="log,error,report,title")
    parser.add_argument("--shipped", action="store_true", help="score the shipped weights instead")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cpu_count()) as pool:
        folder, scoring = args.keep or Path(scratch), []
        trackers = examples_of(args.corpora, folder)
        for corpus, own in zip(args.corpora, trackers, strict=True):
            weights = ({}, None) if args.shipped else fit([other for other in trackers if other is not own])
            scoring.append(pool.submit(score, corpus, base_to_score(corpus, folder, weights), args.modes))
        by_mode = list(zip(*(job.result() for job in scoring), strict=True))
    print("| mode | corpus |", " | ".join(FIGURES), "|\n|" + "---|" * (2 + len(FIGURES)))
    for row in (row for rows in by_mode for row in (*rows, mean_of(rows))):
        print(f"| {row['mode']} | {row['corpus']} |", " | ".join(f"{row[name]:.3f}" for name in FIGURES), "|")


if __name__ == "__main__":
    main()

"""How many secrets reach the file, how many innocent lines change, and what redaction costs an ingest.

    python benchmarks/redaction.py corpora/xamarin

The forms are those of tests/redact, filled with new values for each seed.
"""

import argparse
import io
import json
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from corpus import read_corpus
from measuring import ROOT, show

from ingest.redact import redact, redact_bug
from kb import KnowledgeBase

sys.path.insert(0, str(ROOT))
from tests.redact.table import rows

SEEDS = range(100, 105)
SHORTEST = 8
"""A shorter value stands in a file by chance."""


def kept_out(db):
    table = [row for seed in SEEDS for row in rows("forms", seed)]
    bugs = [{"id": n, "title": "Login fails", "description": row[1]} for n, row in enumerate(table, 1)]
    with KnowledgeBase(db) as base:
        base.ingest(io.BytesIO(json.dumps(bugs).encode()))
    stored = db.read_bytes().lower()
    # The full-text index holds words in lower case, and shares their first letters with a neighbour.
    tails = [[v[2:].lower().encode() for v in values if len(v) >= SHORTEST] for _, _, values in table]
    leaked = sum(any(tail in stored for tail in own) for own in tails)
    innocent = [text for seed in SEEDS for _, text, _ in rows("innocent", seed)]
    show(
        forms=len(table) / len(SEEDS),
        kept_out=1 - leaked / len(table),
        innocent_lines=len(innocent) / len(SEEDS),
        unchanged=sum(redact(text)[0] == text for text in innocent) / len(innocent),
    )


def cost(db, corpus, count):
    """In one process, so that its CPU time is all of the work."""
    export, spent = db.with_suffix(".jsonl"), []
    export.write_text("\n".join(map(json.dumps, islice(read_corpus(corpus), count))))

    def timed_redaction(bug):
        start = time.process_time()
        result = redact_bug(bug)
        spent.append(time.process_time() - start)
        return result

    with (
        patch("loky.cpu_count", lambda: 1),
        patch("kb.intake.prepare.redact_bug", timed_redaction),
        KnowledgeBase(db) as base,
    ):
        start = time.process_time()
        base.ingest(export)
        whole = time.process_time() - start
    show(bugs=len(spent), ingest_cpu_s=whole, slowed_by=sum(spent) / (whole - sum(spent)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--bugs", type=int, default=10_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cost(Path(scratch, "corpus.db"), args.corpus, args.bugs)
        kept_out(Path(scratch, "forms.db"))


if __name__ == "__main__":
    main()

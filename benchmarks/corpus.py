"""A corpus is a folder with bugs.jsonl.gz and truth.json. benchmarks/README.md describes both."""

import gzip
import json
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

CORPORA = Path(__file__).resolve().parents[1] / "corpora"
BUGS = "bugs.jsonl.gz"
TRUTH = "truth.json"


def file_of(folder, name):
    path = folder / name
    if not path.is_file():
        sys.exit(f"{path} is missing: benchmarks/README.md says how to build a corpus")
    return path


def read_corpus(folder):
    with gzip.open(file_of(folder, BUGS)) as lines:
        yield from map(json.loads, lines)


def read_truth(folder):
    return json.loads(file_of(folder, TRUTH).read_text())


def description(bug):
    return bug["comments"][0]["text"]


def families_of(masters):
    """For each id, one id that stands for its family. `masters` has each bug's master, or None."""
    parent = {key: key for key in masters}

    def root(key):
        while parent[key] != key:
            key = parent[key]
        return key

    for key, master in masters.items():
        if master in parent:
            parent[root(key)] = root(master)
    return {key: root(key) for key in parent}


@contextmanager
def open_base(folder, db=None):
    """The corpus as a knowledge base. It is ingested unless `db` exists, and kept only if `db` is given."""
    # The builder and the peers run without bugkb.
    from kb import KnowledgeBase

    with tempfile.TemporaryDirectory() as scratch:
        db = db or Path(scratch, "bugs.db")
        export = None if db.exists() else file_of(folder, BUGS)
        with KnowledgeBase(db) as base:
            if export:
                base.ingest(export)
            yield base

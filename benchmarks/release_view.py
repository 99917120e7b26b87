"""How long the release view takes in a large base, beside asking each family in turn.

    python benchmarks/release_view.py corpora/hadoop/bugs.jsonl.gz [--bugs 120000] [--git] [--keep FOLDER]

A sample of real reports is ingested, and its rows are multiplied in SQL, without comments or a search index.
The corpora name hardly any fixed-in versions, so each copy is dealt a product, a state, a severity and
versions from 30 lines of 12 releases. With --git, most fixes also get the spans of tags that hold them.
"""

import argparse
import gzip
import json
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from measuring import show

from kb import KnowledgeBase

SAMPLE = 500
LINES = [f"{major}.{minor}" for major in (1, 2, 3) for minor in range(10)]
PATCHES = 12
CLONE = "https://git.example.com/acme/ledger"
STATES = {
    ("CLOSED", "FIXED"): 52,
    ("NEW", None): 16,
    ("ASSIGNED", None): 4,
    ("ON_QA", None): 2,
    ("CLOSED", "WONTFIX"): 6,
    ("CLOSED", "NOTABUG"): 6,
    ("CLOSED", "WORKSFORME"): 4,
    ("CLOSED", "DUPLICATE"): 10,
}
SEVERITIES = {"blocker": 4, "critical": 8, "major": 55, "minor": 25, "trivial": 4, None: 4}
QUESTIONS = {"one": ("2.6.4", None), "patch": ("2.6.4", "2.6.11"), "major": ("2.6.4", "3.8.2")}
COPIED = {
    "workarounds": "text, comment, inferred, source",
    "causes": "text, comment, inferred, source",
    "people": "role, name",
    "bug_signatures": "signature_id, sample, kind, frames, comment, file, line, count",
}


def pick(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


class Dealer:
    """Adds copies of the sample's bugs, the oldest releases first."""

    def __init__(self, connection, with_git):
        self.connection = connection
        self.with_git = with_git
        self.dice = random.Random(1)
        self.originals = [row[0] for row in connection.execute("SELECT id FROM bugs")]
        self.masters = []

    def add(self, bug_id, line):
        dice = self.dice
        key = f"copy:{bug_id}"
        status, resolution = pick(dice, STATES)
        is_clone = dice.random() < 0.03
        is_duplicate = resolution == "DUPLICATE"
        joins = self.masters and (is_clone or is_duplicate)
        product = dice.choice(["Ledger", "Ledger", "Gearbox", "Arbiter"])
        other_id, other, product = dice.choice(self.masters[-2000:]) if joins else (bug_id, key, product)
        if not joins:
            self.masters.append((bug_id, key, product))
        original = dice.choice(self.originals)
        self.connection.execute(
            "INSERT INTO bugs (id, key, tracker, number, status, resolution, product, severity, family,"
            " master, private, title, description, created) SELECT ?, ?, 'copy', ?, ?, ?, ?, ?, ?, ?, 0,"
            " title, description, created FROM bugs WHERE id = ?",
            (
                *(bug_id, key, bug_id, status, resolution, product, pick(dice, SEVERITIES)),
                *(other, other if is_duplicate else key, original),
            ),
        )
        for table, columns in COPIED.items():
            copy = f"SELECT ?, position, {columns} FROM {table} WHERE bug_id = ?"
            self.connection.execute(
                f"INSERT INTO {table} (bug_id, position, {columns}) {copy}", (bug_id, original)
            )
        if joins:
            kind = "duplicate_of" if is_duplicate else "clone_of"
            columns = "kind, target, target_id, inferred, read_kind, read_tracker, read_number"
            self.insert("links", columns, bug_id, [(kind, other, other_id, 0, kind, "copy", other_id)])
        self.add_versions(bug_id, line, resolution == "FIXED" or status == "ON_QA")

    def add_versions(self, bug_id, line, is_fixed):
        dice = self.dice
        patch = dice.randrange(PATCHES - 1)
        versions = [("affected", f"{LINES[line]}.{patch}")] if dice.random() < 0.8 else []
        if versions and patch and dice.random() < 0.02:
            versions.append(("last_good", f"{LINES[line]}.{patch - 1}"))
        fixed_in = []
        if is_fixed and dice.random() < 0.9:
            trunk = min(line + dice.choice([1, 1, 1, 2, 3]), len(LINES) - 1)
            backports = [n for n in range(max(line - 1, 0), trunk) if dice.random() < 0.3]
            fixed_in = [(n, dice.randrange(patch + 1, PATCHES)) for n in backports] + [(trunk, 0)]
        names = [f"{LINES[n]}.{number}" for n, number in fixed_in]
        self.insert("versions", "kind, version", bug_id, versions + [("fixed_in", name) for name in names])
        self.insert("kb_fixed_in", "release, source", bug_id, [(name, "fixed in") for name in names])
        if self.with_git and names and dice.random() < 0.8:
            ends = [f"{LINES[n + 1]}.0" if number else "" for n, number in fixed_in]
            commits = [
                (
                    f"{CLONE}/commit/{dice.getrandbits(160):040x}",
                    "fix",
                    0,
                    "merged",
                    name,
                    CLONE,
                    f"{name}..{end}",
                )
                for name, end in zip(names, ends, strict=True)
            ]
            self.insert("changes", "url, role, inferred, state, release, clone, spans", bug_id, commits)

    def insert(self, table, columns, bug_id, rows):
        self.connection.executemany(
            f"INSERT INTO {table} (bug_id, position, {columns}) VALUES (?, ?, ?{', ?' * columns.count(',')})",
            [(bug_id, position, *row) for position, row in enumerate(rows, 1)],
        )


def build(db, export, bugs, with_git):
    sample = db.with_suffix(".jsonl")
    with gzip.open(export, "rt", encoding="utf-8") as lines:
        sample.write_text("".join(islice(lines, SAMPLE)), encoding="utf-8")
    with KnowledgeBase(db) as base:
        base.ingest(sample)
    with closing(sqlite3.connect(db)) as connection, connection:
        dealer = Dealer(connection, with_git)
        for bug_id in range(max(dealer.originals) + 1, bugs + 1):
            dealer.add(bug_id, (len(LINES) - 1) * bug_id // (bugs + 1))
        tags = [f"{line}.{patch}" for line in LINES for patch in range(PATCHES)] if with_git else []
        rows = [(CLONE, position, tag, tag) for position, tag in enumerate(tags)]
        connection.executemany("INSERT INTO kb_tags VALUES (?, ?, ?, ?)", rows)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("export", type=Path, help="a corpus's bugs.jsonl.gz")
    parser.add_argument("--bugs", type=int, default=120_000)
    parser.add_argument("--git", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which the base is kept for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        db = Path(options.keep or scratch, f"release-{options.bugs}{'-git' * options.git}.db")
        if not db.exists():
            build(db, options.export, options.bugs, options.git)
        with KnowledgeBase(db, read_only=True) as base:
            # The peer asks each family in turn, and is timed on a sample.
            keys = [f"copy:{n}" for n in random.Random(2).sample(range(SAMPLE + 1, options.bugs), 300)]
            each = cpu_seconds(lambda: [base.family_facts(key, version="2.6.4") for key in keys]) / len(keys)
            for name, (version, to) in QUESTIONS.items():
                with KnowledgeBase(db, read_only=True) as new:
                    first = cpu_seconds(partial(new.release, version, to=to))
                view = base.release(version, to=to)
                seconds = median(cpu_seconds(partial(base.release, version, to=to)) for _ in range(3))
                print(name, json.dumps(view.totals))
                show(
                    first_cpu_s=first,
                    cpu_s=seconds,
                    times_faster_than_each_family=each * view.families / seconds,
                )


if __name__ == "__main__":
    main()

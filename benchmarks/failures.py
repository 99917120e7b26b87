"""Time the first call of the Failures pages, with 10,000 runs and 120,000 bugs.

    python benchmarks/failures.py small.db

It works on a copy of a small base. It records 200 runs of 10 jobs, whose failures are 150 errors of the
base's bugs. Then it multiplies the runs and the bugs in SQL. The copies of the bugs have no comments and no
versions, and are in no index. So this measures what the pages read, and not a lookup among 120,000 bugs:
the pages make none here, and `scale.py` measures those.

Each page is the first that a new `bugkb serve` is asked for. The peer is that page of the base as given.
Times are the server's processor time (Linux). The exit status is 1 if a page takes half a second.
"""

import argparse
import random
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from web import connect, processor_seconds, serving

from kb import KnowledgeBase
from kb.store.writing import PART_COLUMNS

RECORDED, ERRORS, JOBS, MOST_MILLISECONDS = 200, 150, 10, 500
PEER = "Failures, of the base as given"


def record(database: Path) -> None:
    chance = random.Random(0)
    with closing(sqlite3.connect(database)) as sql:
        samples = sql.execute("SELECT min(sample) FROM bug_signatures GROUP BY signature_id").fetchall()
    errors = [sample for (sample,) in chance.sample(samples, ERRORS)]
    with KnowledgeBase(database) as base:
        for number in range(RECORDED):
            text = "\n\n".join(chance.sample(errors, 2))
            base.lookup(text, version="9.0", record=f"run {number}", job=f"job {number % JOBS}")


def copy_rows(sql: sqlite3.Connection, table: str, copies: int, **changed: str) -> None:
    """`changed` gives some columns as SQL, in which `n` is the number of the copy."""
    names = [name for (name,) in sql.execute("SELECT name FROM pragma_table_info(?)", (table,))]
    values = ", ".join(changed.get(name, name) for name in names)
    sql.execute(
        f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})"
        f" INSERT INTO {table} SELECT {values} FROM copy CROSS JOIN {table} WHERE {copies} > 0"
    )


def multiply(database: Path, runs: int, bugs: int) -> None:
    with closing(sqlite3.connect(database)) as sql, sql:
        copies = runs // RECORDED - 1
        earlier = "strftime('%Y-%m-%dT%H:%M:%SZ', recorded, -n || ' days')"
        run = {"id": f"id + n * {RECORDED}", "name": "name || '/' || n", "version": "'8.' || n"}
        copy_rows(sql, "runs", copies, recorded=earlier, **run)
        copy_rows(sql, "run_failures", copies, run_id=f"run_id + n * {RECORDED}")
        held, last = sql.execute("SELECT count(*), max(id) FROM bugs").fetchone()
        copies = (bugs - 1) // held
        keys = {name: f"{name} || '-' || n" for name in ("key", "number", "family", "master")}
        copy_rows(sql, "bugs", copies, id=f"id + n * {last}", **keys)
        link = {"target": "target || '-' || n", "target_id": f"target_id + n * {last}"}
        for table in PART_COLUMNS.keys() - {"comments", "versions"}:
            copy_rows(sql, table, copies, bug_id=f"bug_id + n * {last}", **link)
        counts = [
            sql.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("runs", "run_failures", "bugs")
        ]
    print("{:,} runs with {:,} failures, and {:,} bugs.\n".format(*counts))


def first_call(database: Path, path: str) -> float:
    with serving(database) as (address, pid), connect(address) as client:
        # The address is printed before the server has started. This file needs no database and no template.
        client.get("/-/bugkb/icon.svg").raise_for_status()
        start = processor_seconds(pid)
        client.get(path).raise_for_status()
        return 1000 * (processor_seconds(pid) - start)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("database", type=Path)
    parser.add_argument("--runs", type=int, default=10_000)
    parser.add_argument("--bugs", type=int, default=120_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database = Path(shutil.copy(arguments.database, Path(folder) / "bugs.db"))
        record(database)
        multiply(database, arguments.runs, arguments.bugs)
        with KnowledgeBase(database, read_only=True) as base:
            commonest = max(base.failures().failures, key=lambda found: len(found.runs))

        def timed(served: Path, path: str) -> float:
            return median(first_call(served, path) for _ in range(arguments.rounds))

        times = {
            PEER: timed(arguments.database, "/-/failures"),
            "Failures": timed(database, "/-/failures"),
            "One failure": timed(database, f"/-/failure/{commonest.id}"),
        }
        with KnowledgeBase(database) as base:
            base.mark("workaround", base.bugs()[0].key, "Restart it.")
        times["Failures, every verdict outdated"] = timed(database, "/-/failures")
    print("| Page | First call, ms | Ratio |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| {name} | {taken:.0f} | {taken / times[PEER]:.1f} |")
    return int(max(taken for name, taken in times.items() if name != PEER) >= MOST_MILLISECONDS)


if __name__ == "__main__":
    sys.exit(main())

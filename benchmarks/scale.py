"""Ingest, lookups and additions as one base grows.

    python benchmarks/scale.py corpora/{hadoop,titanium,xamarin} --light

The corpora are repeated, threads and links included, with their rare words changed in each copy. Every size
answers each query in turn, timed in CPU seconds. Without --light, a million bugs need about 12 GB of disk.
"""

import argparse
import json
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
from measuring import COMMAND, ROOT, ingested, python_in, show, timed, watched
from synthetic import write_exports

from kb import Bug, KnowledgeBase

ADDS, BATCH = 30, 100


def compare_lookups(dbs, queries):
    with ExitStack() as opened:
        bases = {size: opened.enter_context(KnowledgeBase(db, read_only=True)) for size, db in dbs.items()}
        for mode, fields in (("report", ("title", "text")), ("title", ("title",))):
            seconds = {size: [] for size in bases}
            # The first half only warms.
            for query in queries[::2] + queries[1::2]:
                for size, base in bases.items():
                    start = time.process_time()
                    base.lookup(**{field: query[field] for field in fields})
                    seconds[size].append(time.process_time() - start)
            times = {size: np.quantile(s[len(queries[::2]) :], [0.5, 0.95]) for size, s in seconds.items()}
            for size, (p50, p95) in times.items():
                figures = {"p50_ms": 1000 * p50, "p95_ms": 1000 * p95, "growth": p50 / times[min(times)][0]}
                show(bugs=size, **{f"{mode}_{name}": value for name, value in figures.items()})


def add_seconds(base, run, queries):
    seconds = []
    for number, report in enumerate(queries[:: len(queries) // ADDS]):
        title = f"{report['title']} added{run}n{number}"
        bug = Bug(tracker="added", id=f"{run}-{number}", title=title, description=report["text"])
        seconds.append(timed(base.add, bug))
        if base.lookup(title=title).matches[0].bug.key != bug.key:
            raise SystemExit(f"{bug.key} was not found at once")
    return median(seconds)


def batch_seconds(base, run, queries):
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "more.jsonl")
        bugs = [
            {"id": run * BATCH + number, "summary": report["title"], "description": report["text"]}
            for number, report in enumerate(queries[:BATCH])
        ]
        export.write_text("\n".join(map(json.dumps, bugs)))
        return timed(base.ingest, export, "batch")


def measure_changes(db, size, queries):
    longest = max(queries, key=lambda report: len(report["text"]))
    asked = ["--db", db, "--title", longest["title"], "--", longest["text"][:100_000]]
    run = int(time.time())  # New ids, also in a base that was kept.
    with KnowledgeBase(db) as base:
        show(
            bugs=size,
            lookup_process_mb=watched([*python_in(ROOT, COMMAND), "lookup", *asked], 0.005)[2],
            add_ms=1000 * add_seconds(base, run, queries),
            add_100_s=batch_seconds(base, run, queries),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--light", action="store_true", help="no comments, and short descriptions")
    parser.add_argument("--folder", type=Path, help="keep the exports and the databases here, and reuse them")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        dbs = {size: folder / f"{size}.db" for size in args.sizes}
        exports = [folder / f"up-to-{size}.jsonl" for size in dbs]
        queries = write_exports(args.corpora, args.sizes, exports, args.light)
        for held, size, export in zip([0, *dbs], dbs, exports, strict=False):
            if held and not dbs[size].exists():
                shutil.copy(dbs[held], dbs[size])
            show(bugs=size, ingested=size - held, **ingested(ROOT, dbs[size], export))
        compare_lookups(dbs, queries)
        for size, db in dbs.items():
            measure_changes(db, size, queries)


if __name__ == "__main__":
    main()

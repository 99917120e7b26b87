"""Ingest, lookup and `add` as one base grows, beside a plain scikit-learn scan of the same bugs.

    python benchmarks/scale.py ../shared/corpora/{hadoop,titanium,xamarin}

The bugs are synthetic in part: the corpora are repeated, threads and links included, with their rare
words changed in each copy. A million need about 12 GB of disk, and the peer about 5 GB of memory.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from measuring import BUGKB, report_of, show, timed, watched
from sklearn.feature_extraction.text import TfidfVectorizer
from synthetic import write_exports

from kb import Bug, KnowledgeBase

ADDS, BATCH = 30, 100


def scan_seconds(exports, queries):
    def texts():
        for export in exports:
            with export.open() as lines:
                yield from ("\n".join(report_of(json.loads(line)).values()) for line in lines)

    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    matrix = vectorizer.fit_transform(texts())

    def scan(report):
        scores = (matrix @ vectorizer.transform(["\n".join(report.values())]).T).toarray().ravel()
        return np.argpartition(-scores, 10)[:10]

    return np.median([timed(scan, report) for report in queries[::5]])


def add_seconds(base, size, queries):
    seconds = []
    for number, report in enumerate(queries[:: len(queries) // ADDS]):
        title = f"{report['title']} added{size}n{number}"
        bug = Bug(tracker="added", id=f"{size}-{number}", title=title, description=report["text"])
        seconds.append(timed(base.add, bug))
        if base.lookup(title=title).matches[0].bug.key != bug.key:
            raise SystemExit(f"{bug.key} was not found at once")
    return np.median(seconds)


def batch_seconds(base, size, queries):
    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "more.jsonl")
        bugs = [
            {"id": size + number, "summary": report["title"], "description": report["text"]}
            for number, report in enumerate(queries[:BATCH])
        ]
        export.write_text("\n".join(map(json.dumps, bugs)))
        return timed(base.ingest, export, "batch")


def measure(db, size, exports, queries):
    with KnowledgeBase(db) as base:
        for _ in ("warming", "measured"):
            p50, p95 = np.quantile([timed(base.lookup, **report) for report in queries], [0.5, 0.95])
        longest = max(queries, key=lambda report: len(report["text"]))
        command = [*BUGKB, "lookup", "--db", db, "--title", longest["title"], "--", longest["text"][:100_000]]
        show(
            bugs=size,
            lookup_process_mb=watched(command, 0.005)[2],
            add_ms=1000 * add_seconds(base, size, queries),
            add_100_s=batch_seconds(base, size, queries),
        )
    peer = scan_seconds(exports, queries)
    show(bugs=size, warm_p50_ms=1000 * p50, warm_p95_ms=1000 * p95, peer_p50_ms=1000 * peer, ratio=p95 / peer)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--folder", type=Path, help="keep the exports and the database here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch)
        db, exports = folder / "scale.db", [folder / f"up-to-{size}.jsonl" for size in args.sizes]
        if db.exists():
            parser.error(f"{db} exists already")
        queries = write_exports(args.corpora, args.sizes, exports)
        for done, (held, size) in enumerate(zip([0, *args.sizes], args.sizes, strict=False), 1):
            seconds, cpu, megabytes = watched([*BUGKB, "ingest", "--db", db, exports[done - 1]])
            per_bug = 1000 / (size - held)
            show(
                bugs=size,
                ingest_ms_per_bug=seconds * per_bug,
                cpu_ms_per_bug=cpu * per_bug,
                ingest_mb=megabytes,
                file_mb=db.stat().st_size / 2**20,
            )
            measure(db, size, exports[:done], queries)


if __name__ == "__main__":
    main()

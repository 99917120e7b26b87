"""Time each page beside a warm lookup, then load the server while bugs are ingested.

    python benchmarks/web.py xamarin.db --ingest corpora/titanium/bugs.jsonl.gz

It works on a copy of the database, in which it records CI runs made of the bugs' errors. If `bugkb triage`
has not run, random pairs of open bugs fill its queue. With --as-is it adds neither. The peer is
`KnowledgeBase.lookup` in this process, with whole reports drawn from the database. Pages are fetched from
`bugkb serve` over loopback, twice: the table has the slowest call of the first round, in which nothing is
cached, and the median of the second. Times are wall times, or with --cpu
(Linux) the processor time of the server, which a busy machine disturbs less. The exit status is 1 if a
page takes half a second or more, if any request fails under load, or if the ingest stored nothing meanwhile
(on a slow machine, give it a smaller file, which is ingested again and again).
"""

import argparse
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx

from kb import KnowledgeBase

BUGKB = [sys.executable, "-m", "kb.cli"]
SAMPLES, CLIENTS, MOST_MILLISECONDS = 30, 16, 500
PAIRS, RUNS = 5000, 200
PHRASE = '"does not work"'
QUERIES = (
    "pull_request",
    "fixed_in_release",
    "most_duplicated",
    "regressions_by_component",
    "closed_without_fix",
)
EXTREME_BUGS = {
    "largest family": "SELECT min(key) FROM bugs GROUP BY family ORDER BY count(*) DESC",
    "longest description": "SELECT key FROM bugs ORDER BY length(description) DESC",
    "longest thread": "SELECT key FROM comments JOIN bugs ON bugs.id = bug_id GROUP BY key"
    " ORDER BY sum(length(text)) DESC",
}


class Call(NamedTuple):
    path: str
    options: dict[str, Any] | None = None
    method: str = "GET"

    def send(self, client: httpx.Client) -> None:
        client.request(self.method, self.path, **self.options or {}).raise_for_status()


def furnish(database: Path) -> None:
    """Give the Triage and Failures pages something to show."""
    chance = random.Random(0)
    with closing(sqlite3.connect(database)) as connection, connection:
        ids = [bug_id for (bug_id,) in connection.execute("SELECT id FROM bugs WHERE resolution IS NULL")]
        if not connection.execute("SELECT 1 FROM triage").fetchone():
            pairs = [(*sorted(chance.sample(ids, 2), reverse=True), chance.random()) for _ in range(PAIRS)]
            connection.executemany("INSERT OR IGNORE INTO triage VALUES (?, ?, ?, 'drawn at random')", pairs)
        samples = connection.execute("SELECT sample FROM bug_signatures WHERE bug_id % 7 = 0").fetchall()
    errors = [sample for (sample,) in chance.choices(samples, k=RUNS // 2)]
    with KnowledgeBase(database) as base:
        for number in range(RUNS):
            base.lookup("\n\n".join(chance.sample(errors, 2)), record=f"run {number}")


def plan(database: Path) -> tuple[list[dict[str, str]], dict[str, list[Call]]]:
    """The reports to look up, and the calls that stand for each page."""
    with closing(sqlite3.connect(database)) as connection:
        rows = connection.execute("SELECT key, title, description FROM bugs WHERE title != ''").fetchall()
        extremes = {
            name: connection.execute(f"{sql} LIMIT 1").fetchone() for name, sql in EXTREME_BUGS.items()
        }
        (signature,) = connection.execute(
            "SELECT signature_id FROM bug_signatures GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
        ).fetchone()
        (component,) = connection.execute(
            "SELECT component FROM components GROUP BY 1 ORDER BY count(*) DESC LIMIT 1"
        ).fetchone()
        (release,) = connection.execute(
            "SELECT version FROM versions WHERE version GLOB '[0-9].[0-9]*' GROUP BY 1 ORDER BY count(*) DESC"
        ).fetchone()
        (change,) = connection.execute("SELECT url FROM changes GROUP BY 1 ORDER BY count(*) DESC").fetchone()
    with KnowledgeBase(database, read_only=True) as base:
        failures = base.failures().failures
    drawn = random.Random(0).sample(rows, min(SAMPLES, len(rows)))
    reports = [{"title": title, "text": text or ""} for _, title, text in drawn]
    fixed = {
        "home": "/",
        **{f"bug, {name}": f"/-/bug/{quote(row[0])}" for name, row in extremes.items() if row},
        "signature, most widespread": f"/-/signature/{signature}",
        "triage": "/-/triage",
        "triage pair": f"/-/triage/pair?a={quote(drawn[0][0])}&b={quote(drawn[1][0])}",
        "failures": "/-/failures",
        **({"failure": f"/-/failure/{failures[0].id}"} if failures else {}),
        "decisions": "/-/decisions",
        "release": f"/-/release/{quote(release)}",
        "release, with an upgrade": f"/-/release/{quote(release)}?to=9.0.0",
        "change": f"/-/change?name={quote(change)}",
        "latest fixes": "/-/change",
        "lookup, a common symptom": "/-/lookup?text=java.lang.NullPointerException",
        "list of bugs": "/-/bugs",
        "list, open": "/-/bugs?state=open",
        "list, closed in the largest component": f"/-/bugs?state=closed&component={quote(component)}",
        "list, by duplicates": "/-/bugs?sort=duplicates",
        "list, a common word": "/-/bugs?q=error",
        "list, a common phrase": f"/-/bugs?q={quote(PHRASE)}",
        "list of tables": "/bugs",
        "bugs table, with facets": "/bugs/bugs",
        "query for one change": "/bugs/pull_request?change=418",
        **{f"query {name}": f"/bugs/{name}" for name in QUERIES},
    }
    return reports, {
        "lookup page": [Call("/-/lookup", {"data": report}, "POST") for report in reports],
        "lookup.json": [Call("/-/lookup.json", {"json": report}, "POST") for report in reports],
        "lookup.json, brief": [
            Call("/-/lookup.json?brief=1", {"json": report}, "POST") for report in reports
        ],
        "lookup page with a draft": [Call("/-/lookup?draft=1", {"data": r}, "POST") for r in reports],
        "candidates": [Call("/-/bugkb/candidates", {"params": {"title": r["title"][:25]}}) for r in reports],
        "possible_duplicates": [
            Call("/rest/bug/possible_duplicates", {"params": {"summary": r["title"]}}) for r in reports
        ],
        "list, words": [Call("/-/bugs", {"params": {"q": r["title"].replace('"', "")}}) for r in reports],
        "bug": [Call(f"/-/bug/{quote(key)}") for key, _, _ in drawn],
        **{name: [Call(path)] * 7 for name, path in fixed.items()},
    }


@contextmanager
def serving(database: Path) -> Iterator[tuple[str, int]]:
    command = [*BUGKB, "serve", "--db", str(database), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = re.search(r"http://\S+", server.stdout.readline())
            # A full pipe would stop the server.
            threading.Thread(target=shutil.copyfileobj, args=(server.stdout, sys.stderr), daemon=True).start()
            yield address[0] if address else sys.exit("the server did not start"), server.pid
        finally:
            server.terminate()


def connect(address: str) -> httpx.Client:
    return httpx.Client(base_url=address, trust_env=False, timeout=60)


def processor_seconds(pid: int) -> float:
    return (
        sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9
    )


def timed(works: list[Callable[[], object]], clock: Callable[[], float]) -> tuple[float, float]:
    """Milliseconds for the slowest first call, and the median once all are warm."""
    times = []
    for work in works * 2:
        start = clock()
        work()
        times.append(1000 * (clock() - start))
    return max(times[: len(works)]), median(times[len(works) :])


def load(address: str, pages: dict[str, list[Call]], seconds: float, ingest: list[str]) -> bool:
    """Whether every request and ingest succeeded. The ingest is repeated, as a new tracker, until the end."""
    end = time.monotonic() + seconds
    times: list[float] = []
    errors: list[str] = []

    def browse(seed: int) -> None:
        chance = random.Random(seed)
        with connect(address) as client:
            while (start := time.monotonic()) < end:
                call = chance.choice(chance.choice(list(pages.values())))
                try:
                    call.send(client)
                except httpx.HTTPError as error:
                    errors.append(f"{call.path}: {error!r}")
                times.append(time.monotonic() - start)

    def held() -> int:
        with connect(address) as client:
            counted = client.get("/bugs.json", params={"sql": "SELECT count(*) FROM bugs"})
        return int(counted.json()["rows"][0][0])

    before = held()
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(browse, range(CLIENTS))
        for turn in count():
            if time.monotonic() >= end:
                break
            with subprocess.Popen(
                [*ingest, "--tracker", f"load-{turn}"], stdout=subprocess.DEVNULL
            ) as writer:
                try:
                    if writer.wait(end - time.monotonic()):
                        errors.append(f"the ingest exited with status {writer.returncode}")
                        break
                except subprocess.TimeoutExpired:
                    writer.terminate()
        list(clients)
    added = held() - before
    print(
        f"\n{CLIENTS} clients for {seconds:.0f} s: {len(times):,} requests, {len(errors)} errors;"
        f" median {median(times):.2f} s, 95th percentile {quantiles(times, n=20)[-1]:.2f} s."
        f" The ingest added {added:,} bugs.",
        *errors[:10],
        sep="\n",
    )
    return added > 0 and not errors


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("database", type=Path)
    parser.add_argument("--ingest", type=Path, help="bugs to ingest under load; without it, no load is run")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--as-is", action="store_true")
    parser.add_argument("--only", default="", help="time only the pages whose names fit this pattern")
    parser.add_argument("--cpu", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database = Path(shutil.copy(arguments.database, Path(folder) / "bugs.db"))
        if not arguments.as_is:
            furnish(database)
        reports, pages = plan(database)
        pages = {name: calls for name, calls in pages.items() if re.search(arguments.only, name)}
        with KnowledgeBase(database, read_only=True) as base:
            lookups = [partial(base.lookup, report["text"], report["title"]) for report in reports]
            _, lookup = timed(list(lookups), time.process_time if arguments.cpu else time.perf_counter)
        print(f"A warm lookup takes {lookup:.1f} ms.\n")
        print("| Page | Slowest cold, ms | Warm, ms | Lookups |\n|---|---|---|---|")
        passed = True
        with serving(database) as (address, pid), connect(address) as client:
            clock = partial(processor_seconds, pid) if arguments.cpu else time.perf_counter
            for name, calls in pages.items():
                first, warm = timed([partial(call.send, client) for call in calls], clock)
                print(f"| {name} | {first:.0f} | {warm:.0f} | {warm / lookup:.1f} |", flush=True)
                passed &= warm < MOST_MILLISECONDS
            if arguments.ingest:
                ingest = [*BUGKB, "ingest", str(arguments.ingest), "--db", str(database)]
                passed &= load(address, pages, arguments.seconds, ingest)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())

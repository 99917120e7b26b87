"""Time the lookup of large logs, as a whole process, beside a peer in the same run.

    python benchmarks/bundle_scan.py repetitive LOG_FOLDER --db bugs.db --megabytes 1000
    python benchmarks/bundle_scan.py varied LOG_FILE --db bugs.db --earlier CHECKOUT --earlier-db old.db

repetitive: a .tar.gz repeats the folder's *.log files until it has the size asked for. Each copy gets other
times, process ids, addresses, hex ids and host names, but the same messages. The peer is Drain3, with its
default settings, on lines already in memory.

varied: one log whose lines differ in their words. The peer is an earlier version of bugkb, from a checkout.

Speeds are unpacked megabytes for each second. Memory is that of the process and its workers together.
The two take turns, and the fastest round of each counts, since other work on the machine only ever adds time.
"""

import argparse
import io
import random
import re
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path

from measuring import BUGKB, show, watched

MB = 1_000_000
VARIABLE = re.compile(
    r"(?P<clock>\b\d\d:\d\d:\d\d(?:[.,]\d+)?)"
    r"|(?P<hex>\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{12,64}\b)"
    r"|(?P<number>\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<=\[)\d+(?=\]:))"
    r"|(?P<host>(?<=:\d\d )[a-z][\w.-]+(?= \S+\[\d+\]: )|(?<=://)[a-z][\w.-]+)"
)


class Template:
    """A log, cut at the values that differ from run to run."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        text = path.read_text(errors="replace")
        self._pieces: list[str] = []
        self._values: dict[str, str] = {}
        at = 0
        for found in VARIABLE.finditer(text):
            self._pieces += [text[at : found.start()], found[0]]
            self._values[found[0]] = found.lastgroup or ""
            at = found.end()
        self._pieces.append(text[at:])

    def copy(self, rng: random.Random) -> bytes:
        cluster = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6))
        digits = str.maketrans("012345", "".join(rng.sample("012345", 6)))
        fresh = {}
        for value, kind in self._values.items():
            if kind == "host":
                fresh[value] = f"{cluster}-{value}"
            elif kind == "hex":
                fresh[value] = "-".join(rng.randbytes(32).hex()[: len(part)] for part in value.split("-"))
            else:
                fresh[value] = value.translate(digits)
        pieces = self._pieces.copy()
        pieces[1::2] = map(fresh.__getitem__, pieces[1::2])
        return "".join(pieces).encode()


def copies(templates: list[Template], size: int) -> Iterator[tuple[str, bytes]]:
    rng = random.Random(0)
    for number, template in zip(count(), cycle(templates)):
        if size <= 0:
            return
        content = template.copy(rng)
        size -= len(content)
        yield f"copy-{number // len(templates)}/{template.name}", content


def build_bundle(templates: list[Template], size: int, path: Path) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1) as bundle:
        for name, content in copies(templates, size):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            bundle.addfile(member, io.BytesIO(content))


def time_lookup(path: Path, db: Path, checkout: Path | None = None) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    version = ["env", f"PYTHONPATH={checkout}"] if checkout else []
    return watched([*version, *BUGKB, "lookup", "--db", str(db), "--file", str(path)], every=0.1)


def time_drain3(templates: list[Template], size: int) -> tuple[float, float]:
    """Megabytes for each wall second, and for each CPU second."""
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    content = b"\n".join(content for _, content in copies(templates, size))
    lines = content.decode().splitlines()
    miner = TemplateMiner(config=TemplateMinerConfig())
    wall, cpu = time.perf_counter(), time.process_time()
    for line in lines:
        miner.add_log_message(line)
    return len(content) / MB / (time.perf_counter() - wall), len(content) / MB / (time.process_time() - cpu)


def report(megabytes: float, rounds: list[tuple[tuple[float, float, float], tuple[float, float]]]) -> None:
    wall, cpu, _ = min(ours for ours, _ in rounds)
    peak, peer = max(ours[2] for ours, _ in rounds), max(peer for _, peer in rounds)
    show(
        megabytes=megabytes,
        mb_per_s=megabytes / wall,
        peer_mb_per_s=peer[0],
        ratio=megabytes / wall / peer[0],
        ratio_by_cpu_time=megabytes / cpu / peer[1],
        cores_used=cpu / wall,
        peak_megabytes=peak,
    )


def repetitive(args: argparse.Namespace) -> None:
    templates = [Template(path) for path in sorted(args.logs.glob("*.log")) if path.stat().st_size]
    if not templates:
        sys.exit(f"{args.logs} holds no *.log files")
    with tempfile.TemporaryDirectory() as scratch:
        bundle = args.bundle or Path(scratch, "bundle.tar.gz")
        if not bundle.exists():
            build_bundle(templates, args.megabytes * MB, bundle)
        with tarfile.open(bundle) as members:
            megabytes = sum(member.size for member in members) / MB
        size = min(args.drain_megabytes, args.megabytes) * MB
        rounds = [(time_lookup(bundle, args.db), time_drain3(templates, size)) for _ in range(args.rounds)]
    report(megabytes, rounds)


def varied(args: argparse.Namespace) -> None:
    if not args.earlier or not (args.earlier / "kb").is_dir():
        sys.exit("--earlier must name a checkout of bugkb")
    megabytes = args.logs.stat().st_size / MB
    rounds = []
    for _ in range(args.rounds):
        ours = time_lookup(args.logs, args.db)
        wall, cpu, _ = time_lookup(args.logs, args.earlier_db or args.db, args.earlier.resolve())
        rounds.append((ours, (megabytes / wall, megabytes / cpu)))
    report(megabytes, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["repetitive", "varied"], nargs="?", default="repetitive")
    parser.add_argument("logs", type=Path, help="a folder of *.log files, or the varied log")
    parser.add_argument("--db", type=Path, required=True, help="look the logs up in this database")
    parser.add_argument("--megabytes", type=int, default=1000, help="the bundle's unpacked size")
    parser.add_argument("--bundle", type=Path, help="keep the bundle here, and use it again if it exists")
    parser.add_argument("--drain-megabytes", type=int, default=20, help="how much of it Drain3 reads")
    parser.add_argument("--earlier", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--earlier-db", type=Path, help="the same bugs, as that version wrote them")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    (varied if args.kind == "varied" else repetitive)(args)


if __name__ == "__main__":
    main()

"""Time the lookup of large logs, as a whole process, beside a peer in the same run.

    python benchmarks/bundle_scan.py repetitive LOG_FOLDER --db bugs.db --megabytes 1000
    python benchmarks/bundle_scan.py varied LOG_FILE --db bugs.db --drain-megabytes 1

repetitive: a .tar.gz repeats the folder's *.log files until it has the size asked for. Each copy gets other
times, process ids, addresses, hex ids and host names, but the same messages.

varied: one log whose lines differ in their words. varied_log.py writes one.

The peer is Drain3, with its default settings, on lines already in memory. With --earlier it is that revision
of bugkb.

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
from functools import partial
from itertools import count, cycle
from pathlib import Path
from typing import NamedTuple

from measuring import COMMAND, ROOT, python_in, release, show, watched

MB = 1_000_000
VARIABLE = re.compile(
    r"(?P<clock>\b\d\d:\d\d:\d\d(?:[.,]\d+)?)"
    r"|(?P<hex>\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{12,64}\b)"
    r"|(?P<number>\b\d{1,3}(?:\.\d{1,3}){3}\b|(?<=\[)\d+(?=\]:))"
    r"|(?P<host>(?<=:\d\d )[a-z][\w.-]+(?= \S+\[\d+\]: )|(?<=://)[a-z][\w.-]+)"
)


class Workload(NamedTuple):
    path: Path
    megabytes: float
    opening: bytes
    """The part that Drain3 reads."""


class Speed(NamedTuple):
    """In megabytes a second."""

    by_wall_time: float
    by_cpu_time: float
    peak_megabytes: float = 0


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


def repetitive(args: argparse.Namespace, scratch: Path) -> Workload:
    templates = [Template(path) for path in sorted(args.logs.glob("*.log")) if path.stat().st_size]
    if not templates:
        sys.exit(f"{args.logs} holds no *.log files")
    bundle = args.bundle or scratch / "bundle.tar.gz"
    if not bundle.exists():
        build_bundle(templates, args.megabytes * MB, bundle)
    with tarfile.open(bundle) as members:
        size = sum(member.size for member in members)
    opening = copies(templates, min(args.drain_megabytes * MB, size))
    return Workload(bundle, size / MB, b"\n".join(content for _, content in opening))


def varied(args: argparse.Namespace) -> Workload:
    with args.logs.open("rb") as log:
        opening = log.read(args.drain_megabytes * MB)
    return Workload(args.logs, args.logs.stat().st_size / MB, opening)


def time_lookup(workload: Workload, code: Path, db: Path) -> Speed:
    command = [*python_in(code, COMMAND), "lookup", "--db", db, "--file", workload.path]
    seconds, cpu_seconds, peak = watched(command, every=0.1)
    return Speed(workload.megabytes / seconds, workload.megabytes / cpu_seconds, peak)


def time_drain3(workload: Workload) -> Speed:
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    megabytes = len(workload.opening) / MB
    lines = workload.opening.decode(errors="replace").splitlines()
    miner = TemplateMiner(config=TemplateMinerConfig())
    start = time.perf_counter()
    cpu_start = time.process_time()
    for line in lines:
        miner.add_log_message(line)
    return Speed(megabytes / (time.perf_counter() - start), megabytes / (time.process_time() - cpu_start))


def report(workload: Workload, own_rounds: list[Speed], peer_rounds: list[Speed]) -> None:
    own = max(own_rounds)
    peer = max(peer_rounds)
    show(
        megabytes=workload.megabytes,
        mb_per_s=own.by_wall_time,
        peer_mb_per_s=peer.by_wall_time,
        ratio=own.by_wall_time / peer.by_wall_time,
        ratio_by_cpu_time=own.by_cpu_time / peer.by_cpu_time,
        cores_used=own.by_wall_time / own.by_cpu_time,
        peak_megabytes=max(one.peak_megabytes for one in own_rounds),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["repetitive", "varied"], nargs="?", default="repetitive")
    parser.add_argument("logs", type=Path, help="a folder of *.log files, or the varied log")
    parser.add_argument("--db", type=Path, required=True, help="look the logs up in this database")
    parser.add_argument("--megabytes", type=int, default=1000, help="the bundle's unpacked size")
    parser.add_argument("--bundle", type=Path, help="keep the bundle here, and use it again if it exists")
    parser.add_argument("--drain-megabytes", type=int, default=20, help="how much of it Drain3 reads")
    parser.add_argument("--earlier", help="a git revision, or a folder, of the release to compare with")
    parser.add_argument("--earlier-db", type=Path, help="the same bugs, if that release cannot read --db")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        workload = varied(args) if args.kind == "varied" else repetitive(args, scratch)
        time_peer = time_drain3
        if args.earlier:
            time_peer = partial(
                time_lookup, code=release(args.earlier, scratch), db=args.earlier_db or args.db
            )
        own_rounds = []
        peer_rounds = []
        for _ in range(args.rounds):
            own_rounds.append(time_lookup(workload, ROOT, args.db))
            peer_rounds.append(time_peer(workload))
    report(workload, own_rounds, peer_rounds)


if __name__ == "__main__":
    main()

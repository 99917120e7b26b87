import io

from ingest.logs import Scanner, scanner
from kb.search.read.logs import read_logs

QUIET = [f"2024-04-02 09:00:00 INFO step {number} done" for number in range(40_000)]
TRACE = ["java.lang.IllegalStateException: the shelf is sealed"]
TRACE += [f"\tat com.example.Shelf.step{number}(Shelf.java:9)" for number in range(40)]


def stream(lines):
    return io.BytesIO("\n".join(lines).encode())


def kept_of(lines):
    bundle = Scanner()
    bundle.feed(stream(lines), "a.log")
    bundle.signatures()
    return dict(bundle.surroundings.texts())["a.log"].decode().split("\n")


def test_a_trace_is_kept_whole_and_in_its_place_in_any_segment(monkeypatch):
    monkeypatch.setattr(scanner, "SEGMENT_BYTES", 300_000)
    lines = [*QUIET[:30_000], *TRACE, *QUIET[30_000:]]
    kept = kept_of(lines)
    assert kept[29_970:] == lines[29_970:30_151] and not any(kept[:29_970])


def test_a_flood_of_errors_leaves_room_for_a_trace(monkeypatch):
    monkeypatch.setattr(scanner, "ROOM_BYTES", 20_000)
    flood = [f"ERROR cannot open shelf {'x' * (n % 40 + 1)} {'y' * (n // 40 + 1)}" for n in range(1600)]
    kept = kept_of([*flood, *TRACE])
    assert kept[1600:] == TRACE and sum(map(len, kept)) < 20_000


def test_only_a_large_file_gets_an_excerpt_and_it_is_redacted():
    large = stream([*QUIET, "INFO password=hunter22hunter", *TRACE])
    small = stream(["ERROR cannot open the ledger"])
    large.name, small.name = "large.log", "small.log"
    logs = read_logs([large, small], None)
    [(name, text)] = logs.excerpts
    assert name == "large.log" and "hunter22" not in text and text.split("\n")[40_001:] == TRACE

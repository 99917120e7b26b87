import io
import tracemalloc
from dataclasses import replace

import pytest

from ingest.logs import (
    Scanner,
    cues,
    find_signatures,
    merge_signatures,
    scanner,
    shapes,
    tally,
)
from tests.logs.reading import scan, scan_stream

LOG = """I0304 10:11:12.123456 812 main.go:1] starting
E0304 10:11:12.123456 812 store.go:41] slow start: cannot mount the shared
volume of the ledger: secret not found
java.io.IOException: Broken pipe
\tat com.example.Store.write(Store.java:77)
\tat com.example.Main.main(Main.java:9)
"""
QUIET = "I0304 10:11:12.123456 812 main.go:1] waiting\n"


def word(number):
    return "".join("ghijklmnop"[int(digit)] for digit in str(number))


@pytest.mark.parametrize("chunk_bytes", [50, 333, 1000])
def test_chunk_boundaries_change_nothing(monkeypatch, chunk_bytes):
    monkeypatch.setattr(scanner, "BLOCK_BYTES", chunk_bytes)
    text = QUIET * 200 + "".join(QUIET * gap + LOG for gap in range(30))
    expected = [replace(one, file="a.log") for one in find_signatures(text)]
    assert [(one.line, one.count) for one in expected] == [(202, 30), (204, 30)]
    assert scan(text.encode()) == expected


@pytest.mark.parametrize(
    "data",
    [
        LOG.encode("utf-16"),
        LOG.encode("utf-8-sig"),
        LOG.replace("\n", "\r\n").encode(),
        LOG.replace("\n", "\r").encode(),
        bytes(20_000) + LOG.encode(),
    ],
    ids=["UTF-16", "BOM", "CRLF", "CR", "truncated while open"],
)
def test_encodings_and_line_breaks(data):
    assert scan(data) == scan(LOG.encode()) != []


def test_a_binary_file_is_skipped():
    assert scan(b"\x7fELF\2\1\1" + bytes(range(256)) * 4 + LOG.encode()) == []


def test_an_error_is_cited_where_it_first_stands():
    bundle = Scanner()
    for name, text in {"quiet.log": QUIET, "first.log": QUIET + LOG, "second.log": LOG}.items():
        bundle.feed(io.BytesIO(text.encode()), name)
    assert [(one.file, one.line, one.count) for one in bundle.signatures()] == [
        ("first.log", 3, 2),
        ("first.log", 5, 2),
    ]


def test_what_came_before_a_read_error_is_kept():
    class Cut(io.BytesIO):
        def read(self, size):
            if data := super().read(size):
                return data
            raise EOFError

    bundle = Scanner()
    with pytest.raises(EOFError):
        bundle.feed(Cut((LOG + QUIET * 300).encode()), "cut.log")
    assert len(bundle.signatures()) == 2


@pytest.mark.parametrize(
    ("template", "values", "expected"),
    [
        ("helper failed: exit status {}", (1, 2), 2),
        ("listener failed: {}", (123, 409, 504, 321), 3),
        ("sync ended with {} errors", (0, 3, 0), 1),
        ("invalid size {}x40", (0, 6), 2),
        ("upload failed #{}retry later", ("012", "345"), 2),
        ("lease of process {} was refused", (1234, 5678), 1),
    ],
)
def test_lines_of_one_shape_are_told_apart_by_their_digits(template, values, expected):
    lines = [f"Mar 04 10:11:12 node1 shop[812]: {template.format(value)}" for value in values]
    found = [one.text for one in scan("\n".join(lines).encode())]
    assert found == [
        one.text for one in merge_signatures(one for line in lines for one in find_signatures(line))
    ]
    assert len(found) == expected


@pytest.mark.parametrize(
    "unit", ["a", "error: ", "ping: local error: x ", 'File "a", line 1 AError: x ', "at a.b(c) "]
)
def test_only_the_beginning_of_a_10_mb_line_is_read(unit):
    text = f"{unit * (10_000_000 // len(unit))} E0304 10:11:12.1 1 a.go:1] hidden failure\n{LOG}"
    found = scan(text.encode())
    assert not any("hidden" in one.text for one in found)
    assert [one.line for one in found[-2:]] == [3, 5]


def test_memory_does_not_grow_with_the_number_of_distinct_lines(monkeypatch):
    monkeypatch.setattr(shapes, "CACHE_BYTES", 100_000)
    monkeypatch.setattr(cues, "CACHE_BYTES", 100_000)
    monkeypatch.setattr(scanner, "BYTES_BEFORE_WORKERS", 0)
    monkeypatch.setattr(scanner, "cores", lambda most: 1)
    monkeypatch.setattr(scanner, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(scanner, "SEGMENT_BYTES", 40_000)
    lines = (f"I0304 10:11:12.123456 812 main.go:1] served {word(n)} {'x' * 200}\n" for n in range(20_000))
    stream = io.BytesIO("".join(lines).encode())
    scan(LOG.encode())
    tracemalloc.start()
    try:
        scan_stream(stream, "a.log")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < stream.tell() / 5


def test_of_too_many_errors_the_first_and_last_are_kept(monkeypatch):
    monkeypatch.setattr(tally, "MAX_SIGNATURES", 100)
    found = scan("".join(f"ERROR cannot load {word(number)}\n" for number in range(1000)).encode())
    assert len(found) <= 100
    assert (found[0].line, found[-1].line) == (1, 1000)


def test_workers_give_what_one_process_gives(monkeypatch):
    passing = "=== RUN   TestA\nERROR provoked on purpose\n" + QUIET * 20 + "--- PASS: TestA (0.00s)\n"
    text = "".join(QUIET * 30 + LOG + passing + f"ERROR cannot load {word(n)}\n" for n in range(200))
    expected = [replace(one, file="a.log") for one in find_signatures(text)]
    monkeypatch.setattr(scanner, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(scanner, "SEGMENT_BYTES", 30_000)
    assert scan(text.encode()) == expected
    monkeypatch.setattr(scanner, "BYTES_BEFORE_WORKERS", 50_000)
    assert scan(text.encode()) == expected


def test_errors_are_found_while_lines_do_not_repeat(monkeypatch):
    monkeypatch.setattr(scanner, "BLOCK_BYTES", 20_000)
    text = "".join(
        f"INFO {word(n)}\n" if n % 500 else f"ERROR cannot load {word(n)}\n" for n in range(20_000)
    )
    assert [one.line for one in scan(text.encode())] == list(range(1, 20_000, 500))


def test_errors_are_counted_alike_while_the_cache_of_shapes_rests(monkeypatch):
    monkeypatch.setattr(shapes, "_TRIED_LINES", 20)
    monkeypatch.setattr(shapes, "_RESTING_LINES", 50)
    varied = "".join(f"ERROR cannot load {word(n)}\n" for n in range(40))
    text = varied + "".join(f"ERROR lease {n} has expired\n" for n in range(100, 200))
    assert [one.count for one in scan(text.encode())] == [1] * 40 + [100]


def test_a_line_that_only_opens_like_a_quiet_one_is_read():
    text = "2024-04-02 09:00:01 INFO started\n2024-04-02 09:00:02 INFORMER: cannot renew the lease\n"
    assert [one.line for one in scan(text.encode())] == [2]


def test_a_long_file_is_not_cut_within_a_trace(monkeypatch):
    monkeypatch.setattr(scanner, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(scanner, "SEGMENT_BYTES", 5000)
    assert [one.count for one in scan(((LOG + QUIET * 9) * 500).encode())] == [500, 500]


def test_where_no_process_can_start_this_one_does_the_work(monkeypatch):
    def refuse(most):
        raise OSError

    monkeypatch.setattr(scanner, "start_workers", refuse)
    monkeypatch.setattr(scanner, "BYTES_BEFORE_WORKERS", 0)
    monkeypatch.setattr(scanner, "SEGMENT_BYTES", 10)
    bundle = Scanner()
    for name in "abc":
        bundle.feed(io.BytesIO(LOG.encode()), name)
    assert [(one.file, one.count) for one in bundle.signatures()] == [("a", 3), ("a", 3)]


@pytest.mark.parametrize(
    "message",
    [
        "java.io.IOException: Stale lease",
        "E0304 10:11:12.123456 812 a.go:1] cannot renew the lease",
        "W0304 10:11:12.123456 812 a.go:1] cannot renew the lease",
        'level=error msg="cannot renew the lease"',
        '{"level":"error","msg":"cannot renew the lease"}',
        'fatal: [n1]: FAILED! => {"msg": "cannot renew the lease"}',
    ],
)
def test_an_error_inside_a_line_at_level_info_is_found(message):
    assert len(scan(f"2024-04-02 09:00:01 INFO {message}".encode())) == 1


def test_an_exception_without_a_trace_may_be_followed_by_many_quiet_blocks():
    log = b"java.lang.IllegalStateException: the shelf is sealed\n" + b"INFO nothing happened\n" * 60_000
    assert [(found.line, found.kind) for found in scan_stream(io.BytesIO(log), "a.log")] == [(1, "error")]

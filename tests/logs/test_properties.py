import io
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from ingest.logs import compare, explain_signature, find_signatures, mask, split_prose
from tests.logs.reading import scan_stream

PIECES = [
    *(
        "Mar 04 10:11:12 node1 shop[812]: ",
        "E0304 10:11:12.123456 812 a.go:1] ",
        "level=error msg=",
        "ERROR ",
        "> ",
    ),
    *(
        "error: ",
        "Caused by: ",
        "failed",
        "status ",
        "exit code ",
        "java.io.IOException",
        "at a.B.c(B.java:1)",
        "#0 ",
    ),
    *(
        "10.0.0.1",
        "a.example.com",
        "https://",
        "0x1f",
        "deadbeef12",
        "-x7k2l",
        "/tmp/",
        "409",
        "5s",
        "1",
        "<n>",
    ),
    *('{"msg":"', "{code}", "\x1b[0m", "\ud800", "\0", "é", *" \t\n\"'\\:=.,/-()[]"),
]
log_like = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join)

labels = st.text("abcdefxyz0123456789", min_size=1, max_size=8)
hosts = st.builds("{}-{}.example.com".format, labels, labels)
runs = st.fixed_dictionaries(
    {
        "time": st.datetimes().filter(lambda time: time.year > 1000),
        "host": hosts,
        "peer": hosts,
        "pid": st.integers(1, 4_000_000),
        "ip": st.ip_addresses(v=4),
        "port": st.integers(1, 65535),
        "uuid": st.uuids(),
        "digest": st.binary(min_size=32, max_size=32).map(bytes.hex),
        "suffix": st.text("bcdfgjkmnqrvwxz", min_size=5, max_size=5),
        "seconds": st.integers(0, 9999),
    }
)
RUN = """{time:%b %d %H:%M:%S} {host} shop[{pid}]: E{time:%m%d %H:%M:%S.%f} {pid} a.go:{port}] dial tcp {ip}:{port}: i/o timeout
time="{time:%Y-%m-%dT%H:%M:%SZ}" level=error msg="cannot pull https://{peer}/v2/shop@sha256:{digest} after {seconds}s"
{time:%Y-%m-%d %H:%M:%S},123 ERROR com.example.Lease: lease {uuid} of {peer} expired at {time:%Y-%m-%d %H:%M:%S}
{time:%m-%d %H:%M:%S}.123 {pid} {pid} E Shop: pod web-{suffix} cannot write /tmp/run{pid}/state.db, pid={pid}
"""
SIGNATURES = [
    "dial tcp <ip>: i/o timeout",
    "cannot pull https://<host>/v2/shop@sha256:<hex> after <duration>",
    "lease <uuid> of <host> expired at <time>",
    "pod web-<id> cannot write <path>/state.db, pid=<id>",
]


@given(log_like)
def test_masking_is_idempotent(line):
    assert mask(mask(line)) == mask(line)


@given(runs)
def test_signatures_are_blind_to_times_hosts_and_ids(run):
    assert [one.text for one in find_signatures(RUN.format(**run))] == SIGNATURES


@given(st.lists(runs, min_size=2, max_size=4))
def test_a_scan_is_as_blind(several):
    found = scan_stream(io.BytesIO("".join(RUN.format(**run) for run in several).encode()), "a.log")
    assert [(one.text, one.count) for one in found] == [(text, len(several)) for text in SIGNATURES]


@given(log_like)
def test_any_text_is_read(text):
    for found in find_signatures(text):
        assert all(step.strip() for step, _ in explain_signature(found))
        assert compare(found.text, found.text).same
    assert {line for part in split_prose(text) for line in part.splitlines()} <= {*text.splitlines()}


@given(log_like)
def test_a_stream_and_a_text_agree(text):
    text = "A first line that shows the file to be text.\n" * 200 + text
    found = scan_stream(io.BytesIO(text.encode(errors="replace")), "a.log")
    assert [replace(one, file=None) for one in found] == find_signatures(text)

"""One failure gives one signature, however it was printed, wrapped or asked about."""

import io
import json

import pytest

from ingest.logs import compare, find_signatures
from tests.logs.reading import scan_stream

MESSAGE = "ledger segment is newer than its own checkpoint"
PYTHON = """Traceback (most recent call last):
  File "/usr/lib/shop/main.py", line 51, in run
    raise ValueError("failed: no such thing")
  File "/usr/lib/shop/pools.py", line 18, in capacity
    return max(sizes)
shop.EmptyPool: the pool has no devices"""
JAVA = "java.io.IOException: Stale lease\n\tat com.example.Store.write(Store.java:77)\n\tat com.example.Main.main(Main.java:9)"
GO = """panic: ledger is negative

goroutine 21 [running]:
example.com/shop.(*Cursor).Advance(0xc00011e000)
\t/src/cursor.go:88 +0x1d4
example.com/shop.Replay(0xc00011e000)
\t/src/replay.go:40 +0x65"""


def texts(text):
    found = [signature.text for signature in find_signatures(text)]
    assert [signature.text for signature in scan_stream(io.BytesIO(text.encode()), "a.log")] == found
    return found


@pytest.mark.parametrize(
    "template",
    [
        "I get Error: {} any idea?",
        "Error: {}. Any ideas? Thanks",
        "Hi, I'm getting this error: {} when I restore a backup",
        "Has anyone seen ERROR: {}?",
        "The nightly restore stops with Error: {} - what am I doing wrong?",
        "what does Error: {} mean?",
        'I get "Error: {}" any idea?',
        "we see 2024-04-02 09:00:01 ERROR {} on our cluster",
    ],
)
def test_the_words_of_a_person_add_nothing(template):
    assert texts(template.format(MESSAGE)) == [MESSAGE]


@pytest.mark.parametrize(
    "message", ["unknown flag --al, did you mean --all?", 'cannot parse "and I said so" as a date']
)
def test_a_programs_own_question_stays(message):
    assert texts(f"Error: {message}") == [message]


def go_events(text, test="TestReplay", end="fail", width=1000):
    pieces = [line[at : at + width] for line in text.splitlines(True) for at in range(0, len(line), width)]
    events = [*({"Action": "output", "Output": piece} for piece in pieces), {"Action": end}]
    return "".join(json.dumps(e | {"Package": "shop", "Test": test}, separators=",:") + "\n" for e in events)


def in_parts(text, part, last):
    return "".join(
        part(line[:20]) + last(line[20:]) if line[20:] else last(line) for line in text.split("\n")
    )


def docker(piece):
    return (
        json.dumps({"log": piece, "stream": "stderr", "time": "2024-04-02T09:00:01Z"}, separators=",:") + "\n"
    )


WRAPPERS = {
    "syslog": lambda text: "Apr  2 09:00:01 n1 shop[71]: " + text.replace("\n", "#012").replace("\t", "#011"),
    "go test -json": lambda text: go_events(text + "\n"),
    "go test -json, split": lambda text: go_events(text + "\n", width=30),
    "JSON": lambda text: json.dumps({"level": "error", "msg": text}),
    "escapes": lambda text: "2024-04-02 09:00:01 ERROR " + json.dumps(text)[1:-1],
    "Python's repr": lambda text: "2024-04-02 09:00:01 ERROR " + repr(text)[1:-1],
    "Compose": lambda text: "".join(f"shop-api  | {line}\n" for line in text.split("\n")),
    "XML": lambda text: text.replace('"', "&quot;").replace("\n", "&#10;"),
    "CRI": lambda text: in_parts(
        text, "2024-04-02T09:00:01.1Z stderr P {}\n".format, "2024-04-02T09:00:01.1Z stderr F {}\n".format
    ),
    "Docker": lambda text: in_parts(text, docker, lambda piece: docker(piece + "\n")),
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.parametrize("trace", [PYTHON, JAVA, GO], ids=["Python", "Java", "Go"])
def test_a_trace_that_a_wrapper_encoded_or_split(trace, wrap):
    assert texts(wrap(trace)) == texts(trace) != []


def test_go_events_keep_their_line_numbers_and_drop_passing_tests():
    log = go_events("Error: provoked on purpose\n", "TestBad", "pass") + go_events(GO + "\n")
    assert [(found.line, found.kind) for found in find_signatures(log)] == [(3, "trace")]


DENIAL = "avc:  denied  {{ {} }} for  pid={} comm=shop name=a{}.key scontext=system_u:system_r:shop_t:s0 tcontext={}:object_r:{}:s0:c1,c2 tclass=file"


def test_denials_of_other_types_conflict():
    [one], [other] = (texts(DENIAL.format("read", 1, 1, "system_u", kind)) for kind in ("cert_t", "etc_t"))
    assert compare(one, other).conflict


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("upload was refused, request id: {}", "7KQ2ZPXWMB4TRHJD", "req_aZk29Qp"),
        ("upload was refused (RequestId={})", "qTxWmbReLko", "x81-77a"),
        ("lease {} was refused", "aZ3kQpXwLmTrBv", "Rt7YqWnKsPdLgH"),
        ("lease {} was refused", "V1StGXR8_Z5jdHi6B-myT", "QWxhZGRpbjpvcGVuIHNlc2FtZQ=="),
        ("cannot remove pip-install-{}/lxml", "ab_x9kqz", "qwertyui"),
        ("cannot remove /var/cache/.ledger.{}", "Ab3xQz", "pLk9Wr"),
        ("namespace ci-op-{} is stuck", "x7k2pq9a", "abxhtiwe"),
        ("cannot read {}/src/cart.c", "/var/lib/jenkins/workspace/shop", "/__w/shop/shop"),
        ("cannot run {}/bin/shopd", "/usr/local", "/home/ann/.local"),
        ("cannot load {}/site-packages/shop/core.py", "~/.venv/lib/python3.9", ".tox/py312/lib/python3.12"),
        ("SELinux is preventing {}shopd from read access on the file a.key", "/usr/sbin/", ""),
        ("cannot remove build/{}/a.o", "tmpab_x9kqz", "tmpqwertyui"),
        ("cannot cast com.example.Pallet{}", "$HibernateProxy$qTxWmbRe", "$$EnhancerBySpringCGLIB$$1a2b3c4d"),
        ("cannot cast com.example.Pallet{}", "$MockitoMock$81723", "_$$_jvst1a2_3"),
        ("cannot call jdk.proxy2.$Proxy{}.save", "12", "187"),
        ("cannot load {}/libshop.so", "/usr/lib64", "/opt/shop-2/lib"),
        (
            "cannot load {}/shop/core.py",
            "/usr/lib/python3.9/site-packages",
            "/home/ann/venv/lib/python3.12/site-packages",
        ),
        ("cannot load {}/index.js", "/data/jobs/a/node_modules/shop", "/srv/shop/node_modules/shop"),
        (
            "RecursionError: maximum recursion depth exceeded{}",
            " in comparison",
            " while calling a Python object",
        ),
    ],
)
def test_what_each_run_or_installation_makes_anew(template, one, other):
    assert texts("ERROR " + template.format(one)) == texts("ERROR " + template.format(other)) != []


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("write was aborted (SQLSTATE {})", "42P01", "42703"),
        ("write was aborted: Msg {}, Level 16", "2627", "1205"),
        ("write was aborted ({})", "0x80070005", "0x80004005"),
        ("write was aborted, ret={}", "-110", "-105"),
        ("write was aborted, GetLastError()={}", "50", "32"),
        ("write was aborted: error:{}:SSL routines", "0A000086", "0A000126"),
        ("the chart has no value for {}", "shop.cache.local", "shop.queue.internal"),
        ("cannot resolve placeholder '{}'", "shop.mail.net", "shop.db.cloud"),
        ("cannot set {} in the sandbox", "net.ipv4.ip_forward", "net.ipv6.ip_forward"),
        ("cannot find {} in the assembly", "Shop.V1.Cart", "Shop.V2.Cart"),
        ("cannot load /app/node_modules/{}/index.js", "till", "cart"),
    ],
)
def test_a_code_or_a_name_tells_two_failures_apart(template, one, other):
    first, second = texts("".join(f"ERROR {template.format(value)}\n" * 3 for value in (one, other)))
    assert not compare(first, second).same


def test_a_plain_name_is_a_host_in_talk_of_the_network():
    assert texts("ERROR cannot reach db.shop.internal") == ["cannot reach <host>"]


def java(header, *frames):
    return header + "".join(f"\n\tat com.example.{frame}(A.java:1)" for frame in frames)


def test_a_recursion_of_which_one_round_is_pasted():
    cycle = ["Tariff.resolve", "Zone.parent", "Region.fallback"]
    long, short = (texts(java("java.lang.StackOverflowError", *f)) for f in (cycle * 5, (cycle * 2)[1:5]))
    assert short == long


def test_a_recursion_that_dotnet_folded():
    trace = "Stack overflow.\nRepeat 19000 times:\n{0}\n   at Shop.{1}()\n   at Shop.{2}()\n{0}\n   at Shop.Main()"
    for cycle in (("Zone.Up", "Rate.Get"), ("Rate.Get", "Zone.Up")):
        assert texts(trace.format("-" * 32, *cycle)) == [
            "Stack overflow | at Shop.Rate.Get | at Shop.Zone.Up"
        ]


@pytest.mark.parametrize("at", ["bei", "à", "kohteessa", "a következő helyen:", "場所"])
def test_translated_frames_without_their_source_files(at):
    trace = f"Unbehandelte Ausnahme: Shop.SealedException: zu\nName: a\n   {at} Shop.Cart.Add()\n   {at} Shop.Pay()"
    assert texts(trace) == ["Shop.SealedException: zu | at Shop.Cart.Add | at Shop.Pay"]


def test_a_generated_class_in_a_frame():
    assert texts(java("a.LazyException: no session", "Pallet$HibernateProxy$qTxWmbRe.weight")) == [
        "a.LazyException: no session | at com.example.Pallet.weight"
    ]


def test_a_recursion_cut_at_another_frame():
    cycle = ["Tariff.resolve", "Zone.parent", "Region.fallback", "Carrier.defaults"] * 4
    cuts = [cycle, cycle[2:], ["Cache.hash", *cycle[1:]]]
    assert len({texts(java("java.lang.StackOverflowError", *frames))[0] for frames in cuts}) == 1
    assert len({texts(java("java.lang.NullPointerException", *frames))[0] for frames in cuts}) == 3


@pytest.mark.parametrize(
    ("message", "at", "place"),
    [
        ("Der Objektverweis wurde nicht festgelegt.", "bei", "in C:\\src\\Cart.cs:Zeile 4."),
        ("La référence n'est pas définie.", "à", "dans C:\\src\\Cart.cs:ligne 4"),
        ("未将对象引用设置到对象的实例。", "在", "位置 C:\\src\\Cart.cs:行号 4"),
    ],
)
def test_a_trace_in_a_translated_runtimes_words(message, at, place):
    trace = "System.NullReferenceException: {0}\n   {1} Shop.Cart.Add(Item item) {2}\n   {1} Shop.{3}.Pay()"
    [english] = texts(trace.format("Object reference not set to an instance of an object.", "at", "", "Till"))
    assert compare(*texts(trace.format(message, at, place, "Till")), english).same
    assert not compare(*texts(trace.format(message, at, place, "Desk")), english).same


@pytest.mark.parametrize("order", [("Put", "Get"), ("Get", "Put")])
def test_a_data_race_is_its_two_accesses_in_either_order(order):
    stack = "  runtime.mapassign()\n      /go/map.go:1 +0x0\n  example.com/shop.(*Cache).{}()\n      /src/c.go:9 +0x4\n"
    stack += "  example.com/shop.Serve.func1()\n      /src/s.go:9 +0x4\n\n"
    report = (
        f"WARNING: DATA RACE\nWrite at 0x00c000012345 by goroutine 7:\n{stack.format(order[0])}"
        f"Previous read at 0x00c000012345 by goroutine 8:\n{stack.format(order[1])}"
        f"Goroutine 7 (running) created at:\n{stack.format('Start')}"
    )
    assert texts(report) == [
        "DATA RACE | at example.com/shop.(*Cache).Get | at example.com/shop.(*Cache).Put"
    ]


@pytest.mark.parametrize(
    "handler",
    [
        ["raise", "abort", "report_and_die", None],
        ["write_minidump", "shop::CrashHandler::Run"],
        ["llvm::sys::PrintStackTrace", "SignalHandler", "__restore_rt"],
    ],
)
def test_a_crash_handlers_frames_are_dropped(handler):
    lines = [
        f"0x00007f11 in {name} () at a.c:1" if name else "<signal handler called>"
        for name in [*handler, "lookup", "shape"]
    ]
    assert texts("\n".join(f"#{n}  {line}" for n, line in enumerate(lines))) == [
        "Stack trace | at lookup | at shape"
    ]


@pytest.mark.parametrize(
    "frame",
    ["    @     0x7f1122334455 {1}()", " {0}: ({1}(int)+0x1a9) [0x55d1a2b3c4d5]"],
    ids=["glog", "Ceph"],
)
def test_a_stack_that_a_programs_own_handler_prints(frame):
    names = ["google::(anonymous namespace)::FailureSignalHandler", "Cart::Add", "Till::Pay"]
    stack = "\n".join(frame.format(*numbered) for numbered in enumerate(names, 1))
    assert texts(stack) == ["Stack trace | at Cart::Add | at Till::Pay"]


def test_a_go_panic_handlers_frames_are_dropped():
    handler = (
        "example.com/shop.logAndRethrow(0x1)\n\t/src/r.go:1 +0x1\npanic({0x1, 0x2})\n\t/go/panic.go:1 +0x1\n"
    )
    assert texts(GO.replace("]:\n", f"]:\n{handler}")) == texts(GO)

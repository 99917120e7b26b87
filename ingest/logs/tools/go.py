"""Go's runtime and race detector, `go test`, and the assertions of testify."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from ahocorasick_rs import BytesAhoCorasick

from ingest.logs.accounts import as_error_line, first_match
from ingest.logs.console import console_lines
from ingest.logs.model import ALWAYS, PADDING, FailedTest, Frame, Join, Marker, RecordKind, RunnerOutput, Tool
from ingest.logs.tools.native import compiled_frame, with_next_line
from ingest.logs.vocabulary import Lazy

_CALL = Lazy(
    r"(?!\d)((?:[\w.~%-]++/)*+[\w%-]++"  # example.com/shop/cart
    r"(?:\.\(\*?[\w.\[\]]++\))?"  # .(*Cart)
    r"(?:\.[\w-]*+(?:\[\.\.\.\])?)*+)"  # .Add
    r"\((?:0x|\{|\.\.\.|\)|_)"  # (0xc000123000
)


def _read_frame(message: str) -> Frame | None:
    found = message.endswith(")") and _CALL.re.match(message)
    return compiled_frame(found[1], "go") if found and ("." in found[1] or found[1] == "panic") else None


GO = Tool(
    cues={"goroutine": ALWAYS, "race": r"DATA RACE|data race"},
    headings=("goroutine ",),
    read_frame=_read_frame,
    markers=(
        Marker(r"[Gg]oroutine .*\[running", RecordKind.RUNNING_THREAD),  # goroutine 17 [running]:
        Marker(r"[Gg]oroutine ", RecordKind.THREAD),
        Marker(r"DATA RACE", RecordKind.RACE),
        Marker(r"Previous (?:read|write) at 0x", RecordKind.RACE_SECOND_ACCESS),
    ),
    crashes=(r"^panic", r"^fatal error: "),
)

_HAS_EVENTS = BytesAhoCorasick([b'"Action":'])  # It is vectorised, and so ten times as fast as `in`.
_EVENT = re.compile(rb'\{(?:"Time":"[^"]++",|"ImportPath":"[^"]++",)?"Action":"')


def _without_json_events(block: bytes) -> bytes:
    """What `go test -json` would have printed as text, without the tests that passed."""
    if not _HAS_EVENTS.find_matches_as_indexes(block):
        return block
    lines = block.split(b"\n")
    events = list(_events(lines))
    failed = {test for _, test, action, _ in events if action == "fail"}
    passed = {test for _, test, action, _ in events if action in ("pass", "skip")} - failed
    unfinished: dict[str, int] = {}
    for index, test, _, output in events:
        lines[index] = PADDING
        if isinstance(output, str) and test not in passed:
            first = unfinished.pop(test, index)
            # Line breaks are escaped as syslog does, since the lines must keep their numbers.
            text = output.removesuffix("\n").replace("\n", "#012")
            lines[first] = lines[first].removeprefix(PADDING) + text.encode(errors="replace")
            if not output.endswith("\n"):
                unfinished[test] = first
    return b"\n".join(lines)


def _events(lines: list[bytes]) -> Iterator[tuple[int, str, str, object]]:
    """The index of each line that is an event, with its test, its action and its output."""
    for index, line in enumerate(lines):
        if start := _EVENT.search(line):
            with suppress(ValueError, RecursionError):
                event = json.loads(line[start.start() :])
                test = f"{event.get('Package')} {event.get('Test')}"
                yield index, test, event["Action"], event.get("Output")


_NAMES_TEST = Lazy(  # === RUN   TestPay, or --- FAIL: TestPay
    r"(?P<margin>.{0,40}? |)(?:=== (?:RUN|CONT|NAME)|--- (?:(?P<failed>FAIL)|PASS|SKIP):) ++(?P<name>\S++)"
)
_PACKAGE_FAILED = Lazy(r"FAIL\t\S++\t[\d.]++s$")  # FAIL<tab>example.com/shop<tab>0.012s
_PANIC_LINES = 200


def parents_of(tests: Collection[str]) -> set[str]:
    """The tests that hold these as subtests. Go fails a test along with its subtests."""
    return {name[:at] for name in tests for at, letter in enumerate(name) if letter == "/"}


def _failed_tests(text: str) -> Iterator[RunnerOutput]:
    yield from _timed_out(text)
    if "--- FAIL: " not in text:
        return
    lines = text.split("\n")
    messages, failed_at = _messages_of_tests(lines)
    parents = parents_of(failed_at)
    tests = [
        FailedTest(name, "\n".join(messages[name].values()) or "Failed", min(messages[name], default=line))
        for name, line in failed_at.items()
        if messages[name] or name not in parents
    ]
    of_tests = {number for name, line in failed_at.items() for number in (line, *messages[name])}
    of_packages = {number for number, line in enumerate(lines, 1) if _PACKAGE_FAILED.re.search(line)}
    if tests:
        yield RunnerOutput(of_tests | of_packages, tests)


def _messages_of_tests(lines: list[str]) -> tuple[dict[str, dict[int, str]], dict[str, int]]:
    """Each test's messages by their line, and the line on which each failed test is said to have failed.

    The messages are indented below a line that names the test: its start with -v, else its result.
    """
    messages: dict[str, dict[int, str]] = {}
    failed_at: dict[str, int] = {}
    current = None
    margin = 0
    panic_end = 0
    for number, line in enumerate(lines, 1):
        if found := _NAMES_TEST.re.match(line):
            current = messages.setdefault(found["name"], {})
            margin = len(found["margin"].rstrip()) + 1 if found["margin"].strip() else 0
            panic_end = 0
            if found["failed"]:
                failed_at.setdefault(found["name"], number)
        elif current is not None:
            message = line[margin:]
            if message.startswith("panic: "):
                panic_end = number + _PANIC_LINES
            if message.startswith(("FAIL", "exit status", "ok ", "PASS")):
                current = None
            elif message.startswith("    ") or number < panic_end:
                current[number] = message
    return messages, failed_at


_TIMEOUT = Lazy(r"panic: test timed out after ")
_DUMP_END = Lazy(r"FAIL\b|exit status ")
_STILL_RUNNING = Lazy(r"\s++(\S++) \([\dhms.]++\)$")  # TestPay (10m0s)
_TEST_CALL = Lazy(r"\S*\.(Test\w*+)(?:\.func[\d.]++)?\(")  # example.com/shop.TestPay(0xc000123000)


def _timed_out(text: str) -> Iterator[RunnerOutput]:
    """The panic is the timer's, and no test is said to have failed. All goroutines are dumped below it."""
    lines = console_lines(text) if "panic: test timed out" in text else ()
    end = 0
    while (start := first_match(_TIMEOUT, lines, end)) is not None:
        end = first_match(_DUMP_END, lines, start) or len(lines)
        heading, *stacks = "\n".join(lines[start:end]).split("\n\n")
        # Since Go 1.20 the panic lists the tests. Before that, only their stacks show them.
        listed = [found[1] for line in heading.split("\n") if (found := _STILL_RUNNING.re.match(line))]
        hanging = {name: stack for stack in stacks if (name := _test_in(stack.split("\n")))}
        parents = parents_of(listed)
        names = [name for name in listed if name not in parents] or list(hanging)
        tests = [
            FailedTest(name, f"{lines[start]}\n\n{hanging.get(name.partition('/')[0], '')}", start + 1)
            for name in names
        ]
        if tests:
            yield RunnerOutput(range(start + 1, end + 2), tests)


def _test_in(stack: Sequence[str]) -> str | None:
    """The test whose goroutine this is, unless that only waits for its turn."""
    if any(line.startswith("testing.(*T).Parallel(") for line in stack):
        return None
    tests = [found[1] for line in stack if (found := _TEST_CALL.re.match(line))]
    return next((name for name in tests if name != "TestMain"), None)


_CONTINUED = r".*+(?:\n *+\t ++\t.*+)*+"
_TESTIFY_ASSERTION = Lazy(
    r"(?m)^(?: *+[\w-]++\.go:\d++: *+\n)?"  # cart_test.go:41:
    rf"[ \t]*+Error Trace:{_CONTINUED}\n"
    rf"[ \t]*+Error: *+\t(?:Received unexpected error:)?({_CONTINUED})"
)


GO_TEST = Tool(
    cues={
        "run": r"= RUN",
        "cont": r"=== CONT",
        "name": r"=== NAME",
        "pass": r"PASS",
        "skip": r"--- SKIP",
        "test go": r"_test\.go:0",
    },
    envelope=_without_json_events,
    joins=(Join(":", r"\tReceived unexpected error:$", with_next_line),),
    fresh_starts=(r"=== RUN +[^\s/]+(?:$|\\n)",),
    markers=(
        Marker(r"=== RUN ++(?P<name>\S++)$", RecordKind.SECTION),
        Marker(r"=== (?:CONT|NAME) ++(?P<name>\S++)$", RecordKind.SECTION_RESUMED),
        Marker(r"--- (?:PASS|SKIP): (?P<name>\S++)", RecordKind.HARMLESS),
        Marker(r"--- FAIL: ", RecordKind.SECTION),
    ),
    lead_ins=(
        r"received unexpected error:\s++",
        r"\w{1,100}_test\.go:\d++: (?=.{0,300}\b(?:want|expected)\b)",  # cart_test.go:41: got 3, want 4
    ),
    diagnostics=(r"--- FAIL: ",),
    aftermath=(r"FAIL(?:\s|$)",),
    failed_tests=_failed_tests,
    condense=lambda details: _TESTIFY_ASSERTION.re.sub(lambda found: as_error_line(found[1]), details),
)

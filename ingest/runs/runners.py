"""The failed tests in a job's log, as pytest, unittest and `go test` print them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from ingest.logs.vocabulary import Lazy
from ingest.runs.declaring import declared
from ingest.runs.model import Incident

_BANNERS = ("= FAILURES =", "= ERRORS =")
_COLOUR = Lazy(r"\x1b\[[\d;]*+m")
_HEADING = Lazy(r"_++ (?:ERROR (?:collecting|at \w++ of) )?([^\s_].*|_\S.*) _++")
_SECTION = Lazy(r"={3,}+ (.{1,100}) ={3,}+")
_RAISED = Lazy(r"E {3,}(.*)")
_END = Lazy(r"=* ?\d++ (?:failed|passed|errors?)\b.* in \d")
_UNITTEST = Lazy(
    r"(?m)^(?P<margin>.{0,40}?)={70}\n.{0,40}?(?:FAIL|ERROR): (?P<test>\w++) \((?P<group>[\w.]++)\).*+\n"
    r"(?:.*+\n)??.{0,40}?-{70}\n(?P<details>(?:(?!.{0,40}?(?:={70}|-{70})$).*+\n)++)"
)
_UNITTEST_TOTAL = Lazy(r"FAILED \((?:failures|errors)=")
_GO_TEST = Lazy(r"(.{0,40}? |)(?:=== (?:RUN|CONT|NAME)|--- (?:(FAIL)|PASS|SKIP):) ++(\S++)")
_GO_PACKAGE = Lazy(r"FAIL\t\S++\t[\d.]++s$")
_GO_PANIC_LINES = 200


class Account(NamedTuple):
    lines: Collection[int]
    """Their numbers in the log, from 1."""
    failures: list[Incident]


def raised_lines(details: list[str]) -> list[str]:
    """Of a failure's details, those that pytest marks as the exception."""
    return [found[1] for line in details if (found := _RAISED.re.match(line))]


def accounts(text: str, file: str | None) -> Iterator[Account]:
    if any(banner in text for banner in _BANNERS):
        yield from _of_pytest(_COLOUR.re.sub("", text).split("\n"), file)
    if _UNITTEST_TOTAL.re.search(text):
        yield from _of_unittest(text, file)
    if "--- FAIL: " in text:
        yield _of_go(text.split("\n"), file)


def _of_unittest(text: str, file: str | None) -> Iterator[Account]:
    for found in _UNITTEST.re.finditer(text):
        first, last = (text.count("\n", 0, at) for at in found.span())
        details = "\n".join(line[len(found["margin"]) :] for line in found["details"].split("\n"))
        name = f"{found['group'].removesuffix('.' + found['test'])}.{found['test']}"
        yield Account(range(first + 1, last + 1), [declared("test", name, details, file, first + 2)])


def _of_go(lines: list[str], file: str | None) -> Account:
    """A test's messages are indented below a line that names it: its start with -v, else its result."""
    said: dict[str, dict[int, str]] = {}
    failed: dict[str, int] = {}
    own, margin, panic_end = None, 0, 0
    for number, line in enumerate(lines, 1):
        if found := _GO_TEST.re.match(line):
            own, panic_end = said.setdefault(found[3], {}), 0
            margin = len(found[1].rstrip()) + 1 if found[1].strip() else 0
            if found[2]:
                failed.setdefault(found[3], number)
        elif own is not None:
            message = line[margin:]
            if message.startswith(("panic: ", "FAIL", "exit status", "ok ", "PASS")):
                panic_end = number + _GO_PANIC_LINES if message.startswith("panic: ") else 0
                own = own if panic_end else None
            if own is not None and (message.startswith("    ") or number < panic_end):
                own[number] = message
    parents = {name[:at] for name in failed for at, letter in enumerate(name) if letter == "/"}
    failures = [
        declared("test", name, "\n".join(said[name].values()) or "Failed", file, next(iter(said[name]), line))
        for name, line in failed.items()
        if said[name] or name not in parents
    ]
    told = {number for name, line in failed.items() for number in (line, *said[name])}
    totals = {number for number, line in enumerate(lines, 1) if _GO_PACKAGE.re.search(line)}
    return Account(told | totals if failures else (), failures)


def _of_pytest(lines: list[str], file: str | None) -> Iterator[Account]:
    """It lists the tests' source code, whose strings are no errors."""
    at = 0
    while at < len(lines):
        start, at = at, at + 1
        if not any(banner in lines[start] for banner in _BANNERS):
            continue
        margin = lines[start].find("==")  # A CI runner puts the time before each line.
        while at < len(lines) and not _END.re.match(lines[at - 1][margin:]):
            at += 1
        body = [line[margin:].rstrip() for line in lines[start:at]]
        # Without its last line, the account is cut off, and what follows it is another program's.
        if not _END.re.match(body[-1]):
            return
        if failures := list(_failures(body, file, start + 1)):
            yield Account(range(start + 1, at + 1), failures)


def _failures(body: list[str], file: str | None, first_line: int) -> Iterator[Incident]:
    headings, section = {}, ""
    for at, written in enumerate(body):
        if found := _SECTION.re.fullmatch(written):
            section = found[1]
        elif section in ("FAILURES", "ERRORS") and (found := _HEADING.re.fullmatch(written[:1000])):
            headings[at] = found[1]
    starts = list(headings)
    for start, end in zip(starts, [*starts[1:], len(body)], strict=False):
        own = body[start + 1 : end]
        own = own[: next((at for at, line in enumerate(own) if line.startswith(("---", "==="))), None)]
        line = first_line + start + next((at for at, said in enumerate(own, 1) if _RAISED.re.match(said)), 0)
        yield declared("test", headings[start], "\n".join(raised_lines(own) or own), file, line)

"""Python's tracebacks, and the test runners pytest and unittest."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from ingest.logs.model import (
    ALWAYS,
    PASSES,
    FailedTest,
    Frame,
    Marker,
    Prefix,
    RecordKind,
    RunnerOutput,
    Tool,
)
from ingest.logs.vocabulary import Lazy

PYTHON_EXCEPTION = Lazy(r"(?:\w++\.)*+(?:[A-Z]\w++|error|timeout|gaierror)(?:: |:?$)")
"""The last line of a traceback, such as "shop.NoHost: db". Its type need not end in Error."""
_FRAME = Lazy(  # File "/app/db.py", line 3, in connect
    r'File "(?P<path>[^"]{1,400})", line \d++(?:(?P<comma>,?) in (?P<function>\S{1,200}+))?'
)


def _read_frame(message: str) -> Frame | None:
    if not message.startswith('File "') or not (found := _FRAME.re.match(message)):
        return None
    path = found["path"].replace("\\", "/").removesuffix("/__init__.py")
    module = path.rpartition("/")[2].removesuffix(".py")
    name = "" if module.startswith("<") else f"{module}.{found['function'] or '<module>'}"
    # After a crash, faulthandler lists every thread with its innermost call first, as Go does.
    return Frame(name, "go" if found["comma"] == "" else "python")


def is_exception_group(message: str) -> bool:
    """A group is no failure of its own: its members are."""
    return message.endswith((" sub-exception)", " sub-exceptions)"))


PYTHON = Tool(
    cues={"traceback": ALWAYS, "py": r'\.py", line 0++ in ', "current": r"Current thread 0x"},
    prefixes=(
        # The members of an exception group are drawn beside a line: | KeyError: 'price'
        Prefix(
            "exception-group",
            "|+",
            r"[|+] (?:Exception Group (?=Traceback)"
            r"|(?= *+File \"|Traceback|(?:\w++\.)*+[A-Z]\w++(?:: [^|]*+)?$))",
        ),
    ),
    headings=("Traceback",),
    record_starts=(r"Traceback \(most", r'File "[^"]{1,300}+", line \d'),
    read_frame=_read_frame,
    markers=(
        Marker(r"Traceback \(most recent call last\)", RecordKind.TRACEBACK),
        Marker(r"Current thread 0x", RecordKind.RUNNING_THREAD),
    ),
    crashes=(r"^Fatal Python error",),
)

_BANNERS = ("= FAILURES =", "= ERRORS =")
_COLOUR = Lazy(r"\x1b\[[\d;]*+m")
_SECTION_HEADING = Lazy(r"={3,}+ (.{1,100}) ={3,}+")  # ==== FAILURES ====
_TEST_HEADING = Lazy(r"_++ (?:ERROR (?:collecting|at \w++ of) )?([^\s_].*|_\S.*) _++")  # ___ test_pays ___
_RAISED = Lazy(r"E {3,}(.*)")  # E       assert 3 == 4
_TOTALS = Lazy(
    r"=* ?(?:\d++ \w++, )*?\d++ (?:failed|passed|errors?)\b.* in \d"
)  # ==== 2 failed in 0.12s ====


def raised_lines(details: list[str]) -> list[str]:
    """Of a failure's details, those that pytest marks as the exception."""
    return [found[1] for line in details if (found := _RAISED.re.match(line))]


def _has_banner(text: str) -> bool:
    return any(banner in text for banner in _BANNERS)


def _failed_in_pytest(text: str) -> Iterator[RunnerOutput]:
    """From a banner down to the totals, pytest lists the tests' source code, whose strings are no errors."""
    lines = enumerate(_COLOUR.re.sub("", text).split("\n") if _has_banner(text) else (), 1)
    for first, banner in lines:
        if not _has_banner(banner):
            continue
        margin = banner.find("==")  # A CI runner puts the time before each line.
        body = [banner[margin:].rstrip()]
        # If the totals never come, the output was cut off, and what follows it is another program's.
        for last, line in lines:
            body.append(line[margin:].rstrip())
            if _TOTALS.re.match(body[-1]):
                if tests := list(_tests_under_headings(body, first)):
                    yield RunnerOutput(range(first, last + 1), tests)
                break


def _tests_under_headings(body: list[str], first_line: int) -> Iterator[FailedTest]:
    names = {}
    section = ""
    for at, line in enumerate(body):
        if found := _SECTION_HEADING.re.fullmatch(line):
            section = found[1]
        elif section in ("FAILURES", "ERRORS") and (found := _TEST_HEADING.re.fullmatch(line[:1000])):
            names[at] = found[1]
    for start, end in pairwise([*names, len(body)]):
        # A rule of dashes heads what the test printed, which is not its failure.
        own = list(takewhile(lambda line: not line.startswith(("---", "===")), body[start + 1 : end]))
        raised_at = next((at for at, line in enumerate(own, 1) if _RAISED.re.match(line)), 0)
        yield FailedTest(names[start], "\n".join(raised_lines(own) or own), first_line + start + raised_at)


PYTEST = Tool(
    cues={
        "py": r"\.py::",
        "passed": r"PASSED|passed.*===",
        "passes": r"= PASSES",
        "summary": r"summary.*===",
    },
    prefixes=(Prefix("runner", "E", r"E(?= {3})"),),
    markers=(
        # With live logs, a test's name stands above its output, and its result below.
        Marker(r"(?P<name>[\w/.-]+\.py::\S++)$", RecordKind.SECTION),
        Marker(r"PASSED(?: ++\[ *+\d++%\])?$", RecordKind.HARMLESS),
        Marker(r"={3,}+ PASSES ={3,}+$", RecordKind.SECTION, PASSES, clears=PASSES),
        Marker(r"={3,}+ .{1,200} ={3,}+$", RecordKind.SECTION, clears=PASSES),
    ),
    echoes=(r"PASS(?:ED)?:? ", r".* PASSED(?: ++\[ *+\d++%\])?$"),  # test_cart.py::test_error PASSED [ 50%]
    aftermath=(
        r"=* ?\d++ (?:failed|errors?)\b.* in \d",
        r"\S+\.py::.* (?:FAILED|ERROR)(?: ++\[ *+\d++%\])?$",
        r"InvocationError|\S++ commands failed$",  # These are tox's.
    ),
    failed_tests=_failed_in_pytest,
)

_UNITTEST_FAILURE = Lazy(
    r"(?m)^(?P<margin>.{0,40}?)={70}\n"
    r".{0,40}?(?:FAIL|ERROR): (?P<test>\w++) \((?P<group>[\w.]++)\).*+\n"  # FAIL: test_pays (shop.Case)
    r"(?:.*+\n)??"  # The first line of the test's docstring may follow.
    r".{0,40}?-{70}\n"
    r"(?P<details>(?:(?!.{0,40}?(?:={70}|-{70})$).*+\n)++)"  # The details end at the next rule.
)
_UNITTEST_TOTALS = Lazy(r"FAILED \((?:failures|errors)=")


def _failed_in_unittest(text: str) -> Iterator[RunnerOutput]:
    for found in _UNITTEST_FAILURE.re.finditer(text) if _UNITTEST_TOTALS.re.search(text) else ():
        first = text.count("\n", 0, found.start()) + 1
        last = text.count("\n", 0, found.end())
        details = "\n".join(line[len(found["margin"]) :] for line in found["details"].split("\n"))
        # Since Python 3.11, the name in brackets ends with the test's own.
        name = f"{found['group'].removesuffix('.' + found['test'])}.{found['test']}"
        yield RunnerOutput(range(first, last + 1), [FailedTest(name, details, first + 1)])


UNITTEST = Tool(
    echoes=(r".* \.\.\. ok$",),
    aftermath=(r"FAILED \((?:failures|errors)=", r".*\) \.\.\. (?:FAIL|ERROR)$"),
    failed_tests=_failed_in_unittest,
)

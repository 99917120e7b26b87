"""Ginkgo, and the assertions of Gomega. A failure is named by its file and by what was expected."""

from collections.abc import Iterable, Iterator
from itertools import islice
from re import Match

from ingest.logs.accounts import as_error_line
from ingest.logs.model import FAILED_SPEC, MOST_JOINED, SPEC, Join, LogLine, Marker, Prefix, RecordKind, Tool
from ingest.logs.vocabulary import Lazy, any_of

_FAILURE = Lazy(
    any_of(
        r"\[(?:FAILED|PANICKED|TIMEDOUT)\]",
        r"\bfail \[(?:\S{0,300}/)?(?P<file>[\w.-]{1,100}\.go):\d+\]:",  # fail [e2e/cart_test.go:41]:
    )
    + r" (?!\[\d|in \[)(?P<message>.+)"  # A duration or a place is no message.
)
_PLACE = Lazy(r"In \[.{1,40}\] at: (?:\S{0,300}/)?([\w.-]{1,100}\.go):\d")  # In [It] at: /src/a_test.go:41
_OLD_FAILURE = Lazy(r"• Failure(?: in [^\[]++| )\[[\d.]++ seconds\]$")  # • Failure [0.012 seconds]
_OLD_PLACE = Lazy(r"\S{0,300}/([\w.-]{1,100}\.go):\d++$")  # /src/a_test.go:41
_TYPE_OF_VALUE = Lazy(r"^<[^<>]{1,200}>: ?")  # <string>:


def _join_failure(first: LogLine, below: Iterable[LogLine]) -> tuple[str, int] | None:
    """Ginkgo spreads a failed assertion over lines, with dumps of its values, and names its place last."""
    if not (failure := _FAILURE.re.search(first.plain)):
        return None
    messages = []
    file = failure["file"]
    taken = 0
    for count, line in enumerate(islice(below, MOST_JOINED - 1), 1):
        if place := _PLACE.re.match(line.message):
            file = place[1]
            taken = count
            break
        if not line.message or line.message.startswith(("---", "[", "<<")) or _FAILURE.re.search(line.plain):
            break
        messages.append(line.message)
        # Without a place, only Gomega's last word shows that these lines belong to the failure.
        if file or line.message == "occurred":
            taken = count
    if not (taken or file):
        return None
    values = list(_without_dumps(messages))[:taken]
    message = " ".join(filter(None, [failure["message"].strip(), *values])).removeprefix("Unexpected error: ")
    return f"[FAILED] {file}: {message}" if file else f"[FAILED] {message}", taken


def _join_old_failure(first: LogLine, below: Iterator[LogLine]) -> tuple[str, int] | None:
    """Before version 2, the failure stood between the first empty line and its place."""
    if not _OLD_FAILURE.re.match(first.message):
        return None
    messages = [line.message for line in islice(below, 2 * MOST_JOINED - 1)]
    start = messages.index("") + 1 if "" in messages else len(messages)
    for end in range(start + 1, len(messages)):
        if place := _OLD_PLACE.re.match(messages[end]):
            rest = filter(None, messages[start + 1 : end][: MOST_JOINED - 2])
            # Written as version 2 would have, it is read in the same way.
            opening, *others = [
                LogLine(text, text, text, text, is_frame=False)
                for text in (f"[FAILED] {messages[start]}", *rest, f"In [It] at: {place[1]}:1")
            ]
            joined = _join_failure(opening, others)
            return joined and (joined[0], end + 1)
    return None


def _without_dumps(messages: list[str]) -> Iterator[str]:
    """Leaves out the types of values, and the fields that Gomega lists between braces."""
    depth = 0
    for message in messages:
        value = _TYPE_OF_VALUE.re.sub("", message)
        if not depth and not value.endswith("{") and value != "occurred":
            yield value
        depth = max(depth + value.endswith("{") - value.startswith("}"), 0)


_UNEXPECTED_ERROR = Lazy(
    r"(?m)^(?:Unexpected error|Expected success, but got an error):\n"
    r"(?P<indent> ++)<.*\n"  # <*errors.errorString | 0xc000123456>:
    r"(?P<body>(?:(?P=indent).*+\n?)++)(?:occurred)?"
)
_EXPECTED_VALUES = Lazy(
    r"(?m)^Expected\n ++<.*+(?:\n .*+)*+\n"  # Expected <string>: open
    r"(?:not )?to .*+(?:\n .*+)*+"  # to equal <string>: sealed
)
_TYPES_OF_VALUES = Lazy(r"<[^<>\n]{1,200}>: ")


def _condense(details: str) -> str:
    details = _UNEXPECTED_ERROR.re.sub(_unexpected_error, details)
    return _EXPECTED_VALUES.re.sub(
        lambda found: as_error_line(_TYPES_OF_VALUES.re.sub("", found[0])), details
    )


def _unexpected_error(found: Match[str]) -> str:
    """The message stands before or after a dump of the error's fields."""
    lines = [line.removeprefix(found["indent"]) for line in found["body"].split("\n")]
    message = " ".join(line for line in lines if not line.startswith((" ", "{", "}")))
    return as_error_line(message or found["body"])


GINKGO = Tool(
    cues={
        "seconds": r"• \[",
        "*fail*, panic": r"• ",
        "test go": r"_test\.go:0",
        "trace": r"Full Stack Trace",
    },
    prefixes=(Prefix("ginkgo", "[", r"\[(?P<level>FAIL(?:ED)?|Fail|PANICKED|TIMEDOUT)!?\](?= \S)"),),
    joins=(
        Join("", r"\[(?:[FPT][A-Z]{5,7}\] |(?<=fail \[))", _join_failure),  # [FAILED], or fail [
        Join("]", r" seconds\]$", _join_old_failure),
    ),
    markers=(
        Marker(r"Full Stack Trace", RecordKind.RUNNING_THREAD),
        Marker(r"/\S+_test\.go:\d++$", RecordKind.SECTION, SPEC),
        Marker(r"• \[[\d.]++ seconds\]$", RecordKind.HARMLESS, SPEC),
        Marker(r"• (?:\[[A-Z]++\] |Failure|Panic)", RecordKind.SECTION, FAILED_SPEC),  # • [FAILED]
    ),
    echoes=(r"passed: \(",),  # openshift-tests: passed: (1.2s)
    crashes=(r"Test Panicked$",),
    condense=_condense,
)

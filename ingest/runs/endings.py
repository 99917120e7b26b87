"""Knows the lines that end a test or a process by themselves: a crash, a kill or a failed check."""

from collections.abc import Sequence

from ingest.limits import LINE_CHARS
from ingest.logs.records import read_line
from ingest.logs.tools import read_frame, unwrap
from ingest.logs.vocabulary import Lazy, any_of, exception_in

_SHELLS_WORDS = (
    r"(?:^|: line \d++: ++\d++ )"  # ./ci.sh: line 4:  812 Killed
    r"(?:Killed|Aborted|Segmentation fault)(?:$|  |: \d| \(core)"
)
_KILL_BY_SHELL = Lazy(_SHELLS_WORDS)
_KILL = Lazy(
    any_of(
        _SHELLS_WORDS,
        r"\bsignal:? (?:killed|terminated|aborted|segmentation fault|9\b|11\b)",  # signal: killed
        r"\b(?:OOMKilled|SIGKILL|SIGSEGV|SIGABRT)\b|\b[Kk]illed (?:process \d|by signal)",
        # An exit status of 128 and a fatal signal: make: *** [test] Error 137
        r"(?i:(?:\bexit(?:ed)?(?: with)?(?: code| status)?|\] Error)[ =:]++(?:134|137|139)\b)",
        r"\bforked VM terminated without|\bworker '?gw\d++'? crashed",  # Surefire and pytest-xdist
    )
)
_LAST_LINES = 20
_LAST_CHARS = 20_000
_ASSERTION_ERROR = r"^(?:E\s++)?(?:[\w.]*\.)?(?:Assertion\w++|ComparisonFailure)\b"
_FAILED_TEST = Lazy(_ASSERTION_ERROR)
_FAILED_CHECK = Lazy(
    any_of(
        _ASSERTION_ERROR,
        r"(?i:\bassertion\b.{0,300}\bfailed\b)",  # Assertion `n > 0' failed.
        r"^Assert\.\w++(?:\(\))? [Ff]ail",  # Assert.AreEqual failed.
        r"^[\w-]+_test\.go:\d++: .{0,300}\b(?i:want|expected)\b",  # cart_test.go:41: got 3, want 4
        r"^(?:Error: )?expect\(.*\)\.",  # expect(received).toBe(expected)
    )
)
_COMPARISON = Lazy(
    any_of(
        r"^(?:E\s++)?assert ",  # assert 41 == 42
        r"(?i:^(?:error: )?(?:expected\b.{0,300}\b(?:but|to|got)\b|not equal\b|should be\b))",
    )
)
"""These also stand below a failed check, as its details."""


def _message(line: str) -> str:
    return unwrap(line[:LINE_CHARS])[0].strip()


def is_death(line: str) -> bool:
    """Whether a process crashed or was killed."""
    line = line[:LINE_CHARS].strip()
    if _FAILED_TEST.re.match(_message(line)):
        return False
    is_crash = any(record.crash for record in read_line(line.encode(errors="replace")))
    return is_crash or _KILL.re.search(_message(line)) is not None


def is_failed_check(line: str, *, is_below_one: bool = False) -> bool:
    forms = (line[:LINE_CHARS].strip(), _message(line))
    patterns = (_FAILED_CHECK,) if is_below_one else (_FAILED_CHECK, _COMPARISON)
    return any(pattern.re.search(form) for pattern in patterns for form in forms)


def is_thrown(lines: Sequence[str], at: int) -> bool:
    """Whether that line begins a trace of its own, and not the next link of a chain."""
    exception = exception_in(_message(lines[at]))
    has_frames = at + 1 < len(lines) and read_frame(_message(lines[at + 1])) is not None
    return exception is not None and exception.start() == 0 and has_frames


def last_kills(log: str) -> list[str]:
    """Where the shell tells, near a log's end, that a process died. Earlier, scripts kill their own."""
    last = log.rstrip()[-_LAST_CHARS:].split("\n")[-_LAST_LINES:]
    forms = ((line.strip(), _message(line)) for line in last)
    return [line for line, message in forms if any(map(_KILL_BY_SHELL.re.search, (line, message)))]

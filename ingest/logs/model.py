"""What a line of a log can be, and what a tool's module declares about its lines.

A line holds one record, or several if its line breaks were lost. A record's message is what is left of it
without its prefixes. A signature is made from the records of an error, or of a trace.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Literal, NamedTuple

PADDING = b"\x1e"
"""Takes the place of a line that an envelope moved elsewhere, so that later lines keep their numbers."""
MOST_JOINED = 16
"""The lines that a record may span and still be joined at the edge of a block."""
SAMPLE_LINES = 5
TEXT_FRAMES = 3
"""The frames that a signature's text names."""
KEPT_FRAMES = 12

SCRIPT = "<script>"
"""The section in which a runner echoes the script that it is about to run."""
TASK = "<task>"
"""The section of the latest task."""
PASSES = "<passes>"
"""The section in which a test runner lists the output of the tests that passed."""
SPEC = "<spec>"
"""The section of a test that is headed only by its place in the source."""
FAILED_SPEC = "<failed spec>"
"""The section that follows the failure of such a test, and repeats its place."""


class Level(IntEnum):
    BARE = 0
    """The line has no log prefix, and so may be prose."""
    LOGGED = 1
    """A program wrote the line, and named no level."""
    INFO = 2
    WARNING = 3
    ERROR = 4


def level_named(name: str) -> Level:
    """The level that a logger means by "E", "crit", "WRN" and the like."""
    name = name.lower()
    if name.startswith("w"):
        return Level.WARNING
    if name in ("config", "audit", "all"):
        return Level.INFO
    is_severe = name.startswith(("e", "c", "a", "fa", "severe", "panic", "dpanic", "timedout"))
    return Level.ERROR if is_severe or name in ("f", "ftl") else Level.INFO


StackStyle = Literal["managed", "native", "python", "go", "kernel"]
"""Python prints the innermost frame last. Frames in Go's style count only in a thread that crashed."""


class Frame(NamedTuple):
    name: str
    """Empty if the line names nothing, as with a bare address."""
    style: StackStyle
    first: bool = False
    """Whether it is numbered 0, and so begins a stack."""
    handles_crash: bool = False
    """Whether it, and all that it called, only reports a fault in the frames below."""


class RecordKind(Enum):
    ERROR = auto()
    FRAME = auto()
    EXCEPTION = auto()
    """Names an exception without being an error by itself: it counts if frames follow."""
    TRACEBACK = auto()
    THREAD = auto()
    """Heads the stack of some thread. It counts only if it is the first below a crash."""
    RUNNING_THREAD = auto()
    INNER_END = auto()
    """The frames of an inner exception end, and those of the outer one follow."""
    RACE = auto()
    RACE_SECOND_ACCESS = auto()
    KERNEL_HEADLINE = auto()
    KERNEL_REGISTER = auto()
    KERNEL_STACK = auto()
    KERNEL_FRAME = auto()
    TASK = auto()
    """Names a task. Its text becomes a signature only if the task fails."""
    TASK_FAILED = auto()
    STOPPING = auto()
    """A machine or a unit is being stopped on purpose."""
    SECTION = auto()
    """Output that may turn out harmless begins. The text names the section; without one, a section ends."""
    SECTION_RESUMED = auto()
    HARMLESS = auto()
    """The section of this name was an echoed script, a test that passed or a failure that was ignored."""


SECTION_KINDS = (RecordKind.SECTION, RecordKind.SECTION_RESUMED, RecordKind.HARMLESS)


class LogRecord(NamedTuple):
    kind: RecordKind
    text: str = ""
    """The masked message, or the name of a section."""
    exception: str = ""
    """The part of `text` from the exception's type on."""
    announced: bool = False
    """Whether "error:" or the like stood before it."""
    crash: bool = False
    frame: Frame | None = None
    quotation: str = ""
    """The words that hold the error, where a sentence only quotes it."""
    start: int = 0
    end: int | None = None
    """With `start`, where the record stands in its plain line."""


class Occurrence(NamedTuple):
    """A record at one place in a text."""

    record: LogRecord
    line: bytes
    number: int


class Prefix(NamedTuple):
    """What stands before a message. A group named `level` gives the message its level."""

    name: str
    """What `--explain` calls it."""
    first: str
    """The characters with which it can begin."""
    pattern: str
    logged: bool = True
    """Whether it shows that a program wrote the line."""


class Marker(NamedTuple):
    """A message that only gives structure. A group named `name` names its section."""

    pattern: str
    kind: RecordKind
    section: str = ""
    clears: str = ""
    """A section that ends here, and was harmless."""


class LogLine(NamedTuple):
    """One line, in each of the forms that joining it may need."""

    written: str
    plain: str
    """The line without colour codes and escapes."""
    message: str
    """The plain line without its prefixes."""
    content: str
    """The message of the structured record that the line holds, or else its own."""
    is_frame: bool


class Join(NamedTuple):
    """Makes one line of a record that a tool spreads over several."""

    last: str
    """The characters with which the first line can end. Empty for any."""
    opening: str
    """A pattern that is searched in the first line, prefixes and all."""
    read: Callable[[LogLine, Iterator[LogLine]], tuple[str, int] | None]
    """Given that line and those below, gives the record and how many lines below it took."""


class FailedTest(NamedTuple):
    name: str
    details: str
    line: int


class RunnerOutput(NamedTuple):
    """A part of a log in which a test runner tells of failed tests."""

    lines: Collection[int]
    """The numbers of its lines, from 1. Errors in them belong to the tests."""
    tests: list[FailedTest]


Payload = tuple[str, Level]
"""The message inside a structured record, and its level."""

ALWAYS = ""
"""The spelling of a cue whose word is enough."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    """All that is known of one tool's output. Each `tuple[str, ...]` holds patterns, unless it says so."""

    cues: Mapping[str, str] = field(default_factory=dict)
    """A line is read only if it holds a failure word or a cue. See `cues.py` for how one is written."""
    quiet_cues: Mapping[str, str] = field(default_factory=dict)
    """These are added to `cues`, or take their place, in a line at level info or debug."""
    envelope: Callable[[bytes], bytes] | None = None
    """This undoes a wrapper that spreads one stream over many records. Every line must keep its number."""
    prefixes: tuple[Prefix, ...] = ()
    joins: tuple[Join, ...] = ()
    openings: tuple[str, ...] = ()
    """Plain texts that begin a record which a tracker may have wrapped."""
    headings: tuple[str, ...] = ()
    """Plain texts that begin any other line which cannot be the rest of a wrapped one."""
    record_starts: tuple[str, ...] = ()
    """These show, in the middle of a line, that a line break was lost before them."""
    fresh_starts: tuple[str, ...] = ()
    """These find a line at which a large log is best cut, since nothing above bears on it."""
    payloads: Mapping[str, Callable[[str, Level], Payload | None]] = field(default_factory=dict)
    """These take the message out of a structured record. Each has the name that `--explain` shows."""
    read_records: Callable[[str], tuple[LogRecord, ...]] | None = None
    """This reads a message that none of the other declarations can express."""
    read_frame: Callable[[str], Frame | None] | None = None
    markers: tuple[Marker, ...] = ()
    lead_ins: tuple[str, ...] = ()
    """These announce an error, and are dropped from it. They ignore letter case."""
    reword: Callable[[str], str | None] | None = None
    """This gives one wording to an error that the tool's releases word differently."""
    diagnostics: tuple[str, ...] = ()
    """These begin a message that is an error even without a level or a failure word."""
    states: tuple[str, ...] = ()
    """These are errors though they are a single word."""
    summaries: tuple[str, ...] = ()
    """These begin a message that only counts errors which stand elsewhere."""
    aftermath: tuple[str, ...] = ()
    """These begin a line that only follows a failure, as totals do. In a run it is folded into that."""
    echoes: tuple[str, ...] = ()
    """These begin a message that is no output: an echoed command, or the name of a test that passed."""
    crashes: tuple[str, ...] = ()
    """These find a crash in an error. A crash heads a stack far below it, and leads a run's failures."""
    failed_tests: Callable[[str], Iterable[RunnerOutput]] | None = None
    """This finds the failed tests in a whole log."""
    condense: Callable[[str], str] | None = None
    """This puts each assertion in a failed test's details on one line."""

"""What a line of a log can be."""

from enum import Enum, auto
from typing import NamedTuple

from ingest.logs.frames import Frame
from ingest.logs.prefixes import plain_line


class Kind(Enum):
    ERROR = auto()
    FRAME = auto()
    EXCEPTION = auto()
    """Names an exception without being an error by itself: it counts if frames follow."""
    TRACEBACK = auto()
    GOROUTINE = auto()
    RUNNING_GOROUTINE = auto()
    INNER_END = auto()
    RACE = auto()
    RACE_SECOND_ACCESS = auto()
    KERNEL_HEADLINE = auto()
    KERNEL_REGISTER = auto()
    KERNEL_STACK = auto()
    KERNEL_FRAME = auto()
    TASK = auto()
    TASK_FAILED = auto()
    STOPPING = auto()
    SECTION = auto()
    """Output that may turn out harmless begins. The text names the section."""
    SECTION_RESUMED = auto()
    HARMLESS = auto()
    """The section of this name was an echoed script, a test that passed or a failure that was ignored."""


class Record(NamedTuple):
    kind: Kind
    text: str = ""
    """Masked."""
    exception: str = ""
    """The part of `text` from the exception's type on."""
    announced: bool = False
    """Whether "error:" or the like stood before it."""
    crash: bool = False
    frame: Frame | None = None
    start: int = 0
    end: int | None = None
    """With `start`, where it stands in its plain line."""


class Occurrence(NamedTuple):
    """A record at one place in a text."""

    record: Record
    line: bytes
    number: int

    def sample(self) -> str:
        text = plain_line(self.line.decode(errors="replace"))[self.record.start : self.record.end].strip()
        return text.rstrip("* ") if self.record.kind is Kind.TASK else text

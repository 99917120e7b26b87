"""Follows a text from line to line, and reads each record in the light of what surrounds it."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from ingest.limits import LINE_CHARS
from ingest.logs.cues import CueCache, pick
from ingest.logs.joining import whole_record
from ingest.logs.model import (
    MOST_JOINED,
    PADDING,
    SECTION_KINDS,
    SPEC,
    TASK,
    LogRecord,
    Occurrence,
    RecordKind,
)
from ingest.logs.records import read_line
from ingest.logs.shapes import ShapeCache, line_shapes, shape_of
from ingest.logs.tally import Sections, SignatureTally
from ingest.logs.tools import without_envelopes
from ingest.logs.tools.kernel import KernelReports
from ingest.logs.tools.systemd import Shutdown
from ingest.logs.traces import TraceBuilder
from ingest.model import Signature

REPETITIVE_CHARS = 20_000
"""From this size on, remembering the shapes of lines saves more than it costs."""
_MESSAGE_LINES = 3
"""Lines that an exception's message may take before its first frame."""
_CALL = re.compile(rb"\.[\w`<>\[\],]++\(")
# Looking up a member of an enum is slow before Python 3.12.
_ERROR = RecordKind.ERROR
_FRAME = RecordKind.FRAME


@dataclass
class Caches:
    """What is remembered of the lines that have been read, from one file to the next."""

    cues: CueCache = field(default_factory=CueCache)
    shapes: ShapeCache = field(default_factory=ShapeCache)


def find_signatures(text: str, *, may_be_wrapped: bool = True) -> list[Signature]:
    """The distinct errors and traces in any text, in order of first appearance.

    A tracker may have wrapped the lines of a pasted log, but nothing has wrapped those of a job.
    """
    tally = SignatureTally()
    extractor = Extractor(tally, None, Caches() if len(text) > REPETITIVE_CHARS else None)
    extractor.may_be_wrapped = may_be_wrapped
    encoded = text.encode(errors="replace")
    extractor.feed(with_plain_breaks(encoded, line_break_of(encoded)), last=True)
    return tally.signatures()


def line_break_of(head: bytes) -> bytes:
    """A lone carriage return ends lines only where nothing else does: progress bars use it too."""
    return b"\r" if b"\n" not in head and b"\r" in head[:-1] else b"\n"


def with_plain_breaks(text: bytes, line_break: bytes) -> bytes:
    if b"\r" not in text:
        return text
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n" if line_break == b"\r" else b" ")


class Extractor:
    """Reads one text, given in blocks of whole lines of UTF-8, into a tally."""

    def __init__(
        self, tally: SignatureTally, file: str | None, caches: Caches | None, first_line: int = 1
    ) -> None:
        tally.file = file
        self.may_be_wrapped = True
        self._tally = tally
        self._pick = caches.cues.pick if caches else pick
        self._read = caches.shapes.read if caches else lambda line, _: read_line(line)
        self._recall = caches.shapes.recall if caches else lambda line, shape: None
        self._lines: list[bytes] = []
        self._shapes: list[bytes] = []
        self._traces = TraceBuilder(tally)
        self._kernel = KernelReports(tally.add)
        self._sections = Sections(tally)
        self._shutdown = Shutdown()
        self._held: list[bytes] = []
        """The last lines of the previous block: a wrapped record may span two blocks."""
        self._offset = first_line
        """The line number of the first held line."""
        self._done = first_line - 1
        """The number of the last line that was read."""
        self._task: Occurrence | None = None
        self._exception_at: int | None = None

    def feed(self, block: bytes, last: bool) -> None:
        """Reads the next block, which lacks the line break after its last line."""
        block = without_envelopes(b"\n".join([*self._held, block]))
        self._shapes = line_shapes(block)
        picked = self._pick(self._shapes)
        if last and not picked and not self._held:
            return
        self._lines = block.split(b"\n")
        end = len(self._lines) if last else max(len(self._lines) - MOST_JOINED, 0)
        for index in picked[: bisect_left(picked, end)]:
            if self._traces.open or self._done == self._exception_at:
                self._follow_trace(index)
            if index + self._offset > self._done:
                self._read_at(index)
        self._follow_trace(end)
        if last:
            self._traces.close()
            self._kernel.close()
            self._sections.enter("")
        else:
            keep = max(end - MOST_JOINED, 0)
            self._held = [line[:LINE_CHARS] for line in self._lines[keep:]]
            self._offset += keep

    def _follow_trace(self, end: int) -> None:
        """Within a trace every line counts, whatever its words. So does a call just below an exception."""
        if self._done == self._exception_at and not self._traces.open:
            below = self._done + 1 - self._offset
            for index in range(max(below, 0), min(below + _MESSAGE_LINES, end)):
                if _CALL.search(self._lines[index]):
                    self._read_at(index)
                    break
        while self._traces.open and (index := self._done + 1 - self._offset) < end:
            self._read_at(index)

    def _read_at(self, index: int) -> None:
        line = self._lines[index]
        shape = self._shapes[index]
        number = index + self._offset
        earliest = self._done + 1 - self._offset
        self._done = number
        if (records := self._recall(line, shape)) is None:
            if line == PADDING:
                if self._traces.open:
                    self._traces.open.last_line += 1
                return
            if joined := whole_record(self._lines, index, earliest, self.may_be_wrapped):
                line, first, last = joined
                shape = shape_of(line)
                number = first + self._offset
                self._done = last + self._offset
            line = line[:LINE_CHARS]
            records = self._read(line, shape if len(line) < LINE_CHARS else shape[:LINE_CHARS])
        if self._traces.open and self._traces.take_line(records, line, number):
            return
        for record in records:
            if record.kind is _ERROR:
                self._take_error(record, line, number)
            elif record.kind is _FRAME and record.frame:
                # A kernel's held locks and disassembly look like numbered frames.
                if not (record.frame.style == "native" and self._kernel.covers(number)):
                    self._traces.take_frame(record.frame, Occurrence(record, line, number))
            elif record.frame:
                self._kernel.take(Occurrence(record, line, number))
            else:
                self._take_marker(Occurrence(record, line, number))

    def _take_error(self, record: LogRecord, line: bytes, number: int) -> None:
        concerns_traces = self._traces.open or record.exception or record.announced or record.crash
        if record.exception:
            self._exception_at = number
        if concerns_traces and self._traces.take_error(Occurrence(record, line, number)):
            return
        if not self._shutdown.explains(record.text, number) and not self._tally.count_again(record.text):
            self._tally.add(record.text, [Occurrence(record, line, number)])

    def _take_marker(self, seen: Occurrence) -> None:
        kind = seen.record.kind
        if kind is RecordKind.TASK:
            self._task = seen
            self._sections.enter(TASK)
        elif kind is RecordKind.TASK_FAILED:
            self._sections.enter(TASK, resume=True)
            if self._task:
                self._tally.add(self._task.record.text, [self._task])
        elif kind is RecordKind.STOPPING:
            self._shutdown.announced_at = seen.number
        elif kind is RecordKind.SECTION and seen.record.text == SPEC and self._traces.open:
            return  # Within a trace, a place in a test's source belongs to a frame.
        elif kind in SECTION_KINDS:
            self._traces.close()
            self._sections.take(seen.record)
        elif kind is RecordKind.EXCEPTION:
            self._exception_at = seen.number
            self._traces.take_error(seen)
        else:
            self._traces.take_marker(seen)

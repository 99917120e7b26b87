"""Follows a text from line to line, and reads each record in the light of what surrounds it."""

import re
from bisect import bisect_left

from ingest.limits import LINE_CHARS
from ingest.logs.cues import CueCache, pick
from ingest.logs.envelopes import PADDING, without_envelopes
from ingest.logs.joining import MAX_PIECES, whole_record
from ingest.logs.kernel import KernelReports
from ingest.logs.model import Kind, Occurrence, Record
from ingest.logs.records import read_line
from ingest.logs.sections import SPEC, TASK, Sections
from ingest.logs.shapes import ShapeCache, line_shapes, shape_of
from ingest.logs.tally import Tally
from ingest.logs.traces import TraceBuilder

STOP_REACH = 200
"""Lines after a reboot or stop in which a unit's death by SIGTERM is expected."""
_MESSAGE_LINES = 3
_CALL = re.compile(rb"\.[\w`<>\[\],]++\(")
_ERROR, _FRAME, _TASK = Kind.ERROR, Kind.FRAME, Kind.TASK  # looking a member up is slow before Python 3.12


class Caches:
    """What is remembered of the lines that have been read, from one file to the next."""

    def __init__(self) -> None:
        self.cues, self.shapes = CueCache(), ShapeCache()


class Extractor:
    """Reads one text, given in blocks of whole lines of UTF-8, into a tally."""

    def __init__(self, tally: Tally, file: str | None, caches: Caches | None, first_line: int = 1) -> None:
        self._tally, self._file = tally, file
        self._pick = caches.cues.pick if caches else pick
        self._read = caches.shapes.read if caches else lambda line, _: read_line(line)
        self._recall = caches.shapes.recall if caches else lambda line, shape: None
        self._lines: list[bytes] = []
        self._shapes: list[bytes] = []
        self._traces = TraceBuilder(tally, file)
        self._kernel = KernelReports(tally, file)
        self._sections = Sections(tally)
        self._held: list[bytes] = []
        """The last lines of the previous block: a wrapped record may span two blocks."""
        self._offset = first_line
        """The line number of the first held line."""
        self._done = first_line - 1
        """The number of the last line that was read."""
        self._task: Occurrence | None = None
        self._stopped_at = self._exception_at = -STOP_REACH
        self._terminated_unit: str | None = None

    def feed(self, block: bytes, last: bool) -> None:
        """`block` lacks the line break after its last line."""
        block = without_envelopes(b"\n".join([*self._held, block]))
        self._shapes = line_shapes(block)
        picked = self._pick(self._shapes)
        if last and not picked and not self._held:
            return
        lines = self._lines = block.split(b"\n")
        end = len(lines) if last else max(len(lines) - MAX_PIECES, 0)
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
            keep = max(end - MAX_PIECES, 0)
            self._held = [line[:LINE_CHARS] for line in lines[keep:]]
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
        line, shape = self._lines[index], self._shapes[index]
        number = index + self._offset
        earliest, self._done = self._done + 1 - self._offset, number
        if (records := self._recall(line, shape)) is None:
            if line == PADDING:
                if self._traces.open:
                    self._traces.open.last_line += 1
                return
            if joined := whole_record(self._lines, index, earliest):
                line, first, last = joined
                shape = shape_of(line)
                number, self._done = first + self._offset, last + self._offset
            if len(line) > LINE_CHARS:
                line, shape = line[:LINE_CHARS], shape[:LINE_CHARS]
            records = self._read(line, shape)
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

    def _take_error(self, record: Record, line: bytes, number: int) -> None:
        concerns_traces = self._traces.open or record.exception or record.announced or record.crash
        if record.exception:
            self._exception_at = number
        if concerns_traces and self._traces.take_error(Occurrence(record, line, number)):
            return
        if number - self._stopped_at < STOP_REACH and self._is_expected_death(record.text):
            return
        if not self._tally.count_again(record.text):
            self._tally.add(record.text, [Occurrence(record, line, number)], self._file)

    def _is_expected_death(self, text: str) -> bool:
        unit = text.rpartition(": ")[0]
        if "code=killed" in text and text.endswith(("/TERM", "=TERM")):
            self._terminated_unit = unit
            return True
        return unit == self._terminated_unit and text.endswith("result 'signal'")

    def _take_marker(self, seen: Occurrence) -> None:
        kind = seen.record.kind
        if kind is _TASK:
            self._task = seen
            self._sections.enter(TASK)
        elif kind is Kind.STOPPING:
            self._stopped_at = seen.number
        elif kind is Kind.TASK_FAILED:
            self._sections.enter(TASK, resume=True)
            if task := self._task:
                self._tally.add(task.record.text, [task], self._file)
        elif kind is Kind.SECTION and seen.record.text == SPEC and self._traces.open:
            return  # the place of a frame
        elif kind in (Kind.SECTION, Kind.SECTION_RESUMED, Kind.HARMLESS):
            self._traces.close()
            self._sections.take(seen.record)
        elif kind is Kind.EXCEPTION:
            self._exception_at = seen.number
            self._traces.take_error(seen)
        else:
            self._traces.take_marker(seen)

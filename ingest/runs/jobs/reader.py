"""Reads a job's log as steps, in bounded memory: whether it passed, and what its failed steps printed."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from ingest.limits import LINE_CHARS, MB
from ingest.logs.console import as_shown, without_colours, writings
from ingest.redact import redact
from ingest.runs.jobs.model import JobLog, Step
from ingest.runs.jobs.services import SERVICES, Event, Mark, Service

STEP_BYTES = 1 * MB
"""Up to here a step is kept whole."""
_LONG_STEP_BYTES = MB // 4
"""So much is kept of a longer one, from its end. Ranking more would take longer than scanning all of it."""
_JOB_BYTES = 4 * MB
_LATE_STEP_BYTES = 10_000
"""So much is kept of a failed step once those before it have filled the job's room."""
MOST_FAILED_STEPS = 100
"""A log with more is no single job, and is read whole."""
_NAME_CHARS = 100
_FILE_OF_A_STEP = re.compile(r"(?<![^/\\])\d+_[^/\\]+\.txt$")  # GitHub's archive has build/3_Run tests.txt.
_BEGINNINGS = (Event.STAGE, Event.CLEANUP, Event.STEP, Event.EPILOGUE, Event.FORK)


@dataclass(eq=False)
class _Output:
    """A step while it is being read."""

    kind: Event
    name: str
    start: int
    """The number of its first line."""
    end: int
    """The number of the line after its last."""
    pieces: deque[bytes] = field(default_factory=deque)
    size: int = 0
    is_suspect: bool = False
    """Whether it did anything that could have failed."""
    is_headed: bool = False
    is_script: bool = False
    ending: str = ""
    ending_line: int = 0
    was_stopped: bool = False

    def add(self, lines: bytes, count: int) -> None:
        self.pieces.append(lines)
        self.size += len(lines)
        self.end += count
        self.is_suspect = self.is_suspect or any(map(_is_output, lines[:10_000].split(b"\n")))
        self.keep_last(STEP_BYTES)

    def keep_last(self, size: int) -> None:
        while self.size - len(self.pieces[0] if self.pieces else b"") > size:
            self.size -= len(self.pieces.popleft())

    def as_step(self, file: str | None, room: int) -> Step:
        whole = b"".join(self.pieces)
        kept = whole if len(whole) <= room else whole[-room:].partition(b"\n")[2]
        written = kept.decode(errors="replace").replace("\0", "").split("\n")[:-1]
        # Only the command may show that its output is a secret.
        _, *lines = redact("\n".join([f"$ {self.name}", *map(as_shown, written)]))[0].split("\n")
        name = redact(self.name)[0][:_NAME_CHARS]
        ending = redact(self.ending)[0]
        return Step(
            file, name, range(self.start, self.end), lines, ending, self.ending_line, self.was_stopped
        )


def _is_output(line: bytes) -> bool:
    return bool(without_colours(as_shown(line.decode(errors="replace"))).strip())


@cache
def _finder(texts: tuple[str, ...]) -> BytesAhoCorasick:
    return BytesAhoCorasick([text.encode() for text in texts], matchkind=MatchKind.LeftmostFirst)


def service_of(head: bytes) -> Service | None:
    """The service whose sign comes first, since a job may print the log of another."""
    signs = {sign: service for service in SERVICES for sign in service.signs}
    found = _finder(tuple(signs)).find_matches_as_indexes(head)
    return list(signs.values())[found[0][0]] if found else None


class JobReader:
    """Follows one log, which it is given in pieces of UTF-8."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._cues = _finder(tuple(dict.fromkeys(mark.cue for mark in service.marks)))
        self._marks = [(re.compile(mark.pattern), mark) for mark in service.marks]
        self._unread = b""
        self._step = _Output(Event.STAGE, "", start=1, end=1)
        self._phase = Event.STAGE
        """The kind of the latest step that said what kind it is."""
        self._latest_work: _Output | None = None
        self._failed: list[_Output] = []
        self._with_errors: list[_Output] = []
        self._outcome: Event | None = None
        self.first_step_line = 0
        """Where the first step begins. 0 while there is none."""
        self._forks = 0

    def feed(self, piece: bytes) -> None:
        block = self._unread + piece
        end = block.rfind(b"\n") + 1
        self._unread = block[end:][-2 * LINE_CHARS :]
        done = 0
        for start, stop in self._cued_lines(block, end):
            if marks := list(self._marks_in(block[start:stop])):
                self._step.add(block[done:start], block.count(b"\n", done, start))
                is_output = marks[-1][0].event is Event.ERROR
                self._step.add(block[start:stop] if is_output else b"\n", 1)
                done = stop
                for mark, found in marks:
                    self._take(mark.event, found.groupdict().get("name") or "", found.string)
        self._step.add(block[done:end], block.count(b"\n", done, end))

    def _cued_lines(self, block: bytes, end: int) -> Iterator[tuple[int, int]]:
        stop = 0
        for _, at, _ in self._cues.find_matches_as_indexes(block):
            if stop <= at < end:
                stop = block.index(b"\n", at) + 1
                yield block.rfind(b"\n", 0, at) + 1, stop

    def _marks_in(self, line: bytes) -> Iterator[tuple[Mark, re.Match[str]]]:
        for written in writings(line.decode(errors="replace").rstrip("\n")):
            text = without_colours(written).rstrip()[:LINE_CHARS]
            for pattern, mark in self._marks:
                if mark.cue in text and (found := pattern.match(text)):
                    yield mark, found
                    break

    def _take(self, event: Event, name: str, line: str) -> None:
        step = self._step
        if event in _BEGINNINGS:
            self._take_beginning(event, name)
        elif event is Event.JOIN:
            self._forks = max(self._forks - 1, 0)
        elif event is Event.SCRIPT:
            step.is_script = step.is_script or not step.is_headed
        elif event is Event.OUTPUT and not step.is_headed:
            self._step = _Output(self._phase, name or step.name, step.end, step.end)
            self._step.is_script = step.is_script
            self._step.is_headed = True
        elif event is Event.ERROR and not step.is_script:
            _note(step, self._with_errors)
        elif event is Event.PASSED:
            self._latest_work = None
            self._step = _Output(self._phase, "", step.end, step.end)
        elif event is Event.FAILED:
            step.name = step.name or name
            self._fail(step, line)
        elif event in (Event.WORK_FAILED, Event.STOPPED):
            self._fail(self._working_step(), line, was_stopped=event is Event.STOPPED)
        elif event in (Event.JOB_PASSED, Event.JOB_FAILED, Event.JOB_ENDED):
            self._take_outcome(event, line)

    def _take_beginning(self, event: Event, name: str) -> None:
        self.first_step_line = self.first_step_line or self._step.end - 1
        if event is Event.EPILOGUE:
            self._forks = 0
        if not self._forks:
            self._begin(Event.STAGE if event is Event.FORK else event, name)
        self._forks += event is Event.FORK
        if self._outcome is not Event.JOB_FAILED and event is not Event.CLEANUP:
            self._outcome = None

    def _begin(self, event: Event, name: str) -> None:
        last = self._step
        if last.kind is Event.STAGE and last.is_suspect:
            self._latest_work = last
        if event is Event.STEP:
            self._step = _Output(self._phase, name or last.name, last.end, last.end)
            # A command can fail in silence, but `exit` only passes on an earlier failure.
            self._step.is_suspect = bool(name) and not name.startswith("exit")
        else:
            self._phase = event
            self._step = _Output(event, name, last.end, last.end)

    def _working_step(self) -> _Output:
        """The latest step of the job's own work that could have failed."""
        is_working = self._step.kind is Event.STAGE and self._step.is_suspect
        return self._step if is_working else self._latest_work or self._step

    def _fail(self, step: _Output, line: str, *, was_stopped: bool = False) -> None:
        """What follows the line is no step's output, and a second such line only repeats the first."""
        if step.kind is not Event.NOTE and not step.ending:
            step.ending = line
            step.ending_line = self._step.end - 1
            step.was_stopped = was_stopped
            _note(step, self._failed)
        self._step = _Output(Event.NOTE, "", self._step.end, self._step.end)

    def _take_outcome(self, event: Event, line: str) -> None:
        if event is Event.JOB_FAILED and not self._failed:
            has_reason = self._step.kind is Event.EPILOGUE and self._step.is_suspect
            self._fail(self._step if has_reason else self._working_step(), line)
        if self._outcome is not Event.JOB_FAILED:
            self._outcome = event
        self._begin(Event.NOTE, "")

    def job(self, file: str | None) -> JobLog | None:
        """None unless the log has steps, and tells how the job went."""
        self.feed(b"\n")
        if not self.first_step_line or max(len(self._failed), len(self._with_errors)) > MOST_FAILED_STEPS:
            return None
        if self._outcome is Event.JOB_PASSED:
            return JobLog(file, [])
        first_failure = min((step.start for step in self._failed), default=self._step.end + 1)
        failed = [*(step for step in self._with_errors if step.start < first_failure), *self._failed]
        is_whole = self._outcome is not None or bool(_FILE_OF_A_STEP.search(file or ""))
        if not failed and self._service.fails_silently:
            failed = [self._working_step()]
        if not failed and not is_whole:
            return None
        return JobLog(file, [step.as_step(file, room) for step, room in _with_rooms(failed)])


def _note(step: _Output, steps: list[_Output]) -> None:
    """Adds a step to those whose output is kept."""
    if step not in steps and len(steps) <= MOST_FAILED_STEPS:
        steps.append(step)
        if sum(kept.size for kept in steps) > _JOB_BYTES:
            step.keep_last(_LATE_STEP_BYTES)


def _with_rooms(steps: list[_Output]) -> Iterator[tuple[_Output, int]]:
    left = _JOB_BYTES
    for step in steps:
        wanted = STEP_BYTES if step.size <= STEP_BYTES else _LONG_STEP_BYTES
        room = max(min(left, wanted), _LATE_STEP_BYTES)
        left -= min(step.size, room)
        yield step, room

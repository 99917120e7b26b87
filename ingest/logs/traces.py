"""Assembles frames, and the exception above or below them, into traces."""

from collections import Counter, deque
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, zip_longest

from ingest.logs.masks import mask_message
from ingest.logs.model import (
    KEPT_FRAMES,
    SAMPLE_LINES,
    TEXT_FRAMES,
    Frame,
    LogRecord,
    Occurrence,
    RecordKind,
    StackStyle,
)
from ingest.logs.tally import SignatureTally
from ingest.logs.tools import unwrap
from ingest.logs.tools.python import PYTHON_EXCEPTION, is_exception_group
from ingest.logs.vocabulary import FRAME_SEPARATOR, NO_HEADER, Lazy, entries, is_library

READ_FRAMES = 200
HANDLER_FRAMES = 30
"""A crash handler stands near the top of a stack."""

GAP = 4
"""Lines from one frame to the next. Source lines and the rest of a wrapped frame come between."""
EXCEPTION_REACH = 8
"""Lines from an exception to its first frame. A crash and a plain error have reaches of their own."""
CRASH_REACH = 60
ERROR_REACH = 3
GO_CRASH_REACH = 200
"""Go's runtime can dump memory between its fatal error and the running goroutine."""
MAX_WAITING = 3
"""Waiting threads taken from one text. A hang shows in the first few; a dump has hundreds."""

_OVERFLOW = Lazy(r"(?i)stack ?-?overflow|recursion|call stack size|stack level too deep|stack exceeds")
_RACE = "DATA RACE"
_RULE = b"-" * 32


@dataclass(slots=True)
class _Trace:
    style: StackStyle
    line: int
    last_line: int
    header: str = ""
    outer: list[str] = field(default_factory=list)
    """.NET names all exceptions of a chain first, and prints the innermost one's frames first."""
    sample: list[Occurrence] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    length: int = 0
    first_access: list[str] | None = None
    """The frames of a data race's first access, once the second has begun."""
    round_length: int = 0
    """.NET prints only one round of a recursion, and a rule below it."""

    def add(self, frame: Frame, seen: Occurrence) -> None:
        name = frame.name
        self.length += 1
        self.last_line = seen.number
        if frame.handles_crash and len(self.names) < HANDLER_FRAMES:
            del self.names[:], self.sample[bool(self.header) :]
        if self.style == "python":  # Python prints the innermost frame last.
            self.names = [name, *self.names[:READ_FRAMES]]
            self.sample = [*self.sample[2 - SAMPLE_LINES :], seen]
            return
        if len(self.names) < READ_FRAMES:
            self.names.append(name)
        if len(self.sample) < SAMPLE_LINES:
            self.sample.append(seen)

    def frames(self) -> list[str]:
        names = list(filter(None, self.names))
        if self.first_access is not None:  # Either access of a data race may come first.
            stacks = sorted(_own(list(filter(None, stack))) for stack in (self.first_access, names))
            return list(dict.fromkeys(filter(None, chain(*zip_longest(*stacks)))))
        if self.round_length:
            return sorted(set(filter(None, self.names[: self.round_length])))
        distinct = list(dict.fromkeys(names))
        cycle = self._cycle(names) if len(distinct) < len(names) else []
        return cycle or distinct

    def _cycle(self, names: list[str]) -> list[str]:
        """A stack runs out anywhere in a recursion, so only the functions that recur count, in one order."""
        counts = Counter(names)
        if _OVERFLOW.re.search(self.header):
            commonest, most = counts.most_common(1)[0]
            if most == 2:  # A short paste holds only one whole round.
                first = names.index(commonest)
                return sorted(set(names[first : names.index(commonest, first + 1)]))
            return sorted(name for name, count in counts.items() if count >= max(2, most // 4))
        cycle = sorted(name for name, count in counts.items() if count > 3)
        fills_stack = self.style == "native" and sum(map(counts.__getitem__, cycle)) > 0.8 * len(names)
        return cycle if fills_stack else []


@lru_cache(maxsize=200)
def _python_exception(line: bytes) -> str:
    message = unwrap(line.decode(errors="replace"))[0]
    return mask_message(message) if PYTHON_EXCEPTION.re.match(message) else ""


def _is_idle(frame: str) -> bool:
    return frame.startswith(entries("idle-frames"))


def _own(frames: list[str]) -> list[str]:
    return [name for name in frames if not is_library(name)] or frames


class TraceBuilder:
    """Follows the traces of one text, and adds each to the tally when it ends."""

    def __init__(self, tally: SignatureTally) -> None:
        self._tally = tally
        self._headers: deque[Occurrence] = deque(maxlen=8)
        self._waiting = 0
        self.open: _Trace | None = None

    def take_line(self, records: tuple[LogRecord, ...], line: bytes, number: int) -> bool:
        """Sees each line while a trace is open. True if it is a Python source line or exception."""
        trace = self.open
        if trace and number - trace.last_line > GAP:
            self.close()
        elif trace and trace.style == "python" and trace.length:
            if any(record.frame or record.kind is RecordKind.TRACEBACK for record in records):
                return False
            if exception := _python_exception(line):
                trace.header = exception
                trace.sample.append(Occurrence(LogRecord(RecordKind.EXCEPTION), line, number))
                self.close()
                return True
            return number == trace.last_line + 1
        elif trace and not records and line.rstrip().endswith(_RULE) and trace.header == "Stack overflow":
            trace.round_length = trace.round_length or trace.length
        return False

    def take_error(self, seen: Occurrence) -> bool:
        """True if the error is the end of a traceback, and so no signature of its own."""
        if self.open and self.open.style == "python" and seen.record.exception:
            self.open.header = seen.record.exception
            self.open.sample.append(seen)
            self.close()
            return True
        self.close()
        if seen.record.exception or seen.record.announced or seen.record.crash:
            self._headers.append(seen)
        return False

    def take_marker(self, seen: Occurrence) -> None:
        kind = seen.record.kind
        ended = self.open
        if kind is RecordKind.INNER_END:
            if ended and ended.outer:
                *outer, header = ended.outer
                ended.outer = []
                self.close()
                self.open = _Trace("managed", ended.line, seen.number, header, outer, ended.sample[:1])
            return
        if kind is RecordKind.RACE_SECOND_ACCESS:
            if ended and ended.header == _RACE:
                ended.first_access = ended.names
                ended.names = []
                ended.last_line = seen.number
            return
        self.close()
        if kind is RecordKind.TRACEBACK:
            self.open = _Trace("python", seen.number, seen.number)
        elif kind is RecordKind.RACE:
            self.open = _Trace("go", seen.number, seen.number, _RACE, sample=[seen])
        elif kind is RecordKind.RUNNING_THREAD or any(header.record.crash for header in self._headers):
            self.open = self._begin("go", seen.number)

    def take_frame(self, frame: Frame, seen: Occurrence) -> None:
        trace = self.open
        if frame.style == "go" and not (trace and trace.style == "go"):
            return  # This is a call in source code, or a goroutine that only waits.
        if trace and trace.length:
            changes_style = frame.style != trace.style and (frame.name or frame.handles_crash)
            if frame.first or changes_style:
                self.close()
        self.open = self.open or self._begin(frame.style, seen.number)
        self.open.add(frame, seen)

    def _header(self, style: StackStyle, number: int) -> Occurrence | None:
        if style == "python":
            return None
        crash_reach = GO_CRASH_REACH if style == "go" else CRASH_REACH
        near = [(number - seen.number, seen) for seen in reversed(self._headers)]
        candidates = (
            *(seen for lines, seen in near if seen.record.exception and lines <= EXCEPTION_REACH),
            *(seen for lines, seen in near if seen.record.crash and lines <= crash_reach),
            *(seen for lines, seen in near if lines <= ERROR_REACH),
        )
        return candidates[0] if candidates else None

    def _begin(self, style: StackStyle, number: int) -> _Trace:
        trace = _Trace(style, number, number)
        if header := self._header(style, number):
            headers = self._with_outer_headers(header)
            links = " ---> ".join(seen.record.exception or seen.record.text for seen in headers)
            *trace.outer, trace.header = (link.rstrip(" .:") for link in links.split(" ---> "))
            trace.line = headers[0].number
            trace.sample = headers
            for record, _, _ in headers:
                if record.kind is RecordKind.ERROR and record.exception in ("", record.text):
                    self._tally.retract(record.text)
        self._headers.clear()
        return trace

    def _with_outer_headers(self, header: Occurrence) -> list[Occurrence]:
        """Newer .NET gives each exception of a chain a line of its own."""
        headers = [header]
        for seen in reversed(self._headers):
            inner = headers[0]
            if seen.number == inner.number - 1 and seen.record.exception and b" ---> " in inner.line:
                headers.insert(0, seen)
        return headers

    def close(self) -> None:
        if not (trace := self.open):
            return
        self.open = None
        if is_exception_group(trace.header):
            return
        frames = trace.frames()
        wanted = bool(trace.header) or (trace.length > 1 and bool(frames))
        if not trace.header and frames and _is_idle(frames[0]):
            frames = [name for name in frames if not _is_idle(name)]
            wanted = len(frames) >= TEXT_FRAMES and self._waiting < MAX_WAITING
            self._waiting += wanted
        if wanted:
            top = _own(frames)[: TEXT_FRAMES if trace.first_access is None else 2]
            text = FRAME_SEPARATOR.join([trace.header or NO_HEADER, *top])
            self._tally.add(text, trace.sample, tuple(frames[:KEPT_FRAMES]), trace.line)
        for header in reversed(trace.outer):
            self._tally.add(header, trace.sample, None, trace.line)

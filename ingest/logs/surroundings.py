"""Keeps the lines round each distinct error of a log that is too large to hold."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from ingest.logs.segments import Segment
from ingest.logs.tally import Entry

ROOM_BYTES = 400_000
_KEPT_FOR_TRACES = 0.5
"""The share of the room that a flood of plain errors cannot take."""
_LINES_ABOVE, _BELOW_ERROR, _BELOW_TRACE = 30, 30, 150
_MOST_PADDING = 1_000_000
"""Empty lines, over all files. Each costs the lookup a little time."""


class Surroundings:
    def __init__(self) -> None:
        self._lines: dict[str, dict[int, bytes]] = {}
        self._room = ROOM_BYTES
        self.held: set[str] = set()
        """Files that the caller has whole."""

    def keep(self, errors: Iterable[Entry], batch: Sequence[Segment]) -> None:
        """`errors` are those that first stand in the batch."""
        lines_of = cache(lambda at: b"\n".join(batch[at].blocks).split(b"\n"))
        for error in errors:
            is_trace = error.frames is not None
            floor = 0 if is_trace else ROOM_BYTES * _KEPT_FOR_TRACES
            if self._room <= floor or error.file in self.held or error.line > _MOST_PADDING:
                continue
            top, bottom = error.line - _LINES_ABOVE, error.line + (_BELOW_TRACE if is_trace else _BELOW_ERROR)
            for at, (file, first, _) in enumerate(batch):
                if file == error.file and first <= bottom:
                    start = max(top, first)
                    self._put(file, start, lines_of(at)[start - first : bottom + 1 - first])

    def _put(self, file: str, start: int, lines: list[bytes]) -> None:
        kept = self._lines.setdefault(file, {})
        for number, line in enumerate(lines, start):
            if number not in kept and self._room > 0:
                kept[number] = line if len(line) <= self._room else b""
                self._room -= len(kept[number]) + 1

    def texts(self) -> Iterator[tuple[str, bytes]]:
        """Name and UTF-8 of each file. The other lines are empty, so that every line keeps its number."""
        padding = _MOST_PADDING
        for file, kept in self._lines.items():
            if kept and file not in self.held and (last := max(kept)) - len(kept) <= padding:
                padding -= last - len(kept)
                lines = [b""] * last
                for number, line in kept.items():
                    lines[number - 1] = line
                yield file, b"\n".join(lines)

"""Keeps the end of each container's and unit's log, since an archive may give the log before the status."""

from dataclasses import dataclass
from typing import Protocol

from ingest import limits
from ingest.runs.declaring import ended_by
from ingest.runs.model import Incident

LONG_TAIL, SHORT_TAIL = 64 * 1024, 4 * 1024
_ALL_TAILS = 64 * limits.MB


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass
class Tail:
    """Passes a stream on, and keeps the last `size` bytes."""

    file: str
    size: int
    stream: Readable | None
    kept: bytes = b""
    line_breaks: int = 0

    def read(self, size: int, /) -> bytes:
        data = self.stream.read(size) if self.stream else b""
        self.line_breaks += data.count(b"\n")
        self.kept = (self.kept + data[-self.size :])[-self.size :]
        return data

    @property
    def text(self) -> str:
        whole_lines = self.kept.partition(b"\n")[2] if len(self.kept) == self.size else self.kept
        return whole_lines.decode(errors="replace").replace("\0", "").replace("\r\n", "\n")

    @property
    def first_line(self) -> int:
        return self.line_breaks - self.text.count("\n") + 1


class Tails:
    def __init__(self) -> None:
        self._tails: dict[str, Tail] = {}
        self._last: Tail | None = None
        self._room = _ALL_TAILS

    def watch(self, key: str, file: str, stream: Readable, size: int) -> Readable:
        if self._last:
            self._room -= len(self._last.kept)
            self._last.stream = None
        self._last = self._tails[key] = Tail(file, size if self._room > 0 else SHORT_TAIL, stream)
        return self._last

    def get(self, key: str) -> Tail | None:
        return self._tails.get(key)

    def explain(self, failure: Incident, *keys: str) -> Incident:
        """The failure with the last error of the first of these logs that has one."""
        for tail in filter(None, map(self.get, keys)):
            if (explained := ended_by(failure, tail.text, tail.file, tail.first_line)) is not failure:
                return explained
        return failure

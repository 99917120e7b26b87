"""Holds a bundle's logs until its state is known, since an archive gives its members once, in any order."""

import io
import re
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Protocol

from ingest.errors import InputError
from ingest.limits import LINE_CHARS, MB

_PIECE_BYTES = 256 * 1024
_BYTES_IN_MEMORY = 16 * MB
_TAIL_BYTES = 64 * 1024


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass(frozen=True)
class Tail:
    """The last lines of a log."""

    file: str
    numbers: list[int]
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(eq=False)
class HeldLog:
    file: str
    store: IO[bytes]
    size: int = 0
    places: list[tuple[int, int]] = field(default_factory=list)
    """The offset and size of each of its compressed pieces in the store."""

    def open(self) -> Readable:
        return _Joined(self.pieces())

    def tail(self, size: int = _TAIL_BYTES, start: str = "") -> Tail:
        """The last `size` bytes of the lines whose start fits the given pattern."""
        fits = re.compile(start.encode(errors="replace")).match
        kept: deque[tuple[int, bytes]] = deque()
        for number, line in enumerate(self._lines(), 1):
            if fits(line):
                kept.append((number, line))
                size -= len(line) + 1
            while size < 0 and len(kept) > 1:
                size += len(kept.popleft()[1]) + 1
        lines = [line.decode(errors="replace").replace("\0", "").removesuffix("\r") for _, line in kept]
        return Tail(self.file, [number for number, _ in kept], lines)

    def _lines(self) -> Iterator[bytes]:
        unended = b""
        for piece in self.pieces():
            *lines, unended = (unended[:LINE_CHARS] + piece).split(b"\n")
            yield from lines
        if unended:
            yield unended

    def pieces(self) -> Iterator[bytes]:
        from ingest.files.streams import zstd  # A pasted query is spared this import.

        for offset, size in self.places:
            self.store.seek(offset)
            yield zstd.decompress(self.store.read(size))


class Shelf:
    """Keeps logs compressed: in memory at first, and then in a nameless file."""

    def __init__(self) -> None:
        self._store = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._store.close)

    def reserve(self, file: str) -> HeldLog:
        return HeldLog(file, self._store)

    def fill(self, log: HeldLog, stream: Readable) -> None:
        """Raises InputError, and keeps what could be read."""
        from ingest.files.streams import zstd

        while piece := stream.read(_PIECE_BYTES):
            packed = zstd.compress(piece, 1)
            try:
                offset = self._store.seek(0, io.SEEK_END)
                self._store.write(packed)
                self._store.flush()
            except OSError as error:
                raise InputError(f"cannot be copied to the temporary folder: {error.strerror}") from None
            log.places.append((offset, len(packed)))
            log.size += len(piece)


class _Joined:
    """Pieces as one stream."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._piece = io.BytesIO()

    def read(self, size: int, /) -> bytes:
        if data := self._piece.read(size):
            return data
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.read(size)

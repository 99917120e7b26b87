"""Buffered streams that give all that can be read before they report damage."""

from __future__ import annotations

import io
import lzma
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, TYPE_CHECKING

from ingest.errors import InputError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BUFFER_BYTES = 128 * 1024
CUT_OFF = "the data is cut off; download or copy the file again"

Pull = Callable[[int], bytes]
"""Gives at most so many bytes, and none only at the end."""


class _Raw(io.RawIOBase):
    def __init__(self, pull: Pull) -> None:
        self._pull = pull
        self._ended = False
        self._failure: InputError | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        """Fill the buffer, so that the first peek sees a whole head, even from a pipe."""
        view, filled = memoryview(buffer), 0
        while filled < len(view) and not self._ended:
            data = self._next(len(view) - filled)
            view[filled : filled + len(data)] = data
            filled += len(data)
            self._ended = not data
        if self._failure and not filled:
            raise self._failure
        return filled

    def _next(self, size: int) -> bytes:
        try:
            return self._pull(size)
        except InputError as error:
            self._failure = error
        except EOFError:
            self._failure = InputError(CUT_OFF)
        except MemoryError:
            self._failure = InputError("unpacking it needs more memory than there is")
        except (OSError, zlib.error, lzma.LZMAError) as error:
            reason = getattr(error, "strerror", None)
            self._failure = InputError(f"cannot be read: {reason}" if reason else f"damaged data ({error})")
        return b""


class Stream(io.BufferedReader):
    """Once the readable part is used up, every read raises the same InputError."""

    def __init__(self, pull: Pull) -> None:
        super().__init__(_Raw(pull), BUFFER_BYTES)
        self.raised: InputError | None = None
        """The error that a reader of this stream has been given."""

    def read1(self, size: int = -1, /) -> bytes:
        try:
            return super().read1(size)
        except InputError as error:
            self.raised = error
            raise

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(self.read1, b""))
        parts: list[bytes] = []
        while size:
            try:
                part = self.read1(min(size, 8 * BUFFER_BYTES))
            except InputError:
                if not parts:
                    raise
                self.raised = None  # The next read reports it.
                break
            if not part:
                break
            parts.append(part)
            size -= len(part)
        return b"".join(parts)


@contextmanager
def spooled(stream: Stream) -> Iterator[IO[bytes]]:
    """All that can be read of a stream, in a nameless file that can seek."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(tempfile.TemporaryFile())
            with suppress(InputError):
                file.writelines(iter(stream.read1, b""))
            file.seek(0)
        except OSError as error:
            raise InputError(f"cannot be copied to the temporary folder: {error.strerror}") from None
        yield file
    stream.read1()  # Raises what ended the copy early.

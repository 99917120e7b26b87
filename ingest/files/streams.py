"""Buffered streams that give all that can be read before they report damage."""

import io
import lzma
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from ingest.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

BUFFER_BYTES = 128 * 1024
CUT_OFF = "the data is cut off; download or copy the file again"

Pull = Callable[[int], bytes]
"""Gives at most so many bytes, and none only at the end."""


class Stream(io.BufferedIOBase):
    """Once the readable part is used up, every read raises the same InputError."""

    def __init__(self, pull: Pull) -> None:
        self._pull: Pull | None = pull
        self._buffer = b""
        self._position = 0
        self._failure: InputError | None = None
        self.raised: InputError | None = None
        """The error that a reader of this stream has been given."""

    def readable(self) -> bool:
        return True

    def peek(self, size: int = 0) -> bytes:
        """What comes next. The first call sees a whole head, even from a pipe."""
        if not self._fill() and self._failure:
            self.raised = self._failure
            raise self._failure
        return self._buffer

    def read1(self, size: int = -1, /) -> bytes:
        data = self.peek() if size < 0 else self.peek()[:size]
        self._buffer = self._buffer[len(data) :]
        self._position += len(data)
        return data

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or size < 0:
            return b"".join(iter(self.read1, b""))
        end = self._position + size
        parts = [self.read1(size)]
        while self._position < end and self._fill():
            parts.append(self.read1(end - self._position))
        return b"".join(parts)

    def tell(self) -> int:
        return self._position

    def seek(self, position: int, whence: int = 0, /) -> int:
        """Forwards only, which is all that `tarfile` needs."""
        while self._position < position and self.read1(position - self._position):
            pass
        return self._position

    def _fill(self) -> bool:
        if self._buffer:
            return True
        parts = []
        room = BUFFER_BYTES
        try:
            while self._pull and room > 0:
                data = self._pull(room)
                parts.append(data)
                room -= len(data)
                if not data:
                    self._pull = None
        except (
            InputError,
            EOFError,
            MemoryError,
            OSError,
            zlib.error,
            lzma.LZMAError,
            zstd.ZstdError,
        ) as error:
            self._failure = _explained(error)
            self._pull = None
        self._buffer = b"".join(parts)
        return bool(self._buffer)


def _explained(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, EOFError | MemoryError):
        return InputError(CUT_OFF if isinstance(error, EOFError) else "unpacking it needs too much memory")
    reason = getattr(error, "strerror", None)
    return InputError(f"cannot be read: {reason}" if reason else f"damaged data ({error})")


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

"""Standard input as a query: a pasted report, or a log or archive of any size."""

import io
import sys
from typing import TYPE_CHECKING, BinaryIO

from kb import as_text
from kb.cli.terminal import warn

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PASTE_BYTES = 1024 * 1024


def is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def read() -> tuple[str, list[BinaryIO]]:
    """The text; or, where it is large or no text, a stream that gives all of it."""
    if sys.stdin is None:
        return "", []
    if not is_piped():
        warn("paste the error or report, then press Ctrl-D on an empty line")
    head = sys.stdin.buffer.read(_PASTE_BYTES)
    if len(head) < _PASTE_BYTES and (text := as_text(head)) is not None:
        return text, []
    return "", [io.BufferedReader(_Rejoined(head, sys.stdin.buffer if len(head) == _PASTE_BYTES else None))]


class _Rejoined(io.RawIOBase):
    name = "standard input"

    def __init__(self, head: bytes, rest: BinaryIO | None) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._head.read(len(view)) or (self._rest.read(len(view)) if self._rest else b"")
        view[: len(data)] = data
        return len(data)

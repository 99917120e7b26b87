"""Unpacks gzip faster than `gzip.open`. The fast libraries' own readers drop what precedes damage."""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from zlib_ng import zlib_ng

from ingest.files.streams import BUFFER_BYTES, Stream

_GZIP_FRAMING = 16 + zlib_ng.MAX_WBITS
_PACKED_BYTES = 32 * 1024
_DAMAGED: Any = zlib_ng.error  # The library's stubs do not call it an exception.


class GzipReader(io.BufferedIOBase):
    def __init__(self, packed: Stream) -> None:
        self._pieces = filter(None, _unpacked(packed))
        self._rest = b""

    def read1(self, size: int = BUFFER_BYTES, /) -> bytes:
        data = self._rest or next(self._pieces, b"")
        self._rest = data[size:]
        return data[:size]


def _unpacked(packed: Stream) -> Iterator[bytes]:
    """All members. Tapes and some uploaders pad them with NULs."""
    data = b""
    while data := data or packed.read1(_PACKED_BYTES):
        if not (data := data.lstrip(b"\0")):
            continue
        inflater: Any = zlib_ng.decompressobj(_GZIP_FRAMING)
        while not inflater.eof:
            before = inflater.copy()
            try:
                piece = inflater.decompress(data, BUFFER_BYTES)
            except _DAMAGED as error:
                # A call that fails gives nothing, so go up to the damage again, a byte at a time.
                with suppress(_DAMAGED):
                    yield from (before.decompress(data[at : at + 1]) for at in range(len(data)))
                raise zlib.error(str(error)) from None
            yield piece
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            is_drained = not (data or piece or inflater.eof)
            if is_drained and not (data := packed.read1(_PACKED_BYTES)):
                raise EOFError

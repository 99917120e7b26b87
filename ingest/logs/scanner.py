"""Streams the files of a log bundle through the extractor."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

from ingest.limits import LINE_CHARS
from ingest.logs.cues import CueCache
from ingest.logs.extractor import Extractor
from ingest.logs.shapes import ShapeCache
from ingest.logs.tally import Tally
from ingest.model import Signature

CHUNK_BYTES = 256 * 1024
HEAD_BYTES = 8192


def _head(stream: BinaryIO) -> bytes:
    head = b""
    while len(head) < HEAD_BYTES and (more := stream.read(HEAD_BYTES - len(head))):
        # A log that was truncated while open begins with a run of NULs.
        head += more.lstrip(b"\0") if not head and more.startswith(bytes(16)) else more
    return head


def _utf8_chunks(head: bytes, stream: BinaryIO, encoding: str) -> Iterator[bytes]:
    chunks = chain([head], iter(lambda: stream.read(CHUNK_BYTES), b""))
    if encoding in ("utf-8", "utf-8-sig"):
        return chunks
    return (text.encode(errors="replace") for text in codecs.iterdecode(chunks, encoding, "replace"))


def line_break_of(head: bytes) -> bytes:
    """A lone carriage return ends lines only where nothing else does: progress bars use it too."""
    return b"\r" if b"\n" not in head[:HEAD_BYTES] and b"\r" in head[: HEAD_BYTES - 1] else b"\n"


def with_plain_breaks(text: bytes, line_break: bytes) -> bytes:
    if b"\r" not in text:
        return text
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n" if line_break == b"\r" else b" ")


class Scanner:
    """Collects the signatures of many files, remembering from one to the next the lines that it has read."""

    def __init__(self) -> None:
        self._tally, self._caches = Tally(), (CueCache(), ShapeCache())
        self.encoding: str | None = None
        """That of the file last fed. None if it was empty or binary."""

    def feed(self, stream: BinaryIO, file: str) -> None:
        """Reads a file to its end, unless it is binary. If reading fails, what came before is kept."""
        from ingest.files.encoding import detect_encoding  # slow to import for a pasted query

        self.encoding = None
        head = _head(stream)
        self.encoding = detect_encoding(head) if head else None
        if not self.encoding:
            return
        extractor = Extractor(self._tally, file, self._caches)
        unread = line_break = b""
        try:
            for chunk in _utf8_chunks(head, stream, self.encoding):
                line_break = line_break or line_break_of(chunk)
                unread += chunk
                if len(unread) > CHUNK_BYTES:
                    end = unread.rfind(line_break) + 1
                    block, unread = unread[:end], unread[end : end + LINE_CHARS + 1]
                    if block:
                        extractor.feed(with_plain_breaks(block, line_break)[:-1], last=False)
        finally:
            extractor.feed(with_plain_breaks(unread, line_break), last=True)

    def signatures(self) -> list[Signature]:
        """Each distinct error once, with the file and line where it first stands."""
        return self._tally.signatures()


def scan_stream(stream: BinaryIO, file: str) -> list[Signature]:
    scanner = Scanner()
    scanner.feed(stream, file)
    return scanner.signatures()

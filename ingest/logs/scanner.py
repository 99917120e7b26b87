"""Scans the files of a log bundle, of any size, in bounded memory.

A stream is cut into segments that can be read apart, and so on several cores. Of a file that is too large
to hold, the lines round each distinct error are kept.
"""

import codecs
import gc
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import cache
from itertools import chain, pairwise
from typing import Any, BinaryIO, NamedTuple

from ingest.limits import LINE_CHARS, MB
from ingest.logs.cues import pick
from ingest.logs.extractor import Caches, Extractor, line_break_of, with_plain_breaks
from ingest.logs.shapes import line_shapes
from ingest.logs.tally import SignatureTally, Tallied
from ingest.logs.tools import declared
from ingest.logs.vocabulary import any_of
from ingest.model import Signature
from ingest.processes import CANNOT_START, cores, start_workers

HEAD_BYTES = 8192
SEGMENT_BYTES = 4 * MB
BLOCK_BYTES = 256 * 1024
"""So much is worked on at once, since it fits in a processor's cache."""
_LINES_TO_CUT_IN = 400
_FRESH_START = re.compile(any_of(*declared("fresh_starts")).encode())

BYTES_BEFORE_WORKERS = 8 * MB
MOST_WORKERS = 3
"""They work beside this process, which unpacks for all, and scans when they are busy."""
_BATCHES_A_WORKER = 2
_MOST_BEGUN = 12

ROOM_BYTES = 400_000
"""So much is kept of the lines round errors."""
_KEPT_FOR_TRACES = 0.5
"""The share of the room that a flood of plain errors cannot take."""
_LINES_ROUND_ERROR = 30
_LINES_BELOW_TRACE = 150
_MOST_PADDING = 1_000_000
"""Empty lines between those that are kept, over all files. Each costs the lookup a little time."""


class LogSegment(NamedTuple):
    file: str
    first_line: int
    blocks: list[bytes]
    """Whole lines of UTF-8. Each block lacks the line break after its last."""


def _quietest_line(lines: list[bytes]) -> int:
    """Where a test or a task begins, or else the line that is furthest from any error or frame."""
    start = max(len(lines) - _LINES_TO_CUT_IN, 0)
    picked = [start + index for index in pick(line_shapes(b"\n".join(lines[start:])))]
    if sections := [index for index in picked if _FRESH_START.search(lines[index])]:
        return sections[-1]
    before, after = max(pairwise([start, *picked, len(lines)]), key=lambda gap: gap[1] - gap[0])
    return (before + after + 1) // 2


def _segments(chunks: Iterable[bytes], file: str) -> Iterator[LogSegment]:
    """Cuts a stream into segments. If reading fails, what came before is given first."""
    segment = LogSegment(file, 1, [])
    size = 0
    unread = line_break = b""
    try:
        for chunk in chunks:
            unread += chunk
            if len(unread) <= BLOCK_BYTES:
                continue
            line_break = line_break or line_break_of(unread)
            end = unread.rfind(line_break) + 1
            block = with_plain_breaks(unread[:end], line_break)[:-1]
            unread = unread[end : end + LINE_CHARS + 1]  # Only the beginning of a very long line is read.
            if not end:
                continue
            size += end
            lines = block.split(b"\n") if size > SEGMENT_BYTES else []
            if lines and (cut := _quietest_line(lines)) > 0:
                segment.blocks.append(b"\n".join(lines[:cut]))
                yield segment
                first_line = segment.first_line + sum(part.count(b"\n") + 1 for part in segment.blocks)
                segment = LogSegment(file, first_line, [b"\n".join(lines[cut:])] if lines[cut:] else [])
                size = 0
            else:
                segment.blocks.append(block)
    except Exception:
        yield _ended(segment, unread, line_break)
        raise
    yield _ended(segment, unread, line_break)


def _ended(segment: LogSegment, rest: bytes, line_break: bytes) -> LogSegment:
    last = with_plain_breaks(rest, line_break or line_break_of(rest))
    return segment._replace(blocks=[*segment.blocks, last])


class Surroundings:
    """Keeps the lines round each distinct error."""

    def __init__(self) -> None:
        self._lines: dict[str, dict[int, bytes]] = {}
        self._room = ROOM_BYTES
        self.held: set[str] = set()
        """The files that the caller holds whole, so that nothing need be kept of them."""

    def keep(self, errors: Iterable[Tallied], batch: Sequence[LogSegment]) -> None:
        """Keeps the lines round these errors, which first stand in this batch."""
        lines_of = cache(lambda at: b"\n".join(batch[at].blocks).split(b"\n"))
        for error in errors:
            is_trace = error.frames is not None
            floor = 0 if is_trace else ROOM_BYTES * _KEPT_FOR_TRACES
            if self._room <= floor or error.file in self.held or error.line > _MOST_PADDING:
                continue
            top = error.line - _LINES_ROUND_ERROR
            bottom = error.line + (_LINES_BELOW_TRACE if is_trace else _LINES_ROUND_ERROR)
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


def _head(stream: BinaryIO) -> bytes:
    head = b""
    while len(head) < HEAD_BYTES and (more := stream.read(HEAD_BYTES - len(head))):
        # A log that was truncated while open begins with a run of NULs.
        head += more.lstrip(b"\0") if not head and more.startswith(bytes(16)) else more
    return head


def _utf8_chunks(head: bytes, stream: BinaryIO, encoding: str) -> Iterator[bytes]:
    chunks = chain([head], iter(lambda: stream.read(BLOCK_BYTES), b""))
    if encoding in ("utf-8", "utf-8-sig"):
        return chunks
    return (text.encode(errors="replace") for text in codecs.iterdecode(chunks, encoding, "replace"))


def _watched(chunks: Iterable[bytes], watch: Callable[[bytes], None]) -> Iterator[bytes]:
    for chunk in chunks:
        watch(chunk)
        yield chunk


def _scan(batch: list[LogSegment], caches: Caches) -> SignatureTally:
    tally = SignatureTally()
    for segment in batch:
        extractor = Extractor(tally, segment.file, caches, segment.first_line)
        for number, block in enumerate(segment.blocks, 1):
            extractor.feed(block, last=number == len(segment.blocks))
    return tally


_worker_caches = cache(Caches)


def _scan_in_worker(batch: list[LogSegment]) -> SignatureTally:
    gc.freeze()  # loky collects garbage every second, and would walk the whole caches each time.
    return _scan(batch, _worker_caches())


class Scanner:
    """Collects the signatures of many files: in this process for a few megabytes, on every core for more."""

    def __init__(self, surroundings: Surroundings | None = None) -> None:
        self._tally = SignatureTally()
        self._caches = Caches()
        self._batch: list[LogSegment] = []
        self._batch_bytes = self._fed_bytes = 0
        self._unsent: deque[list[LogSegment]] = deque()
        self._begun: deque[tuple[list[LogSegment], Future[SignatureTally]]] = deque()
        self._workers: Any = None
        self._worker_count = 0
        self._may_start = True
        self.surroundings = surroundings or Surroundings()
        self.encoding: str | None = None
        """The encoding of the file last fed. None if it was empty or binary."""

    def feed(self, stream: BinaryIO, file: str, watch: Callable[[bytes], None] | None = None) -> None:
        """Reads a file to its end, unless it is binary. If reading fails, what came before is kept.

        `watch` is given the file's text too, piece by piece and in UTF-8.
        """
        from ingest.files.encoding import detect_encoding  # A pasted query is spared this import.

        self.encoding = None
        head = _head(stream)
        self.encoding = detect_encoding(head) if head else None
        if not self.encoding:
            return
        chunks = _utf8_chunks(head, stream, self.encoding)
        for segment in _segments(_watched(chunks, watch) if watch else chunks, file):
            self._batch.append(segment)
            self._batch_bytes += sum(map(len, segment.blocks)) + len(file)
            if self._batch_bytes > SEGMENT_BYTES * 3 // 4:
                self._hand_over()

    def signatures(self) -> list[Signature]:
        """Each distinct error once, with the file and line where it first stands."""
        self._may_start = False
        self._hand_over()
        self._begin(leave=0)
        while self._begun:
            self._absorb_oldest()
        self.close()
        return self._tally.signatures()

    def close(self) -> None:
        """Ends the workers, where a scan is given up."""
        if self._workers:
            self._workers.shutdown(wait=bool(self._begun), kill_workers=bool(self._begun))
            self._workers = None
            self._worker_count = 0

    def _hand_over(self) -> None:
        """The first batches wait until it is clear whether workers will pay."""
        self._unsent.append(self._batch)
        self._fed_bytes += self._batch_bytes
        self._batch = []
        self._batch_bytes = 0
        if self._may_start:
            if self._fed_bytes <= BYTES_BEFORE_WORKERS:
                return
            self._may_start = False
            with suppress(*CANNOT_START):
                if count := cores(MOST_WORKERS + 1) - 1:
                    self._workers = start_workers(count)
                    self._worker_count = count
        self._begin(leave=_BATCHES_A_WORKER * self._worker_count)

    def _begin(self, leave: int) -> None:
        while len(self._unsent) > leave:
            batch = self._unsent.popleft()
            self._begun.append((batch, self._sent(batch) or self._scanned_here(batch)))
            while self._begun and (self._begun[0][1].done() or len(self._begun) > _MOST_BEGUN):
                self._absorb_oldest()

    def _sent(self, batch: list[LogSegment]) -> Future[SignatureTally] | None:
        """None while the workers have enough to do. Near the end that is less, so that all end together."""
        wanted = min(_BATCHES_A_WORKER * self._worker_count, len(self._unsent))
        if sum(not future.done() for _, future in self._begun) < wanted:
            with suppress(*CANNOT_START):
                future: Future[SignatureTally] = self._workers.submit(_scan_in_worker, batch)
                return future
        return None

    def _scanned_here(self, batch: list[LogSegment]) -> Future[SignatureTally]:
        future = Future[SignatureTally]()
        future.set_result(_scan(batch, self._caches))
        return future

    def _absorb_oldest(self) -> None:
        """Takes results in the input's order. Where a worker has failed, this process does its work."""
        batch, future = self._begun[0]
        try:
            tally = future.result()
        except BrokenExecutor:
            tally = _scan(batch, self._caches)
        self.surroundings.keep(self._tally.absorb(tally), batch)
        self._begun.popleft()

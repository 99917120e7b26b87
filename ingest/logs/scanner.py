"""Streams the files of a log bundle through the extractor."""

import codecs
import gc
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import Any, BinaryIO

from ingest.limits import MB
from ingest.logs import segments
from ingest.logs.extractor import Caches, Extractor
from ingest.logs.segments import Segment
from ingest.logs.surroundings import Surroundings
from ingest.logs.tally import Tally
from ingest.model import Signature
from ingest.processes import CANNOT_START, cores, start_workers

HEAD_BYTES = 8192
BYTES_BEFORE_WORKERS = 8 * MB
MOST_WORKERS = 3  # Beside this process, which unpacks for all and scans when they are busy.
_BATCHES_A_WORKER, _MOST_BEGUN = 2, 12


def _head(stream: BinaryIO) -> bytes:
    head = b""
    while len(head) < HEAD_BYTES and (more := stream.read(HEAD_BYTES - len(head))):
        # A log that was truncated while open begins with a run of NULs.
        head += more.lstrip(b"\0") if not head and more.startswith(bytes(16)) else more
    return head


def _utf8_chunks(head: bytes, stream: BinaryIO, encoding: str) -> Iterator[bytes]:
    chunks = chain([head], iter(lambda: stream.read(segments.BLOCK_BYTES), b""))
    if encoding in ("utf-8", "utf-8-sig"):
        return chunks
    return (text.encode(errors="replace") for text in codecs.iterdecode(chunks, encoding, "replace"))


def _scan(batch: list[Segment], caches: Caches) -> Tally:
    tally = Tally()
    for segment in batch:
        extractor = Extractor(tally, segment.file, caches, segment.first_line)
        for number, block in enumerate(segment.blocks, 1):
            extractor.feed(block, last=number == len(segment.blocks))
    return tally


_worker_caches = cache(Caches)


def _scan_in_worker(batch: list[Segment]) -> Tally:
    gc.freeze()  # loky collects garbage every second, and would walk the whole caches each time.
    return _scan(batch, _worker_caches())


class Scanner:
    """Collects the signatures of many files: in this process for a few megabytes, on every core for more."""

    def __init__(self) -> None:
        self._tally, self._caches = Tally(), Caches()
        self._batch: list[Segment] = []
        self._batch_bytes = self._fed_bytes = 0
        self._unsent: deque[list[Segment]] = deque()
        self._begun: deque[tuple[list[Segment], Future[Tally]]] = deque()
        self._workers: Any = None
        self._worker_count = 0
        self._may_start = True
        self.surroundings = Surroundings()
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
        for segment in segments.segments(_utf8_chunks(head, stream, self.encoding), file):
            self._batch.append(segment)
            self._batch_bytes += sum(map(len, segment.blocks)) + len(file)
            if self._batch_bytes > segments.SEGMENT_BYTES * 3 // 4:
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
            self._workers, self._worker_count = None, 0

    def _hand_over(self) -> None:
        """The first batches wait until it is clear whether workers will pay."""
        self._unsent.append(self._batch)
        self._fed_bytes += self._batch_bytes
        self._batch, self._batch_bytes = [], 0
        if self._may_start:
            if self._fed_bytes <= BYTES_BEFORE_WORKERS:
                return
            self._may_start = False
            with suppress(*CANNOT_START):
                if count := cores(MOST_WORKERS + 1) - 1:
                    self._workers, self._worker_count = start_workers(count), count
        self._begin(leave=_BATCHES_A_WORKER * self._worker_count)

    def _begin(self, leave: int) -> None:
        while len(self._unsent) > leave:
            batch = self._unsent.popleft()
            self._begun.append((batch, self._sent(batch) or self._scanned_here(batch)))
            while self._begun and (self._begun[0][1].done() or len(self._begun) > _MOST_BEGUN):
                self._absorb_oldest()

    def _sent(self, batch: list[Segment]) -> Future[Tally] | None:
        """None while the workers have enough to do. Near the end that is less, so that all end together."""
        wanted = min(_BATCHES_A_WORKER * self._worker_count, len(self._unsent))
        if sum(not future.done() for _, future in self._begun) < wanted:
            with suppress(*CANNOT_START):
                future: Future[Tally] = self._workers.submit(_scan_in_worker, batch)
                return future
        return None

    def _scanned_here(self, batch: list[Segment]) -> Future[Tally]:
        future = Future[Tally]()
        future.set_result(_scan(batch, self._caches))
        return future

    def _absorb_oldest(self) -> None:
        """In the order of the input. Where a worker has failed, this process does its work."""
        batch, future = self._begun[0]
        try:
            tally = future.result()
        except BrokenExecutor:
            tally = _scan(batch, self._caches)
        self.surroundings.keep(self._tally.absorb(tally), batch)
        self._begun.popleft()


def scan_stream(stream: BinaryIO, file: str) -> list[Signature]:
    scanner = Scanner()
    scanner.feed(stream, file)
    return scanner.signatures()

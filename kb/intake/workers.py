"""Runs `prepare` over a stream of jobs: in this process for a few, on every core for many."""

import gc
import pickle
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from ingest.processes import CANNOT_START, OBJECTS_PER_COLLECTION, cores, start_workers
from kb.intake.prepare import Job, Prepared, prepare_all

_JOBS_BEFORE_WORKERS = 400
_MOST_WORKERS = 4  # The one writer cannot keep up with more.
_MOST_WAITING_CHUNKS = 24


class Workers:
    """Results come back in the order of the jobs. Where processes fail, the work is done in this one."""

    def __init__(self) -> None:
        self._executor: Any = None
        self._may_start = True
        self._until_closed = ExitStack()
        self._submitted = 0
        self._waiting: deque[tuple[list[Job], Future[list[Prepared]] | None]] = deque()

    def submit(self, jobs: list[Job]) -> Iterator[tuple[Job, Prepared]]:
        """Take these jobs on, and give what has been finished meanwhile."""
        self._submitted += len(jobs)
        self._waiting.append((jobs, self._hand_over(jobs)))
        if self._may_start and self._submitted > _JOBS_BEFORE_WORKERS:
            self._start()
        while self._waiting:
            future = self._waiting[0][1]
            # The first jobs wait to see if workers start, since the rules take long to load here too.
            is_pending = not future.done() if future else self._may_start
            if is_pending and len(self._waiting) <= _MOST_WAITING_CHUNKS:
                break
            yield from self._oldest()

    def drain(self) -> Iterator[tuple[Job, Prepared]]:
        while self._waiting:
            yield from self._oldest()

    def close(self) -> None:
        self._until_closed.close()
        if self._executor is not None:
            self._executor.shutdown(kill_workers=bool(self._waiting))

    def _start(self) -> None:
        self._may_start = False
        self._until_closed.enter_context(_rare_collections())
        with suppress(*CANNOT_START):
            self._executor = start_workers(count) if (count := cores(_MOST_WORKERS)) > 1 else None
        self._waiting = deque((jobs, self._hand_over(jobs)) for jobs, _ in self._waiting)

    def _hand_over(self, jobs: list[Job]) -> Future[list[Prepared]] | None:
        future = None
        with suppress(*CANNOT_START):
            if self._executor is not None:
                future = self._executor.submit(_prepare_pickled, pickle.dumps(jobs, pickle.HIGHEST_PROTOCOL))
        return future

    def _oldest(self) -> Iterator[tuple[Job, Prepared]]:
        jobs, future = self._waiting[0]
        try:
            results = future.result() if future else prepare_all(jobs)
        except BrokenExecutor:
            results = prepare_all(jobs)
        self._waiting.popleft()
        return zip(jobs, results, strict=True)


def _prepare_pickled(jobs: bytes) -> list[Prepared]:
    """Runs in a worker. The executor's own pickler would call back into Python for every record."""
    # The executor collects garbage every second, and must not walk the caches each time. A full collection
    # here would untrack their dicts, which would then escape the freeze.
    gc.collect(1)
    gc.freeze()
    return prepare_all(pickle.loads(jobs))


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Of ingests that overlap, only the one that raised the caller's threshold puts it back."""
    before = gc.get_threshold()
    if not 0 < before[0] < OBJECTS_PER_COLLECTION:
        yield
        return
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)

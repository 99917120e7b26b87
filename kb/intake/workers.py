"""Runs `prepare` over a stream of jobs: in this process for a few, on every core for many."""

import gc
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from kb.intake.prepare import Job, Prepared, prepare_all

_JOBS_BEFORE_WORKERS = 400
_MOST_WORKERS = 4  # The one writer cannot keep up with more.
_MOST_WAITING_CHUNKS = 24
_OBJECTS_PER_COLLECTION = 200_000  # The work makes many objects and next to no cycles.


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
        while self._waiting:
            future = self._waiting[0][1]
            if future and not future.done() and len(self._waiting) <= _MOST_WAITING_CHUNKS:
                break
            yield from self._oldest()

    def drain(self) -> Iterator[tuple[Job, Prepared]]:
        while self._waiting:
            yield from self._oldest()

    def close(self) -> None:
        self._until_closed.close()
        if self._executor is not None:
            self._executor.shutdown(kill_workers=bool(self._waiting))

    def _hand_over(self, jobs: list[Job]) -> Future[list[Prepared]] | None:
        future = None
        # No shared memory, a limit on processes, or a daemon process, which may have no children.
        with suppress(OSError, BrokenExecutor, AssertionError, NotImplementedError):
            if self._may_start and self._submitted > _JOBS_BEFORE_WORKERS:
                self._may_start = False
                self._until_closed.enter_context(_rare_collections())
                self._executor = _start()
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
    """Of runs that overlap, only the one that raised the caller's threshold puts it back."""
    before = gc.get_threshold()
    if not 0 < before[0] < _OBJECTS_PER_COLLECTION:
        yield
        return
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _start() -> Any:
    import loky  # Unlike multiprocessing, it neither forks threads nor runs the caller's script again.

    count = min(loky.cpu_count(), _MOST_WORKERS)
    if count < 2:
        return None
    executor = loky.ProcessPoolExecutor(
        count, initializer=_follow, initargs=(os.getpid(),), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    with _interrupts_held():
        executor.submit(int)  # The first task starts the processes.
    return executor


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Processes started within inherit this, so that Ctrl-C cannot catch them while they import."""
    if os.name != "posix":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting it lifts any such hold.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

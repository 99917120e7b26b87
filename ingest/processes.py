"""Starts worker processes that leave Ctrl-C to their parent, and end with it."""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any

CANNOT_START = (OSError, BrokenExecutor, AssertionError, NotImplementedError)
"""No shared memory, a limit on processes, or a daemon process, which may have no children."""
OBJECTS_PER_COLLECTION = 200_000  # The work makes many objects and next to no cycles.


def cores(most: int) -> int:
    import loky

    return int(min(loky.cpu_count(), most))


def start_workers(count: int) -> Any:
    import loky  # Unlike multiprocessing, it neither forks threads nor runs the caller's script again.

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

    gc.set_threshold(OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

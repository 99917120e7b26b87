"""A progress bar on a terminal, once a command has run long enough to need one."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kb import Progress

_QUIET_SECONDS = 0.5


@contextmanager
def progress_bar(label: str, *, in_bytes: bool = False) -> Iterator[Progress | None]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    started = time.monotonic()
    draw: Progress | None = None

    def report(done: int, total: int | None) -> None:
        nonlocal draw
        if draw is None and time.monotonic() - started > _QUIET_SECONDS:
            draw = _start(label, in_bytes, stack)
        if draw:
            draw(done, total)

    with ExitStack() as stack:
        yield report


def _start(label: str, in_bytes: bool, stack: ExitStack) -> Progress:
    from rich import console, progress  # Slower to import than most lookups are to run.

    done = progress.DownloadColumn() if in_bytes else progress.MofNCompleteColumn()
    columns = label, progress.BarColumn(), done, progress.TimeElapsedColumn(), progress.TimeRemainingColumn()
    bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
    task = bar.add_task(label, total=None)
    stack.enter_context(bar)
    return lambda done, total: bar.update(task, completed=done, total=total)

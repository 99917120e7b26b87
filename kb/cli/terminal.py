"""Standard input, output and error: what is read, what is printed, progress bars and exit statuses."""

import io
import json
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, BinaryIO, TextIO

import click

from kb import Progress, as_text
from kb.render.terminal import warning

_QUIET_SECONDS = 0.5

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_PASTE_BYTES = 1024 * 1024


class Status(IntEnum):
    DONE = 0
    PARTLY = 1
    FAILED = 2
    KNOWN = 3
    NOT_ALL_KNOWN = 4
    INTERRUPTED = 130
    PIPE_CLOSED = 141


def prepare_streams() -> None:
    """A character that the terminal's encoding lacks becomes a question mark, not an error."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def drop_unwritable(stream: TextIO | None) -> None:
    """Python flushes at exit, and would complain of a closed pipe or a full disk once more."""
    if stream is not None:
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def say(lines: str | Iterable[str]) -> None:
    """Print lines that were made with `styled` or `plain`."""
    text = lines if isinstance(lines, str) else "\n".join(lines)
    try:
        click.echo(text, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        raise click.exceptions.Exit(Status.PIPE_CLOSED) from None


def say_json(value: object) -> None:
    say_either(True, value, "")


def say_either(as_json: bool, value: object, lines: str | Iterable[str]) -> None:
    say(json.dumps(value, indent=2, default=lambda result: result.to_dict()) if as_json else lines)


def warn(message: object) -> None:
    with suppress(OSError):
        click.echo(warning(message), err=True)
    drop_unwritable(sys.stderr)


class WarningHandler(logging.Handler):
    """Shows what the library logs as the command's own messages."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(self.format(record))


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
            draw = _start_bar(label, in_bytes, stack)
        if draw:
            draw(done, total)

    with ExitStack() as stack:
        yield report


def _start_bar(label: str, in_bytes: bool, stack: ExitStack) -> Progress:
    from rich import console, progress  # Slower to import than most lookups are to run.

    done = progress.DownloadColumn() if in_bytes else progress.MofNCompleteColumn()
    columns = label, progress.BarColumn(), done, progress.TimeElapsedColumn(), progress.TimeRemainingColumn()
    bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
    task = bar.add_task(label, total=None)
    stack.enter_context(bar)
    return lambda done, total: bar.update(task, completed=done, total=total)


def stdin_is_piped() -> bool:
    return sys.stdin is not None and not sys.stdin.isatty()


def read_stdin() -> tuple[str, list[BinaryIO]]:
    """The text; or, where it is large or no text, a stream that gives all of it."""
    if sys.stdin is None:
        return "", []
    if not stdin_is_piped():
        warn("paste the error or report, then press Ctrl-D on an empty line")
    head = sys.stdin.buffer.read(_PASTE_BYTES)
    if len(head) < _PASTE_BYTES and (text := as_text(head)) is not None:
        return text, []
    return "", [io.BufferedReader(_Rejoined(head, sys.stdin.buffer if len(head) == _PASTE_BYTES else None))]


class _Rejoined(io.RawIOBase):
    name = "standard input"

    def __init__(self, head: bytes, rest: BinaryIO | None) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        data = self._head.read(len(view)) or (self._rest.read(len(view)) if self._rest else b"")
        view[: len(data)] = data
        return len(data)

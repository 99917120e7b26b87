"""Writing to standard output and standard error."""

import io
import json
import logging
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

import click

from kb.cli.status import Status
from kb.render.terminal import warning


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

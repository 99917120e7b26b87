"""Lines for a terminal. Bug text is hostile, so it reaches the screen only through `styled` or `plain`."""

import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

import click

from ingest.redact import redact
from ingest.runs import without_middle

_PATH_CHARS = 280

VERDICT_COLOURS = {
    "known": "green",
    "regression": "red",
    "related": "yellow",
    "generic": "yellow",
    "new": "blue",
}

# A terminal's command, such as the "\x1b[31m" that turns text red.
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]{0,40}[ -/]?[@-~]")
# Control codes, and the marks that reverse the direction of text.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LABEL_WIDTH = 12
_LONGEST_WRAPPED = 50_000  # textwrap is quadratic in the length of a word.


def plain(text: object) -> str:
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", str(text)))


def one_line(text: object, most: int = 300) -> str:
    line = " ".join(plain(text).split())
    return line if len(line) <= most else f"{line[: most - 3]}..."


def styled(text: object, **style: Any) -> str:
    return click.style(plain(text), **style) if style else plain(text)


def width() -> int | None:
    """None where the output goes to a file or a pipe: lines then stay whole, for grep."""
    return max(shutil.get_terminal_size().columns, 40) if sys.stdout and sys.stdout.isatty() else None


def wrapped(text: object, room: int | None) -> list[str]:
    lines = plain(text).expandtabs(4).split("\n")
    if room is None:
        return lines
    wrap = textwrap.TextWrapper(room, break_on_hyphens=False).wrap
    pieces = (wrap(line) if len(line) < _LONGEST_WRAPPED else [line] for line in lines)
    return [piece for line in pieces for piece in line or [""]]


def labelled(label: str, text: object, indent: int = 0, **style: Any) -> Iterator[str]:
    """A label and its text, which hangs beside it."""
    columns = width()
    # An address that is cut in two can't be clicked.
    is_address = re.fullmatch(r"https?://\S+", str(text))
    room = None if is_address or columns is None else columns - indent - _LABEL_WIDTH
    for line in wrapped(text, room):
        yield " " * indent + styled(f"{label} ".ljust(_LABEL_WIDTH), dim=True) + styled(line, **style)
        label = ""


def place(file: str | None, line: int | None) -> str:
    file = short_path(file)
    return one_line(f"{file}:{line}" if file and line else file or (f"line {line}" if line else ""))


def short_path(path: str | None) -> str:
    """A long path, as a must-gather has them, loses its middle, since its end says most."""
    return without_middle(path or "", _PATH_CHARS)


def warning(message: object) -> str:
    """Messages quote arguments and records, which may hold secrets."""
    return f"bugkb: {redact(plain(message))[0]}"

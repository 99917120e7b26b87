"""The most telling errors of a request, each with the lines around it."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import IO, cast

from ingest.errors import InputError
from ingest.files import InputFile, walk
from ingest.files.encoding import detect_encoding
from ingest.limits import LINE_CHARS
from ingest.logs import messages
from kb.results import File, LookupResult, QueryError
from kb.results.draft import Excerpt
from kb.search.read.logs import cleaned
from kb.search.read.request import Request

_MOST_ERRORS = 3
_AROUND, _TRACE_LINES, _SHOWN_CHARS = 3, 20, 400
_REDACTED_AROUND = 100
"""A secret of several lines is recognised only whole."""


def excerpts(request: Request, result: LookupResult, files: Sequence[File]) -> list[Excerpt]:
    errors = _most_telling(result)
    held = {None: request.text, **dict(request.files.texts)}
    windows = _reread(files, [error for error in errors if error.file not in held])
    found: list[Excerpt] = []
    for error in errors:
        first, text = windows.get(error, (1, held.get(error.file, "")))
        lines = _around(error, text.split("\n"), (error.line or first) - first)
        shown = "\n".join(line[:_SHOWN_CHARS] for line in lines).strip("\n")
        if not any(error.sample[:_SHOWN_CHARS] in earlier.text for earlier in found):
            found.append(Excerpt(_message(error), shown, error.file, error.line))
    return found


def _most_telling(result: LookupResult) -> list[QueryError]:
    """What few bugs show comes first. Among equals, the likeliest root cause, then the earliest."""
    roots = {(failure.file, failure.line): rank for rank, failure in enumerate(result.failures)}

    def order(error: QueryError) -> tuple[int, int]:
        return min(error.families, 2), roots.get((error.file, error.line), len(roots))

    return sorted(result.errors, key=order)[:_MOST_ERRORS]


def _message(error: QueryError) -> str:
    """The line that says what went wrong, as written but without its prefixes."""
    words = set(error.text.split())
    said = [message for _, message in messages(error.sample)] or [error.text]
    return max(said, key=lambda message: len(words & set(message.split())))[:_SHOWN_CHARS]


def _around(error: QueryError, lines: list[str], expected: int) -> list[str]:
    """Redaction may have moved the error from its expected place."""
    own = error.sample.split("\n")
    start = own[0].strip()[:_SHOWN_CHARS]
    places = [place for place, line in enumerate(lines) if start in line]
    if not (start and places):
        return own[:_TRACE_LINES]
    place = min(places, key=lambda place: abs(place - expected))
    return lines[max(place - _AROUND, 0) : place + min(len(own), _TRACE_LINES) + _AROUND]


def _reread(files: Sequence[File], errors: list[QueryError]) -> dict[QueryError, tuple[int, str]]:
    """For errors in files too large to hold: the text around each, with the number of its first line."""
    paths = [file for file in files if isinstance(file, str | os.PathLike) and _can_be_reread(file)]
    windows = {}
    for item in walk(paths) if errors and paths else ():
        if isinstance(item, InputFile):
            firsts = {e: max(e.line - _REDACTED_AROUND, 1) for e in errors if e.file == item.name and e.line}
            spans = {error: range(first, first + 2 * _REDACTED_AROUND) for error, first in firsts.items()}
            last = max((span[-1] for span in spans.values()), default=0)
            numbered = enumerate(islice(_lines(item), last), 1)
            kept = {n: line for n, line in numbered if any(n in span for span in spans.values())}
            for error, span in spans.items():
                windows[error] = span[0], cleaned("".join(kept.get(number, "") for number in span))
    return windows


def _can_be_reread(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113 (Path raises for a long name)


def _lines(item: InputFile) -> Iterator[str]:
    with suppress(InputError):
        encoding = detect_encoding(item.stream.peek()) or "utf-8"
        text = io.TextIOWrapper(cast(IO[bytes], item.stream), encoding, "replace")
        while line := text.readline(LINE_CHARS):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(LINE_CHARS)
            yield line.removesuffix("\n") + "\n"

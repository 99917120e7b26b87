"""The most telling failures of a request, each with the lines around it."""

import io
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import IO, cast

from ingest.errors import InputError
from ingest.files import InputFile, walk
from ingest.files.encoding import detect_encoding
from ingest.limits import LINE_CHARS
from ingest.model import Signature
from ingest.runs import Incident
from kb.render.thread import is_fence
from kb.results import Failure, File
from kb.results.draft import Excerpt
from kb.search.read.logs import cleaned
from kb.search.read.request import Request

_MOST_FAILURES = _MOST_ERRORS = 3
_AROUND, _TRACE_LINES, _MOST_LINES, _SHOWN_CHARS = 3, 10, 40, 400
_REDACTED_AROUND = 100
"""A secret of several lines is recognised only whole."""

Place = tuple[str | None, int | None]


def most_telling(failures: Sequence[Failure]) -> list[Incident]:
    """What is not known comes first, and a symptom after what tells. Among equals, the likeliest root."""
    found = [(failure, failure.incident) for failure in failures if failure.incident]
    found.sort(
        key=lambda f: (f[0].flaky, bool(f[0].known_bug), f[0].verdict == "generic", not f[1].is_telling)
    )
    return [incident for _, incident in found[:_MOST_FAILURES]]


def excerpts(
    request: Request, incidents: Sequence[Incident], files: Sequence[File], told: Collection[str]
) -> list[Excerpt]:
    """`told` are the lines that the description has already."""
    own = "\n".join("" if line in told else line for line in request.text.split("\n"))
    held = {None: own, **dict(request.files.texts)}
    windows = _reread(
        files, [(i.file, i.line) for i in incidents if i.kind == "error" and i.file not in held]
    )
    found: list[Excerpt] = []
    for incident in incidents:
        first, text = windows.get((incident.file, incident.line), (1, held.get(incident.file, "")))
        # A report names its failure's lines itself, and has only its own markup around them.
        lines = _around(incident, text.split("\n"), first) if incident.kind == "error" else []
        lines = lines or cleaned(incident.text).split("\n")
        shown = "\n".join(line[:_SHOWN_CHARS] for line in lines[:_MOST_LINES]).strip("\n")
        if not any(incident.error in earlier.text and incident.kind == "error" for earlier in found):
            name = None if incident.kind == "error" else f"{incident.kind} {incident.name}"
            file = incident.file and _without_home(incident.file)
            found.append(Excerpt(incident.error, shown, file, incident.line, name))
    return found


def _around(incident: Incident, lines: list[str], first: int) -> list[str]:
    """Each error of the failure with its neighbours, and a mark where lines are left out."""
    errors = [error for error in incident.signatures if error.file == incident.file][:_MOST_ERRORS]
    shown: list[str] = []
    last = None
    for place in sorted({place for error in errors for place in _span(error, lines, first)}):
        shown += ["[…]"] * (last is not None and place > last + 1)
        shown += [lines[place]] * (not is_fence(lines[place]))
        last = place
    return shown


def _span(error: Signature, lines: list[str], first: int) -> range:
    """Redaction may have moved the error from its expected place."""
    own = error.sample.split("\n")
    start, expected = own[0].strip()[:_SHOWN_CHARS], (error.line or first) - first
    if not (places := [place for place, line in enumerate(lines) if start and start in line]):
        return range(0)
    place = min(places, key=lambda place: abs(place - expected))
    length = max(len(own), _TRACE_LINES - _AROUND) if error.kind == "trace" else len(own)
    return range(max(place - _AROUND, 0), min(place + length + _AROUND, len(lines)))


def _without_home(file: str) -> str:
    """Where the asker keeps the file is nobody else's business."""
    path = PurePath(file)
    return str(PurePath(*path.parts[1:][-2:])) if path.is_absolute() else file


def _reread(files: Sequence[File], places: list[Place]) -> dict[Place, tuple[int, str]]:
    """For places in files too large to hold: the text around each, with the number of its first line."""
    paths = [file for file in files if isinstance(file, str | os.PathLike) and _can_be_reread(file)]
    windows: dict[Place, tuple[int, str]] = {}
    for item in walk(paths) if places and paths else ():
        if isinstance(item, InputFile):
            firsts = {n: max(n - _REDACTED_AROUND, 1) for file, n in places if file == item.name and n}
            spans = {line: range(first, first + 2 * _REDACTED_AROUND) for line, first in firsts.items()}
            last = max((span[-1] for span in spans.values()), default=0)
            numbered = enumerate(islice(_lines(item), last), 1)
            kept = {n: line for n, line in numbered if any(n in span for span in spans.values())}
            for line, span in spans.items():
                windows[item.name, line] = span[0], cleaned("".join(kept.get(n, "") for n in span))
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

"""A draft's title, description and errors, from nothing but what the asker gave."""

import io
import os
import re
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice, takewhile
from pathlib import PurePath
from typing import IO, cast

from ingest.errors import InputError
from ingest.files import InputFile, walk
from ingest.files.encoding import detect_encoding
from ingest.limits import LINE_CHARS
from ingest.logs import informativeness, mask
from ingest.logs.vocabulary import FRAME_SEPARATOR
from ingest.model import Signature
from ingest.runs import TELLING, Incident
from kb.render.markup import cut, printable
from kb.render.thread import Block, blocks_of, is_fence
from kb.results import Failure, File
from kb.results.reports import QuotedError
from kb.search.read.logs import cleaned
from kb.search.read.query import written_chars
from kb.search.read.request import Request

_ERROR_CHARS = 140
_NAME_CHARS = 80
_TITLE_CHARS = 250
_DESCRIPTION_CHARS = 8000
_STEP_LINES = 12
_STEP = re.compile(r"\s*(?:\d{1,2}[.)]|[-*$]) ")
"""Starts an item of a list, or a command."""
_PER_RUN = re.compile(r"<(?:host|ip|hex|uuid|id|time)>")
"""The masks of what only lengthens a title. Numbers, names and versions stay."""


_MOST_FAILURES = 3
_MOST_ERRORS = 3
_AROUND = 3
_TRACE_LINES = 10
_MOST_LINES = 40
_SHOWN_CHARS = 400
_REDACTED_AROUND = 100
"""A secret of several lines is recognised only whole."""

FileLine = tuple[str | None, int | None]


def own_words(request: Request, shown: Sequence[Incident]) -> str:
    """What a person wrote, without the logs that stand under Errors. Of a bare log, nothing."""
    elsewhere = {error.text for incident in shown for error in incident.signatures}
    blocks = list(blocks_of(request.text, [error for error in request.signatures if error.file is None]))
    if request.signatures and not written_chars(request.text, request.signatures):
        blocks = _above_the_log(blocks, elsewhere)
    parts = []
    for block in blocks:
        lines = _lines(block)
        if _holds_any(block, elsewhere):
            lines = list(takewhile(_STEP.match, lines))  # The commands that led to the log.
        if text := "\n".join(lines):
            parts.append(f"```\n{text}\n```" if block.kind == "log" else text)
    return cut("\n\n".join(parts).strip(), _DESCRIPTION_CHARS)


def _above_the_log(blocks: list[Block], errors: set[str]) -> list[Block]:
    """Terse steps read like a program's output, so a few lines at the top are kept whatever they say."""
    kept: list[Block] = []
    room = _STEP_LINES
    for block in blocks:
        if _holds_any(block, errors):
            return [*kept, block]
        lines = [line for line in _lines(block) if line.strip()]
        room -= sum(not _STEP.match(line) for line in lines)
        if room < 0:
            break
        kept.append(block)
    return kept


def _lines(block: Block) -> list[str]:
    return [line for stretch in block.stretches for line in stretch.text.split("\n")]


def _holds_any(block: Block, errors: set[str]) -> bool:
    return any(stretch.signature in errors for stretch in block.stretches)


def title_of(given: str, incidents: Sequence[Incident], words: str, where: Sequence[str | None]) -> str:
    if given:
        return cut(_one_line(given), _TITLE_CHARS)
    said = _of_failure(incidents[0]) if incidents else _shortened(words.strip("`\n").partition("\n")[0])
    if not said:
        raise InputError("nothing to draft from: the input holds no error, title or description")
    place = ", ".join(filter(None, where))
    return cut(_one_line(f"{said} ({place})" if place else said), _TITLE_CHARS)


def _of_failure(incident: Incident) -> str:
    """The error without hosts, ids and times. Where that says little, its frame says the rest."""
    words = incident.error.partition(FRAME_SEPARATOR)[0].split()
    kept = ("…" if _PER_RUN.findall(mask(word)) != _PER_RUN.findall(word) else word for word in words)
    error = " ".join(word for word, _ in groupby(kept)).lstrip("… ").rstrip("… .:") or " ".join(words)
    frames = [frame for root in incident.signatures[:1] for frame in root.frames]
    if frames and informativeness(error) < TELLING:
        error = f"{error} in {frames[0]}"
    name = "" if incident.kind == "error" else cut(incident.name, _NAME_CHARS)
    return ": ".join(filter(None, (name, _shortened(error))))


def _shortened(text: str) -> str:
    """Whole words of both ends, since a wrapped error has its cause last."""
    if len(text := _one_line(text)) <= _ERROR_CHARS:
        return text
    half = _ERROR_CHARS // 2
    start, end = (
        textwrap.wrap(side[: 2 * half], half, break_on_hyphens=False)[0] for side in (text, text[::-1])
    )
    return f"{start} … {end[::-1]}"


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def most_telling(failures: Sequence[Failure]) -> list[Incident]:
    """What is not known comes first, and a symptom after what tells. Among equals, the likeliest root."""
    found = [(failure, failure.incident) for failure in failures if failure.incident]
    found.sort(
        key=lambda f: (f[0].flaky, bool(f[0].known_bug), f[0].verdict == "generic", not f[1].is_telling)
    )
    return [incident for _, incident in found[:_MOST_FAILURES]]


def excerpts(
    request: Request, incidents: Sequence[Incident], files: Sequence[File], told: Collection[str]
) -> list[QuotedError]:
    """`told` are the lines that the description has already."""
    own = "\n".join("" if line in told else line for line in request.text.split("\n"))
    held = {None: own, **dict(request.files.texts)}
    windows = _reread(
        files, [(i.file, i.line) for i in incidents if i.kind == "error" and i.file not in held]
    )
    found: list[QuotedError] = []
    for incident in incidents:
        first, text = windows.get((incident.file, incident.line), (1, held.get(incident.file, "")))
        # A report names its failure's lines itself, and has only its own markup around them.
        lines = _around(incident, text.split("\n"), first) if incident.kind == "error" else []
        lines = lines or _both_ends(cleaned(incident.text).split("\n"))
        shown = "\n".join(line[:_SHOWN_CHARS] for line in lines[:_MOST_LINES]).strip("\n")
        if not any(incident.error in earlier.text and incident.kind == "error" for earlier in found):
            name = None if incident.kind == "error" else f"{incident.kind} {incident.name}"
            file = incident.file and _without_home(incident.file)
            found.append(QuotedError(incident.error, shown, file, incident.line, name))
    return found


def _both_ends(lines: list[str]) -> list[str]:
    """Java puts the root cause at the end of a trace, and Python the error itself."""
    half = _MOST_LINES // 2
    return lines if len(lines) <= _MOST_LINES else [*lines[:half], "[…]", *lines[1 - half :]]


def _around(incident: Incident, lines: list[str], first: int) -> list[str]:
    """Each error of the failure with its neighbours, and a mark where lines are left out."""
    errors = [error for error in incident.signatures if error.file == incident.file][:_MOST_ERRORS]
    shown: list[str] = []
    last = None
    for place in sorted({place for error in errors for place in _span(error, lines, first)}):
        if last is not None and place > last + 1:
            shown.append("[…]")
        if not is_fence(lines[place]):
            shown.append(lines[place])
        last = place
    return shown


def _span(error: Signature, lines: list[str], first: int) -> range:
    """Redaction may have moved the error from its expected place."""
    own = error.sample.split("\n")
    start = own[0].strip()[:_SHOWN_CHARS]
    expected = (error.line or first) - first
    if not (places := [place for place, line in enumerate(lines) if start and start in line]):
        return range(0)
    place = min(places, key=lambda place: abs(place - expected))
    length = max(len(own), _TRACE_LINES - _AROUND) if error.kind == "trace" else len(own)
    return range(max(place - _AROUND, 0), min(place + length + _AROUND, len(lines)))


def _without_home(file: str) -> str:
    """Where the asker keeps the file is nobody else's business."""
    path = PurePath(file)
    return str(PurePath(*path.parts[1:][-2:])) if path.is_absolute() else file


def _reread(files: Sequence[File], places: list[FileLine]) -> dict[FileLine, tuple[int, str]]:
    """For places in files too large to hold: the text around each, with the number of its first line."""
    paths = [file for file in files if isinstance(file, str | os.PathLike) and _can_be_reread(file)]
    windows: dict[FileLine, tuple[int, str]] = {}
    for item in walk(paths) if places and paths else ():
        if isinstance(item, InputFile):
            firsts = {n: max(n - _REDACTED_AROUND, 1) for file, n in places if file == item.name and n}
            spans = {line: range(first, first + 2 * _REDACTED_AROUND) for line, first in firsts.items()}
            last = max((span[-1] for span in spans.values()), default=0)
            numbered = enumerate(islice(_file_lines(item), last), 1)
            kept = {n: line for n, line in numbered if any(n in span for span in spans.values())}
            for line, span in spans.items():
                windows[item.name, line] = span[0], cleaned("".join(kept.get(n, "") for n in span))
    return windows


def _can_be_reread(path: str | os.PathLike[str]) -> bool:
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113 (Path raises for a long name)


def _file_lines(item: InputFile) -> Iterator[str]:
    with suppress(InputError):
        encoding = detect_encoding(item.stream.peek()) or "utf-8"
        text = io.TextIOWrapper(cast(IO[bytes], item.stream), encoding, "replace")
        while line := text.readline(LINE_CHARS):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(LINE_CHARS)
            yield line.removesuffix("\n") + "\n"

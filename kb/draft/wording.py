"""A draft's title and description, from nothing but what the asker gave."""

import re
import textwrap
from collections.abc import Sequence
from itertools import groupby, takewhile

from ingest.errors import InputError
from ingest.logs import informativeness, mask
from ingest.logs.vocabulary import FRAME_SEPARATOR
from ingest.runs import TELLING, Incident
from kb.render.markup import cut, printable
from kb.render.thread import Block, blocks_of
from kb.search.read.query import written_chars
from kb.search.read.request import Request

_ERROR_CHARS, _NAME_CHARS, _TITLE_CHARS, _DESCRIPTION_CHARS = 140, 80, 250, 8000
_STEP_LINES = 12
_STEP = re.compile(r"\s*(?:\d{1,2}[.)]|[-*$]) ")
"""Starts an item of a list, or a command."""
_PER_RUN = re.compile(r"<(?:host|ip|hex|uuid|id|time)>")
"""The masks of what only lengthens a title. Numbers, names and versions stay."""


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
    return [line for run in block.runs for line in run.text.split("\n")]


def _holds_any(block: Block, errors: set[str]) -> bool:
    return any(run.signature in errors for run in block.runs)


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

"""A bug's thread, cut into prose, quotes and logs, with its error lines found."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from ingest.logs import find_signatures, split_prose
from ingest.model import Bug, Comment, Signature

_ANALYSED_CHARS = 400_000
"""Past this much of a thread, text is shown as it stands, so that a pasted log cannot slow the page."""

_RESCANNED_CHARS = 40_000
"""A bug records only where each error first stands. This much of it is searched for the repeats."""

_FOLD_FROM = 16
_CONTEXT = 4
_TIME = re.compile(r"\d\d:\d\d:\d\d(?:[.,]\d++)?")
# A line that opens or closes a block of code, such as "```text" or "{code:java}".
_FENCE = re.compile(r"\s*+(?:```\w*+|\{(?:code|noformat)(?::[^}]*+)?\})\s*+")


class Stretch(NamedTuple):
    """Neighbouring lines of a log that are shown alike."""

    text: str
    signature: str | None = None
    folded: bool = False


class Block(NamedTuple):
    kind: Literal["prose", "quote", "log"]
    stretches: list[Stretch]


@dataclass(frozen=True)
class ShownPost:
    place: int
    comment: Comment
    blocks: list[Block]


def posts(bug: Bug) -> list[ShownPost]:
    held = {signature.text for signature in bug.signatures}
    found = []
    used = 0
    for place, comment in enumerate(
        [Comment(bug.description or "", bug.reporter, bug.created), *bug.comments]
    ):
        text = comment.text.replace("\r\n", "\n").replace("\r", "\n")
        room = _ANALYSED_CHARS - used
        head = text if len(text) <= room else text[:room].rpartition("\n")[0]
        used += len(head)
        errors = [s for s in bug.signatures if s.comment == place and s.file is None]
        if held and used <= _RESCANNED_CHARS:
            errors += [s for s in find_signatures(head) if s.text in held]
        blocks = list(blocks_of(head, errors))
        if rest := text[len(head) :].strip("\n"):
            is_long = rest.count("\n") >= _FOLD_FROM
            blocks.append(Block("log" if is_long else "prose", [Stretch(rest, folded=is_long)]))
        found.append(ShownPost(place, comment, blocks))
    return found


def blocks_of(text: str, signatures: list[Signature]) -> Iterator[Block]:
    lines = text.split("\n")
    errors = _error_lines(lines, signatures)
    machine = set(split_prose(text)[1].split("\n"))
    kinds: list[Literal["prose", "quote", "log"]] = []
    for number, line in enumerate(lines):
        if not line.strip():
            kinds.append(kinds[-1] if kinds else "prose")
        elif number not in errors and line.startswith(">"):
            kinds.append("quote")
        else:
            kinds.append("log" if number in errors or line in machine else "prose")
    for kind, group in groupby(range(len(lines)), key=kinds.__getitem__):
        numbers = [number for number in group if not is_fence(lines[number])]
        stretches = [
            stretch
            for signature, alike in groupby(numbers, key=errors.get)
            for stretch in _stretches([lines[number] for number in alike], signature, may_fold=kind == "log")
        ]
        if stretches:
            yield Block(kind, stretches)


def is_fence(line: str) -> bool:
    return _FENCE.fullmatch(line) is not None


def _error_lines(lines: list[str], signatures: list[Signature]) -> dict[int, str]:
    """The bug's signature that starts on each line, or that the line repeats. Lines count from 0."""
    timeless = [_TIME.sub("", line).strip() for line in lines] if signatures else []
    known = {timeless[s.line - 1]: s.text for s in signatures if s.line and s.line <= len(lines)}
    return {number: known[line] for number, line in enumerate(timeless) if line and line in known}


def _stretches(lines: list[str], signature: str | None, *, may_fold: bool) -> list[Stretch]:
    parts = [(lines, False)]
    if may_fold and len(lines) >= _FOLD_FROM:
        parts = [(lines[:_CONTEXT], False), (lines[_CONTEXT:-_CONTEXT], True), (lines[-_CONTEXT:], False)]
    texts = (("\n".join(part).strip("\n"), folded) for part, folded in parts)
    return [Stretch(text, signature, folded) for text, folded in texts if text.strip()]

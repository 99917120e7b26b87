"""One request to the ranker: a report, a title, or one passage of a log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ingest.logs import split_prose
from ingest.model import Signature
from kb.index.terms import STOP_WORDS
from kb.search.read.lines import Line

Kind = Literal["report", "title", "text", "log"]
"""Each has its own weights. `text` is prose without a title."""

KINDS: tuple[Kind, ...] = ("report", "title", "text", "log")

_MOST_PROSE_IN_LOG = 0.3
_LEAST_SMALL_WORDS = 0.1
LONGEST_TITLE = 250


@dataclass(frozen=True)
class Hints:
    product: str | None = None
    component: str | None = None
    version: str | None = None


@dataclass(frozen=True)
class Query:
    kind: Kind
    title: str
    text: str
    signatures: Sequence[Signature]
    hints: Hints
    lines: Sequence[Line] = ()
    """Of the log behind it."""
    weight: float = 1.0
    """How far to trust its answers, against those of the request's other queries."""


def whole_query(title: str, text: str, signatures: Sequence[Signature], hints: Hints) -> Query:
    """A title and a text as one query, of the kind that they look like."""
    if title:
        return Query("report" if text.strip() else "title", title, text, signatures, hints)
    if written_chars(text, signatures) < _MOST_PROSE_IN_LOG * len(text.strip()):
        return Query("log", "", text, signatures, hints)
    if "\n" not in text.strip() and len(text) <= LONGEST_TITLE:
        return Query("title", text.strip(), "", signatures, hints)
    return Query("text", "", text, signatures, hints)


def written_chars(text: str, signatures: Sequence[Signature]) -> int:
    """How much of a text a person wrote."""
    errors = {line.strip() for signature in signatures for line in signature.sample.splitlines()}
    prose, log = split_prose(text)
    lines = [line for line in prose.splitlines() if line.strip() not in errors]
    words = " ".join(lines).lower().split()
    # Among log lines, what has hardly any small words is more of the program's output.
    is_output = (
        log and len(lines) > 1 and sum(map(STOP_WORDS.__contains__, words)) < _LEAST_SMALL_WORDS * len(words)
    )
    return 0 if is_output and not any(map(_is_foreign, lines)) else sum(map(len, lines))


def _is_foreign(line: str) -> bool:
    return not line.isascii() and any(letter.isalpha() and not letter.isascii() for letter in line)

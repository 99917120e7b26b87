"""One request to the ranker: a report, a title, or one passage of a log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ingest.logs import messages, split_prose
from ingest.model import Signature
from kb.index.terms import STOP_WORDS
from kb.search.read.lines import Line

Kind = Literal["report", "title", "text", "log", "error"]
"""Each is ranked by its own weights. `text` is prose without a title, and `error` one line that holds one."""

KINDS: tuple[Kind, ...] = ("report", "title", "text", "log", "error")

_MOST_PROSE_IN_LOG = 0.3
_LEAST_SMALL_WORDS = 0.1
_MOST_SAMPLES = 200
LONGEST_TITLE = 250


@dataclass(frozen=True)
class Hints:
    product: str | None = None
    component: str | None = None
    version: str | None = None
    detected_product: str | None = None
    """What the files show. It is in our words and not the tracker's, so the ranker does not use it."""

    @property
    def product_of_version(self) -> str | None:
        return self.product or self.detected_product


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

    @property
    def is_one_line(self) -> bool:
        return self.kind in ("title", "error")

    @property
    def is_output(self) -> bool:
        return self.kind in ("log", "error")


def whole_query(title: str, text: str, signatures: Sequence[Signature], hints: Hints) -> Query:
    """A title and a text as one query, of the kind that they look like."""
    if title and text.strip():
        return Query("report", title, text, signatures, hints)
    line = title or text.strip()
    if "\n" not in line and signatures:
        return Query("error", _message(line, signatures), "", signatures, hints)
    if not title and written_chars(text, signatures) < _MOST_PROSE_IN_LOG * len(line):
        return Query("log", "", text, signatures, hints)
    if title or ("\n" not in line and len(line) <= LONGEST_TITLE):
        return Query("title", line, "", signatures, hints)
    return Query("text", "", text, signatures, hints)


def _message(line: str, signatures: Sequence[Signature]) -> str:
    """Without the log's prefix."""
    return "\n".join(message for _, message in messages(line)) or line


def written_chars(text: str, signatures: Sequence[Signature]) -> int:
    """How much of a text a person wrote."""
    # A sample may join several lines of the text.
    errors = "\n".join(signature.sample for signature in signatures[:_MOST_SAMPLES])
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

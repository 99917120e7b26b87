"""A log as its distinct lines."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ingest.logs import messages
from ingest.model import Signature

_LINE_CHARS = 2000
_UNVARIED = str.maketrans("", "", "0123456789")


@dataclass(frozen=True)
class Line:
    file: str | None
    number: int | None
    text: str
    message: str
    """Without time, host and other prefixes."""


def shape(message: str) -> str:
    return message.translate(_UNVARIED)


def distinct_lines(texts: Iterable[tuple[str | None, str]]) -> list[Line]:
    """In order, without the repeats of a line that differ only in digits."""
    found: dict[str, Line] = {}
    for file, text in texts:
        written = text.split("\n")
        for number, message in messages(text):
            line = Line(file, number, written[number - 1].strip()[:_LINE_CHARS], message[:_LINE_CHARS])
            found.setdefault(shape(line.message), line)
    return list(found.values())


def signature_lines(signature: Signature) -> list[Line]:
    file, first, lines = signature.file, signature.line, distinct_lines([(None, signature.sample)])
    return [replace(line, file=file, number=first and first + (line.number or 1) - 1) for line in lines]

"""Knows the lines that only follow from a failure: totals, quoted source code, advice and exit codes."""

from collections.abc import Iterator, Mapping

from ingest.logs.accounts import CODE_FRAME
from ingest.logs.tools import declared, skip_prefixes
from ingest.logs.vocabulary import Lazy, any_of
from ingest.model import Signature

_AFTERMATH = Lazy(any_of(*declared("aftermath")))
_READ_CHARS = 1000
_LEVEL = Lazy(r"(\[(?:ERROR|error)\]|npm (?:ERR!|error))(?: ( *+)|$)")  # [ERROR]   symbol: class Cart
_WHOLE_REPORT = ("[ERROR] Failed to execute goal ", "npm ")
"""Maven and npm end with one report, all of whose lines have the level."""


def is_aftermath(line: str) -> bool:
    """The line must be free of colours."""
    line = line[:_READ_CHARS]
    message = line[skip_prefixes(line)[0] :].strip()
    return bool(_AFTERMATH.re.match(message) or CODE_FRAME.re.match(line))


def is_aftermath_error(error: Signature) -> bool:
    return error.kind == "error" and is_aftermath(error.sample)


def continuations(lines: Mapping[int, str]) -> Iterator[tuple[int, int]]:
    """Each line that goes on with a message, and the message's first line.

    A build tool puts its level before every line of a message, so that each looks like an error.
    """
    first = None
    for number, line in lines.items():
        level = _LEVEL.re.match(line)
        if level and first and (level[2] or lines[first].startswith(_WHOLE_REPORT)):
            yield number, first
        else:
            first = number if level else None

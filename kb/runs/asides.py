"""What a process dumped into a long log is asked as it would be if it were pasted alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ingest.runs import Incident, asides
from kb.index.view import View
from kb.results import Answer, Match
from kb.search.answer import answer
from kb.search.read.request import Request, read_request
from kb.store.corrections import Corrections

_MOST_ASIDES = 8
_LONG_LOG_LINES = 60
_MOST_OF_A_LOG = 0.9
"""A longer aside is the log itself, which has been asked."""


@dataclass(frozen=True)
class AskedAside:
    file: str | None
    lines: range
    found: Answer

    def holds(self, incident: Incident) -> bool:
        return incident.file == self.file and incident.line in self.lines


def ask_asides(
    view: View, request: Request, corrections: Corrections, limit: int, explain: bool
) -> list[AskedAside]:
    """The longest few. One with an error that the run lacks is the output of a test that passed."""
    errors = {signature.text for signature in request.signatures}
    asked: list[AskedAside] = []
    for file, first_line, lines in sorted(_asides(request), key=lambda aside: -len(aside[2])):
        alone = read_request("\n".join(lines), "", request.hints)
        if all(signature.text in errors for signature in alone.signatures):
            found = answer(view, alone, corrections, limit, explain)
            matches = [_moved(match, file, first_line - 1) for match in found.matches]
            place = range(first_line, first_line + len(lines))
            asked.append(AskedAside(file, place, replace(found, matches=matches)))
        if len(asked) == _MOST_ASIDES:
            break
    return asked


def _asides(request: Request) -> Iterator[tuple[str | None, int, list[str]]]:
    for file, text in [(None, request.text), *request.files.texts, *request.files.excerpts]:
        error_lines = {signature.line for signature in request.signatures if signature.file == file}
        if error_lines and (length := text.count("\n")) > _LONG_LOG_LINES:
            for first_line, lines in asides(text, error_lines):
                if len(lines) < _MOST_OF_A_LOG * length:
                    yield file, first_line, lines


def _moved(match: Match, file: str | None, lines: int) -> Match:
    evidence = [
        replace(item, file=file, line=item.line + lines) if item.line else item for item in match.evidence
    ]
    return replace(match, evidence=evidence)

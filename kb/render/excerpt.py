"""What stands for a lookup's input in an address: redacted text, or the errors of a long one."""

import base64
import zlib
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import BinaryIO, NamedTuple, TypeVar

from ingest.errors import InputError
from ingest.redact import redact
from ingest.runs import Incident
from kb.results import Answer, Progress

T = TypeVar("T")

DAMAGED = "the link is cut short or damaged; copy the whole of it"
_MOST_UNPACKED_BYTES = 2_000_000
_TELLING_MATCHES = 3
_FAILURE_CHARS = 3000


class Record(NamedTuple):
    file: str | None
    line: int | None
    times: int
    text: str
    kind: str = "error"
    name: str = ""
    flaky: bool = False
    """`name` and `flaky` are those of a test, operator, container or unit."""


def redacted(text: str) -> str:
    return redact(text.encode(errors="replace").decode().replace("\0", ""))[0].replace("\r\n", "\n")


def texts_of(files: Sequence[BinaryIO], progress: Progress | None) -> list[tuple[str | None, str]]:
    """Name and redacted content of the files that a lookup compares line by line."""
    from kb.search.read.logs import read_logs

    return read_logs(files, progress).texts


def records_of(answer: Answer) -> list[Record]:
    """What the answer rests on, the most telling first: failures that a report names, errors, other lines."""
    incidents = [failure.incident for failure in answer.failures if failure.incident]
    named = [
        Record(i.file, i.line, i.count, _lines_of(i), i.kind, i.name, i.flaky)
        for i in incidents
        if i.kind != "error"
    ]
    told = {signature.text for i in incidents if i.kind != "error" for signature in i.signatures}
    logged = {signature.text for i in incidents if i.kind == "error" for signature in i.signatures}
    # Beside a report, the other errors are those that a healthy run logs too.
    loose = [e for e in answer.errors if e.text in logged or not (named or e.text in told)]
    errors = [Record(e.file, e.line, e.count, e.sample or e.text) for e in loose]
    lines = [
        Record(evidence.file, evidence.line, 1, evidence.query)
        for match in answer.matches[:_TELLING_MATCHES]
        for evidence in match.evidence
        if evidence.kind == "line" and not any(evidence.query in found.text for found in (*named, *errors))
    ]
    naming = sum(error.bug is not None and error.families <= 1 for error in loose)
    known = {failure.name for failure in answer.failures if failure.known_bug}
    first = [record for record in named if record.name in known]
    return list(dict.fromkeys([*first, *errors[:naming], *lines, *named, *errors[naming:]]))


def _lines_of(incident: Incident) -> str:
    samples = "\n".join(signature.sample for signature in incident.signatures)
    return (incident.text if len(incident.text) <= _FAILURE_CHARS else samples or incident.text)[
        :_FAILURE_CHARS
    ]


def surroundings(
    texts: Sequence[tuple[str | None, str]], records: Sequence[Record], reach: int
) -> list[Record]:
    """The records with up to `reach` lines on either side, and as much of how each text opens."""
    held = {name for name, _ in texts}
    found = [record for record in records if record.file not in held or record.kind != "error"]
    for name, text in texts:
        lines = text.split("\n")
        centres = [0, *(record.line - 1 for record in records if record.file == name and record.line)]
        near = sorted(
            {n for at in centres for n in range(max(at - reach, 0), min(at + reach + 1, len(lines)))}
        )
        for _, run in groupby(enumerate(near), key=lambda item: item[1] - item[0]):
            numbers = [number for _, number in run]
            found.append(Record(name, numbers[0] + 1, 1, "\n".join(lines[numbers[0] : numbers[-1] + 1])))
    return found


def as_text(records: Sequence[Record]) -> str:
    return "\n\n".join(record.text for record in in_order(records))


def most_that_fit(items: Sequence[T], fits: Callable[[list[T]], bool]) -> list[T]:
    kept: list[T] = []
    for item in items:
        if fits([*kept, item]):
            kept.append(item)
    return kept


def squeezed(text: str) -> str:
    """As one short word for an address."""
    return base64.urlsafe_b64encode(zlib.compress(text.encode(errors="replace"))).decode().rstrip("=")


def unsqueezed(word: str) -> str:
    try:
        stream = zlib.decompressobj()
        text = stream.decompress(base64.urlsafe_b64decode(word + "=="), _MOST_UNPACKED_BYTES).decode()
    except (ValueError, zlib.error):
        raise InputError(DAMAGED) from None
    if not stream.eof:
        raise InputError(DAMAGED)
    return text


def in_order(records: Sequence[Record]) -> list[Record]:
    return sorted(records, key=lambda record: (record.file or "", record.line or 0))

"""Makes a failure out of what a report says of a test, an operator, a container or a unit."""

from dataclasses import replace

from ingest.logs import find_signatures
from ingest.model import Signature
from ingest.redact import redact
from ingest.runs.assertions import on_one_line
from ingest.runs.episodes import episodes_in
from ingest.runs.model import FailureKind, Incident, headline

_READ_CHARS, _KEPT_CHARS = 200_000, 20_000
_NAME_CHARS = 500


def declared(kind: FailureKind, name: str, text: str, file: str | None, line: int | None) -> Incident:
    text = _ends(redact(_ends(text, _READ_CHARS))[0], _KEPT_CHARS)
    text = (on_one_line(text) if kind == "test" else text).strip()
    found = sorted(episodes_in(text), key=lambda episode: not episode.is_telling)
    signatures = [error for episode in found for error in (*episode.errors, *episode.follow_ons)]
    if not signatures and (signatures := _as_error(headline(text))):
        text = f"error: {text}"
    signatures = [replace(signature, file=file, line=line) for signature in signatures]
    return Incident(kind, redact(" ".join(name.split()))[0][:_NAME_CHARS], text, signatures, file, line)


def ended_by(
    incident: Incident, log: str, file: str, first_line: int | None, *, only_a_crash: bool = False
) -> Incident:
    """The failure with the last error of its log as its cause, if that says more than it does."""
    found = [e for e in episodes_in(redact(log)[0]) if e.is_crash or (e.is_telling and not only_a_crash)]
    if not found:
        return incident
    last = found[-1]
    line = first_line and first_line + (last.root.line or 1) - 1
    cause = declared(incident.kind, incident.name, "\n".join(last.lines), file, line)
    return replace(cause, count=incident.count, flaky=incident.flaky)


def _as_error(message: str) -> list[Signature]:
    """The report says that it is an error, even where its words do not."""
    return [replace(signature, sample=message) for signature in find_signatures(f"error: {message}")]


def _ends(text: str, most: int) -> str:
    """Whole lines of the start and of the end: Java puts the cause in one, and Python in the other."""
    if len(text) <= most:
        return text
    head, tail = text[: most // 2], text[-most // 2 :]
    return "\n".join((head.rpartition("\n")[0] or head, tail.partition("\n")[2]))

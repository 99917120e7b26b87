"""The marks that tie a recorded failure to a bug or call it noise, and which other failures they catch."""

from ingest.errors import InputError
from ingest.logs import causes, find_signatures
from ingest.model import Signature
from ingest.runs import Incident
from ingest.runs.identity import failure_id, is_distinctive
from ingest.runs.naming import is_called
from kb.results import Caught, MarkPreview
from kb.store import runs
from kb.store.corrections import Correction, Corrections
from kb.store.database import Connection


def preview(connection: Connection, incident: Incident, bug: str | None) -> MarkPreview:
    """The marks that make the failure that bug or, without one, noise."""
    marks = _link(incident, bug) if bug else _noise(incident)
    kind = marks[0][0]
    marked = {_identity(error.text) for *_, line in marks for error in find_signatures(line)}

    def is_caught(other: Incident) -> bool:
        if kind == "test":
            return _is_of_test(other, incident.name)
        errors = _errors(other)
        return bool(errors & marked) if kind == "means" else bool(errors) and errors <= marked

    caught = [
        Caught(failure_id(fingerprint), other.name, other.error, count)
        for fingerprint, count, other in runs.every_failure(connection)
        if is_caught(other)
    ]
    return MarkPreview(bug, marks, sorted(caught, key=lambda one: -one.runs))


def _link(incident: Incident, bug: str) -> list[list[str]]:
    root = next(filter(is_distinctive, incident.signatures), next(iter(incident.signatures), None))
    line = root and _as_a_line(root, incident)
    # An error that says little would bring every other test along that fails in the same words.
    if incident.kind == "test" and not (line and incident.is_distinctive):
        return [["test", bug, incident.name]]
    if not line:
        raise InputError("no mark can name this failure's error; paste its line into the bug instead")
    return [["means", bug, line]]


def _noise(incident: Incident) -> list[list[str]]:
    lines = dict.fromkeys(_as_a_line(error, incident) for error in incident.signatures)
    if not lines or None in lines:
        raise InputError("no mark can name all of this failure's errors, so it cannot be marked as noise")
    return [["noise", line] for line in lines if line]


def is_noise(incident: Incident, corrections: Corrections) -> bool:
    noise = {_identity(text) for text in corrections.noise if text}
    return bool(noise and incident.signatures) and _errors(incident) <= noise


def bearing_on(incident: Incident, corrections: Corrections) -> list[Correction]:
    """The marks in force that speak of the failure's errors or of its test."""
    errors = _errors(incident)
    return [
        mark
        for mark in corrections.of_kind("noise", "means", "test")
        if (_identity(mark.signature) in errors if mark.signature else _is_of_test(incident, mark.value))
    ]


def _is_of_test(incident: Incident, name: str) -> bool:
    return incident.kind == "test" and any(
        is_called(own, name) for own in (incident.name, *incident.other_names)
    )


def _as_a_line(error: Signature, incident: Incident) -> str | None:
    """A text that has this one signature. A sample may lack the lines that made it an error or a trace."""
    for line in (error.sample, f"error: {error.sample}", incident.text, f"error: {error.text}"):
        if [_identity(found.text) for found in find_signatures(line)] == [_identity(error.text)]:
            return line
    return None


def _errors(incident: Incident) -> set[str]:
    return {_identity(error.text) for error in incident.signatures}


def _identity(signature_text: str) -> str:
    return causes(signature_text)[0]

"""What the caller gave, read and redacted. Nothing here touches the database."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.logs import Scanner, causes, find_signatures, merge_signatures
from ingest.model import Bug, Signature
from ingest.runs import Incident, as_files, job_in
from ingest.runs.identity import ids_in
from ingest.runs.incidents import logged_incidents
from kb.results import File, Progress
from kb.search.read.logs import HELD_BYTES, Logs, cleaned, read_logs, redacted
from kb.search.read.query import Hints

_TITLE_CHARS = 2000
_ERRORS_OF_ONE = 20
"""A request with more errors is not about one failure."""


@dataclass(frozen=True)
class Request:
    title: str
    text: str
    hints: Hints
    signatures: list[Signature]
    """Of the text and of the files."""
    files: Logs = field(default_factory=Logs)
    baseline: Logs = field(default_factory=Logs)
    is_name: bool = False
    """The title is the name of a test that failed, and no person's words."""
    failure: Incident | None = None
    """Where the request is one failure of a run, that failure."""

    @property
    def test(self) -> str | None:
        """The name of the test whose failure is asked."""
        return self.failure.name if self.failure and self.failure.kind == "test" else None


def read_request(
    text: str,
    title: str,
    hints: Hints,
    files: Sequence[File] = (),
    baseline: Sequence[File] = (),
    progress: Progress | None = None,
    all_logs: bool = False,
) -> Request:
    for name, value in {"text": text, "title": title, **vars(hints)}.items():
        if not isinstance(value, str | None):
            raise InputError(f"{name} must be text, not {type(value).__name__}")
        if len(value or "") > limits.QUERY_CHARS:
            most = limits.QUERY_CHARS // limits.MB
            raise LimitError(f"the {name} is over the limit of {most} MB; give a long log as a file")
    text, title = text or "", cleaned((title or "")[:_TITLE_CHARS]).strip()
    hints = Hints(*(cleaned(value[:_TITLE_CHARS]) if value else None for value in vars(hints).values()))
    text, files = as_files(text, files)
    logs = read_logs(files, progress, all_logs)
    hints = replace(hints, detected_product=hints.detected_product or logs.reported.environment.product)
    job = None if all_logs else job_in(text)
    if len(text) > HELD_BYTES:
        scanner = Scanner()
        scanner.feed(io.BytesIO(text.replace("\0", " ").encode(errors="replace")), "")
        found = [replace(redacted(signature), file=None) for signature in scanner.signatures()]
        text = cleaned(text[:HELD_BYTES].rpartition("\n")[0] or text[:HELD_BYTES])
    else:
        text = cleaned(text)
        # An error is the same whichever box it was pasted into.
        found = find_signatures(text if text.strip() else title)
    if job:
        logs.reported.jobs.append(job)
        text = job.only_failed_steps(text)
        found = job.errors(found)
    signatures = merge_signatures([*found, *logs.signatures])
    return Request(title, text, hints, signatures, logs, read_logs(baseline, None, all_logs=True))


def identity(signature_text: str) -> str:
    """Equal for signatures that differ only in case, quotes and punctuation."""
    return causes(signature_text)[0]


def failure_asked(request: Request, is_log: bool) -> str | None:
    """The id of the one failure that the request is about, if a bug may claim it.

    A report is about its first failure. A log with several has none, since each is asked alone.
    """
    failure = request.failure
    if failure is None:
        if not is_log and (stated := ids_in(request.text)):
            return stated[-1]
        reported = request.files.reported
        if reported.incidents or reported.failed_steps or not 0 < len(request.signatures) <= _ERRORS_OF_ONE:
            return None
        found = logged_incidents(request.signatures, dict([(None, request.text), *request.files.texts]), ())
        if not found or (is_log and len(found) > 1):
            return None
        failure = next((incident for incident in found if incident.is_telling), found[0])
    return failure.id if failure.id_line else None


def as_request(bug: Bug, version: str | None = None) -> Request:
    """What its reporter would have asked."""
    hints = Hints(bug.product, next(iter(bug.components), None), version or next(iter(bug.versions), None))
    return read_request(bug.description or "", bug.title or "", hints)

"""The errors in any input, read as a lookup reads them. No database is needed."""

from collections.abc import Iterable
from dataclasses import dataclass

from ingest.model import JsonRecord, Problem, Signature
from kb.results import ClusterHealth, File, Progress, several


@dataclass(frozen=True)
class SignatureReport(JsonRecord):
    signatures: list[Signature]
    problems: list[Problem]
    cluster: ClusterHealth | None = None


def read_signatures(
    text: str = "",
    files: File | Iterable[File] = (),
    *,
    all_logs: bool = False,
    progress: Progress | None = None,
) -> SignatureReport:
    from kb.search.read.query import Hints
    from kb.search.read.request import read_request

    request = read_request(text, "", Hints(), several(files), progress=progress, all_logs=all_logs)
    return SignatureReport(request.signatures, request.files.problems, request.files.reported.cluster)


def as_text(data: bytes) -> str | None:
    """Bytes as text, in whichever usual encoding; None for an archive or other binary data."""
    if data.isascii() and b"\0" not in data:  # Spares the usual lookup a slow import.
        return data.decode()
    from ingest.files import encoding

    return encoding.as_text(data)

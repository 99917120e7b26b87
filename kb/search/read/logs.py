"""The files of a request, streamed and redacted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ingest import limits
from ingest.errors import InputError
from ingest.logs import find_signatures, merge_signatures
from ingest.model import Problem, Signature
from ingest.redact import redact
from ingest.runs import JobScanner, Readable, Reported, Reports
from kb.results import File, Progress

HELD_BYTES = 1 * limits.MB
"""Up to here every line is compared. Of more, only the errors and the lines round them are kept."""


@dataclass
class Logs:
    signatures: list[Signature] = field(default_factory=list)
    texts: list[tuple[str | None, str]] = field(default_factory=list)
    """Name and content of the files that were small enough to keep."""
    excerpts: list[tuple[str | None, str]] = field(default_factory=list)
    """The same of larger files, with the lines that are far from an error left empty."""
    problems: list[Problem] = field(default_factory=list)
    reported: Reported = field(default_factory=Reported)
    """What test reports and a cluster's resources say."""


def read_logs(files: Sequence[File], progress: Progress | None, all_logs: bool = False) -> Logs:
    """Stream files, folders and archives. Raises InputError if none of them can be read."""
    logs = Logs()
    if not files:
        return logs
    from ingest.files.encoding import decode_log

    scanner, reports, room, read = JobScanner(reads_steps=not all_logs), Reports(all_logs), HELD_BYTES, 0
    for name, rest in _to_scan(files, progress, reports):
        copy = _Copying(rest, room)
        try:
            scanner.feed(copy, name)  # type: ignore[arg-type]
            read += scanner.encoding is not None
        except InputError as error:
            reports.problems.append(Problem(name, None, str(error)))
        if copy.kept and scanner.encoding:
            room -= len(copy.kept)
            scanner.surroundings.held.add(name)
            text = cleaned(decode_log(bytes(copy.kept), scanner.encoding))
            logs.texts.append((name, scanner.only_failed_steps(name, text)))
    logs.reported, logs.problems = reports.result(), reports.problems
    # A file can be scanned before the rest of its bundle shows that it was not to be.
    skips = reports.bundles.skips
    scanned = [redacted(signature) for signature in scanner.signatures() if not skips(signature.file)]
    logs.signatures = merge_signatures([*logs.reported.signatures, *scanned])
    logs.texts = [(name, text) for name, text in logs.texts if not skips(name)]
    excerpts = [(name, kept) for name, kept in scanner.surroundings.texts() if not skips(name)]
    for name, kept in excerpts:
        logs.excerpts.append((name, scanner.only_failed_steps(name, cleaned(decode_log(kept, "utf-8")))))
    logs.reported.jobs = [job for job in scanner.jobs.values() if not skips(job.file)]
    if not (read or reports.taken or logs.signatures or logs.texts):
        raise InputError("; ".join(map(str, logs.problems[:3])) or "the files hold no text to look up")
    return logs


def _to_scan(
    files: Sequence[File], progress: Progress | None, reports: Reports
) -> Iterator[tuple[str, Readable]]:
    """The name and the content of each file that is to be read as a log."""
    from ingest.files import walk

    for item in walk(files, progress):
        if isinstance(item, Problem):
            reports.problems.append(item)
        elif rest := reports.take(item.name, item.stream):  # type: ignore[arg-type]
            yield item.name, rest
    yield from reports.bundles.put_off()


class _Copying:
    """Keeps what is read through it, unless that is more than there is room for."""

    def __init__(self, stream: Readable, room: int) -> None:
        self._stream, self._room = stream, room
        self.kept = bytearray()

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._room -= len(data)
        if self._room >= 0:
            self.kept += data
        else:
            self.kept.clear()
        return data


def cleaned(text: str) -> str:
    storable = text.encode(errors="replace").decode().replace("\0", "")
    return redact(storable)[0].replace("\r\n", "\n")


def redacted(signature: Signature) -> Signature:
    """Masks can cut a secret beyond recognition, so a signature is made again from its redacted sample."""
    sample, secrets = redact(signature.sample)
    again = find_signatures(sample) if secrets else []
    text = again[0].text if again else redact(signature.text)[0]
    return replace(signature, text=text, sample=sample) if secrets or text != signature.text else signature

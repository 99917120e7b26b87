"""Scans logs for their errors. Of a job's log, only those of its failed steps count."""

from io import BytesIO
from typing import BinaryIO

from ingest.limits import MB
from ingest.logs import Scanner
from ingest.logs.error_lines import reads_as_prose
from ingest.logs.scanner import Surroundings
from ingest.model import Signature
from ingest.runs.jobs.model import JobLog
from ingest.runs.jobs.reader import JobReader, service_of

_HEAD_BYTES = MB // 4
"""A job's log shows within so many bytes which service wrote it."""
_OPENING_LINES = 3


class JobScanner:
    """Does what a `Scanner` does, and reads each job's steps on the way unless told not to."""

    def __init__(self, reads_steps: bool = True) -> None:
        self._reads_steps = reads_steps
        self.surroundings = Surroundings()
        self._plain = Scanner(self.surroundings)
        self._errors_of_jobs: list[Signature] = []
        self.jobs: dict[str | None, JobLog] = {}
        self.encoding: str | None = None

    def feed(self, stream: BinaryIO, file: str) -> None:
        self.encoding = None
        head = stream.read(_HEAD_BYTES)
        # Without its NULs, the ASCII in a wide encoding can be found too.
        service = service_of(head.replace(b"\0", b"")) if self._reads_steps else None
        reader = JobReader(service) if service else None
        # A scanner gives each error only at its first place, which must not be in another job's passed step.
        scanner = Scanner(self.surroundings) if reader else self._plain
        try:
            scanner.feed(_Rewound(head, stream), file, reader.feed if reader else None)  # type: ignore[arg-type]
        finally:
            self.encoding = scanner.encoding
            if reader:
                self._take(reader.job(file), scanner.signatures())

    def _take(self, job: JobLog | None, scanned: list[Signature]) -> None:
        if job:
            self.jobs[job.file] = job
        self._errors_of_jobs += job.errors(scanned) if job else scanned

    def signatures(self) -> list[Signature]:
        """An error that several files have may be given more than once."""
        return [*self._errors_of_jobs, *self._plain.signatures()]

    def only_failed_steps(self, file: str, log: str) -> str:
        return self.jobs[file].only_failed_steps(log) if file in self.jobs else log


class _Rewound:
    """A stream with the bytes that were read from it put back."""

    def __init__(self, start: bytes, rest: BinaryIO) -> None:
        self._start = BytesIO(start)
        self._rest = rest

    def read(self, size: int, /) -> bytes:
        return self._start.read(size) or self._rest.read(size)


def job_in(text: str) -> JobLog | None:
    """The job whose log a text is. What opens in a person's words is a report, whatever it quotes."""
    log = text.encode(errors="replace")
    if not (service := service_of(log[:_HEAD_BYTES])):
        return None
    reader = JobReader(service)
    reader.feed(log)
    opening = text.split("\n", min(reader.first_step_line - 1, _OPENING_LINES))[:-1]
    return None if any(map(reads_as_prose, opening)) else reader.job(None)

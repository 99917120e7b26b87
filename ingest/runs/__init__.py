"""The distinct failures of a run, from its test reports, its cluster bundles and its logs.

A run is one execution of a CI job or an installer. `Reports` reads those of its files that have a structure,
and `failures_in` folds what they say together with the errors of its logs.
"""

import io
from dataclasses import replace

from ingest.errors import InputError
from ingest.model import Problem
from ingest.runs.asides import asides
from ingest.runs.clusters import Bundles, Readable
from ingest.runs.folding import failures_in
from ingest.runs.health import ClusterHealth
from ingest.runs.identity import SAYS_SOMETHING, TELLING
from ingest.runs.incidents import (
    Environment,
    FailureKind,
    Incident,
    Reported,
    without_middle,
)
from ingest.runs.jobs.scanning import JobScanner, job_in
from ingest.runs.results import HEAD_CHARS, REPORT_SUFFIXES, as_files, is_report, read_report
from ingest.runs.results.failed_tests import FailedTests

__all__ = [
    "SAYS_SOMETHING",
    "TELLING",
    "ClusterHealth",
    "Environment",
    "FailureKind",
    "Incident",
    "JobScanner",
    "Readable",
    "Reported",
    "Reports",
    "as_files",
    "asides",
    "failures_in",
    "job_in",
    "without_middle",
]


class Reports:
    """Sees each file of a run before it is scanned, and reads those that have a structure."""

    def __init__(self, all_logs: bool = False) -> None:
        self.problems: list[Problem] = []
        self.bundles = Bundles(self.problems, all_logs)
        self._tests = FailedTests()
        self.taken = 0
        """How many files were read whole, and without a fault."""

    def take(self, file: str, stream: io.BufferedReader) -> Readable | None:
        """What is left to scan of the file."""
        try:
            rest = self._take(file, stream)
        except InputError as error:
            self.problems.append(Problem(file, None, str(error)))
            return None
        self.taken += rest is None
        return rest

    def _take(self, file: str, stream: io.BufferedReader) -> Readable | None:
        from ingest.files.encoding import TextReader, decode, detect_encoding

        start = stream.peek()[:HEAD_CHARS]
        if not start.strip() and file.lower().endswith(REPORT_SUFFIXES):
            self.problems.append(Problem(file, None, "the report is empty; its runner may have died"))
            return None
        if not start:
            return stream
        encoding = detect_encoding(start)
        head = decode(start, encoding) if encoding else ""
        if is_report(head):
            chunks = iter(TextReader(stream).read, "")  # type: ignore[arg-type]
            if not read_report(head, chunks, file, self._tests):
                self.problems.append(
                    Problem(file, None, "the report holds no test; its runner may have died")
                )
            return None
        return self.bundles.take(file, stream, head, encoding)

    def result(self) -> Reported:
        found = self.bundles.result()
        incidents = [*found.incidents, *self._tests.failures()]
        return replace(
            found, incidents=incidents, left_out=self._tests.left_out, test_output=self._tests.output
        )

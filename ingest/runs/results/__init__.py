"""Test reports: JUnit XML, TRX, NUnit and xUnit."""

import io
from collections.abc import Iterable, Sequence
from typing import BinaryIO, TypeVar

from ingest.logs.vocabulary import Lazy, any_of
from ingest.runs.results.dotnet import read_nunit, read_trx, read_xunit
from ingest.runs.results.failed_tests import FailedTests
from ingest.runs.results.junit import read_junit

_Given = TypeVar("_Given")

HEAD_CHARS = 8192
REPORT_SUFFIXES = (".xml", ".trx")

_READERS = {"junit": read_junit, "trx": read_trx, "nunit": read_nunit, "xunit": read_xunit}
_ROOT = Lazy(
    r"(?s)\ufeff?(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>)*+"  # <?xml version="1.0"?>
    + "<(?:{})[\\s>/]".format(
        any_of(
            r"(?P<junit>testsuites?)",
            r"(?P<trx>TestRun)",
            r"(?P<nunit>test-run|test-results)",
            r"(?P<xunit>assemblies|assembly(?=[^>]*\stotal=))",  # Maven's descriptors have this root too.
        )
    )
)


def is_report(head: str) -> bool:
    return _ROOT.re.match(head) is not None


def read_report(head: str, chunks: Iterable[str], file: str, failed: FailedTests) -> bool:
    """Whether it tells of any test. Raises InputError for a damaged one, and keeps what came before."""
    root = _ROOT.re.match(head)
    assert root and root.lastgroup
    return _READERS[root.lastgroup](chunks, file, failed)


def as_files(text: str, files: Sequence[_Given]) -> tuple[str, Sequence[_Given | BinaryIO]]:
    """A report that is pasted or piped as text is read as a file, like any other."""
    if not is_report(text[:HEAD_CHARS]):
        return text, files
    report = io.BytesIO(text.encode(errors="replace"))
    report.name = "report"
    return "", [report, *files]

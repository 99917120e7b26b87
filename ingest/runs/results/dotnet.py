"""The reports of .NET: Visual Studio's TRX, NUnit 2 and 3, and xUnit."""

from collections import defaultdict
from collections.abc import Iterable

from ingest.logs.vocabulary import Lazy
from ingest.runs.incidents import Incident
from ingest.runs.results.elements import Element, elements
from ingest.runs.results.failed_tests import FailedTests

_TRX_BROKEN = ("error", "timeout", "aborted")
_TRX_FAILED = ("failed", *_TRX_BROKEN)
_NUNIT_FAILED = ("failed", "failure", "error", "cancelled", "notrunnable")
_ABORTED = Lazy(r"(?i)\b(?:aborted|aborting|crashed)\b")  # The active test run was aborted.
_THROWN = Lazy(r"(?m)^([\w.`]++) : ")  # System.IO.IOException : the disk is full
_LEAD_IN = Lazy(r"Test method \S++ threw exception: *+\n")


def read_trx(chunks: Iterable[str], file: str, failed: FailedTests) -> bool:
    by_id: dict[str, list[Incident]] = defaultdict(list)
    with_failed_rows: set[Element | None] = set()
    tests = failures = 0
    for element in elements(chunks, ("UnitTestResult", "UnitTest", "ResultSummary")):
        output = failed.printed(element, "StdOut", "StdErr")
        if element.tag == "UnitTest":
            _qualify(by_id.pop(element.get("id"), []), element)
        elif element.tag == "ResultSummary":
            tests += _read_trx_summary(element, failures, output, file, failed)
        elif element.get("outcome").lower() in _TRX_FAILED:
            failures += 1
            with_failed_rows.add(element.parent and element.parent.parent)
            account = _account(element, "Message", "StackTrace")
            name = element.get("testName")
            if element not in with_failed_rows and (
                test := failed.add(name, account, output, file, element.line)
            ):
                by_id[element.get("testId")].append(test)
        tests += element.tag == "UnitTestResult"
    return tests > 0


def _qualify(failures: Iterable[Incident], definition: Element) -> None:
    """MSTest names a result by its method alone. The class stands in the test's definition."""
    classes = [method.get("className").partition(",")[0] for method in definition.below("TestMethod")]
    for failure in failures:
        if classes and classes[0] and not failure.name.startswith(classes[0]):
            failure.name = f"{classes[0]}.{failure.name}"


def _read_trx_summary(summary: Element, listed: int, output: str, file: str, failed: FailedTests) -> bool:
    """Whether the run failed in a way that no test's result shows, as when its host crashed."""
    outcome = summary.get("outcome").lower()
    notes = [note.text_of("Text") for note in summary.below("RunInfo") if note.get("outcome") == "Error"]
    # xUnit also notes each failed test there.
    aborts = [note for note in notes if _ABORTED.re.search(note) and not note.endswith("[FAIL]")]
    counted = sum(counters.number(*_TRX_FAILED) for counters in summary.below("Counters"))
    is_unexplained = outcome == "failed" and not listed
    if has_failed := bool(aborts or outcome in _TRX_BROKEN or counted > listed or is_unexplained):
        failed.add(file, next(iter(aborts), None), output, file, summary.line)
    return has_failed


def read_nunit(chunks: Iterable[str], file: str, failed: FailedTests) -> bool:
    with_failures: set[Element] = set()
    has_tests = False
    for element in elements(chunks, ("test-case", "test-suite", "test-run", "test-results")):
        output = failed.printed(element, "output")
        has_failed = element.get("result").lower() in _NUNIT_FAILED or element.get("success") == "False"
        # A suite fails along with its tests. A failed set-up is told by each of them, and a teardown by none.
        is_own = element not in with_failures or element.get("site") == "TearDown"
        if has_failed and is_own:
            name = element.get("fullname") or element.get("name") or file
            accounts = [_account(failure, "message", "stack-trace") for failure in element.all("failure")]
            failed.add(name, next(iter(accounts), None), output, file, element.line)
        parent = element.parent
        while has_failed and parent and parent not in with_failures:
            with_failures.add(parent)
            parent = parent.parent
        has_tests = has_tests or has_failed or element.tag == "test-case"
    return has_tests


def read_xunit(chunks: Iterable[str], file: str, failed: FailedTests) -> bool:
    listed = 0
    has_tests = False
    for element in elements(chunks, ("test", "error", "assembly")):
        output = failed.printed(element, "output")
        name = element.get("name") or element.get("type") or file
        if element.tag == "assembly":
            if element.number("failed", "errors") > listed:
                failed.add(name, None, output, file, element.line)
                has_tests = True
            listed = 0
            continue
        has_tests = True
        if element.tag == "error" or element.get("result").lower() == "fail":
            listed += 1
            failed.add(name, _account(element, "message", "stack-trace"), output, file, element.line)
    return has_tests


def _account(test: Element, message: str, trace: str) -> str | None:
    """The failure as .NET itself prints an exception, which is how a bug quotes it."""
    said = _THROWN.re.sub(r"\1: ", _LEAD_IN.re.sub("", test.text_of(message).strip()))
    return f"{said}\n{test.text_of(trace)}".strip() or None

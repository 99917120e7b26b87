"""JUnit XML, as Surefire, Gradle, pytest, Jest, Ginkgo, go-junit-report and openshift-tests write it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ingest.logs.tools.python import raised_lines
from ingest.logs.vocabulary import Lazy
from ingest.runs.incidents import Incident
from ingest.runs.results.elements import Element, elements
from ingest.runs.results.failed_tests import NO_MESSAGE, FailedTests

_FAILED = ("failure", "error")
_FLAKED = ("flakyFailure", "flakyError")
_RETRIED = (*_FLAKED, "rerunFailure", "rerunError")
_FAILED_STATUSES = ("fail", "failed", "failure", "error", "errored", "panicked", "timedout", "aborted")
_IDLE_STATUSES = ("skipped", "pending", "disabled", "notrun")
_OF_AN_ATTEMPT = ("time", "timestamp", "status", "result", "assertions")
"""The attributes in which two attempts at one test may differ."""

_LOCATION = Lazy(
    r"(?m)^[ \t]*+(?:fail \[\S{1,300}:\d++\]: |flake: |\[(?:FAILED|PANICKED|TIMEDOUT)\] )"  # fail [a.go:41]:
    r"(?:\w{3} [ \d]\d [\d:.]{8,18}: )?"  # Apr  2 09:00:01.500:
)
_GINKGO_RETRY = Lazy(r"(?s)\[FAILED\] (.{1,2000}?)\n\s*+In \[.{0,2000}?Attempt #\d++ Failed")


@dataclass
class _Attempts:
    """The cases of one suite that nothing tells apart: retries of one test, or its data rows."""

    failures: list[Incident] = field(default_factory=list)
    passes: int = 0


@dataclass
class _Suite:
    tests: dict[object, _Attempts] = field(default_factory=lambda: defaultdict(_Attempts))
    failed: int = 0
    """How many failures stand in it, and in the suites within it."""


def read_junit(chunks: Iterable[str], file: str, failed: FailedTests) -> bool:
    suites: dict[Element | None, _Suite] = defaultdict(_Suite)
    has_tests = False
    for element in elements(chunks, ("testcase", "testsuite", "testsuites")):
        suite = suites[element.parent]
        output = failed.printed(element, "system-out", "system-err")
        if element.tag == "testcase":
            suite.failed += _read_case(element, suite.tests[_identity(element)], output, file, failed)
        else:
            within = suites.pop(element, _Suite()).failed
            suite.failed += within + _read_suite(element, within, output, file, failed)
        # Surefire writes a report without tests for a class whose tests are all in nested classes.
        is_of_a_class = file.endswith(f"TEST-{element.get('name')}.xml")
        has_tests = has_tests or element.tag == "testcase" or bool(suite.failed) or is_of_a_class
    return has_tests


def _identity(case: Element) -> object:
    """The same name in another file, browser or data row is another test."""
    own = {name: value for name, value in case.attributes.items() if name not in _OF_AN_ATTEMPT}
    properties = [(entry.get("name"), entry.get("value")) for entry in case.below("property")]
    return frozenset([*own.items(), *properties])


def _read_suite(suite: Element, within: int, output: str, file: str, failed: FailedTests) -> int:
    """Adds the suite's own failures, and gives their number. One that crashed may only count an error."""
    name = suite.get("name") or file
    results = suite.all(*_FAILED)
    for result in results:
        failed.add(name, _account(result), output, file, result.line)
    unlisted = suite.number("failures", "errors") - within
    if unlisted > 0 and not results:
        failed.add(name, None, output, file, suite.line)
    return max(len(results), unlisted)


def _read_case(case: Element, attempts: _Attempts, output: str, file: str, failed: FailedTests) -> int:
    """Adds the test's failures, and gives their number with those of its retries."""
    name = _name(case)
    status = (case.get("status") or case.get("result")).lower()
    retries = len(case.all(*_RETRIED))
    accounts: list[tuple[str | None, int]] = [(_account(found), found.line) for found in case.all(*_FAILED)]
    if not accounts and status in _FAILED_STATUSES:
        accounts = [(None, case.line)]
    if not accounts and (case.all("skipped") or status in _IDLE_STATUSES):
        return 0
    # A test can fail in two ways, as when its teardown does too.
    for account, line in accounts or _flaked(case, output):
        if failure := failed.add(name, account, output, file, line):
            failure.count = max(retries + bool(accounts), 1)
            if earlier := [one for one in attempts.failures if one.fingerprint == failure.fingerprint]:
                failed.merge_last_into(earlier[0])
            else:
                attempts.failures.append(failure)
    attempts.passes += not accounts
    is_flake = _is_flake(case, attempts, has_passed=not accounts)
    for failure in attempts.failures:
        failure.flaky = is_flake
    return len(accounts) + retries


def _flaked(case: Element, output: str) -> list[tuple[str | None, int]]:
    """The account and the line of the first failed attempt at a test that passed."""
    if flaked := case.all(*_FLAKED):
        return [(_account(flaked[0]), flaked[0].line)]
    retry = _GINKGO_RETRY.re.search(output)
    return [(retry[1], case.line)] if retry else []


def _is_flake(case: Element, attempts: _Attempts, *, has_passed: bool) -> bool:
    """Retries end with the first pass. Where a name passes twice, or fails after that, it names data rows."""
    suite = case.parent.get("name") if case.parent else ""
    if suite.startswith("openshift-tests") or case.get("name").startswith("[sig-"):
        return attempts.passes > 0  # It writes a flake's two results in any order.
    # Jest gives a test's name as its class too, and writes one case for all its attempts.
    is_jest = case.get("classname") == case.get("name")
    return has_passed and attempts.passes == 1 and (not is_jest or bool(case.all(*_FLAKED)))


def _name(case: Element) -> str:
    name = case.get("name")
    group = case.get("classname")
    # Ginkgo and openshift-tests give the suite's description as the class.
    is_class = group and " " not in group and not name.startswith((group, "[It] ", "[sig-"))
    suite = case.parent.get("name") if case.parent else ""
    return f"{group}.{name}" if is_class and name else name or group or suite


def _account(result: Element) -> str:
    """The failure's message and details, with nothing said twice."""
    message = result.get("message")
    details = result.text_of("stackTrace") or result.text
    if raised := raised_lines(details.split("\n")):
        details = "\n".join(raised)
        message = message if message in details or not message.startswith("failed on ") else ""
    kind = result.get("type")
    if "." in kind and " " not in kind and kind not in details and kind not in message:
        message = f"{kind}: {message}".rstrip(": ")
    if details.strip() and (NO_MESSAGE.re.fullmatch(message) or message.partition("\n")[0] in details):
        message = ""
    return _LOCATION.re.sub("", f"{message}\n{details}".strip("\n"))

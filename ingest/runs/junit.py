"""JUnit XML, as Surefire, pytest, Ginkgo, go-junit-report and openshift-tests write it."""

import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO, TypeVar

from ingest.errors import InputError
from ingest.logs.tools.go import parents_of
from ingest.logs.tools.python import raised_lines
from ingest.logs.vocabulary import Lazy, any_of
from ingest.runs.incidents import Incident, declared, ended_by

_Tag = Any
"""An element of the XML. lxml has no type annotations."""
_Given = TypeVar("_Given")

MOST_FAILED_TESTS = 2000
OUTPUT_CHARS = 1_000_000
HEAD_CHARS = 8192

_REFERENCE_CHARS = 10
_OUTPUT_CHARS_OF_A_TEST = 32_000
_FAILED = ("failure", "error")
_FLAKED = ("flakyFailure", "flakyError")

_ROOT = Lazy(
    r"(?s)\ufeff?(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>)*+"  # <?xml version="1.0"?>
    r"<testsuites?[\s>/]"
)
_FORBIDDEN = Lazy(
    any_of(
        r"[\x00-\x08\x0b\x0c\x0e-\x1f]",
        r"&#(?:0*+(?:[0-8]|1[124-9]|2\d|3[01])|x0*+1[0-9a-fA-F]);",  # &#27;
    )
)
"""The control characters that XML does not allow, as they are or as references."""
# XML forbids the escape character, and each writer has its own stand-in.
_COLOUR = Lazy(r"(?:\ufffd|#x1B|&amp#27;|&#27;)\[[\d;]*+m")
_NO_MESSAGE = Lazy(r"(?i)(?:|failed|failure|error|(?:build|runtime) error|(?:test|collection) failure)")
_LOCATION = Lazy(
    r"(?m)^[ \t]*+(?:fail \[\S{1,300}:\d++\]: |flake: |\[(?:FAILED|PANICKED|TIMEDOUT)\] )"  # fail [a.go:41]:
    r"(?:\w{3} [ \d]\d [\d:.]{8,18}: )?"  # Apr  2 09:00:01.500:
)
_GINKGO_RETRY = Lazy(r"(?s)\[FAILED\] (.{1,2000}?)\n\s*+In \[.{0,2000}?Attempt #\d++ Failed")


def is_junit(head: str) -> bool:
    return _ROOT.re.match(head) is not None


def as_files(text: str, files: Sequence[_Given]) -> tuple[str, Sequence[_Given | BinaryIO]]:
    """A report that is pasted or piped as text is read as a file, like any other."""
    if not is_junit(text[:HEAD_CHARS]):
        return text, files
    report = io.BytesIO(text.encode(errors="replace"))
    report.name = "report"
    return "", [report, *files]


class JunitReports:
    """Collects the failed tests of many reports."""

    def __init__(self) -> None:
        self._tests: list[Incident] = []
        self.left_out = 0
        self._output: list[str] = []
        self._room = OUTPUT_CHARS

    def read(self, chunks: Iterable[str], file: str) -> None:
        """Raises InputError for a damaged report, and keeps what could be read of it."""
        failed: dict[tuple[str, str], list[Incident]] = {}
        passed: set[tuple[str, str]] = set()
        for case in _cases(chunks):
            suite = "" if case.getparent() is None else case.getparent().get("name", "")
            key = suite, _name(case, suite)
            self._keep(output := _output(case))
            results = list(case.iterchildren(*_FAILED))
            if not results and (case.tag != "testcase" or case.find("skipped") is not None):
                continue
            # openshift-tests writes a flake's two results in any order.
            if not results and (suite.startswith("openshift-tests") or key[1].startswith("[sig-")):
                passed.add(key)
            for result in results or [next(case.iterchildren(*_FLAKED), None)]:
                self._keep(_text(result)[:_OUTPUT_CHARS_OF_A_TEST])
                if len(self._tests) >= MOST_FAILED_TESTS:
                    self.left_out += bool(results)
                elif failure := _failure(case, key[1], result, output, file):
                    self._add(failure, failed.setdefault(key, []))
            for test in failed.get(key, ()):
                test.flaky = not results or key in passed

    def _add(self, failure: Incident, of_its_test: list[Incident]) -> None:
        """A test can fail in two ways, as when its teardown does too."""
        if earlier := next(
            (other for other in of_its_test if other.fingerprint == failure.fingerprint), None
        ):
            earlier.count += 1
        else:
            of_its_test.append(failure)
            self._tests.append(failure)

    def _keep(self, output: str) -> None:
        if output and self._room > 0:
            self._output.append(output)
            self._room -= len(output)

    @property
    def output(self) -> str:
        return "\n".join(self._output)

    def failures(self) -> list[Incident]:
        parents = parents_of([failure.name for failure in self._tests])
        return [failure for failure in self._tests if failure.is_telling or failure.name not in parents]


def _cases(chunks: Iterable[str]) -> Iterator[_Tag]:
    """The tests, and then their suite, which can have an error of its own."""
    from lxml import etree  # It is too slow to import for every lookup.

    parser = etree.XMLPullParser(
        tag=("{*}testcase", "{*}testsuite"),
        encoding="utf-8",
        recover=True,
        huge_tree=True,
        resolve_entities=False,
    )
    held = ""
    for chunk in chain(chunks, [""]):
        text = held + chunk
        # No character reference may be cut in two.
        reference = text.find("&", -_REFERENCE_CHARS)
        cut = reference if chunk and reference >= 0 else len(text)
        parser.feed(_FORBIDDEN.re.sub("\ufffd", text[:cut]).encode(errors="replace"))
        held = text[cut:]
        if not chunk:
            parser.close()
        for _, case in parser.read_events():
            for element in case.iter("{*}*") if case.tag.startswith("{") else ():
                element.tag = etree.QName(element).localname
            yield case
            case.clear()
    if fault := next(iter(parser.feed_error_log.filter_from_fatals()), None):
        reason = fault.message.strip()[:200]
        raise InputError(f"ill-formed XML on line {fault.line} ({reason}); failed tests may be missing")


def _name(case: _Tag, suite: str) -> str:
    name = case.get("name", "").strip()
    group = case.get("classname", "").strip()
    # Ginkgo and openshift-tests give the suite's description as the class.
    is_class = group and " " not in group and not name.startswith((group, "[It] ", "[sig-"))
    return (f"{group}.{name}" if is_class and name else name or group or suite) or "unnamed test"


def _text(element: _Tag | None) -> str:
    return "" if element is None else _COLOUR.re.sub("", element.text or "").strip("\n")


def _output(case: _Tag) -> str:
    streams = (_text(element)[-_OUTPUT_CHARS_OF_A_TEST:] for element in case.iter("system-out", "system-err"))
    return "\n".join(filter(None, streams))


def _failure(case: _Tag, name: str, result: _Tag | None, output: str, file: str) -> Incident | None:
    if result is None:
        retry = _GINKGO_RETRY.re.search(output)
        return declared("test", name, retry[1], file, case.sourceline) if retry else None
    account = _account(result)
    failure = declared("test", name, account, file, result.sourceline)
    if not failure.is_telling:
        # Tests log errors on purpose, and a known one must not excuse a failed assertion.
        failure = ended_by(failure, output, file, None, only_a_crash=not _NO_MESSAGE.re.fullmatch(account))
        failure.line = result.sourceline
    failure.count = sum(child.tag in (*_FLAKED, "rerunFailure", "rerunError") for child in case)
    failure.count += result.tag in _FAILED
    return failure


def _account(result: _Tag) -> str:
    """The failure's message and details, with nothing said twice."""
    message = _COLOUR.re.sub("", result.get("message", "")).strip()
    details = _text(result.find("stackTrace")) or _text(result)
    if raised := raised_lines(details.split("\n")):
        details = "\n".join(raised)
        message = message if message in details or not message.startswith("failed on ") else ""
    kind = result.get("type", "")
    if "." in kind and " " not in kind and kind not in details and kind not in message:
        message = f"{kind}: {message}".rstrip(": ")
    if details.strip() and (_NO_MESSAGE.re.fullmatch(message) or message.partition("\n")[0] in details):
        message = ""
    return _LOCATION.re.sub("", f"{message}\n{details}".strip("\n"))

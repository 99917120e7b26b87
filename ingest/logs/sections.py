"""Recognises output that only looks like failure: echoed scripts, passing tests and ignored tasks."""

from ingest.logs.model import Kind, Record
from ingest.logs.tally import Tally
from ingest.logs.vocabulary import Lazy

SCRIPT, TASK, PASSES = "<script>", "<task>", "<passes>"
SPEC, _FAILED_SPEC = "<spec>", "<failed spec>"
MAX_OPEN = 200
"""Sections at a time, as of tests that run in parallel."""

_TEST_BEGINS = Lazy(
    r"=== (?:RUN|CONT|NAME) ++(\S++)$"  # Go
    r"|\[ RUN {6}\] (\S++)$"  # GoogleTest
    r"|Running ((?:\w++\.)++[A-Z][\w$]++)$"  # Surefire
    r"|(\S++ > .{1,200}) STANDARD_(?:OUT|ERROR)$"  # Gradle
    r"|Test Case '(.{1,200})' started"  # XCTest
    r"|([\w/.-]+\.py::\S++)$"  # pytest, with live logs
)
_TEST_PASSED = Lazy(
    r"--- (?:PASS|SKIP): (\S++)"
    r"|\[ {7}OK \] (\S++)"
    r"|Tests run: \d++, Failures: 0, Errors: 0, .{0,80} sec(?: - in (\S++))?$"
    r"|Tests run: \d++, Failures: 0, Errors: 0, .{0,80} in (\S++)$"
    r"|(\S++ > .{1,200}) PASSED$"
    r"|Test Case '(.{1,200})' passed"
    r"|PASSED(?: ++\[ *+\d++%\])?$"
)
_PYTEST_HEADING = Lazy(r"={3,}+ (.{1,200}) ={3,}+$")
_JEST_FILE = Lazy(r"(PASS|FAIL) ++(?:\S++ )?\S++(?<=[jt]s|sx)(?: \(.{1,20}\))?$|Test Suites: ")
_SPEC_PLACE = Lazy(r"/\S+_test\.go:\d++$")
_SPEC_RESULT = Lazy(r"• (?:\[[\d.]++ seconds\]$|(\[[A-Z]++\] |Failure|Panic))")
_SCRIPT_ENDS = Lazy(r"shell: \S.{0,200}\{0\}|={20,}+ Starting Command Output")
_NO_OUTPUT = Lazy(
    r"\++ [\w./\[:'\"]|(?:Step \d++/\d++ : |STEP \d++(?:/\d++)?: |\[[\w -]{0,40}\d++/\d++\] )?RUN \S"
    r"|##\[(?:group|command)\]|\[command\]|[✓✔√] |ok \d++ |PASS(?:ED)?:? |passed: \("
    r"|(?:\$ [^\"']{1,300}+|(?:die|fail|abort|Write-(?:Error|Host|Output)) |print\()[\"']"
)
_ECHO = Lazy(r"(?:\$ .{0,300}?|.{0,300}?(?:&&|\|\||[;{]|then|else|>?&2) )?(?:echo|printf) (?:-\w++ )?[\"']")
_PASSED_SO_FAR = Lazy(r" PASSED ++\[ *+\d++%\]$")


def _name(found: tuple[str | None, ...]) -> str:
    return next(filter(None, found), "")


def read_section(message: str) -> tuple[Record, ...]:
    """The records of a line that begins or ends a section. An end without a name is the current one's."""
    if found := _TEST_BEGINS.re.match(message):
        kind = Kind.SECTION_RESUMED if message.startswith(("=== C", "=== N")) else Kind.SECTION
        return (Record(kind, _name(found.groups())),)
    if found := _TEST_PASSED.re.match(message):
        return (Record(Kind.HARMLESS, _name(found.groups())),)
    if message.startswith(("--- FAIL: ", "[  FAILED  ]")):
        return (Record(Kind.SECTION),)
    if message.startswith(("##[group]Run ", "Run ", "Script contents:")):
        return (Record(Kind.SECTION, SCRIPT),)
    if _SCRIPT_ENDS.re.match(message):
        return (Record(Kind.HARMLESS, SCRIPT),)
    if _SPEC_PLACE.re.match(message):
        return (Record(Kind.SECTION, SPEC),)
    if found := _SPEC_RESULT.re.match(message):
        return (Record(Kind.SECTION, _FAILED_SPEC) if found[1] else Record(Kind.HARMLESS, SPEC),)
    if message == "successes:" or message.startswith(("failures:", "test result: ")):  # cargo
        return Record(Kind.HARMLESS, PASSES), Record(Kind.SECTION, PASSES if message[0] == "s" else "")
    if message == "...ignoring":
        return (Record(Kind.HARMLESS, TASK),)
    if found := _PYTEST_HEADING.re.match(message) or _JEST_FILE.re.match(message):
        following = PASSES if found[1] in ("PASSES", "PASS") else ""
        return Record(Kind.HARMLESS, PASSES), Record(Kind.SECTION, following)
    return ()


def is_no_output(message: str) -> bool:
    """A command that a shell or a runner echoed, or the name of a test that passed."""
    return bool(
        _NO_OUTPUT.re.match(message)
        or message.endswith((" ... ok", " PASSED"))
        or (message.endswith("%]") and _PASSED_SO_FAR.re.search(message))
        or (("echo " in message or "printf " in message) and _ECHO.re.match(message))
    )


class Sections:
    """Takes back the errors of a section that proves harmless. One whose end is missing keeps them."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._open: dict[str, dict[str, int]] = {}
        self._current = ""

    def take(self, record: Record) -> None:
        if record.text == SPEC and self._current == _FAILED_SPEC:  # Ginkgo names a failed spec's place again.
            self._open.pop(SPEC, None)
            self.enter("")
            return
        if record.kind is not Kind.HARMLESS:
            self.enter(record.text, resume=record.kind is Kind.SECTION_RESUMED)
            return
        name = record.text or ("" if self._current in (SCRIPT, TASK) else self._current)
        self.enter("")
        for text, times in self._open.pop(name, {}).items():
            self._tally.retract(text, times)

    def enter(self, name: str, resume: bool = False) -> None:
        """Without a name, leaves the current section."""
        if name and not (resume and name in self._open):
            self._open[name] = {}
            if len(self._open) > MAX_OPEN:
                del self._open[next(iter(self._open))]
        self._current, self._tally.section = name, self._open.get(name)

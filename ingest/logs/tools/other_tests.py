"""The test runners RSpec, PHPUnit and `cargo test`, and all that speak the Test Anything Protocol."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from ingest.logs.accounts import details, failed_test, first_match, headed, numbers, stretches
from ingest.logs.console import console_lines
from ingest.logs.model import FailedTest, RunnerOutput, Tool
from ingest.logs.vocabulary import Lazy, any_of

_RSPEC_START = Lazy(r"Pending:|Failures:$")
_RSPEC_FAILURES = Lazy(r"Failures:$")
_RSPEC_END = Lazy(r"Finished in ")
_RSPEC_TEST = Lazy(r" {2}\d++\) (?P<name>.+)")  # 1) Cart sums its items
_RUBY_EXCEPTION = Lazy(r"(?:[A-Z]\w*+::)*+[A-Z]\w++:$")  # Shop::OutOfStock:


def _failed_in_rspec(text: str) -> Iterator[RunnerOutput]:
    """Pending examples are expected to fail, so their accounts are no failures."""
    lines = console_lines(text) if "Failure/Error:" in text else ()
    for run in stretches(lines, _RSPEC_START, _RSPEC_END):
        start = first_match(_RSPEC_FAILURES, lines, run.start, run.stop)
        accounts = headed(lines, range(run.stop if start is None else start, run.stop), _RSPEC_TEST)
        yield RunnerOutput(numbers(run), [_rspec_test(name, lines, account) for name, account in accounts])


def _rspec_test(name: str, lines: Sequence[str], account: range) -> FailedTest:
    """An account quotes the line of code that failed, then gives the message, then the frames after a #."""
    told = [at for at in account if lines[at].strip()]
    if len(told) > 1 and "Failure/Error:" in lines[told[0]]:
        is_quoted_below = lines[told[0]].endswith("Failure/Error:")
        blank = next((at for at in account if at > told[0] and not lines[at]), told[0])
        told = [at for at in told if at > (blank if is_quoted_below else told[0])] or told
    written = [lines[at].strip() for at in told]
    written = [f"from {line[2:]}" if line.startswith("# ") else line for line in written]
    if len(written) > 1 and _RUBY_EXCEPTION.re.match(written[0]):
        written[:2] = [" ".join(written[:2])]
    return FailedTest(name, details(written), told[0] + 1 if told else account.start)


RSPEC = Tool(
    failed_tests=_failed_in_rspec,
    aftermath=(
        r"\d++ examples?, \d",
        r"Failed examples:",
        r"rspec '?\./\S++ # ",
        r"\S*ruby .*rspec.* failed$",
    ),
)

_PHPUNIT_LIST = Lazy(r"There (?:was|were) \d++ (?P<name>[\w ]+?)s?:$")  # There were 2 failures:
_PHPUNIT_END = Lazy(r"(?:FAILURES|ERRORS|WARNINGS)!$|OK, but ")
_PHPUNIT_TEST = Lazy(
    r"\d++\) (?P<name>[^\s(]++(?: with data set (?:#\d++|\"[^\"]*+\"))?)"
)  # 1) CartTest::testSum
_PHPUNIT_RULE = Lazy(r"--$")


def _failed_in_phpunit(text: str) -> Iterator[RunnerOutput]:
    """Skipped, risky and incomplete tests are listed in the same way."""
    lines = console_lines(text) if "FAILURES!" in text or "ERRORS!" in text else ()
    for run in stretches(lines, _PHPUNIT_LIST, _PHPUNIT_END):
        tests = []
        for kind, listed in headed(lines, run, _PHPUNIT_LIST):
            end = first_match(_PHPUNIT_RULE, lines, listed.start, listed.stop) or listed.stop
            if kind in ("failure", "error"):
                accounts = headed(lines, range(listed.start, end), _PHPUNIT_TEST)
                tests += [failed_test(name, lines, account) for name, account in accounts]
        yield RunnerOutput(numbers(run), tests)


PHPUNIT = Tool(
    failed_tests=_failed_in_phpunit,
    aftermath=(r"(?:FAILURES|ERRORS)!$", r"Script .* returned with error code \d"),
)

_CARGO_START = Lazy(r"running \d++ tests?$|failures:$")
_CARGO_END = Lazy(r"test result: ")
_CARGO_TEST = Lazy(r"---- (?P<name>.+) stdout ----$")
_CARGO_ACCOUNT_END = Lazy(r"failures:$|note: (?:run with|Run with|Some details)")
_CARGO_FAILURE = Lazy(r"thread '.*panicked at |Error: |note: test did not panic")


def _failed_in_cargo(text: str) -> Iterator[RunnerOutput]:
    lines = console_lines(text) if " stdout ----" in text else ()
    for run in stretches(lines, _CARGO_START, _CARGO_END):
        tests = []
        for name, output in headed(lines, run, _CARGO_TEST):
            # What the test printed stands above its failure.
            panics = (at for at in reversed(output) if _CARGO_FAILURE.re.match(lines[at]))
            start = next(panics, output.start)
            end = first_match(_CARGO_ACCOUNT_END, lines, start, output.stop) or output.stop
            tests.append(failed_test(name, lines, range(start, end)))
        if tests:
            yield RunnerOutput(numbers(run), tests)


CARGO_TEST = Tool(
    failed_tests=_failed_in_cargo,
    aftermath=(
        r"test result: FAILED",
        r"error: (?:(?:doc)?test failed, to rerun|\d++ targets? failed|aborting due to|build failed)",
        r"error: [Cc]ould not compile ",
    ),
)

_TAP_PLAN = Lazy(r" *+(?:1\.\.\d|TAP version \d)")
_TAP_RESULT = Lazy(
    r"(?P<indent> *+)(?P<failed>not )?ok(?: \d++)?(?: -)?(?: (?P<name>.*))?$"
)  # not ok 2 - sums
_TAP_EXCUSE = Lazy(r"(?i)# *+(?:todo|skip)")
_TAP_DURATION = Lazy(r" (?:# time=.*|in \d++ms)$")
_TAP_TOTALS = Lazy(r"# (?:Subtest|tests|pass|fail|Looks like)\b")
_TAP_FIELD = Lazy(r"(error|message|expected|actual|wanted|found): *+(.*)")
_YAML_KEY = Lazy(any_of(r"\w++:(?: |$)", r"\.\.\.$"))


def _failed_in_tap(text: str) -> Iterator[RunnerOutput]:
    lines = console_lines(text) if "not ok" in text else ()
    if first_match(_TAP_PLAN, lines, 0) is None:
        return
    tests = []
    own: set[int] = set()
    failed_depth = -1
    for at, line in enumerate(lines):
        if not (result := _TAP_RESULT.re.match(line)):
            continue
        depth = len(result["indent"])
        notes = _notes_below(lines, at, depth)
        own.update(range(at + 1, at + len(notes) + 2))
        name = _TAP_DURATION.re.sub("", result["name"] or line.strip())
        if result["failed"] and not _TAP_EXCUSE.re.search(name):
            # A test fails along with its subtests, which are indented above it.
            if depth >= failed_depth:
                tests.append(_tap_test(name, notes, at + 1))
            failed_depth = depth
        elif depth < failed_depth:
            failed_depth = -1
    if tests:
        yield RunnerOutput(own, tests)


def _notes_below(lines: Sequence[str], result: int, depth: int) -> list[str]:
    """A block of YAML, or comments."""
    below = (lines[at][depth:] for at in range(result + 1, len(lines)))
    if "".join(lines[result + 1 : result + 2]).strip() == "---":
        return [
            line.strip() for line in takewhile(lambda line: line[:1] in ("", " ") and line != "  ...", below)
        ]
    return list(takewhile(lambda line: line.startswith("#") and not _TAP_TOTALS.re.match(line), below))


def _tap_test(name: str, notes: Sequence[str], line: int) -> FailedTest:
    """The test at its message, or at its result on `line` if the notes below that have none."""
    if notes[:1] != ["---"]:
        comments = [comment for note in notes if (comment := note.lstrip("# "))]
        return FailedTest(name, details(comments or [name]), line)
    fields = {at: field for at, note in enumerate(notes) if (field := _TAP_FIELD.re.match(note))}
    message = []
    compared = []
    for at, field in fields.items():
        key, value = field.groups()
        if value[:1] in ("|", ">", ""):
            value = " ".join(takewhile(lambda note: not _YAML_KEY.re.match(note), notes[at + 1 :]))
        if key in ("error", "message"):
            message.append(value.strip("'\""))
        else:
            compared.append(f"{key}: {value}")
    return FailedTest(name, details(message or [name, *compared]), line + 1 + min(fields, default=-1))


TAP = Tool(failed_tests=_failed_in_tap, aftermath=(r"# (?:fail ++\d|failed \d|Looks like you failed)",))

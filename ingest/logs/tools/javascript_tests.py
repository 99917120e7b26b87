"""The test runners Jest, Vitest and Mocha."""

from collections.abc import Iterator, Sequence

from ingest.logs.accounts import failed_test, first_match, headed, numbers, stretches
from ingest.logs.console import console_lines
from ingest.logs.model import FailedTest, RunnerOutput, Tool
from ingest.logs.vocabulary import Lazy, any_of

_JEST_FILE = Lazy(
    r" ?(?:PASS|FAIL) ++(?P<name>\S.*?)(?: \([\d.]++ ?m?s.*)?$"
)  # FAIL src/cart.test.js (5.1 s)
_JEST_TEST = Lazy(r" {2}● (?P<name>.+)")  # ● cart › sums its items
_JEST_TOTALS = Lazy(r"Test Suites: ")
_UNINDENTED = Lazy(r"\S")


def _failed_in_jest(text: str) -> Iterator[RunnerOutput]:
    """All that stands between the first file's result and the totals is the tests' own output."""
    lines = console_lines(text) if "●" in text and "Test Suites: " in text else ()
    for run in stretches(lines, _JEST_FILE, _JEST_TOTALS):
        tests: dict[tuple[str, str], FailedTest] = {}
        for file, of_file in headed(lines, run, _JEST_FILE):
            for name, account in headed(lines, of_file, _JEST_TEST):
                if name != "Console":
                    end = first_match(_UNINDENTED, lines, account.start, account.stop) or account.stop
                    shown = file if name == "Test suite failed to run" else name
                    # A long run repeats its failures in a summary.
                    tests.setdefault((file, name), failed_test(shown, lines, range(account.start, end)))
        if tests:
            yield RunnerOutput(numbers(run), list(tests.values()))


JEST = Tool(
    failed_tests=_failed_in_jest,
    aftermath=(r"(?:Test Suites|Tests|Snapshots): ++\d", r"› \d++ snapshots? failed"),
)

_VITEST_START = Lazy(any_of(r" RUN ++v\d", r"⎯++ Failed (?:Tests|Suites) "))
_VITEST_END = Lazy(any_of(r" Test Files ", r"⎯++ Unhandled "))  # An unhandled error belongs to no test.
# FAIL  src/cart.test.ts > cart > sums its items, or FAIL  src/cart.test.ts [ src/cart.test.ts ]
_VITEST_TEST = Lazy(r" FAIL ++(?P<name>.+?)(?: \[ .* \])?$")
_VITEST_RULE = Lazy(r"⎯{3}")


def _failed_in_vitest(text: str) -> Iterator[RunnerOutput]:
    lines = console_lines(text) if "⎯" in text else ()
    for run in stretches(lines, _VITEST_START, _VITEST_END):
        tests = []
        names = []
        for name, account in headed(lines, run, _VITEST_TEST):
            names.append(name)
            # Tests that fail alike are listed together, above one account.
            if account:
                end = first_match(_VITEST_RULE, lines, account.start, account.stop) or account.stop
                tests += [failed_test(each, lines, range(account.start, end)) for each in names]
                names = []
        if tests:
            yield RunnerOutput(numbers(run), tests)


VITEST = Tool(failed_tests=_failed_in_vitest, aftermath=(r"(?:Test Files|Tests) ++\d++ (?:failed|passed)",))

_MOCHA_TOTALS = Lazy(r" {2}(?P<name>\d++) failing$")
_MOCHA_TEST = Lazy(r" {2}\d++\)(?: (?P<name>.*))?$")  # 1) cart
_MOCHA_TITLE_END = Lazy(r".*:$")
_FRAME = Lazy(r" ++at ")
_NO_FRAME = Lazy(r"(?! ++at )")
_MOST_NESTED = 12


def _failed_in_mocha(text: str) -> Iterator[RunnerOutput]:
    lines = console_lines(text) if " failing" in text else ()
    for count, run in headed(lines, range(len(lines)), _MOCHA_TOTALS):
        accounts = list(headed(lines, run, _MOCHA_TEST))[: int(count)]
        tests = []
        end = run.start
        for suite, account in accounts:
            # The title has a line for each suite, and ends in a colon.
            heading = account.start - 1
            last = first_match(_MOCHA_TITLE_END, lines, heading, min(account.stop, heading + _MOST_NESTED))
            below = (last or heading) + 1
            title = " ".join([suite, *lines[account.start : below]]).removesuffix(":")
            end = _end_of_mochas_account(lines, range(below, account.stop))
            tests.append(failed_test(" ".join(title.split()), lines, range(below, end)))
        if tests:
            yield RunnerOutput(range(run.start, end + 1), tests)


def _end_of_mochas_account(lines: Sequence[str], within: range) -> int:
    """Nothing marks the end of the last account, but each is indented and ends with its stack."""
    end = first_match(_UNINDENTED, lines, within.start, within.stop) or within.stop
    frame = first_match(_FRAME, lines, within.start, end)
    return (frame and first_match(_NO_FRAME, lines, frame, end)) or end


MOCHA = Tool(failed_tests=_failed_in_mocha, aftermath=(r"\d++ failing$",))

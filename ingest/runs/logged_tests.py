"""The failed tests that a runner's console output names. They count as reported, unless a report has them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ingest.logs.tools import TOOLS
from ingest.runs.incidents import Incident, Reported, declared

_WORD = re.compile(r"[^\W_]+")


@dataclass
class LoggedTests:
    failures: list[Incident] = field(default_factory=list)
    """Those that no report has."""
    places: set[tuple[str | None, int | None]] = field(default_factory=set)
    """The file and line of all that belongs to the tests' accounts."""
    starts: set[tuple[str | None, int]] = field(default_factory=set)
    """The file and line of every failed test."""


def logged_tests(reported: Reported, texts: Mapping[str | None, str]) -> LoggedTests:
    found = LoggedTests()
    for file, text, above in _consoles(reported, texts):
        outputs = [output for tool in TOOLS if tool.failed_tests for output in tool.failed_tests(text)]
        if not outputs:
            continue
        is_told = _Names({one.name for one in (*reported.incidents, *found.failures) if one.file != file}).has
        for output in outputs:
            found.places.update((file, above + line) for line in output.lines)
            found.starts.update((file, above + test.line) for test in output.tests)
            found.failures += [
                declared("test", test.name, test.details, file, above + test.line)
                for test in output.tests
                if not is_told(test.name)
            ]
    return found


def _consoles(reported: Reported, texts: Mapping[str | None, str]) -> Iterator[tuple[str | None, str, int]]:
    """File and text of each failed step and of each log without steps, with the number of lines above it."""
    for job in reported.jobs:
        yield from ((step.file, step.text, step.first_line - 1) for step in job.failed_steps)
    of_jobs = {job.file for job in reported.jobs}
    yield from ((file, text, 0) for file, text in texts.items() if file not in of_jobs)


class _Names:
    """A report and a console join the parts of a test's name with other marks. A report has more parts."""

    def __init__(self, names: Collection[str]) -> None:
        self._last_parts = {name.rpartition(".")[2] for name in names}
        self._endings = {tuple(words[at:]) for words in map(_words, names) for at in range(len(words))}

    def has(self, name: str) -> bool:
        # A module that cannot be collected is headed by its path.
        dotted = name.removesuffix(".py").replace("/", ".") if name.endswith(".py") else name
        return dotted.rpartition(".")[2] in self._last_parts or tuple(_words(name)) in self._endings


def _words(name: str) -> Sequence[str]:
    return _WORD.findall(name)

"""Collects the failed tests of many reports, of whatever format."""

from ingest.logs.tools.go import parents_of
from ingest.logs.vocabulary import Lazy
from ingest.runs.incidents import Incident, declared, ended_by
from ingest.runs.results.elements import Element

MOST_FAILED_TESTS = 2000
OUTPUT_CHARS = 1_000_000
_OUTPUT_CHARS_OF_A_TEST = 32_000

NO_MESSAGE = Lazy(r"(?i)(?:|failed|failure|error|(?:build|runtime) error|(?:test|collection) failure)")


class FailedTests:
    def __init__(self) -> None:
        self._tests: list[Incident] = []
        self.left_out = 0
        self._output: list[str] = []
        self._room = OUTPUT_CHARS

    def add(self, name: str, account: str | None, output: str, file: str, line: int) -> Incident | None:
        """None past the limit. The account is None where the report says only that the test failed."""
        self._keep((account or "")[:_OUTPUT_CHARS_OF_A_TEST])
        if len(self._tests) >= MOST_FAILED_TESTS:
            self.left_out += 1
            return None
        failure = declared(
            "test", name or "unnamed test", "Failed" if account is None else account, file, line
        )
        if not failure.is_telling:
            # Tests log errors on purpose, and a known one must not excuse a failed assertion.
            only_a_crash = account is None or not NO_MESSAGE.re.fullmatch(account)
            failure = ended_by(failure, output, file, None, only_a_crash=only_a_crash)
            failure.line = line
        self._tests.append(failure)
        return failure

    def merge_last_into(self, earlier: Incident) -> None:
        """The same test has failed in the same way again."""
        earlier.count += 1
        self._tests.pop()

    def printed(self, test: Element, *tags: str) -> str:
        """The end of what the test printed. It is kept, since the job's log repeats it."""
        streams = (stream.text[-_OUTPUT_CHARS_OF_A_TEST:] for stream in test.below(*tags))
        output = "\n".join(filter(None, streams))
        self._keep(output)
        return output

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

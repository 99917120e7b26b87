"""What a lookup finds."""

from dataclasses import dataclass, field
from typing import Any

from ingest.model import JsonRecord, Problem, Signature
from kb.results.explanation import Explanation
from kb.results.matches import Match, Verdict
from kb.results.runs import Environment, Failure


@dataclass(frozen=True)
class QueryError(Signature):
    """An error that stands in the query."""

    bug: str | None = None
    """The key of the match that shows it. None marks what to put in a new report."""
    families: int = 0
    """How many unrelated families show it."""


@dataclass(frozen=True)
class LookupResult(JsonRecord):
    verdict: Verdict
    reason: str
    matches: list[Match]
    errors: list[QueryError]
    problems: list[Problem] = field(default_factory=list)
    """Files of the query that could not be read."""
    explanation: Explanation | None = None
    """Only if it was asked for, and only then in the JSON."""
    failures: list[Failure] = field(default_factory=list)
    """The distinct failures of the input, the likeliest root cause first."""
    failures_left_out: int = 0
    environment: Environment = field(default_factory=Environment)
    public: "LookupResult | None" = field(
        default=None, repr=False, compare=False, metadata={"internal": True}
    )
    """The answer without private text, where it holds any."""

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_dict().items() if key != "explanation" or value}

    @property
    def all_known(self) -> bool:
        """Whether something failed, flakes aside, and every failure is a known bug and no regression."""
        verdicts = {failure.verdict for failure in self.failures if not failure.flaky}
        return verdicts == {"known"} and not self.failures_left_out

    @property
    def unmatched_errors(self) -> list[QueryError]:
        return [error for error in self.errors if error.bug is None and not error.families]

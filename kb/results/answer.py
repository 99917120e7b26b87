"""What a lookup finds, and how it came to that."""

from dataclasses import dataclass, field, replace
from typing import Any

from ingest.model import JsonRecord, Problem, Signature
from kb.results.brief import BriefAnswer
from kb.results.matches import Advice, Match, Verdict
from kb.results.runs import ClusterHealth, Environment, Failure, Gate


@dataclass(frozen=True)
class CandidateSource(JsonRecord):
    """One way into the shortlist."""

    name: str
    count: int
    bugs: list[str]
    """The keys of its best bugs."""


@dataclass(frozen=True)
class QueryReading(JsonRecord):
    """The request as a whole, or one passage of a long log."""

    kind: str
    title: str
    file: str | None
    line: int | None
    terms: list[str]
    """The terms that weigh most."""
    errors: list[str]
    sources: list[CandidateSource]


@dataclass(frozen=True)
class Contribution(JsonRecord):
    feature: str
    value: float
    contribution: float


@dataclass(frozen=True)
class MatchReasons(JsonRecord):
    bug: str
    ranking: list[Contribution]
    """What lifts its score most above, or drops it below, the shortlist's mean."""
    confidence: list[Contribution]
    """The largest terms of its log-odds."""


@dataclass(frozen=True)
class FiredRule(JsonRecord):
    name: str
    reason: str
    bug: str
    before: float
    after: float
    """`before` and `after` are confidences."""
    verdict_before: str
    verdict_after: str


@dataclass(frozen=True)
class Explanation(JsonRecord):
    queries: list[QueryReading]
    matches: list[MatchReasons]
    rules: list[FiredRule]


@dataclass(frozen=True)
class QueryError(Signature):
    """An error that stands in the query."""

    bug: str | None = None
    """The key of the match that shows it. None marks what to put in a new report."""
    families: int = 0
    """How many unrelated families show it."""


@dataclass(frozen=True)
class Answer(JsonRecord):
    verdict: Verdict
    reason: str
    matches: list[Match]
    errors: list[QueryError]
    problems: list[Problem] = field(default_factory=list)
    """Files of the query that could not be read."""
    explanation: Explanation | None = None
    """It is given only if it was asked for, and only then stands in the JSON."""
    failures: list[Failure] = field(default_factory=list)
    """The distinct failures of the input, the likeliest root cause first."""
    failures_left_out: int = 0
    gate: Gate = field(default_factory=Gate)
    environment: Environment = field(default_factory=Environment)
    cluster: ClusterHealth | None = None
    """None unless the files hold a must-gather with its cluster's state."""
    public: "Answer | None" = field(default=None, repr=False, compare=False, metadata={"internal": True})
    """The answer without private text, where it holds any."""
    texts: list[tuple[str | None, str]] = field(
        default_factory=list, repr=False, compare=False, metadata={"internal": True}
    )
    """The name and redacted content of each file that was compared line by line."""

    def to_dict(self, *, brief: bool = False) -> dict[str, Any]:
        if brief:
            return self.brief().to_dict()
        return {key: value for key, value in super().to_dict().items() if key != "explanation" or value}

    def with_cluster(self, cluster: ClusterHealth | None) -> "Answer":
        """The answer, with a reason that tells of a cluster in which nothing is wrong."""
        if not (cluster and cluster.summary):
            return replace(self, cluster=cluster)
        says_more = self.failures or self.matches
        reason = f"{self.reason} {cluster.summary}" if says_more else cluster.summary
        return replace(self, reason=reason, cluster=cluster)

    def to_markdown(self, *, gate: bool = False) -> str:
        """A comment ready to post, in which quoted text can neither mention people nor leave its fence."""
        from kb.render.markdown import render  # The renderers import this module.

        return render(self, gate=gate)

    def brief(self) -> BriefAnswer:
        """The verdict, the failures and the top matches, in at most 4 KB of JSON."""
        from kb.render.brief import brief_answer

        return brief_answer(self)

    @property
    def all_known(self) -> bool:
        """Whether the gate passes the run: something failed, and every failure is accounted for."""
        return self.gate.passes

    @property
    def advice(self) -> Advice | None:
        """That of the match of which the verdict speaks, if it speaks of one."""
        names_a_bug = self.matches and self.verdict in ("known", "regression", "related")
        return self.matches[0].advice if names_a_bug else None

    @property
    def is_healthy(self) -> bool:
        """Whether the input is a healthy cluster, and nothing else that there would be to look up."""
        return bool(self.cluster and self.cluster.healthy) and not (self.failures or self.matches)

    @property
    def unmatched_errors(self) -> list[QueryError]:
        return [error for error in self.errors if error.bug is None and not error.families]

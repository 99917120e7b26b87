"""How a lookup came to its answer."""

from dataclasses import dataclass

from ingest.model import JsonRecord


@dataclass(frozen=True)
class Source(JsonRecord):
    """One way into the shortlist."""

    name: str
    count: int
    bugs: list[str]
    """The keys of its best."""


@dataclass(frozen=True)
class QueryReading(JsonRecord):
    """The request as a whole, or one passage of a long log."""

    kind: str
    title: str
    file: str | None
    line: int | None
    terms: list[str]
    """Those that weigh most."""
    errors: list[str]
    sources: list[Source]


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
    """The confidence, as is `before`."""
    verdict_before: str
    verdict_after: str


@dataclass(frozen=True)
class Explanation(JsonRecord):
    queries: list[QueryReading]
    matches: list[MatchReasons]
    rules: list[FiredRule]

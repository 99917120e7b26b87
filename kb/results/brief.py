"""Compact forms of an answer and a bug. A key that the full form has too means the same here."""

from dataclasses import dataclass, field
from datetime import datetime

from ingest.model import JsonRecord
from kb.results.matches import Action, Verdict


@dataclass(frozen=True)
class Quote(JsonRecord):
    text: str
    """Ends in "…" where it was cut."""
    bug: str | None
    comment: int | None
    private: bool = False


@dataclass(frozen=True)
class BriefAdvice(JsonRecord):
    action: Action
    release: str | None
    text: str
    private: bool = False


@dataclass(frozen=True)
class BriefChange(JsonRecord):
    url: str
    state: str | None
    private: bool = False


@dataclass(frozen=True)
class BugName(JsonRecord):
    key: str
    id: str | None
    title: str | None
    url: str | None
    private: bool = field(default=False, kw_only=True)


@dataclass(frozen=True)
class BriefFacts(JsonRecord):
    """What the whole family says."""

    outcome: str
    causes: list[Quote]
    fixes: list[BriefChange]
    fixed_in: list[str]
    workarounds: list[Quote]


@dataclass(frozen=True)
class _Ranked(JsonRecord):
    bug: BugName
    verdict: Verdict
    confidence: float
    advice: BriefAdvice | None
    affected: bool | None
    has_fix: bool | None


@dataclass(frozen=True)
class BriefMatch(BriefFacts, _Ranked):
    """One that is `new` or `generic` has no advice, causes, fixes or workarounds: they are another bug's."""


@dataclass(frozen=True)
class BriefFailure(JsonRecord):
    name: str | None
    error: str | None
    count: int
    verdict: Verdict
    bug: str | None
    flaky: bool


@dataclass(frozen=True)
class BriefAnswer(JsonRecord):
    verdict: Verdict
    advice: BriefAdvice | None
    """That of the first match, unless the verdict is `new` or `generic`."""
    reason: str
    failures: list[BriefFailure]
    matches: list[BriefMatch]
    omitted: dict[str, int]
    """How many `failures`, `matches` and `problems` (unreadable files) only the full answer lists."""


@dataclass(frozen=True)
class BriefBug(BriefFacts, BugName):
    status: str | None
    resolution: str | None
    product: str | None
    components: list[str]
    versions: list[str]
    created: datetime | None
    master: str
    family: list[str]
    errors: list[str]
    """The texts of its first signatures."""
    description: str | None
    omitted: dict[str, int]
    """How many `comments` and `signatures` only the full bug lists."""


@dataclass(frozen=True)
class BugSummary(JsonRecord):
    key: str
    title: str | None
    url: str | None
    status: str | None
    resolution: str | None
    product: str | None
    component: str | None
    created: datetime | None
    master: str
    private: bool = False


@dataclass(frozen=True)
class BugPage(JsonRecord):
    total: int
    """How many bugs fit, on all pages."""
    bugs: list[BugSummary]

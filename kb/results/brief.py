"""Compact forms of an answer and a bug. A key that the full form has too means the same here."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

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
    """One that is `new` or `generic` has no advice, causes or fixes, and only the first has a workaround."""

    also_shows: Quote | None = None
    """Under a symptom that is too common, the error that tells this bug from the others."""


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
class Excerpt(JsonRecord):
    """The passage of a bug that matched a search."""

    text: str
    """Has "…" where it was cut."""
    comment: int | None = None
    """Its place in the thread, where 0 is the description."""
    comment_number: int | None = None
    source: str | None = None
    """Outside the thread: `title`, or the name of a field."""
    private: bool = False
    matched: list[str] = field(default_factory=list)
    """The words and phrases that matched, as the text spells them."""


@dataclass(frozen=True)
class Named(JsonRecord):
    """What a typed name stands for."""

    kind: Literal["bug", "advisory", "change"]
    name: str
    keys: list[str]
    """The bugs of that name, or those that name the advisory or the change."""

    @property
    def absence(self) -> str | None:
        """The sentence that says so, if nothing here has the name."""
        return None if self.keys else f"{self.kind.capitalize()} {self.name} is not in this knowledge base."


@dataclass(frozen=True)
class BriefReleaseBug(JsonRecord):
    key: str
    title: str | None
    severity: str | None
    advice: BriefAdvice
    private: bool


@dataclass(frozen=True)
class BriefRelease(JsonRecord):
    basis: str
    """What the lists rest on, and what they leave out."""
    totals: dict[str, int]
    left_out: dict[str, int]
    affects: list[BriefReleaseBug]
    fixes: list[BriefReleaseBug]
    brings: list[BriefReleaseBug]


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
    passage: Excerpt | None = None


@dataclass(frozen=True)
class BugPage(JsonRecord):
    total: int
    """How many bugs fit, on all pages."""
    bugs: list[BugSummary]
    note: str | None = None
    """Says so if the words name a bug, an advisory or a change that is not held."""

"""What loading, checking, training, drafting and the bot report."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from ingest.model import JsonRecord, Problem
from kb.results.brief import BugName
from kb.results.matches import Verdict
from kb.results.runs import RecordedRun

BotAction = Literal["none", "add", "edit", "keep", "cannot-edit"]


@dataclass(frozen=True)
class DuplicatePair(JsonRecord):
    """Two open bugs that are probably one."""

    later: BugName
    earlier: BugName
    confidence: float
    why: str


@dataclass(frozen=True)
class IngestReport(JsonRecord):
    """`added`, `updated` and `unchanged` count bugs, each once."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)
    redacted: int = 0
    """Secrets that were replaced."""
    skipped: dict[str, int] = field(default_factory=dict)
    """What was left out on purpose, by reason: "private comments", "restricted bugs" and others."""
    rows_read: int = 0
    """The sum of `added`, `updated`, `unchanged`, `rows_skipped` and `rows_refused`."""
    rows_skipped: int = 0
    """The whole rows in `skipped`, which also counts parts of rows."""
    rows_refused: int = 0
    """The `problems` that name a row. The others concern a whole file."""
    notes: list[str] = field(default_factory=list)
    """What was assumed or passed over, and is no fault."""
    removed: dict[str, int] = field(default_factory=dict)
    """What was held, and has become private or been deleted, by reason as in `skipped`."""


@dataclass(frozen=True)
class SourceStatus(JsonRecord):
    label: str
    synced: datetime | None
    """When a sync last ran to its end."""
    age_hours: float | None


@dataclass(frozen=True)
class CheckReport(JsonRecord):
    format: int
    bugs: int
    faults: list[str]
    outdated_rules: bool
    """The bugs were read under other extraction rules than today's; `reindex` applies these."""
    sources: list[SourceStatus]
    outdated_ranker: bool = False
    """The stored ranker does not fit today's features, so the shipped one is used; `train` refits it."""

    @property
    def ok(self) -> bool:
        return not self.faults

    def to_dict(self) -> dict[str, Any]:
        return {"ok": self.ok, **super().to_dict()}


@dataclass(frozen=True)
class Scores(JsonRecord):
    """Shares of the duplicates asked, but for `known_false`, which is a share of the fresh bugs."""

    recall_at_1: float
    recall_at_5: float
    recall_at_10: float
    caught_at_5_percent: float | None
    """Right at rank 1, with a confidence above that of 95% of fresh bugs."""
    known_right: float | None = None
    known_false: float | None = None


@dataclass(frozen=True)
class Evaluation(JsonRecord):
    duplicates: int
    fresh: int
    bugkb: Scores
    tfidf: Scores


@dataclass(frozen=True)
class TrainReport(JsonRecord):
    kept: bool
    reason: str
    duplicates: int = 0
    held_out: int = 0
    """The most recent duplicates, on which the fit is judged and not made."""
    default_score: float | None = None
    """This and `trained_score` are mean reciprocal ranks on the held-out duplicates."""
    trained_score: float | None = None


@dataclass(frozen=True)
class SyncReport(IngestReport):
    attachments: int = 0
    """How many attachments were read."""
    gone: list[str] = field(default_factory=list)
    """The keys of the held bugs that a full sync found deleted or hidden, and of all that it pruned."""
    pruned: int = 0


@dataclass(frozen=True)
class BotReport(JsonRecord):
    issue: str
    action: BotAction
    posted: bool
    """Whether the tracker was written to. Never in a dry run."""
    bugs: list[str]
    """The keys of the bugs that were offered."""
    comment: str | None


@dataclass(frozen=True)
class ThresholdScore(JsonRecord):
    threshold: float
    comments: int
    right: int
    """Comments whose first bug is of the issue's family."""


@dataclass(frozen=True)
class ReplayReport(JsonRecord):
    bugs: int
    duplicates: int
    """Those of `bugs` that have an earlier bug in their family."""
    threshold: float
    """The threshold that is in use."""
    thresholds: list[ThresholdScore]


@dataclass(frozen=True)
class QuotedError(JsonRecord):
    error: str
    text: str
    """The error with the lines around it, redacted."""
    file: str | None
    line: int | None
    name: str | None
    """What failed, where a report says so: "test logs in"."""


@dataclass(frozen=True)
class DraftForm:
    """What the site needs to put a person's edits into a draft's link."""

    text: str
    """The whole report without its title, in the tracker's markup."""
    is_whole: bool
    """Whether the link holds all of that."""
    title_field: str
    text_field: str
    longest_url: int
    blank_url: str | None
    """An empty form, given only where the link cannot work."""


@dataclass(frozen=True)
class Draft(JsonRecord):
    verdict: Verdict
    """The lookup's verdict. With `known`, there is nothing to file."""
    reason: str
    title: str
    product: str | None
    version: str | None
    platform: str | None
    likely_product: str | None
    """The tracker's product that has the first of `components`."""
    components: list[str]
    """The likeliest first."""
    description: str
    """The asker's own words, redacted."""
    errors: list[QuotedError]
    related: list[BugName]
    problems: list[Problem]
    tests: list[str] = field(default_factory=list)
    rate: str | None = None
    runs: list[RecordedRun] = field(default_factory=list)
    """For a recorded failure: its `tests`, its `rate` in words, and its latest `runs`."""
    id_line: str | None = None
    """Identifies the first failure, and ends the report. A bug that holds it is that failure's bug."""
    markdown: str = ""
    """The whole report, under its title."""
    url: str | None = None
    """Opens the tracker's form, filled in. None where the tracker is not known."""
    note: str | None = None
    """What the link lacks, and how to supply it."""
    form: DraftForm | None = field(default=None, repr=False, metadata={"internal": True})

    def to_markdown(self) -> str:
        return self.markdown

"""The failures of a run, and how often recorded runs have had them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self, get_args

from ingest.errors import InputError
from ingest.model import JsonRecord
from ingest.runs import ClusterHealth as ClusterHealth
from ingest.runs import Environment as Environment
from ingest.runs import FailureKind, Incident
from kb.results.matches import Verdict

NOT_KNOWN = "It is no known bug."

FailureState = Literal["came_back", "untracked", "tracked", "quiet"]
"""In the order in which they need attention."""


@dataclass(frozen=True)
class History(JsonRecord):
    runs: int
    """How many of the last `of` recorded runs of its own jobs had the failure."""
    of: int
    first: datetime | None = None
    last: datetime | None = None
    """`first` and `last` are over all recorded runs."""
    last_version: str | None = None


@dataclass(frozen=True)
class Failure(JsonRecord):
    name: str
    """The test, the unit or the part of a cluster; else the log."""
    error: str
    file: str | None
    line: int | None
    count: int
    verdict: Verdict
    bug: str | None
    """The key of the bug that it is, or for `related` the one to read first."""
    kind: FailureKind = "error"
    flaky: bool = False
    """The test passed on a retry."""
    also: list[str] = field(default_factory=list)
    """The other tests and the follow-on errors that are folded into it."""
    outcome: str | None = None
    url: str | None = None
    """`outcome` and `url` are the bug's."""
    history: History | None = None
    """None until a run is recorded."""
    objection: str | None = None
    """Why the gate does not let it through. None if it is accounted for."""
    incident: Incident | None = field(default=None, repr=False, compare=False, metadata={"internal": True})

    @classmethod
    def of(cls, incident: Incident, **judged: Any) -> Self:
        """`judged` are the fields that the incident itself does not give."""
        return cls(
            name=incident.name,
            error=incident.error,
            file=incident.file,
            line=incident.line,
            count=incident.count,
            kind=incident.kind,
            flaky=incident.flaky,
            also=incident.also,
            incident=incident,
            **judged,
        )

    @property
    def known_bug(self) -> str | None:
        return self.bug if self.verdict in ("known", "regression") else None


@dataclass(frozen=True)
class Gate(JsonRecord):
    """Whether a failed run may pass. Each failure that stops it has its own `objection`."""

    passes: bool = False
    objections: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Snippet(JsonRecord):
    """Some lines of a log, or the text of a failure that a report names."""

    file: str | None
    line: int | None
    count: int
    text: str
    kind: FailureKind = "error"
    name: str = ""
    flaky: bool = False

    def __post_init__(self) -> None:
        if self.kind not in get_args(FailureKind):
            raise InputError(f"a snippet's kind must be one of {', '.join(get_args(FailureKind))}")


@dataclass(frozen=True)
class Extract(JsonRecord):
    """The telling parts of a run's files, which a lookup takes in place of those files."""

    snippets: list[Snippet]
    environment: Environment = field(default_factory=Environment)
    cluster: ClusterHealth | None = None


@dataclass(frozen=True)
class RecordedRun(JsonRecord):
    name: str
    url: str | None
    recorded: datetime
    """The date that was given, or else the time of recording."""
    version: str | None
    platform: str | None
    job: str | None = None
    product: str | None = None


@dataclass(frozen=True)
class RecurringFailure(JsonRecord):
    id: str
    state: FailureState
    note: str
    """Why it has that state, and what to do."""
    failure: Failure
    """As its latest run had it, with the verdict that it gets today."""
    closed: bool
    """Whether the tracker is done with its bug."""
    related: list[str]
    """Where it has no bug, the keys of the open ones that it may be."""
    jobs: list[str | None]
    """Those that have had it. None stands for the runs without a job."""
    runs: list[RecordedRun]
    """Those that had it, the latest first."""
    is_private: bool = field(metadata={"internal": True})
    """Whether its bug is restricted."""


@dataclass(frozen=True)
class Rate(JsonRecord):
    by: str
    """`job`, `version` or `platform`."""
    name: str | None
    runs: int
    of: int


@dataclass(frozen=True)
class FailureDetail(RecurringFailure):
    """One failure over all the recorded runs."""

    id_line: str | None
    tests: list[str]
    trace: str
    rates: list[Rate]
    likely: list[str]
    """The keys of the bugs that a lookup gives it, open or not."""
    noise: bool
    marks: list[int]
    """The numbers of the corrections that speak of its errors or its test."""
    runs_of_jobs: list[RecordedRun] = field(repr=False, metadata={"internal": True})


@dataclass(frozen=True)
class FailureReport(JsonRecord):
    runs: list[RecordedRun]
    """The runs that are counted, the latest first."""
    failures: list[RecurringFailure]
    left_out: int
    """How many rarer failures those runs had."""
    outdated: int = 0
    """With `at_once`, how many failures have an earlier verdict than today's."""

    def to_markdown(self) -> str:
        """A digest that is ready to post: what is new, what came back, and what hurts most."""
        from kb.render.recorded import digest  # The renderers import this module.

        return digest(self)


@dataclass(frozen=True)
class Caught(JsonRecord):
    id: str
    name: str
    error: str
    runs: int


@dataclass(frozen=True)
class MarkPreview(JsonRecord):
    bug: str | None
    """None for noise."""
    marks: list[list[str]]
    """The arguments of each call of `mark` that would make it so."""
    caught: list[Caught]
    """The recorded failures that those marks would catch, the commonest first."""

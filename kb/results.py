"""What the knowledge base answers. Each `to_dict()` is the JSON that the command line and HTTP give."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, BinaryIO, Literal

from ingest.model import Bug, Change, JsonRecord, Problem, Signature, Workaround

Verdict = Literal["known", "regression", "related", "generic", "new"]

File = str | os.PathLike[str] | BinaryIO

Progress = Callable[[int, int | None], None]
"""Called with the amount done and, where it is known, the total."""


@dataclass(frozen=True)
class Evidence(JsonRecord):
    """Something of the query beside what it matched in the bug."""

    kind: Literal["signature", "line", "title", "terms", "field"]
    query: str
    bug: str
    file: str | None = None
    line: int | None = None
    """`file` and `line` are the query's."""
    key: str | None = None
    """The member of the family that holds the bug's side."""
    comment: int | None = None
    similarity: float | None = None


@dataclass(frozen=True)
class FamilyChange(Change):
    bug: str = ""
    """The key of the member that it belongs to."""


@dataclass(frozen=True)
class FamilyWorkaround(Workaround):
    bug: str = ""


@dataclass(frozen=True)
class Match(JsonRecord):
    bug: Bug
    """The best-matching member, or the clone for the asker's release. Its comments are left out."""
    verdict: Verdict
    confidence: float
    master: str
    """The end of the bug's chain of duplicates, held or not."""
    family: list[str]
    outcome: str
    """How it ended, in a few words: the master's status and resolution, and the release of the fix."""
    evidence: list[Evidence]
    fixes: list[FamilyChange]
    workarounds: list[FamilyWorkaround]
    advisories: list[str]
    fixed_in: list[str]
    release: Literal["same", "other"] | None
    """Whether the bug is of the asker's release; None where either side names none."""
    has_fix: bool | None
    """Whether the asker's version already holds the fix; None where that cannot be told."""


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

    @property
    def unmatched_errors(self) -> list[QueryError]:
        return [error for error in self.errors if error.bug is None and not error.families]

    def to_markdown(self) -> str:
        """A comment ready to post, in which quoted text can neither mention people nor leave its fence."""
        from kb.render.markdown import render

        return render(self)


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
    """Mean reciprocal rank on those, as is `trained_score`."""
    trained_score: float | None = None

"""What the comment bot did, and what it would have done in the past."""

from dataclasses import dataclass
from typing import Literal

from ingest.model import JsonRecord

BotAction = Literal["none", "add", "edit", "keep", "cannot-edit"]


@dataclass(frozen=True)
class BotReport(JsonRecord):
    issue: str
    action: BotAction
    posted: bool
    """Whether the tracker was written to. Never in a dry run."""
    bugs: list[str]
    """The keys of those offered."""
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
    """The one in use."""
    thresholds: list[ThresholdScore]

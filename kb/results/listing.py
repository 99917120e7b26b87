"""Bugs in a list."""

from dataclasses import dataclass
from datetime import datetime

from ingest.model import JsonRecord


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

"""A report that is ready to file."""

from dataclasses import dataclass

from ingest.model import JsonRecord, Problem
from kb.results.brief import BugName
from kb.results.matches import Verdict


@dataclass(frozen=True)
class Excerpt(JsonRecord):
    error: str
    text: str
    """The error with the lines around it, redacted."""
    file: str | None
    line: int | None
    name: str | None
    """What failed, where a report says so: "test logs in"."""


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
    errors: list[Excerpt]
    related: list[BugName]
    problems: list[Problem]
    markdown: str = ""
    """The whole report, under its title."""
    url: str | None = None
    """Opens the tracker's form, filled in. None where the tracker is not known."""
    note: str | None = None
    """What the link lacks, and how to supply it."""

    def to_markdown(self) -> str:
        return self.markdown

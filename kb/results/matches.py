"""A family of bugs that fits a query."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ingest.model import Bug, Cause, Change, JsonRecord, Workaround

Verdict = Literal["known", "regression", "related", "generic", "new"]

Action = Literal["upgrade", "wait", "file", "check_version", "declined"]

_INTERNAL = {"internal": True}
_WHICH_BUG = ("bug", "verdict", "confidence", "advice", "affected", "master", "family", "outcome")
_WHY_IT_HAPPENS = ("causes", "caused_by")
_WHAT_TO_DO = ("release", "has_fix", "fixes", "proposed", "fixed_in", "advisories", "workarounds")


@dataclass(frozen=True)
class Evidence(JsonRecord):
    """Something of the query beside what it matched in the bug."""

    kind: Literal["signature", "line", "title", "terms", "field", "distinct"]
    """`distinct` is an error that sets the bug apart from others with the symptom. It has no `query`."""
    query: str
    bug: str
    file: str | None = None
    line: int | None = None
    """`file` and `line` are the query's."""
    key: str | None = None
    """The member of the family that holds the bug's side."""
    comment: int | None = None
    similarity: float | None = None
    private: bool = False
    """Whether the bug's side stands in private text."""
    comment_number: int | None = None
    """What the tracker calls the comment whose place is `comment`."""


@dataclass(frozen=True)
class FamilyChange(Change):
    bug: str = ""
    """The key of the member that it belongs to."""
    in_release: bool | None = None
    """For a fix, whether the asker's version holds this one; None where that cannot be told."""
    private: bool = False
    """Whether it stands in a restricted bug or a private comment."""
    comment_number: int | None = None


@dataclass(frozen=True)
class FamilyCause(Cause):
    bug: str = ""
    private: bool = False
    comment_number: int | None = None


@dataclass(frozen=True)
class FamilyWorkaround(Workaround):
    bug: str = ""
    private: bool = False
    comment_number: int | None = None


@dataclass(frozen=True)
class Advice(JsonRecord):
    """What to do about a bug on the asker's release."""

    action: Action
    release: str | None
    """The release to upgrade to. It is None for every other action."""
    text: str
    private: bool = False
    """Whether the text quotes a restricted bug or a private comment."""
    step: str = field(default="", metadata=_INTERNAL)
    """The start of the text, which says what to do."""
    quote: str = field(default="", metadata=_INTERNAL)
    """The end of the text, where that is in the thread's words."""

    def quoting(self, lead_in: str, quote: str, *, private: bool) -> "Advice":
        return replace(self, text=f"{self.step} {lead_in}: {quote}", quote=quote, private=private)

    def for_verdict(self, verdict: Verdict) -> "Advice":
        """The advice of a match that is not sure begins with a condition."""
        if verdict in ("known", "regression"):
            return self
        step = f"If this is your bug, {self.step[:1].lower()}{self.step[1:]}"
        return replace(self, step=step, text=step + self.text.removeprefix(self.step))


@dataclass(frozen=True, kw_only=True)
class FamilyFacts(JsonRecord):
    """What a bug's whole family says of it."""

    master: str
    """The end of the bug's chain of duplicates, held or not."""
    family: list[str]
    outcome: str
    """How it ended, in a few words: the master's status and resolution, and the release of the fix."""
    causes: list[FamilyCause] = field(default_factory=list)
    """Why it happens, the best first."""
    caused_by: list[FamilyChange] = field(default_factory=list)
    fixes: list[FamilyChange]
    proposed: list[FamilyChange] = field(default_factory=list)
    """Fixes that are handed in but not merged."""
    workarounds: list[FamilyWorkaround]
    advisories: list[str]
    fixed_in: list[str]
    has_fix: bool | None
    """Whether the asker's version already holds the fix; None where that cannot be told."""
    affected: bool | None
    """Whether the asker's version has the bug; None where that cannot be told."""
    advice: Advice

    def for_verdict(self, verdict: Verdict) -> dict[str, Any]:
        """The fields of a match with that verdict."""
        return {**vars(self), "verdict": verdict, "advice": self.advice.for_verdict(verdict)}


@dataclass(frozen=True, kw_only=True)
class Match(FamilyFacts):
    """A family's facts, and how well the family fits a query."""

    bug: Bug
    """The best-matching member, or the clone for the asker's release. Its comments are left out."""
    verdict: Verdict
    confidence: float
    evidence: list[Evidence]
    release: Literal["same", "other"] | None
    """Whether the bug is of the asker's release; None where either side names none."""

    def to_dict(self) -> dict[str, Any]:
        """The keys come in the order in which the terminal and Markdown tell a match."""
        told = super().to_dict()
        first = {name: told.pop(name) for name in (*_WHICH_BUG, *_WHY_IT_HAPPENS, *_WHAT_TO_DO)}
        return first | told

"""The records that readers yield and the knowledge base stores.

Readers fill in what a source states. `ingest.facts` adds what prose implies, marked `inferred`, so
that it can be dropped and found again under newer rules. What a source does not say is None or empty.

Wherever a record has a `comment`, that is a place in the thread: 0 is the description, n is
`bug.comments[n - 1]`, and None is a field or the title.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from ingest.errors import InputError
from ingest.keys import ID_FORM, LOCAL, content_id, make_key, split_key
from ingest.references import change_id

LinkKind = Literal[
    "duplicate_of", "has_duplicate", "clone_of", "has_clone", "related", "blocks", "depends_on", "mentions"
]
Role = Literal["fix", "cause", "mention"]
ChangeState = Literal["merged", "unmerged", "reverted"]

LIST_FIELDS = (
    "aliases",
    "components",
    "versions",
    "target_releases",
    "fixed_in",
    "last_good",
    "keywords",
    "cc",
    "advisories",
)
"""The fields of a Bug that are lists of strings."""

TIME_FIELDS = ("created", "updated", "closed")

BY_RESOLUTION = "resolved Duplicate; "
"""Starts the evidence of a duplicate link that only the bug's resolution makes one."""

OVERRULED = "stated_resolution"
"""The `field` of the inference that keeps a resolution which the thread proved wrong."""
REOPENED = "reopened"
"""The `field` of the inference that an open bug had been closed before."""
REVERTED = "reverted_in"
"""The `field` of the inference that the fix was taken back. Its value is the release, or empty."""

_INTERNAL = {"internal": True}


def as_utc(moment: datetime | str | None) -> datetime | None:
    """A time in UTC. One that names no zone is taken to be in UTC already."""
    if moment is None:
        return None
    try:
        parsed = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return parsed.replace(tzinfo=UTC) if parsed.tzinfo is None else parsed.astimezone(UTC)
    except (ValueError, OverflowError, AttributeError):
        raise InputError(f"{moment!r} is not a time such as 2024-03-01 or 2024-03-01T12:30:00Z") from None


def iso_time(moment: datetime | None) -> str | None:
    if moment and moment.tzinfo is UTC:  # Formatting the zone would take most of the time.
        return f"{moment.date().isoformat()}T{moment.time().isoformat('seconds')}Z"
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z") if moment else None


def to_json(value: Any) -> Any:
    """Records as plain dicts, lists and strings."""
    if isinstance(value, JsonRecord):
        return value.to_dict()
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return iso_time(value) if isinstance(value, datetime) else value


class JsonRecord:
    """Gives a dataclass the JSON form that the command line and HTTP print."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        assert is_dataclass(self)
        return {f.name: to_json(getattr(self, f.name)) for f in fields(self) if not f.metadata}


@dataclass(frozen=True)
class Comment(JsonRecord):
    text: str
    author: str | None = None
    created: datetime | None = None
    number: int | None = None
    """The tracker's own count within the thread, as in "Comment 3"."""
    private: bool = False

    def __post_init__(self) -> None:
        if self.created is not None and getattr(self.created, "tzinfo", None) is not UTC:
            object.__setattr__(self, "created", as_utc(self.created))


@dataclass(frozen=True)
class Attachment(JsonRecord):
    name: str
    id: str | None = None
    text: str | None = field(default=None, metadata=_INTERNAL)
    """The content, where it is text and came inside the export."""
    private: bool = False
    inferred: bool = False
    signatures: tuple[Signature, ...] = field(default=(), metadata=_INTERNAL)
    """All that is kept of a file that a sync has read."""


@dataclass(frozen=True)
class Link(JsonRecord):
    kind: LinkKind
    target: str
    """The other bug's key."""
    evidence: str | None = None
    """The sentence that says so, or the name of the field."""
    inferred: bool = False
    comment: int | None = None


@dataclass(frozen=True)
class Change(JsonRecord):
    """A pull request or commit, with its role for one bug."""

    url: str
    """`commit:HASH` or `revision:NUMBER` where no web address is known."""
    role: Role = "mention"
    evidence: str | None = None
    inferred: bool = False
    comment: int | None = None
    state: ChangeState | None = None
    release: str | None = None
    """The tag of the lowest release that holds the change."""
    proposed: bool = False
    """Handed in as the fix, but not known to be merged. Its role is `mention` until it is."""
    revision: str | None = None
    """The svn revision that a git commit was made from."""
    clone: str | None = None
    """The repository whose history told of the change: its address, or else its first commit."""
    spans: str | None = None
    """The clone's releases that hold the change and no revert of it, as `ingest.tags` writes them."""

    @property
    def ids(self) -> set[str]:
        """Two changes that share one of these are the same, however each is spelled."""
        return {change_id(self.url), *([f"revision:{self.revision}"] if self.revision else [])}


class CitedCause(NamedTuple):
    """A commit, revision or pull request that a bug names as what brought it in."""

    key: str
    url: str


class CitedFix(NamedTuple):
    """A commit or revision that a bug names as its fix, and the time in which it must have been made."""

    key: str
    url: str
    created: datetime | None
    updated: datetime | None


@dataclass(frozen=True)
class Remark(JsonRecord):
    """Sentences that are quoted from a bug's thread or fields, or that a person added."""

    text: str
    comment: int | None = None
    inferred: bool = False
    source: str | None = None
    """The name of the field that holds it, or the note that a person marked it."""


class Cause(Remark):
    """Explains why the failure happens."""


class Workaround(Remark):
    """Says how to get past the failure without its fix."""


@dataclass(frozen=True)
class Field(JsonRecord):
    """A free-text field of the tracker, such as Doc Text or Environment."""

    name: str
    text: str


@dataclass(frozen=True)
class Signature(JsonRecord):
    """An error with all that varies between runs masked."""

    text: str
    sample: str = ""
    """The record as it was written, where it first stands."""
    kind: Literal["error", "trace"] = "error"
    frames: tuple[str, ...] = ()
    """A trace's meaningful frames, innermost first."""
    comment: int | None = None
    file: str | None = None
    """The attachment or log file that holds it."""
    line: int | None = None
    count: int = 1


@dataclass(frozen=True)
class Inference(JsonRecord):
    """Marks one value of a bug's field as found in prose, and keeps the sentence."""

    field: str
    value: str
    evidence: str
    comment: int | None = None


@dataclass(frozen=True, kw_only=True)
class Bug(JsonRecord):
    tracker: str = LOCAL
    id: str | None = None
    url: str | None = None
    aliases: Sequence[str] = ()
    title: str | None = None
    product: str | None = None
    components: Sequence[str] = ()
    versions: Sequence[str] = ()
    """Affected versions only."""
    target_releases: Sequence[str] = ()
    fixed_in: Sequence[str] = ()
    last_good: Sequence[str] = ()
    status: str | None = None
    resolution: str | None = None
    severity: str | None = None
    priority: str | None = None
    keywords: Sequence[str] = ()
    reporter: str | None = None
    assignee: str | None = None
    qa_contact: str | None = None
    cc: Sequence[str] = ()
    created: datetime | None = None
    updated: datetime | None = None
    closed: datetime | None = None
    private: bool = False
    description: str | None = None
    comments: Sequence[Comment] = ()
    """The thread after the description."""
    attachments: Sequence[Attachment] = ()
    links: Sequence[Link] = ()
    changes: Sequence[Change] = ()
    advisories: Sequence[str] = ()
    workarounds: Sequence[Workaround] = ()
    causes: Sequence[Cause] = ()
    """The best first."""
    fields: Sequence[Field] = ()
    signatures: Sequence[Signature] = ()
    inferred: Sequence[Inference] = ()
    internal_id: str | None = field(default=None, metadata=_INTERNAL)
    """Jira's own number for an issue, which stays when a move gives it another key."""
    complete: frozenset[str] = field(default=frozenset(), metadata=_INTERNAL, compare=False)
    """Field names and link kinds that the source states in full, so that empty means "none".

    Only these can be emptied by a newer copy: a reopened bug loses its `resolution` and `duplicate_of`.
    """

    def __post_init__(self) -> None:
        """Accept what callers naturally pass: a number for an id, lists, times as strings."""
        values = self.__dict__
        if self.id is not None:
            values["id"] = str(self.id).strip() or None
        for name in _SEQUENCE_FIELDS:
            if type(items := values[name]) is not tuple:
                values[name] = (items,) if isinstance(items, str) else tuple(items or ())
        for name in TIME_FIELDS:
            values[name] = as_utc(values[name])
        values["resolution"] = self.resolution.upper() if self.resolution else None

    @property
    def key(self) -> str:
        return make_key(self.tracker, self.id or content_id(self.title, self.description))

    def to_dict(self) -> dict[str, Any]:
        return {"key": self.key, **super().to_dict()}

    def thread(self) -> list[str]:
        """The description and the comments' texts, indexed by place."""
        return [self.description or "", *(comment.text for comment in self.comments)]

    def comment_number(self, place: int | None) -> int | None:
        """What the tracker calls the post at a place. Its count skips the comments that it hides."""
        return (self.comments[place - 1].number or place) if place else place

    def on_tracker(self, tracker: str) -> Bug:
        """This bug under another tracker name, taking its links within the tracker along."""
        if tracker == self.tracker:
            return self
        links = []
        for link in self.links:
            owner, target = split_key(link.target)
            links.append(replace(link, target=make_key(tracker, target)) if owner == self.tracker else link)
        return replace(self, tracker=tracker, links=links)


_SEQUENCE_FIELDS = (
    *LIST_FIELDS,
    *("comments", "attachments", "links", "changes", "workarounds", "causes", "fields"),
    *("signatures", "inferred"),
)


@dataclass(frozen=True)
class Problem(JsonRecord):
    """A file or record that could not be read. The rest of the input goes on."""

    file: str
    position: str | None
    """As a person would look for it: "line 12", "record 3 (bug 1234)"; None for a whole file."""
    cause: str

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.position, self.cause) if part)


@dataclass(frozen=True)
class Supplement:
    """Adds to a bug that comes from elsewhere, and never makes one: a file of comments, a fixing commit.

    `bug` holds the id and the additions. With the tracker `local`, the id is looked for on every tracker.
    """

    bug: Bug
    file: str
    optional: bool = False
    """Whether it is normal that the bug is not held, as with most ids in a git history."""


@dataclass(frozen=True)
class Tags:
    """The release that each of a clone's tags names, lowest first."""

    clone: str
    releases: dict[str, str]


@dataclass(frozen=True)
class Skipped:
    """Something left out on purpose, counted in the report under its reason."""

    reason: str


@dataclass(frozen=True, slots=True)
class Located:
    """A bug with its place, so that a later refusal can name it."""

    bug: Bug
    file: str
    position: str

    def refused(self, cause: str) -> Problem:
        return Problem(self.file, position_of(self.position, self.bug.id), cause)


@dataclass(frozen=True)
class Note:
    """Something that was assumed or passed over, and is no fault."""

    text: str


def position_of(position: str, bug_id: object) -> str:
    """Where a bad record stands, with its id if it has a usable one."""
    text = str(bug_id).strip() if isinstance(bug_id, str | int) else ""
    return f"{position} (bug {text})" if ID_FORM.fullmatch(text) else position


REPEATED_ROWS = "repeated rows, which were merged into their bug"

Record = Bug | Supplement | Problem | Skipped
Reading = Record | Located | Note
"""What a reader of files yields."""

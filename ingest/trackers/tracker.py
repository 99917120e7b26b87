"""What a tracker's package must say of itself. All code outside that package asks through these types."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ingest.errors import InputError
from ingest.formats.values import Json
from ingest.formats.window import TextWindow
from ingest.model import Bug, Reading, Record

if TYPE_CHECKING:
    from ingest.trackers.feed import Feed

Parameters = Sequence[tuple[str, str]]


class Address(NamedTuple):
    """A page in a person's browser."""

    site: str
    """The scheme, the host and the port."""
    host: str
    path: str
    """The path has no final slash."""
    query: Parameters

    def before(self, page: re.Pattern[str]) -> str:
        """The part of the path that precedes a page's own."""
        found = page.search(self.path)
        return self.path[: found.start()] if found else self.path


class Probe(NamedTuple):
    """A request without a token, whose answer shows what a host runs."""

    path: str
    fields: tuple[str, ...] = ()
    """The answer is an object with one of these. Without any, it is a list."""
    statuses: tuple[int, ...] = ()
    codes: tuple[int, ...] = ()
    """A refusal with one of these statuses or error codes tells just as well."""


@dataclass(frozen=True)
class SyncSource:
    """A tracker and the part of it that is wanted."""

    kind: str
    tracker: str
    url: str
    """The site with any context path; for GitHub and GitLab, the repository, project or group in the API."""
    filters: tuple[tuple[str, str], ...] = ()
    use_default_token: bool = field(default=False, compare=False)
    """Whether BUGKB_TOKEN, which names no host, is meant for this source. It is never saved."""
    unapplied: str = field(default="", compare=False)
    """The part of a pasted search that the sync does not narrow by. It is never saved."""

    @property
    def label(self) -> str:
        terms = ", ".join(value if name == "jql" else f"{name}={value}" for name, value in self.filters)
        return f"{self.tracker} ({terms})" if terms else self.tracker

    def to_json(self) -> str:
        """The same string for the same source, without credentials."""
        return json.dumps(
            {"kind": self.kind, "tracker": self.tracker, "url": self.url, "filters": self.filters}
        )

    @classmethod
    def from_json(cls, text: str) -> SyncSource:
        try:
            saved = json.loads(text)
            filters = tuple((name, value) for name, value in saved["filters"])
            return cls(saved["kind"], saved["tracker"], saved["url"], filters)
        except (ValueError, KeyError, TypeError):
            raise InputError("a saved sync source is damaged; sync its URL again") from None


class Filing(NamedTuple):
    """What a person is about to report."""

    title: str
    text: str
    product: str | None
    component: str | None
    version: str | None


class FilingForm:
    """The page on which a person files a new bug."""

    path: ClassVar[str]
    title_field: ClassVar[str]
    text_field: ClassVar[str]

    def __init__(self, source: SyncSource, address: Address) -> None:
        self.kind = source.kind
        self.tracker = source.tracker
        self.audience = source.tracker
        """Who will read the report, as `ingest.keys.audience_of` names them."""
        self.url = self.base_url(source, address) + self.path
        self.presets = dict(address.query) if address.path.endswith(self.path) else {}
        """The fields that are settled already, as by an address of the form itself."""
        self.project: str | None = None

    def base_url(self, source: SyncSource, address: Address) -> str:
        return source.url

    def fields(self, filing: Filing) -> dict[str, str | None]:
        return {self.title_field: filing.title, self.text_field: filing.text}

    def learn(self, notes: dict[str, Any]) -> None:
        """Take more presets from what a sync of this tracker noted."""

    def advice(self) -> str | None:
        """What the person must do before the link works."""
        return None

    def blank_url(self) -> str | None:
        """Where the link cannot work: the address of an empty form, which does."""
        return None


class Export(NamedTuple):
    """A format of the tracker's own, in XML or HTML."""

    name: str
    """The name that `--format` takes."""
    fits: Callable[[str, str], bool]
    """It is given the root element's name in lower case, and the start of the text."""
    read: Callable[[TextWindow, str], Iterator[Reading]]
    """It is given the text and the file's name."""


class NotABugError(InputError):
    """The record is sound, but something else."""


class JsonReader:
    """Reads a tracker's saved replies, in all files of one ingest. It gives None for a foreign record."""

    held = 0
    """How many records wait for `finish`."""

    def read(self, record: Json) -> Iterable[Record] | None:
        return None

    def read_addition(self, record: Json, file: str) -> Iterable[Record] | None:
        """Comments, attachments or links that were saved apart from their bug."""
        return None

    def is_event(self, record: Json) -> bool:
        """Whether the record makes sense only together with the others of its list."""
        return False

    def read_events(self, events: list[Json]) -> Iterable[Record]:
        return ()

    def finish(self) -> Iterable[Record]:
        return ()


class Tracker(ABC):
    """One kind of tracker."""

    kind: ClassVar[str]
    """The name that `--kind` takes."""
    form: ClassVar[type[FilingForm]]
    markup: ClassVar[str] = "markdown"
    """What its comments are written in: "markdown", "wiki" or "plain"."""
    options: ClassVar[tuple[str, ...]] = ()
    """Which of "product" and "jql" can narrow a sync."""
    token_has_user: ClassVar[bool] = False
    exports: ClassVar[tuple[Export, ...]] = ()
    json_reader: ClassVar[type[JsonReader]] = JsonReader

    @abstractmethod
    def owns(self, address: Address) -> bool:
        """Whether the address can only be of this kind."""

    def resembles(self, address: Address) -> bool:
        """Whether it is of this kind, given that no tracker owns it."""
        return False

    @abstractmethod
    def probes(self, address: Address) -> list[Probe]: ...

    @abstractmethod
    def source(self, address: Address, product: str | None, jql: str | None) -> SyncSource:
        """The bugs that the address shows."""

    @abstractmethod
    def feed(self) -> type[Feed]:
        """Import it here, so that reading a file does not wait for the HTTP library."""

    def token_variables(self, host: str) -> list[str]:
        """Where the tracker's own tools keep a token for this host."""
        return []

    def read_row(self, record: Json, texts: dict[str, str]) -> Bug | None:
        """A row of the tracker's own table, under the usual column names and with its free texts."""
        return None

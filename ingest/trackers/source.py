"""What to sync."""

import json
from dataclasses import dataclass, field

from ingest.errors import InputError

KINDS = ("bugzilla", "jira", "github", "gitlab")


@dataclass(frozen=True)
class Source:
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
    def from_json(cls, text: str) -> "Source":
        try:
            saved = json.loads(text)
            filters = tuple((name, value) for name, value in saved["filters"])
            source = cls(saved["kind"], saved["tracker"], saved["url"], filters)
        except (ValueError, KeyError, TypeError):
            raise InputError("a saved sync source is damaged; sync its URL again") from None
        if source.kind not in KINDS:
            raise InputError(f"{source.label} is a {source.kind} tracker, which this release cannot sync")
        return source

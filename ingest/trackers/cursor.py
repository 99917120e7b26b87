"""What a source remembers from one sync to the next."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ingest.model import as_utc
from ingest.trackers.paging import BEGINNING, OVERLAP, Place


@dataclass
class Cursor:
    places: dict[str, Place] = field(default_factory=dict)
    """In the list of "bugs", and in any that the tracker keeps apart. Empty before the first sync."""
    origin: datetime = BEGINNING
    """Bugs that last changed before this time were never asked for."""
    lacking: dict[str, datetime] = field(default_factory=dict)
    """Since when bugs have been read without a "token", their "private" parts, their "attachments"
    or the "fields" that an earlier release dropped."""
    unfinished: str = ""
    """Names a run that broke off, so that the same `--full` or `--since` goes on and does not start again."""
    round: int = 1
    """Counts the readings of the whole source."""
    inherited: bool = False
    """An earlier release fetched bugs without recording that they came from this source."""
    account: str | None = None
    """The fingerprint of the token that the source is read with."""
    notes: dict[str, Any] = field(default_factory=dict)
    """Small JSON values of the back end's own."""

    @classmethod
    def load(cls, text: str | None) -> "Cursor":
        """A cursor that cannot be read costs a whole sync and loses nothing."""
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            saved = json.loads(text or "")
            if "reached" in saved:
                return cls._of_format_1(saved)
            return cls(
                **saved
                | {
                    "places": {name: Place.from_json(place) for name, place in saved["places"].items()},
                    "origin": as_utc(saved["origin"]),
                    "lacking": {name: as_utc(time) for name, time in saved["lacking"].items()},
                }
            )
        return cls()

    @classmethod
    def _of_format_1(cls, saved: dict[str, Any]) -> "Cursor":
        lacking = ["fields", "attachments"] if saved["with_private"] else ["fields", "attachments", "private"]
        return cls(
            {"bugs": Place((as_utc(saved["reached"]) or BEGINNING) - OVERLAP)},
            lacking=dict.fromkeys(lacking, BEGINNING),
            inherited=True,
            account="unknown" if saved["with_private"] else None,
            notes=dict(saved["notes"]),
        )

    def dump(self) -> str:
        saved = vars(self) | {"places": {name: vars(place) for name, place in self.places.items()}}
        return json.dumps(saved, sort_keys=True, default=datetime.isoformat)

    def begin(self, since: datetime | None, full_by: str | None, having: dict[str, bool]) -> dict[str, Place]:
        """The places from which a run goes on. `having` says what it has of the things in `lacking`.

        `full_by` asks for a full run, and names its account: another may not go on with it.
        """
        since = since and max(since, BEGINNING)
        if not self.places:
            self.origin = min(since or BEGINNING, datetime.now(UTC))
            self.places["bugs"] = Place(self.origin)
        start = since.isoformat() if since else ""
        asked = f"full by {full_by}" if full_by else start
        if asked and asked != self.unfinished:
            if since and since > self.places["bugs"].since + OVERLAP:
                return {"bugs": Place(since)}  # To move on from there would leave a hole for good.
            self.unfinished = asked
            self.round = self.round + bool(full_by)
            self.origin = min(self.origin, since or self.origin)
            self._rewind(since or self.origin)
        self.unfinished = self.unfinished or "sync"
        for name in [name for name in self.lacking if having.get(name)]:
            self._rewind(max(self.lacking.pop(name), self.origin))
        earliest = min(place.since for place in self.places.values())
        for name in [name for name, has in having.items() if not has]:
            self.lacking[name] = min(self.lacking.get(name, earliest), earliest)
        return self.places

    def _rewind(self, since: datetime) -> None:
        for place in self.places.values():
            place.restart(min(since, place.since))

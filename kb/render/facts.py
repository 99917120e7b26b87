"""The words in which every form of an answer names a bug, and tells its family's facts."""

from collections.abc import Iterator

from ingest.keys import UNNUMBERED, split_key
from ingest.model import Cause, Change, Workaround
from ingest.state import state_of
from kb.results import FamilyCause, FamilyChange, FamilyWorkaround, Match

MOST_CAUSES, MOST_WORKAROUNDS, MOST_CHANGES = 2, 2, 3


def bug_number(key: str) -> str:
    return split_key(key)[1]


def bug_name(key: str) -> str:
    number = bug_number(key)
    return "Unnumbered" if number.startswith(UNNUMBERED) else f"#{number}" if number.isdigit() else number


def state_name(status: str | None, resolution: str | None) -> str:
    return " ".join(dict.fromkeys(part.upper() for part in (status, resolution) if part))


def state_kind(status: str | None, resolution: str | None) -> str:
    return state_of(status, resolution).value


def origin(passage: Cause | Workaround, own_key: str) -> str:
    """Where a quotation stands, as "comment 3" or "bugs.example.com:7, Doc Text"."""
    holder = passage.bug if isinstance(passage, FamilyCause | FamilyWorkaround) else own_key
    thread = {None: None, 0: "description"}.get(passage.comment, f"comment {passage.comment}")
    places = holder if holder != own_key else None, passage.source or thread, private_note(passage)
    return ", ".join(filter(None, places))


def private_note(item: object) -> str:
    return "private" if getattr(item, "private", False) else ""


def change_note(change: Change) -> str:
    held = change.in_release if isinstance(change, FamilyChange) else None
    release = "in your release" if held else f"first in {change.release}" if change.release else ""
    return ", ".join(filter(None, (release, private_note(change))))


def release_notes(match: Match) -> Iterator[str]:
    """What the bug means for the asker's own release."""
    if match.release == "other":
        theirs = ", ".join(match.bug.versions or match.bug.target_releases)
        yield f"another than yours ({theirs})" if theirs else "another than yours"
    if match.has_fix is not None:
        yield f"your version {'already has' if match.has_fix else 'lacks'} the fix"

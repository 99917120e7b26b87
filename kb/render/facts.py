"""The words in which every form of an answer names a bug, and tells its family's facts."""

from collections.abc import Iterable, Iterator

from ingest.keys import UNNUMBERED, split_key
from ingest.model import Change
from ingest.references import change_name as change_name
from ingest.state import state_of as state_of
from ingest.tags import release_name
from ingest.versions import read_version
from kb.results import FamilyCause, FamilyChange, FamilyFacts, FamilyWorkaround, Match

MOST_CAUSES = 2
MOST_WORKAROUNDS = 2
MOST_CHANGES = 3
LEAST_SHOWN = 0.03
"""A bug with less of a chance is no suggestion."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def worth_showing(matches: Iterable[Match]) -> list[Match]:
    return [match for match in matches if match.confidence >= LEAST_SHOWN]


def what_sets_apart(match: Match) -> str:
    """Of a bug with a common symptom: an error of its own, or else its cause."""
    errors = [evidence.bug for evidence in match.evidence if evidence.kind == "distinct"]
    told = [*errors, *(cause.text for cause in match.causes)]
    return " ".join(told[0].split()) if told else ""


def private_tag(is_private: bool) -> str:
    return " [private]" if is_private else ""


def bug_number(key: str) -> str:
    return split_key(key)[1]


def bug_name(key: str) -> str:
    number = bug_number(key)
    if number.startswith(UNNUMBERED):
        return "Unnumbered"
    return f"#{number}" if number.isdigit() else number


def is_version(name: str, product: str | None = None) -> bool:
    """A tracker's version field may also say "unspecified" or "trunk"."""
    return read_version(name, [product] if product else []) is not None


def state_name(status: str | None, resolution: str | None) -> str:
    return " ".join(dict.fromkeys(part.upper() for part in (status, resolution) if part))


def origin(passage: FamilyCause | FamilyWorkaround, own_key: str) -> str:
    """Where a quotation stands, as "comment 3" or "bugs.example.com:7, Doc Text"."""
    places = (
        passage.bug if passage.bug != own_key else None,
        passage.source or post_name(passage.comment_number),
        private_note(passage),
    )
    return ", ".join(filter(None, places))


def post_name(number: int | None) -> str:
    """A post by the tracker's own number. The name is empty for a field or the title."""
    if number is None:
        return ""
    return f"comment {number}" if number else "description"


def private_note(item: object) -> str:
    return "private" if getattr(item, "private", False) else ""


def change_note(change: Change) -> str:
    if isinstance(change, FamilyChange) and change.in_release:
        release = "in your release"
    else:
        release = f"first in {release_name(change.release)}" if change.release else ""
    return ", ".join(filter(None, (release, private_note(change))))


def advice_beside_facts(match: FamilyFacts) -> str:
    """The advice without its workaround, which is listed below it."""
    return match.advice.step if match.workarounds else match.advice.text + private_tag(match.advice.private)


def release_notes(match: Match) -> Iterator[str]:
    """What the bug means for the asker's own release."""
    if match.release == "other":
        theirs = ", ".join(match.bug.versions or match.bug.target_releases)
        yield f"another than yours ({theirs})" if theirs else "another than yours"
    if match.affected is False and not match.has_fix:
        yield "your version is older than the bug"
    elif match.has_fix is not None:
        yield f"your version {'already has' if match.has_fix else 'lacks'} the fix"

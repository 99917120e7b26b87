"""Which releases have a bug's fix, and which names belong to a release."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from ingest import state
from ingest.model import REOPENED, Bug, Change
from ingest.state import State, state_of
from ingest.tags import first_releases, is_or_was_fix, is_undone_in_its_line, line_of, spans_of
from ingest.versions import Stage, compare, has_fix, parse_version, same_release

T = TypeVar("T")

_NAME_CHARS = 100
# A release may start any word of a name, as 2.4 does in "widget-v2.4.1".
_START_OF_RELEASE = re.compile(r"(?:^|[\s/_-])v?")
_END_OF_RELEASE = re.compile(r"(?!\w)")


def fixed_in(bug: Bug, changes: Sequence[Change] | None = None) -> dict[str, str]:
    """The releases that have the bug's fix, each with what says so. Only the tags of `changes` count.

    Answers call this, and the table `kb_fixed_in` holds its result for listings and canned queries.
    """
    if is_reopened(bug):
        return {}
    changes = bug.changes if changes is None else changes
    tagged = first_releases(changes)
    named = dict.fromkeys(tracker_releases(bug), "fixed in")
    # Until the bug is resolved, its target release is only a plan.
    if not named and not tagged and bug.resolution and state.is_fixed(bug.status, bug.resolution):
        named = dict.fromkeys(bug.target_releases, "target release")
    if not any(change.release or change.spans for change in changes):
        return named
    kept = {name: source for name, source in named.items() if not _is_corrected(name, tagged, changes)}
    unnamed = [tag for tag in tagged if not any(_is_one_release(tag, name) for name in kept)]
    return kept | dict.fromkeys(unnamed, "tag of the fix")


def tracker_releases(bug: Bug) -> list[str]:
    """The fixed-in versions of a field or the thread, unless the bug's state shows that it is not fixed."""
    ended = state_of(bug.status, bug.resolution)
    has_no_outcome = bug.status is None or (ended is State.UNKNOWN and not bug.resolution)
    if ended is not State.FIXED and not has_no_outcome:
        return []
    tags = {fact.value for fact in bug.inferred if fact.field == "fixed_in" and fact.comment is None}
    return [name for name in bug.fixed_in if name not in tags]


def is_reopened(bug: Bug) -> bool:
    is_said = state.is_reopened(bug.status) or any(fact.field == REOPENED for fact in bug.inferred)
    return is_said and not bug.resolution


def is_released(bug: Bug) -> bool:
    """Whether the tracker says that the fix has shipped. One that is ON_QA or VERIFIED still waits."""
    return state.is_fixed(bug.status, bug.resolution) and bool(bug.resolution or bug.advisories)


def is_reported_by(version: str, reported: str, products: Collection[str] = ()) -> bool:
    """Whether a report's version is this one or an earlier one. A report on "4.7" counts for every 4.7.N."""
    order = compare(version, reported, products)
    return bool(same_release(version, reported, products)) if order is None else order >= 0


def one_name_each(names: Iterable[str]) -> list[str]:
    """Without a release's other spellings, and without its candidates."""
    versions = {name: parse_version(name) for name in names}
    finals = {(one.package, one.base) for one in versions.values() if one and one.stage is Stage.FINAL}
    first: dict[object, str] = {}
    for name, version in versions.items():
        if version is None:
            first[name] = name
        elif version.stage is not Stage.CANDIDATE or (version.package, version.base) not in finals:
            first.setdefault((version.package, version.label, version), name)
    return list(first.values())


def _is_corrected(name: str, tagged: Sequence[str], changes: Sequence[Change]) -> bool:
    """Whether git shows that this line got the fix with another release, or lost it again."""
    if own := [tag for tag in tagged if line_of(tag) == line_of(name) and _is_final(tag)]:
        return not _is_one_release(own[0], name)
    spans = (span for change in changes if is_or_was_fix(change) for span in spans_of(change))
    ends = [span.end for span in spans if is_undone_in_its_line(span) and line_of(span.end) == line_of(name)]
    return any(has_fix(end, [name]) for end in ends)


def _is_final(name: str) -> bool:
    version = parse_version(name)
    return version is not None and version.stage is Stage.FINAL


def _is_one_release(tag: str, name: str) -> bool:
    ours = parse_version(tag)
    theirs = parse_version(name)
    if ours is None or theirs is None or ours.base != theirs.base:
        return False
    return ours.stage != theirs.stage or ours.stage is not Stage.FINAL or ours == theirs


def is_within_release(name: str, release: str) -> bool:
    """Whether the name is that of the release or of a part of it: 2.4.1 is within 2.4, and 2.40 is not."""
    return _spelled(release) in _releases_around(name)


def by_release(by_name: Mapping[str, set[T]]) -> dict[str, set[T]]:
    """Gives each name the items of all the names that are within its release."""
    within: dict[str, set[T]] = defaultdict(set)
    for name, items in by_name.items():
        for release in _releases_around(name):
            within[release] |= items
    return {name: within[_spelled(name)] for name in by_name}


def _spelled(release: str) -> str:
    return release.strip().lower()[:_NAME_CHARS].removeprefix("v")


def _releases_around(name: str) -> set[str]:
    name = name.strip().lower()[:_NAME_CHARS]
    starts = [found.end() for found in _START_OF_RELEASE.finditer(name)]
    ends = [found.start() for found in _END_OF_RELEASE.finditer(name)]
    return {_spelled(name), *(name[start:end] for start in starts for end in ends if start < end)}

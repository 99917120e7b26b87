"""Which releases have a bug's fix, and which names belong to a release."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

from ingest.model import Bug
from ingest.state import State, is_reopened, state_of

T = TypeVar("T")

_NAME_CHARS = 100
# A release may start any word of a name, as 2.4 does in "widget-v2.4.1".
_START_OF_RELEASE = re.compile(r"(?:^|[\s/_-])v?")
_END_OF_RELEASE = re.compile(r"(?!\w)")


def fixed_in(bug: Bug) -> dict[str, str]:
    """The releases that have the bug's fix, each with what says so.

    Answers call this, and the table `kb_fixed_in` holds its result for listings and canned queries.
    """
    tags = [change.release for change in bug.changes if change.role == "fix" and change.release]
    tagged = dict.fromkeys(tags, "tag of the fix")
    stated = dict.fromkeys(bug.fixed_in, "fixed in")
    state = state_of(bug.status, bug.resolution)
    if state is State.FIXED:
        # Until the bug is resolved, its target release is only a plan.
        return stated or dict.fromkeys(bug.target_releases if bug.resolution else (), "target release")
    has_no_outcome = bug.status is None or (state is State.UNKNOWN and not bug.resolution)
    if has_no_outcome:
        return stated or tagged
    return {} if is_reopened(bug.status) else tagged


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

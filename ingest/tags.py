"""A clone's tags as releases, and the spans of them that hold a change.

Spans are written as `3.4.7..3.5.0 3.5.2..`: each runs from a release that holds the change up to the next
that does not. Pre-releases have spans of their own, and so has each package that the same clone tags.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ingest.model import Change
from ingest.versions import Stage, Version, parse_version

_RELEASE_PREFIX = r"(?:(?:releases?|rel|version|tags?)[-_/]?)*"  # rel/release-3.4.7
_NUMBERED = re.compile(r"(.*\.[0-9]+)-([0-9]{1,2})")  # release-3.6.0-2


class Span(NamedTuple):
    first: str
    end: str
    """The first release past the span. It is empty where the span takes in the highest tag."""

    def covers(self, version: Version) -> bool:
        first = parse_version(self.first)
        end = parse_version(self.end)
        if first is None or _series(first) != _series(version):
            return False
        return first <= version and (end is None or version < end)


def release_names(times: Mapping[str, int], project: str = "") -> dict[str, str]:
    """The release that each tag names, lowest first. `times` has the time of each tag's commit.

    A tag that holds no version is left out.
    """
    names = {tag: release_name(tag, project) for tag in times}
    if _numbers_its_candidates({names[tag]: time for tag, time in times.items()}):
        for tag, name in names.items():
            if numbered := _NUMBERED.fullmatch(name):
                names[tag] = f"{numbered[1]}-rc{numbered[2]}"
    versions = {tag: version for tag, name in names.items() if (version := parse_version(name))}
    return {tag: names[tag] for tag in sorted(versions, key=versions.__getitem__)}


def release_name(tag: str, project: str = "") -> str:
    """What people call a tag's release: 3.4.7 for `release-3.4.7`, and 9.4.1 for `REL9_4_1`."""
    own_name = rf"(?:{re.escape(project)}[-_])?" if project else ""
    name = re.sub(rf"(?i)^{_RELEASE_PREFIX}{own_name}(?=v?[0-9])", "", tag)
    return name if "." in name else re.sub(r"(?<=[0-9])_(?=[0-9])", ".", name)


def _numbers_its_candidates(times: Mapping[str, int]) -> bool:
    """Whether 3.6.0-2 is a candidate for 3.6.0 here. Elsewhere it is a rebuild, which comes after."""
    numbered = [found for name in times if (found := _NUMBERED.fullmatch(name))]
    came_first = [times[found[0]] <= times[found[1]] for found in numbered if found[1] in times]
    if came_first:
        return 2 * sum(came_first) > len(came_first)
    return any(found[2] == "0" for found in numbered)


class SpanWriter:
    """Turns a number whose nth bit stands for the nth of these releases, lowest first, into spans."""

    def __init__(self, releases: Sequence[str]) -> None:
        self._all = (1 << len(releases)) - 1
        self._written: dict[int, str] = {}
        self._series: dict[object, dict[Version, tuple[int, str]]] = defaultdict(dict)
        for bit, name in enumerate(releases):
            if version := parse_version(name):
                self._series[_series(version)][version] = bit, name

    def spans(self, holders: int) -> str:
        holders &= self._all
        if holders not in self._written:
            self._written[holders] = " ".join(self._each_span(holders))
        return self._written[holders]

    def _each_span(self, holders: int) -> Iterator[str]:
        for series in self._series.values():
            first = None
            for bit, name in series.values():
                is_holder = holders >> bit & 1
                if is_holder and first is None:
                    first = name
                elif first and not is_holder:
                    yield f"{first}..{name}"
                    first = None
            if first:
                yield f"{first}.."


def spans_of(change: Change) -> list[Span]:
    """Of a change that no clone told of, at most its first release is known."""
    if change.spans is None:
        return [Span(release_name(change.release), "")] if change.release else []
    return [Span(*span.partition("..")[::2]) for span in change.spans.split()]


def is_or_was_fix(change: Change) -> bool:
    """A fix that the trunk reverted is still in the releases that were cut before."""
    return change.role == "fix" or (change.state == "reverted" and change.spans is not None)


def first_releases(changes: Iterable[Change]) -> list[str]:
    """Where the fix first shipped for good, at most once for each line, lowest first.

    Pre-releases count only until a final release has the fix.
    """
    spans = [
        span
        for change in filter(is_or_was_fix, changes)
        for span in spans_of(change)
        # The revert of a span without an end comes with the next release.
        if (change.role == "fix" or span.end) and not is_undone_in_its_line(span)
    ]
    starts = {span.first: version for span in spans if (version := parse_version(span.first))}
    finals = {name: version for name, version in starts.items() if version.stage is Stage.FINAL}
    lines: dict[object, str] = {}
    for name in sorted(finals or starts, key=starts.__getitem__):
        if not any(span.first != name and span.covers(starts[name]) for span in spans):
            lines.setdefault(line_of(name), name)
    return list(lines.values())


def is_undone_in_its_line(span: Span) -> bool:
    first = parse_version(span.first)
    is_final = first is not None and first.stage is Stage.FINAL
    return is_final and line_of(span.first) == line_of(span.end)


def line_of(name: str) -> tuple[str, tuple[int, int]] | None:
    version = parse_version(name)
    return (version.package, version.release) if version else None


def _series(version: Version) -> tuple[str, bool]:
    return version.package, version.stage is Stage.FINAL

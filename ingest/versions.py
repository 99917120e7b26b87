"""Version names, their order, and whether one holds a fix."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

_LONGEST_NAME = 200
_NIGHTLY = 0
_FINAL = 7
_STREAM = 8
_STAGES = {
    **dict.fromkeys(("nightly", "ci", "okd", "snapshot", "dev"), _NIGHTLY),
    **dict.fromkeys(("alpha", "a"), 1),
    **dict.fromkeys(("beta", "b"), 2),
    **dict.fromkeys(("milestone", "m", "preview", "pre"), 3),
    "ec": 4,
    "fc": 5,
    **dict.fromkeys(("rc", "cr"), 6),
}
_NUMBERS = re.compile(r"(?<![a-z0-9.])v?([0-9]{1,9}(?:\.[0-9]{1,12})++|[0-9]{1,9}(?=\.[xyz*]|$))(?![0-9])")
_STAGE = re.compile(rf"(?:-0\.|[-._~ ])?({'|'.join(_STAGES)})(?![a-z])[-._ ]?(.*)")
_FEDORA_TAG = re.compile(r"\.fc[0-9]{2}")
_OPEN_ENDED = re.compile(r"\.[xyz*](?![a-z0-9])")
_PACKAGE_RELEASE = re.compile(r"-([0-9]+(?:\.[0-9]+)*)")
# Names under which a product's own version is written.
_PRODUCT_NAMES = re.compile(r"|release|version|rel|branch|ocp|okd|ose|origin|(?:atomic-)?openshift(?:-.*)?")
_LARGEST_MAJOR_GAP = 10


@dataclass(frozen=True, order=True)
class Version:
    """Ordered as nightly < alpha < beta < ec < fc < rc < release; `4.7.z` follows every 4.7.N."""

    _order: tuple[tuple[float, ...], int, tuple[int, ...]] = field(init=False, repr=False)
    numbers: tuple[int, ...] = field(compare=False)
    _stage: int = field(compare=False, repr=False)
    _build: tuple[int, ...] = field(compare=False, repr=False)
    _channel: str = field(compare=False, repr=False)
    package: str | None = field(compare=False)
    """The name before the number, where it suggests a numbering of its own, as in `kernel-4.18.0`."""

    def __post_init__(self) -> None:
        numbers: list[float] = [*self.numbers, float("inf")] if self._stage == _STREAM else [*self.numbers]
        while numbers and numbers[-1] == 0:
            numbers.pop()
        object.__setattr__(self, "_order", (tuple(numbers), self._stage, self._build))

    @property
    def release(self) -> tuple[int, int]:
        """Major and minor."""
        return self.numbers[0], self.numbers[1] if len(self.numbers) > 1 else 0


@lru_cache(maxsize=4096)
def parse_version(text: str) -> Version | None:
    """The version that a field's value or a package's name holds; None for "unspecified" or "master"."""
    name = text.strip().lower()
    found = _NUMBERS.search(name) if len(name) <= _LONGEST_NAME else None
    if found is None:
        return None
    prefix = name[: found.start()]
    rest = name[found.end() :]
    package = re.sub(r"-[0-9]+:$", "-", prefix).strip(" -_:")
    own_numbering = prefix.endswith(("-", "_", ":")) and not _PRODUCT_NAMES.fullmatch(package)
    if "." not in found[1] and not rest and not _PRODUCT_NAMES.fullmatch(package):
        return None  # "Sprint 12" and "2021-01-26" are no versions.
    stage = _FINAL
    build = ""
    channel = ""
    if _OPEN_ENDED.match(rest):
        stage = _STREAM
    elif (staged := _STAGE.match(rest)) and not _FEDORA_TAG.match(rest):
        stage = _STAGES[staged[1]]
        channel = staged[1]
        build = staged[2]
        # An architecture between the channel and the date is no part of the count.
        build = re.sub(r"^(?:arm64|ppc64le|s390x|x86_64)|[-.](?:x86_64|aarch64)|[+ ].*", "", build)
    elif packaged := _PACKAGE_RELEASE.match(rest):
        build = packaged[1]
    return Version(_integers(found[1]), stage, _integers(build), channel, package if own_numbering else None)


def same_release(a: str, b: str) -> bool | None:
    """Whether both have the same major and minor number; None if they cannot be compared."""
    first = parse_version(a)
    second = parse_version(b)
    if first is None or second is None or not _comparable(first, second):
        return None
    return first.release == second.release


def has_fix(asker: str, fixed_in: Sequence[str]) -> bool | None:
    """Whether the asker's version holds a fix first shipped in `fixed_in`. None unless that is sure."""
    version = parse_version(asker)
    if version is None:
        return None
    fixes = [fix for fix in map(parse_version, fixed_in) if fix and _comparable(version, fix)]
    if own := [_holds_within_release(version, fix) for fix in fixes if fix.release == version.release]:
        if any(own):
            return True
        return None if None in own else False
    earlier = [fix for fix in fixes if fix.release < version.release]
    if not earlier:
        return False if fixes else None
    if any(_shipped_with_release(fix) for fix in earlier):
        return True
    # The next release may have been cut before a backport. Only the dates of builds can tell.
    return any(_same_channel(version, fix) and version._build >= fix._build for fix in earlier) or None


def _integers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]+", text)))


def _comparable(a: Version, b: Version) -> bool:
    if a.package != b.package or abs(a.numbers[0] - b.numbers[0]) > _LARGEST_MAJOR_GAP:
        return False
    # A bare "4" could be any 4.N.
    return a.numbers[0] != b.numbers[0] or (len(a.numbers) == 1) == (len(b.numbers) == 1)


def _shipped_with_release(fix: Version) -> bool:
    return fix._stage not in (_NIGHTLY, _STREAM) and not any(fix.numbers[2:]) and not fix.package


def _same_channel(a: Version, b: Version) -> bool:
    """Whether both are dated builds of one series, so that the dates decide."""
    return a._stage == b._stage == _NIGHTLY and a._channel == b._channel and bool(a._build and b._build)


def _holds_within_release(version: Version, fix: Version) -> bool | None:
    if _NIGHTLY in (version._stage, fix._stage):
        # Nightlies are named 4.7.0 for as long as 4.7 lives, so they fall anywhere among its z-streams.
        return version >= fix if _same_channel(version, fix) else None
    if fix._stage == _STREAM:
        return None
    depth = len(version.numbers)
    if version._stage == _STREAM or (version._stage == _FINAL and depth < len(fix.numbers)):
        if version.numbers != fix.numbers[:depth]:
            return version.numbers > fix.numbers
        return None if any(fix.numbers[depth:]) else True
    if version._order[:2] == fix._order[:2] and fix._build and not version._build:
        return None
    return version >= fix

"""Version names: how they are read, their order, and whether one holds a fix.

A line is a major and a minor number, such as 3.4. Whatever compares two names gives None unless it is sure.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import lru_cache, total_ordering

from ingest.products import is_named


class Stage(IntEnum):
    NIGHTLY = auto()
    ALPHA = auto()
    BETA = auto()
    MILESTONE = auto()
    ENGINEERING_CANDIDATE = auto()
    FEATURE_CANDIDATE = auto()
    CANDIDATE = auto()
    FINAL = auto()
    STREAM = auto()
    """Any release of a line, as in `4.7.z`."""


_STAGES = {
    **dict.fromkeys(("nightly", "ci", "okd", "snapshot", "dev"), Stage.NIGHTLY),
    **dict.fromkeys(("alpha", "a"), Stage.ALPHA),
    **dict.fromkeys(("beta", "b"), Stage.BETA),
    **dict.fromkeys(("milestone", "m", "preview", "pre"), Stage.MILESTONE),
    "ec": Stage.ENGINEERING_CANDIDATE,
    "fc": Stage.FEATURE_CANDIDATE,
    **dict.fromkeys(("rc", "cr"), Stage.CANDIDATE),
}
_LONGEST_NAME = 200
_LARGEST_MAJOR_GAP = 10

_DATE = re.compile(  # 20261118, 2026-11-18, RELEASE.2026-11-18
    r"(?<![a-z0-9])v?((?:19|20)[0-9]{2})(?P<joint>[-.]?)(0[1-9]|1[0-2])(?P=joint)([0-2][0-9]|3[01])(?![0-9])"
)
_NUMBERS = re.compile(r"(?<![a-z0-9.])v?([0-9]{1,9}(?:\.[0-9]{1,12})++|[0-9]{1,9}(?=\.[xyz*]|$))(?![0-9])")
_EPOCH = re.compile(r"(?:^|(?<=-))([0-9]{1,4}):$")  # The 2 of vim-2:9.0
_RELEASE_WORDS = re.compile(r"(?:^|[-_/. ])(?:releases?|version|rel|branch|tags?)(?=$|[-_/. ])")
_OPENSHIFT_PACKAGES = re.compile(r"ocp|okd|ose|origin|(?:atomic-)?openshift(?:-.*)?")
"""These are numbered as OpenShift itself is."""

_OPEN_ENDED = re.compile(r"\.[xyz*](?![a-z0-9])")
_STAGE = re.compile(rf"(?:-0\.|[-._~ ])?({'|'.join(_STAGES)})(?![a-z])[-._ ]?(.*)")
_FEDORA_TAG = re.compile(r"\.fc[0-9]{2}")
_PATCH_LETTER = re.compile(r"z?[a-z](?![a-z0-9])")  # The c of 1.1.1c
_COMMIT = re.compile(  # -a1b2c3d, +git.a1b2c3d, -ga1b2c3d
    r"(?:--?|[+._~])(?:git\.?|g|sha\.)?(?=[0-9]*[a-f])(?!b[0-9]+\b)([0-9a-f]{7,64})(?![a-z0-9])"
)
_DESCRIBED = re.compile(r"-[1-9][0-9]*-g[0-9a-f]{7}")  # 14 commits past its tag: -14-ga1b2c3d
_NO_PART_OF_A_VERSION = re.compile(
    r"""[-._] (?: x86_64 | amd64 | aarch64 | arm64 | ppc64le | s390x | i[36]86 | noarch | src | rpm | dirty
                | ga | final | release | stable | lts ) (?![a-z0-9])
      | ,.*
      | \s (?! (?:sp | update | build | patch | hotfix) \ ? [0-9] | (?<=[a-z]\ ) [0-9]) .*  # 1.2 (Stable)
    """,
    re.VERBOSE,
)
_REBUILD = re.compile(  # -8.el9, +10, _292, p1, -cdh5.1.0
    r"[-_][0-9]|\+|[-._ ]?(?:p|u|r|sp|post|patch|update|build|hotfix|el|fc|cdh|hdp|redhat)[-._ ]?[0-9]"
)
_DISTRIBUTION = re.compile(r"(?<![a-z])(?:el|fc|deb|bpo|amzn|cdh)[0-9]+")
"""Each has branches of its own, so its builds say nothing of another's."""
_DEBIAN = re.compile(r"deb|ubuntu|dfsg|bpo")


@total_ordering
@dataclass(frozen=True, eq=False)
class Version:
    """Sorts as nightly < alpha < beta < ec < fc < rc < release < its rebuilds; `4.7.z` follows every 4.7.N.

    Any two can be sorted. Only `compare` and `has_fix` tell whether their order means anything.
    """

    numbers: tuple[int, ...]
    stage: Stage = Stage.FINAL
    suffix: str = ""
    """What tells builds of the same numbers and stage apart: the 2 of `-rc.2`, or `-8.el9_2`."""
    channel: str = ""
    """The stage in the name's own word."""
    package: str = ""
    """The name before the number, which suggests a numbering of its own, as in `kernel-4.18.0`."""
    label: str = ""
    """Words before the number, as in `Widget SDK 2.4`."""
    epoch: int | None = None
    commit: str = ""
    is_date: bool = False
    is_past_its_tag: bool = False
    is_floating: bool = False
    """OpenShift's nightlies are named 4.7.0 for as long as 4.7 lives, so they fall among its z-streams."""

    @property
    def release(self) -> tuple[int, int]:
        """Its line."""
        return self.numbers[0], self.numbers[1] if len(self.numbers) > 1 else 0

    @property
    def base(self) -> tuple[float, ...]:
        """The numbers without trailing zeros, which a release shares with its candidates and rebuilds."""
        numbers: list[float] = [*self.numbers]
        if self.stage is Stage.STREAM:
            numbers.append(float("inf"))
        while numbers and numbers[-1] == 0:
            numbers.pop()
        return tuple(numbers)

    @property
    def is_preview(self) -> bool:
        """Some projects ship under such names, and never make a final release of the same number."""
        return self.stage in (Stage.ALPHA, Stage.BETA, Stage.MILESTONE)

    def __hash__(self) -> int:
        return hash((self.base, self.stage))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Version):
            return NotImplemented
        return (self.base, self.stage) == (other.base, other.stage) and not _rpm_order(self, other)

    def __lt__(self, other: Version) -> bool:
        ours = self.base, self.stage
        theirs = other.base, other.stage
        return ours < theirs if ours != theirs else _rpm_order(self, other) < 0


@lru_cache(maxsize=4096)
def parse_version(text: str) -> Version | None:
    """The version that a field, a tag or a package's name holds; None for "unspecified" or "master"."""
    name = text.strip().lower()
    if len(name) > _LONGEST_NAME:
        return None
    found = _NUMBERS.search(name)
    date = _DATE.search(name)
    if date and (found is None or date.start() <= found.start()):
        day = Version((int(date[1]), int(date[3]), int(date[4])), is_date=True)
        return _with_ending(_with_prefix(day, name[: date.start()]), name[date.end() :])
    if found is None:
        return None
    version = _with_prefix(Version(tuple(map(int, found[1].split(".")))), name[: found.start()])
    rest = name[found.end() :]
    if "." not in found[1] and not rest and (version.package or version.label):
        return None  # "Sprint 12" is no version.
    return _with_ending(version, rest)


def read_version(text: str, products: Collection[str] = ()) -> Version | None:
    """As `parse_version`, but a name of one of these products before the number changes nothing."""
    version = parse_version(text)
    if version is None:
        name, _, number = text.strip().replace("-", " ").rpartition(" ")  # Firefox 57
        return parse_version(number) if products and is_named(name, products) else None
    is_own_package = version.package and is_named(version.package, products)
    is_own_label = version.label and any(
        is_named(words, products) for words in (version.label, *version.label.split())
    )
    return replace(version, package="", label="") if is_own_package or is_own_label else version


def compare(a: str, b: str, products: Collection[str] = ()) -> int | None:
    """Negative if `a` is the older, 0 if both are one release, positive if `a` is the newer.

    Of two lines, the higher one counts as newer. That does not mean that it holds the other's backports.
    """
    first = read_version(a, products)
    second = read_version(b, products)
    if first is None or second is None or not _comparable(first, second):
        return None
    if first.release != second.release:
        return -1 if first < second else 1
    if first == second and first.commit == second.commit and first.stage is not Stage.STREAM:
        return 0
    holds = _holds_within_line(first, second)
    is_held = _holds_within_line(second, first)
    return None if holds is None or is_held is None else holds - is_held


def same_release(a: str, b: str, products: Collection[str] = ()) -> bool | None:
    """Whether both are of one line."""
    first = read_version(a, products)
    second = read_version(b, products)
    if first is None or second is None or not _comparable(first, second):
        return None
    return first.release == second.release


def has_fix(
    asker: str, fixed_in: Sequence[str], products: Collection[str] = (), *, has_final: bool = False
) -> bool | None:
    """Whether the asker's version holds a fix that first shipped in `fixed_in`.

    `has_final` says that the asker's alpha or beta is known to have a separate final release.
    """
    version = read_version(asker, products)
    if version is None:
        return None
    named = (read_version(name, products) for name in fixed_in)
    fixes = [fix for fix in named if fix and _comparable(version, fix)]
    # Releases that are named by their date follow each other in one line.
    own = [fix for fix in fixes if fix.release == version.release or fix.is_date]
    if answers := [_holds_within_line(version, fix, has_final=has_final) for fix in own]:
        if any(answers):
            return True
        return None if None in answers else False
    earlier = [fix for fix in fixes if fix.release < version.release]
    if not earlier:
        return False if fixes else None
    if any(_opens_its_line(fix) for fix in earlier):
        return True
    # The next line may have been cut before a backport. Only the dates of builds can tell.
    return any(_same_channel(version, fix) and _rpm_order(version, fix) >= 0 for fix in earlier) or None


def _with_prefix(version: Version, prefix: str) -> Version:
    if epoch := _EPOCH.search(prefix):
        version = replace(version, epoch=int(epoch[1]))
        prefix = prefix[: epoch.start()]
    name = _RELEASE_WORDS.sub("", prefix).strip(" -_:/.@")
    if not name or _OPENSHIFT_PACKAGES.fullmatch(name):
        return version
    is_package = prefix.endswith(("-", "_", ":", "/", "@"))
    return replace(version, package=name) if is_package else replace(version, label=name)


def _with_ending(version: Version, rest: str) -> Version:
    if _OPEN_ENDED.match(rest):
        return replace(version, stage=Stage.STREAM)
    if described := _DESCRIBED.match(rest):
        return replace(version, suffix=described[0].rpartition("-")[0], is_past_its_tag=True)
    if commit := _COMMIT.search(rest):
        version = replace(version, commit=commit[1][:7])
        rest = rest[: commit.start()] + rest[commit.end() :]
    is_patch_letter = len(version.numbers) > 2 and _PATCH_LETTER.match(rest)
    staged = _STAGE.match(rest)
    if staged and not is_patch_letter and not _FEDORA_TAG.match(rest):
        count = re.findall(r"[0-9]+", _NO_PART_OF_A_VERSION.sub("", f"-{staged[2]}"))
        version = replace(version, stage=_STAGES[staged[1]], channel=staged[1], suffix=".".join(count))
        return replace(version, is_floating=version.stage is Stage.NIGHTLY and rest.startswith("-0."))
    return replace(version, suffix=_NO_PART_OF_A_VERSION.sub("", rest).rstrip(".;:)"))


def _comparable(a: Version, b: Version) -> bool:
    """`a` is the asker's. A tracker may label all its versions, but an asker's label names another thing."""
    if a.package != b.package or (a.label and a.label != b.label):
        return False
    distributions = {found[0] for one in (a, b) if (found := _DISTRIBUTION.search(one.suffix))}
    epochs = {a.epoch, b.epoch} - {None}
    if len(distributions) > 1 or len(epochs) > 1:
        return False
    if abs(a.numbers[0] - b.numbers[0]) > _LARGEST_MAJOR_GAP:
        return a.is_date and b.is_date
    # A bare "4" could be any 4.N.
    return a.numbers[0] != b.numbers[0] or (len(a.numbers) == 1) == (len(b.numbers) == 1)


def _opens_its_line(fix: Version) -> bool:
    """Such a release was cut from the trunk, so every later line has what it has."""
    is_release = fix.stage not in (Stage.NIGHTLY, Stage.STREAM)
    is_rebuild = fix.package or (fix.stage is Stage.FINAL and re.search("[a-z]", fix.suffix))
    return is_release and not any(fix.numbers[2:]) and not is_rebuild


def _same_channel(a: Version, b: Version) -> bool:
    """Whether both are dated builds of one series, so that the dates decide."""
    return a.stage == b.stage == Stage.NIGHTLY and a.channel == b.channel and bool(a.suffix and b.suffix)


def _holds_within_line(version: Version, fix: Version, *, has_final: bool = True) -> bool | None:
    if Stage.NIGHTLY in (version.stage, fix.stage):
        return _holds_among_nightlies(version, fix)
    if fix.stage is Stage.STREAM:
        return None
    depth = len(version.numbers)
    is_whole_line = version.stage is Stage.FINAL and depth < len(fix.numbers) and not version.suffix
    if version.stage is Stage.STREAM or is_whole_line:
        if version.numbers != fix.numbers[:depth]:
            return version.numbers > fix.numbers
        return None if any(fix.numbers[depth:]) or (fix.suffix and fix.stage is Stage.FINAL) else True
    if version.base != fix.base:
        return None if version.is_past_its_tag and version < fix else version > fix
    if version.stage != fix.stage:
        may_be_the_release = version.is_preview and fix.stage is Stage.FINAL and not has_final
        return None if may_be_the_release else version > fix
    return _holds_among_builds(version, fix)


def _holds_among_nightlies(version: Version, fix: Version) -> bool | None:
    if _same_channel(version, fix):
        return version >= fix
    if version.is_floating or fix.is_floating or Stage.STREAM in (version.stage, fix.stage):
        return None
    if version.base != fix.base:
        return version > fix if len(version.numbers) >= len(fix.numbers) else None
    return version > fix if Stage.FINAL in (version.stage, fix.stage) else None


def _holds_among_builds(version: Version, fix: Version) -> bool | None:
    """Both have the same numbers and stage."""
    if version.suffix == fix.suffix:
        return None if fix.commit and fix.commit != version.commit else True
    ours = _words(version)
    theirs = _words(fix)
    if not version.suffix:
        # A patch letter makes another release, but a package's own number may just have been left out.
        return False if _PATCH_LETTER.fullmatch(fix.suffix) else None
    if not fix.suffix:
        is_later = _REBUILD.match(version.suffix) or _PATCH_LETTER.match(version.suffix)
        return True if is_later or version.stage is not Stage.FINAL else None
    shared = min(len(ours), len(theirs))
    are_rebuilds = _REBUILD.match(version.suffix) and _REBUILD.match(fix.suffix)
    if ours != theirs and not (are_rebuilds and ours[:shared] == theirs[:shared]):
        return None
    if _DEBIAN.search(version.suffix + fix.suffix):
        from univers.debian import compare_strings  # It is slow to import, and few lookups need it.

        return bool(compare_strings(version.suffix, fix.suffix) >= 0)
    return _rpm_order(version, fix) >= 0


def _words(version: Version) -> list[str]:
    """Suffixes with other words count different things. A patch letter is a count, and no word."""
    letter = _PATCH_LETTER.match(version.suffix)
    return re.findall(r"[a-z]+", version.suffix[letter.end() if letter else 0 :])


def _rpm_order(a: Version, b: Version) -> int:
    if a.suffix == b.suffix:
        return 0
    from univers.rpm import vercmp

    return int(vercmp(a.suffix, b.suffix))

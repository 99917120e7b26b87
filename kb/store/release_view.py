"""Which known bugs a release has, and which of them an upgrade cures or brings."""

import re
from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from ingest.errors import InputError
from ingest.state import is_no_bug
from ingest.versions import compare, read_version, same_release
from kb.results.releases import ReleaseBug, ReleaseView
from kb.store import runs, sources
from kb.store.family_facts import Family, load_families
from kb.store.release_census import Census, Censuses, Chosen
from kb.store.release_traits import alike
from kb.store.releases import is_reported_by

_LONGEST_NAME = 200
_MOST_PRODUCTS_NAMED = 12

_SEVERITIES = (
    "blocker urgent highest immediate showstopper p0 s0",
    "critical p1 s1",
    "high major important p2 s2",
    "medium normal moderate p3 s3",
    "low minor p4 s4",
    "trivial lowest enhancement wishlist p5",
)
_SEVERITY_RANKS = {word: rank for rank, words in enumerate(_SEVERITIES) for word in words.split()}
_UNRATED = _SEVERITY_RANKS["normal"] + 0.5
_UNSTATED = ("", "unspecified", "undefined", "none", "n/a", "--", "---")


class _Fixes(NamedTuple):
    """The families, by whether one version has their fix. Where that is unknown, they are in neither."""

    held: Chosen
    lacking: Chosen


def release_view(
    connection: Connection,
    censuses: Censuses,
    version: str,
    to: str | None,
    product: str | None,
    limit: int | None,
    offset: int,
) -> ReleaseView:
    if offset < 0:
        raise InputError(f"offset must be 0 or more, not {offset}")
    version = _typed(version, "version") or ""
    to = _typed(to, "to")
    product = _typed(product, "product")
    versions = [version] if to is None else [version, to]
    census = censuses.take(connection, versions, product)
    _check(census, versions, product)
    reported = {name: _reported_by(census, name) for name in versions}
    fixes, no_bugs = _fixes(census, census.families if to else reported[version])
    yours = fixes[version]
    # Without a target, the upgrade goes nowhere: it cures nothing and brings nothing.
    target = to or version
    # A bug that was first reported between the two may have come and gone.
    cured = yours.lacking & fixes[target].held & (reported[version] | ~reported[target])
    in_yours = reported[version] & yours.lacking
    in_target = reported[target] & fixes[target].lacking
    too_new = _newer_than(census, in_yours | in_target | cured, version)
    brought = in_target & (too_new | yours.held)
    brought &= ~_newer_than(census, brought, target)
    lists = {"affects": in_yours & ~too_new, "fixes": cured & ~too_new, "brings": brought}
    versioned = census.naming(census.named["affected"], read_version)
    ranking = _Ranking(census, lists["affects"] | lists["fixes"] | brought)
    pages = {name: ranking.worst_first(heads)[offset:][:limit] for name, heads in lists.items()}
    families = load_families(connection, {head for heads in pages.values() for head in heads})

    def listed(name: str, release: str) -> list[ReleaseBug]:
        return [_item(families[head], head, release, product, ranking) for head in pages[name]]

    return ReleaseView(
        version=version,
        to=to,
        product=product,
        affects=listed("affects", version),
        fixes=listed("fixes", version),
        brings=listed("brings", target),
        totals={name: int(heads.sum()) for name, heads in lists.items()},
        families=int(census.families.sum()),
        left_out={
            "no_version": int((census.families & ~versioned & ~lists["fixes"]).sum()),
            "undecided": int((reported[version] & ~(yours.held | yours.lacking | no_bugs)).sum()),
            "not_a_bug": int((reported[version] & no_bugs).sum()),
        },
        products=census.products(reported[version] | reported[target] | cured),
    )


def _typed(text: object, name: str) -> str | None:
    """A number is refused, since 4.10 would have become 4.1."""
    if text is not None and not isinstance(text, str):
        raise InputError(f"{name} must be text, not {text!r}")
    return (text or "").encode(errors="replace").decode().strip() or None


def _check(census: Census, versions: Iterable[str], product: str | None) -> None:
    held = census.products()
    if product and held and not census.own.any():
        more = ", ..." if held[_MOST_PRODUCTS_NAMED:] else ""
        named = ", ".join(held[:_MOST_PRODUCTS_NAMED]) + more
        raise InputError(f"no bug is of the product {product[:_LONGEST_NAME]!r}; choose from {named}")
    for version in versions:
        if read_version(version, [*held, *filter(None, [product])]) is None:
            raise InputError(f"{version[:_LONGEST_NAME]!r} is not a version such as 3.4.6")


def _reported_by(census: Census, version: str) -> Chosen:
    return census.naming(census.named["affected"], lambda name, of: is_reported_by(version, name, of))


def _fixes(census: Census, heads: Chosen) -> tuple[dict[str, _Fixes], Chosen]:
    """For each version, which of these families' fixes it has; and the families that are no bugs."""
    groups = {int(group[0]): group for group in alike(census, heads)}
    families = load_families(census.connection, groups)
    fixes = {version: _Fixes(census.chosen(), census.chosen()) for version in census.versions}
    no_bugs = census.chosen()
    for head, group in groups.items():
        releases = families[head].releases(census.product)
        fate = families[head].fate(head, releases)
        if is_no_bug(fate.bug.resolution) and not releases.fixed_in:
            no_bugs[group] = True
            continue
        for version, found in fixes.items():
            has_fix = releases.has_fix(version)
            if has_fix:
                found.held[group] = True
            elif has_fix is False or fate.is_unfixed:
                found.lacking[group] = True
    return fixes, no_bugs


def _newer_than(census: Census, heads: Chosen, version: str) -> Chosen:
    """Those of these families whose bug is provably newer than the version."""
    worked = census.naming(census.named["last_good"], lambda name, of: compare(version, name, of) in (-1, 0))
    proven = heads & (worked | census.caused)
    if not proven.any():
        return proven
    proven &= ~census.naming(census.named["affected"], lambda name, of: compare(version, name, of) in (0, 1))
    # A last good version is enough, unless the version's own line needed the fix.
    mended = census.naming(census.fixed_in, lambda name, of: same_release(version, name, of))
    doubtful = np.flatnonzero(proven & (mended | ~worked)).tolist()
    families = load_families(census.connection, doubtful)
    for head in doubtful:
        proven[head] = families[head].releases(census.product).is_older_than_bug(version)
    return proven


class _Ranking:
    """How bad each family is: by severity, then duplicates, then recorded runs, then the latest stored."""

    def __init__(self, census: Census, heads: Chosen) -> None:
        self.duplicates = np.bincount(census.head_of[census.duplicates], minlength=census.size)
        runs_of = runs.by_bug(census.connection)
        held = sources.held(census.connection, runs_of)
        failed = {(census.head_of[bug_id], run) for key, (bug_id, _) in held.items() for run in runs_of[key]}
        self.runs = np.bincount(np.array([head for head, _ in failed], int), minlength=census.size)
        members = ",".join(map(str, np.flatnonzero(heads[census.head_of]).tolist()))
        rows = f"json_each('[{members}]') AS member CROSS JOIN bugs ON bugs.id = member.value"
        rated = [
            (*_severity(*words), ids)
            for words, ids in census.grouped("severity, priority", "bugs.id", rows).items()
        ]
        self._ranks = np.zeros(census.size)
        self.severities = np.full(census.size, None, object)
        # The worst comes last, and so is what a family keeps.
        for rank, name, ids in sorted(rated, key=lambda one: (one[1] is not None, -one[0])):
            self._ranks[census.head_of[ids]] = rank
            self.severities[census.head_of[ids]] = name

    def worst_first(self, heads: Chosen) -> list[int]:
        ids = np.flatnonzero(heads)
        order = np.lexsort((-ids, -self.runs[ids], -self.duplicates[ids], self._ranks[ids]))
        return list(ids[order].tolist())


def _severity(severity: str | None, priority: str | None) -> tuple[float, str | None]:
    """The rank, from 0 for the worst, and the tracker's word for it."""
    stated = [name for name in (severity, priority) if name and name.strip().lower() not in _UNSTATED]
    for name in stated:
        for word in re.findall(r"[a-z]+[0-9]?", name.lower()):
            if word in _SEVERITY_RANKS:
                return _SEVERITY_RANKS[word], name
    return _UNRATED, next(iter(stated), None)


def _item(family: Family, head: int, version: str, product: str | None, ranking: _Ranking) -> ReleaseBug:
    shown = family.for_release(head, version, product)
    bug = family.members[shown]
    facts = family.facts(shown, version, product)
    return ReleaseBug(
        key=bug.key,
        title=bug.title,
        advice=facts.advice,
        url=bug.url,
        product=bug.product,
        severity=ranking.severities[head],
        duplicates=int(ranking.duplicates[head]),
        runs=int(ranking.runs[head]),
        outcome=facts.outcome,
        fixed_in=facts.fixed_in,
        private=bug.private,
    )

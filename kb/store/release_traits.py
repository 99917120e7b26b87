"""Groups of families that stand alike to a release.

Loading every family would take minutes. But most stand to a release just as many others do: the same state,
and a fix in an earlier line, say. So each bug gets traits, and one family answers for all that have the same.
Whatever `FamilyReleases.has_fix` or `Fate.is_unfixed` reads must be a trait here.
"""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache, lru_cache

import numpy as np

from ingest.model import REOPENED, REVERTED, Change
from ingest.state import is_closed, is_no_bug, is_reopened, state_of
from ingest.tags import spans_of
from ingest.versions import Version, compare, has_fix, parse_version, read_version, same_release
from kb.store.catalogue import Catalogue
from kb.store.release_census import Census, Chosen, Ids, Products

Line = tuple[int, int]
Trait = tuple[Hashable, Ids]
"""What some bugs have in common, and their row ids."""


def alike(census: Census, heads: Chosen) -> list[Ids]:
    """These families in groups, each of which has one answer to whether a version holds the fix."""
    holders: dict[Hashable, list[Ids]] = defaultdict(list)
    read = "changes WHERE clone IS NOT NULL AND (role = 'fix' OR state = 'reverted')"
    tagged = census.grouped("spans, role, clone", "bug_id", read)
    for trait, ids in _traits(census, tagged):
        holders[trait].append(ids)
    # A set of traits is named by the sum of a random number for each.
    marks = np.zeros(census.size, np.int64)
    dice = random.Random(0)
    for parts in holders.values():
        marks[np.concatenate(parts)] += dice.getrandbits(63)
    peculiar = _peculiar(census)
    marks[peculiar] += peculiar
    others = np.flatnonzero(census.head_of != np.arange(census.size))
    # A duplicate that tells of no fix changes nothing, and neither does a second bug that is like the first.
    tells_of_a_fix = census.chosen([*census.fixed_in.values(), peculiar, *tagged.values()])
    is_resolved = census.chosen(ids for (_, ended, _), ids in census.states.items() if ended == "DUPLICATE")
    others = others[tells_of_a_fix[others] | ~is_resolved[others]]
    _, firsts = np.unique(marks[others] + census.head_of[others], return_index=True)
    others = others[firsts]
    np.add.at(marks, census.head_of[others], marks[others] * (marks[others] >> 20))
    ids = np.flatnonzero(heads)
    ids = ids[np.argsort(marks[ids], kind="stable")]
    return np.split(ids, np.flatnonzero(np.diff(marks[ids])) + 1) if len(ids) else []


def _traits(census: Census, fixes: dict[tuple[str, ...], Ids]) -> Iterator[Trait]:
    for (status, resolution, _), ids in census.states.items():
        state = state_of(status, resolution), is_closed(status, resolution), is_reopened(status)
        yield (*state, bool(status), bool(resolution), is_no_bug(resolution)), ids
    unresolved = census.chosen(ids for (_, resolution, _), ids in census.states.items() if not resolution)
    yield "duplicate", np.flatnonzero(census.duplicates)
    yield "foreign", np.flatnonzero(~census.own)
    yield "advised", _among(census.ids("bug_id", "advisories"), unresolved)
    yield "reopened", census.ids("bug_id", f"inferences WHERE field = '{REOPENED}'")
    for name, products, ids in census.by_owner(census.fixed_in):
        yield ("fixed", _standing(tuple(census.versions), name, products)), ids
    if any(read and read.is_preview for read in map(parse_version, census.versions)):
        # Whether a beta has a separate final release differs from product to product.
        yield from ((("product", name), ids) for name, ids in census.by_product.items())

    @cache
    def named(kind: str) -> dict[str, Ids]:
        return census.named.get(kind) or census.by_name("version", f"versions WHERE kind = '{kind}'")

    # An open clone speaks for its own line.
    clones = census.ids("iif(kind = 'clone_of', bug_id, target_id)", "links WHERE kind LIKE '%clone%'")
    waiting = census.chosen([clones]) & unresolved
    yield "clone", np.flatnonzero(waiting)
    for kind in ("target", "fixed_in", "affected") if waiting.any() else ():
        for name, products, ids in census.by_owner(named(kind)):
            lines = tuple(bool(same_release(asked, name, products)) for asked in census.versions)
            yield (kind, lines), _among(ids, waiting)
    if fixes:
        stated = _without_tags(census, named("fixed_in"))
        yield from _git_traits(census, fixes, stated, [named("affected"), named("target"), stated])


def _git_traits(
    census: Census, fixes: dict[tuple[str, ...], Ids], stated: dict[str, Ids], names: list[dict[str, Ids]]
) -> Iterator[Trait]:
    """`stated` are the tracker's fixed-in versions, and `names` all the versions that it gives."""
    catalogue = Catalogue(census.connection)
    products = census.products()

    @cache
    def asked_tags(clone: str) -> list[Version | None]:
        return [catalogue.tagged(clone, v, products) or read_version(v, products) for v in census.versions]

    starts: dict[Line, list[Ids]] = defaultdict(list)
    for (written, role, clone), ids in fixes.items():
        spans = spans_of(Change("", spans=written))
        lines = {first.release for span in spans if (first := parse_version(span.first))}
        held = tuple(tag and any(span.covers(tag) for span in spans) for tag in asked_tags(clone))
        is_in_line = tuple(tag and tag.release in lines for tag in asked_tags(clone))
        yield (clone, role, held, is_in_line, bool(spans)), ids
        for line in lines:
            starts[line].append(ids)
    seen = defaultdict(census.chosen, {line: census.chosen(parts) for line, parts in starts.items()})
    seen_in_family = defaultdict(census.chosen, {line: census.heads(parts) for line, parts in starts.items()})
    tagged = census.chosen(fixes.values())
    tagged_families = census.heads(fixes.values())
    # A clone counts only if it has the product's name, or its tags follow on the bug's versions.
    clones = {clone for _, _, clone in fixes}
    for owners in (census.by_product, census.by_tracker):
        for owner, ids in owners.items():
            name = f"/{(owner or '').lower()}"
            yield frozenset(clone for clone in clones if clone.lower().endswith(name)), _among(ids, tagged)
    # Without an address, any of its tags will do.
    local = {clone: _lines(catalogue, clone) for clone in clones if "://" not in clone}
    for (major, minor), ids in _by_line(names):
        near = (major, minor), (major, minor + 1)
        heads = census.head_of[ids]
        yield "followed", _among(heads, seen_in_family[near[0]] | seen_in_family[near[1]])
        for clone, lines in local.items():
            yield (clone, not lines.isdisjoint(near)), _among(heads, tagged_families)
    # The tracker may know of a backport in a line in which git shows none.
    for name, owner_names, ids in census.by_owner(stated):
        if version := parse_version(name):
            yield "seen", _among(ids, seen[version.release])
            unseen = ids[tagged[ids] & ~seen[version.release][ids]]
            standing = _standing(tuple(census.versions), name, owner_names)
            yield ("unseen", standing, any(version.numbers[2:])), unseen


def _peculiar(census: Census) -> Ids:
    """The bugs with what is too rare to be worth a trait. Each of their families answers for itself."""
    return census.ids(
        "bug_id",
        f"(SELECT bug_id FROM inferences WHERE field = '{REVERTED}'"
        " UNION SELECT bug_id FROM changes WHERE clone IS NULL AND release IS NOT NULL"
        " UNION SELECT bug_id FROM links WHERE target IN (SELECT key FROM stub_changes))",
    )


@lru_cache(maxsize=4096)
def _standing(versions: tuple[str, ...], name: str, products: Products) -> Hashable:
    """How a fixed-in version stands to those that are asked about."""
    return tuple(
        (
            has_fix(asked, [name], products),
            same_release(asked, name, products),
            compare(asked, name, products),
        )
        for asked in versions
    )


def _without_tags(census: Census, fixed_in: dict[str, Ids]) -> dict[str, Ids]:
    """A bug's fixed-in versions also hold those that git has shown."""
    by_git = census.by_name("value", "inferences WHERE field = 'fixed_in' AND comment IS NULL")
    return {
        name: np.setdiff1d(ids, by_git[name]) if name in by_git else ids for name, ids in fixed_in.items()
    }


def _by_line(names: list[dict[str, Ids]]) -> Iterator[tuple[Line, Ids]]:
    lines = defaultdict(list)
    for of_one_kind in names:
        for name, ids in of_one_kind.items():
            if version := parse_version(name):
                lines[version.release].append(ids)
    return ((line, np.concatenate(parts)) for line, parts in lines.items())


def _lines(catalogue: Catalogue, clone: str) -> set[Line]:
    return {tag.release for tag in map(parse_version, catalogue.tags(clone).values()) if tag}


def _among(ids: Ids, chosen: Chosen) -> Ids:
    return ids[chosen[ids]]

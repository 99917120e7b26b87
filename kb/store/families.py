"""Families: bugs joined by duplicate and clone links, through chains, stubs and cycles."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from ingest.model import BY_RESOLUTION
from kb.store.corrections import BY_CORRECTION, Corrections
from kb.store.reading import FAMILY_KINDS, INVERSE
from kb.store.sql import IN_LIST, as_list


class _Member(NamedTuple):
    bug_id: int
    status: str | None
    resolution: str | None
    created: str | None
    family: str
    master: str


@dataclass
class _Edge:
    rowid: int
    source: str
    target: str
    stored_kind: str
    kind: str
    inferred: bool
    corrected: bool
    implied: bool
    """Only the bug's resolution makes it a duplicate link."""

    @property
    def ends(self) -> tuple[str, str]:
        """The duplicate or clone, then its original."""
        return (self.source, self.target) if self.kind.endswith("_of") else (self.target, self.source)

    @property
    def is_duplicate(self) -> bool:
        return "duplicate" in self.kind


def family_keys(connection: Connection, bug_ids: Collection[int]) -> list[str]:
    """The keys at both ends of the family links that touch these bugs."""
    links = f"SELECT key, target FROM links JOIN bugs ON bugs.id = bug_id WHERE read_kind IN {FAMILY_KINDS}"
    query = f"{links} AND bug_id {IN_LIST} UNION {links} AND target_id {IN_LIST}"
    return [key for ends in connection.execute(query, (as_list(bug_ids),) * 2) for key in ends]


def stubs(connection: Connection, bug_ids: Iterable[int]) -> list[tuple[int, str]]:
    """For each of these bugs, the keys of its duplicates, clones and originals that are not held."""
    return connection.execute(
        f"SELECT bug_id, target FROM links WHERE bug_id {IN_LIST} AND kind IN {FAMILY_KINDS}"
        " AND +target_id IS NULL ORDER BY target",
        (as_list(bug_ids),),
    ).fetchall()


def refresh(connection: Connection, keys: Iterable[str], corrections: Corrections) -> dict[int, int]:
    """Work out anew the families around these keys. Gives each bug's family as its lowest row id."""
    reached, edges = _explore(connection, set(keys))
    query = f"SELECT key, id, status, resolution, created, family, master FROM bugs WHERE key {IN_LIST}"
    held = {key: _Member(*rest) for key, *rest in connection.execute(query, (as_list(reached),))}

    def seniority(key: str) -> tuple[bool, str, str]:
        return key not in held, (held[key].created or "~") if key in held else "", key

    edges.sort(key=lambda edge: (not edge.corrected, edge.inferred, edge.source, edge.target, edge.kind))
    _settle_kinds(edges, held)
    groups = _join(reached, edges, corrections.apart)
    # The surest links come first and, among equals, the latest bug's: a circle is cut at its oldest bug.
    edges.sort(key=lambda edge: seniority(edge.ends[0]), reverse=True)
    originals = _originals(sorted(edges, key=lambda edge: (not edge.corrected, edge.implied, edge.inferred)))
    connection.executemany(
        "UPDATE links SET kind = ? WHERE rowid = ?",
        [(edge.kind, edge.rowid) for edge in edges if edge.kind != edge.stored_kind],
    )
    copies = {edge.ends[0] for edge in edges if edge.kind in INVERSE}
    numbers = {}
    for group in groups:
        root = min(group, key=lambda key: (key in copies, seniority(key)))
        present = [key for key in group if key in held]
        lowest = min((held[key].bug_id for key in present), default=0)
        for key in present:
            names = root, _chain_end(key, originals)
            if names != (held[key].family, held[key].master):
                connection.execute("UPDATE bugs SET family = ?, master = ? WHERE key = ?", (*names, key))
            numbers[held[key].bug_id] = lowest
    return numbers


def _explore(connection: Connection, frontier: set[str]) -> tuple[set[str], list[_Edge]]:
    reached: set[str] = set()
    edges: dict[int, _Edge] = {}
    links = (
        "SELECT links.rowid, key, target, kind, read_kind, inferred, evidence IS ?1,"
        " coalesce(instr(evidence, ?2) = 1, 0)"
        f" FROM links JOIN bugs ON bugs.id = bug_id WHERE read_kind IN {FAMILY_KINDS} AND key != target"
    )
    while frontier:
        reached |= frontier
        query = f"{links} AND key {IN_LIST} UNION {links} AND target {IN_LIST}"
        keys = as_list(frontier)
        found = [_Edge(*row) for row in connection.execute(query, (BY_CORRECTION, BY_RESOLUTION, keys, keys))]
        edges.update((edge.rowid, edge) for edge in found)
        frontier = {key for edge in found for key in (edge.source, edge.target)} - reached
    return reached, list(edges.values())


def _settle_kinds(edges: list[_Edge], held: dict[str, _Member]) -> None:
    """Let each bug's own state and people's corrections outrank what another bug says of it."""

    def resolved_duplicate(key: str) -> bool:
        return key in held and held[key].resolution == "DUPLICATE"

    def is_otherwise(key: str) -> bool:
        return key in held and held[key].status is not None and not resolved_duplicate(key)

    def is_backwards(copy: str, original: str) -> bool:
        """Not so if the "original" is a duplicate of yet another bug."""
        return is_otherwise(copy) and resolved_duplicate(original) and own.get(original, set()) <= {copy}

    own: dict[str, set[str]] = {}
    for edge in edges:
        if edge.kind == "duplicate_of":
            own.setdefault(edge.source, set()).add(edge.target)
    corrected = {edge.source: edge.target for edge in edges if edge.corrected}
    for edge in edges:
        if not edge.is_duplicate or edge.corrected:
            continue
        copy, original = edge.ends
        if corrected.get(copy, original) != original or corrected.get(original) == copy:
            edge.kind = "mentions"
        elif edge.inferred and edge.kind == "has_duplicate":
            # The note stays on the master after its duplicate is reopened or pointed elsewhere.
            if original not in own.get(copy, ()) and (is_otherwise(copy) or copy in own):
                edge.kind = "mentions"
        elif not edge.inferred and copy not in corrected and is_backwards(copy, original):
            edge.kind = INVERSE[edge.kind]


def _join(keys: set[str], edges: list[_Edge], apart: set[frozenset[str]]) -> list[set[str]]:
    """Connected groups. An edge that would join two bugs marked as different becomes a mention."""
    groups = {key: {key} for key in keys}
    pairs = [pair for pair in apart if pair <= keys]
    for edge in edges:
        small, large = sorted((groups[edge.source], groups[edge.target]), key=len)
        if edge.kind not in INVERSE or small is large:
            continue
        if any(pair & small and pair & large for pair in pairs):
            edge.kind = "mentions"
            continue
        large |= small
        groups.update(dict.fromkeys(small, large))
    return list({id(group): group for group in groups.values()}.values())


def _originals(edges: list[_Edge]) -> dict[str, str]:
    """What each duplicate is a duplicate of. A link that would close a circle becomes `related`."""
    originals: dict[str, str] = {}
    mastered: set[str] = set()
    for edge in edges:
        if edge.is_duplicate:
            copy, original = edge.ends
            if copy in mastered and _chain_end(original, originals) == copy:
                edge.kind = "related"
            else:
                mastered.add(originals.setdefault(copy, original))
    return originals


def _chain_end(key: str, originals: dict[str, str]) -> str:
    while key in originals:
        key = originals[key]
    return key

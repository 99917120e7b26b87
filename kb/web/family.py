"""A family of duplicates and clones, laid out as an indented tree. html/family.html draws it."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from kb import Bug

_MOST_NODES, _DEEPEST_INDENT = 25, 4
_RELATIONS = {
    "has_duplicate": ("duplicate", "original"),
    "duplicate_of": ("original", "duplicate"),
    "has_clone": ("clone", "clone source"),
    "clone_of": ("clone source", "clone"),
}
"""By kind of link: what its target is to its source, and the reverse."""


class Node(NamedTuple):
    key: str
    bug: Bug | None
    """None for a bug that is linked but not held."""
    relation: str | None
    depth: int
    parent_row: int | None


def tree(members: Sequence[Bug], root: str, current: str) -> tuple[list[Node], int]:
    """The nodes, and how many are left out: a large family is cut, but never the way to `current`."""
    held = {bug.key: bug for bug in members}
    parents = _span(members, root)
    shown, key = set[str](), current
    while key in parents and key not in shown:
        shown.add(key)
        key = parents[key][0] or root
    for key in parents:  # Nearest to the root first, so that each one's parent is shown.
        if len(shown) < _MOST_NODES:
            shown.add(key)
    nodes: list[Node] = []
    pending: list[tuple[str, int, int | None]] = [(root, 0, None)]
    while pending:
        key, depth, parent_row = pending.pop()
        children = [child for child in parents if child in shown and parents[child][0] == key]
        pending += [(child, depth + 1, len(nodes)) for child in reversed(children)]
        nodes.append(Node(key, held.get(key), parents[key][1], min(depth, _DEEPEST_INDENT), parent_row))
    return nodes, len(parents) - len(nodes)


def _span(members: Sequence[Bug], root: str) -> dict[str, tuple[str | None, str | None]]:
    """Each key's parent and relation to it, breadth first, which leaves out the links that close cycles."""
    neighbours: dict[str, dict[str, str]] = defaultdict(dict)
    for bug in members:
        for link in bug.links:
            if link.kind in _RELATIONS:
                forward, backward = _RELATIONS[link.kind]
                neighbours[bug.key].setdefault(link.target, forward)
                neighbours[link.target].setdefault(bug.key, backward)
    age = {bug.key: position for position, bug in enumerate(members)}
    parents: dict[str, tuple[str | None, str | None]] = {root: (None, None)}
    queue = deque([root])
    while queue:
        key = queue.popleft()
        for other in sorted(neighbours[key].keys() - parents.keys(), key=lambda k: (age.get(k, len(age)), k)):
            parents[other] = key, neighbours[key][other]
            queue.append(other)
    return parents

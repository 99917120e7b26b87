"""What the templates draw: charts over time, a family's tree, and two texts with their differences."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup, escape
from rapidfuzz.distance import Indel

from kb import Bug

_MOST_COLUMNS = 96
_MOST_LABELS = 6
_FEWEST_COLUMNS = 12
_MONTHS_IN_A_COLUMN = {
    1: "month",
    3: "quarter",
    12: "year",
    120: "decade",
    1200: "century",
    12000: "millennium",
}

_MOST_NODES = 25
_DEEPEST_INDENT = 4
_RELATIONS = {
    "has_duplicate": ("duplicate", "original"),
    "duplicate_of": ("original", "duplicate"),
    "has_clone": ("clone", "clone source"),
    "clone_of": ("clone source", "clone"),
}
"""By kind of link: what its target is to its source, and the reverse."""

_TOKEN = re.compile(r"\w+|\s+|.")
_MOST_CHARS = 1200
_MOST_LINES = 8
_ALIKE_TITLES = 0.5


class Bar(NamedTuple):
    name: str
    count_of_bugs: int
    start: str
    end: str
    """The months, as 2024-03, where it starts and where the next one does."""
    label: str | None


@dataclass(frozen=True)
class Histogram:
    period: str
    columns: list[Bar]
    top: int
    """The value at the top of the axis: round, and even so that the middle is whole."""


def timeline(by_month: Mapping[str, int]) -> Histogram | None:
    """Counts by month, as in 2024-03, in the shortest period that keeps the columns legible."""
    if not by_month:
        return None
    months = {int(month[:4]) * 12 + int(month[5:7]) - 1: count for month, count in by_month.items()}
    width = next(n for n in _MONTHS_IN_A_COLUMN if max(months) // n - min(months) // n < _MOST_COLUMNS)
    counts: Counter[int] = Counter()
    for month, count in months.items():
        counts[month // width] += count
    first = min(min(counts), max(counts) - _FEWEST_COLUMNS + 1)
    starts = range(first * width, (max(counts) + 1) * width, width)
    steps = (3, 6, 12, 24, 60, 120, 240, 600, 2400, 24000)
    step = next(n for n in steps if n % width == 0 and len(starts) * width <= n * _MOST_LABELS)
    columns = [
        Bar(
            _period_name(start, width),
            counts[start // width],
            _period_name(start, 1),
            _period_name(start + width, 1),
            None if start % step else _period_name(start, 1 if step < 12 else 12),
        )
        for start in starts
    ]
    return Histogram(_MONTHS_IN_A_COLUMN[width], columns, _round_up(max(counts.values())))


def _period_name(month: int, width: int) -> str:
    year, within = divmod(month, 12)
    return {1: f"{year:04}-{within + 1:02}", 3: f"{year} Q{within // 3 + 1}"}.get(width, str(year))


def _round_up(count: int) -> int:
    scale: int = 10 ** (len(str(count)) - 1)
    tops = (round(scale * factor) for factor in (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10))
    return next(top for top in tops if top >= count and top % 2 == 0)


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
    shown = set[str]()
    key = current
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


def differences(ours: str, theirs: str) -> tuple[Markup, Markup]:
    left, right = (_TOKEN.findall(_opening(text)) for text in (ours, theirs))
    blocks = Indel.opcodes(*([token.casefold().strip() for token in side] for side in (left, right)))
    shared = [block for block in blocks if block.tag == "equal"]
    return (
        _marked(left, [(block.src_start, block.src_end) for block in shared]),
        _marked(right, [(block.dest_start, block.dest_end) for block in shared]),
    )


def title_differences(ours: str, theirs: str) -> tuple[str, str]:
    """Unmarked where most of them would be."""
    words = (title.casefold().split() for title in (ours, theirs))
    is_alike = Indel.normalized_similarity(*words) >= _ALIKE_TITLES
    return differences(ours, theirs) if is_alike else (_opening(ours), _opening(theirs))


def _opening(text: str) -> str:
    text = text.strip()
    kept = "\n".join(text[:_MOST_CHARS].split("\n")[:_MOST_LINES])
    return kept if kept == text else f"{kept} …"


def _marked(tokens: list[str], shared: list[tuple[int, int]]) -> Markup:
    parts = []
    done = 0
    for start, end in shared:
        text = "".join(tokens[start:end])
        # Spaces and dots between two differences would only break the mark into confetti.
        if done < start and end < len(tokens) and not any(map(str.isalnum, text)) and start + 1 == end:
            continue
        parts += [_mark("".join(tokens[done:start])), escape(text)]
        done = end
    return Markup().join([*parts, _mark("".join(tokens[done:]))])


def _mark(text: str) -> Markup:
    return Markup("<mark>{}</mark>").format(text) if text.strip() else escape(text)

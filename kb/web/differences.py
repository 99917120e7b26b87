"""Two texts side by side, with what differs marked."""

import re

from markupsafe import Markup, escape
from rapidfuzz.distance import Indel

_TOKEN = re.compile(r"\w+|\s+|.")
_MOST_CHARS, _MOST_LINES = 1200, 8
_ALIKE_TITLES = 0.5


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
    parts, done = [], 0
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

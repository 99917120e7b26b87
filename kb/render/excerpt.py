"""The passage that matched a search, as every front end tells it."""

import re

from kb.render.facts import post_name
from kb.results.brief import Excerpt


def place_of(excerpt: Excerpt) -> str:
    return excerpt.source or post_name(excerpt.comment_number)


def pieces_of(excerpt: Excerpt) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it matched."""
    longest_first = sorted(excerpt.matched, key=len, reverse=True)
    pieces = re.split(f"({'|'.join(map(re.escape, longest_first))})", excerpt.text)
    return [(piece, place % 2 == 1) for place, piece in enumerate(pieces) if piece]

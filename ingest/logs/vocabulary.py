"""Word lists and patterns, loaded on first use so that a lookup starts quickly."""

import re
from functools import cache, cached_property
from pathlib import Path

FRAME_SEPARATOR = " | at "
"""Stands before each frame in the text of a trace."""
NO_HEADER = "Stack trace"
"""Stands for the exception of a trace that names none."""


def lines(name: str) -> list[str]:
    """The lines of words/NAME.txt, without comments."""
    text = (Path(__file__).parent / "words" / f"{name}.txt").read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("# ")]


@cache
def entries(name: str) -> tuple[str, ...]:
    """The comma-separated entries of words/NAME.txt."""
    return tuple(filter(None, (entry.strip() for line in lines(name) for entry in line.split(","))))


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(entries(name))


class Lazy:
    r"""A regular expression that is compiled when first used. `\d` and `\w` mean ASCII."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def re(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)

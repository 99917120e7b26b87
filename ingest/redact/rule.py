"""What every rule of redaction is."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

MARK = "REDACTED"  # No brackets: a URL that holds it must still parse.

QUOTE = r"""(?:\\{0,7}["'`]|&quot;|&\#3[49];|&apos;|%2[27]|\\u002[27]|[“”‘’])"""
"""A quotation mark, also as it stands inside JSON, HTML or an address, or after a word processor."""
NEW_LINE = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"

Span = tuple[int, int]
Hit = re.Match[str]


def listed(words: str) -> tuple[str, ...]:
    return tuple(words.split())


def whole(found: Hit) -> Iterable[Span]:
    return [found.span("secret")]


def where(test: Callable[[str], object]) -> Callable[[Hit], Iterable[Span]]:
    """The group `secret`, if it passes the test."""
    return lambda found: whole(found) if test(found["secret"]) else ()


def before(found: Hit, chars: int) -> str:
    """What stands before the match on its line."""
    return found.string[max(0, found.start() - chars) : found.start()].rpartition("\n")[2]


@dataclass(frozen=True)
class SecretRule:
    triggers: tuple[str, ...]
    """Words in lower case. The pattern is tried only where one of them starts."""
    source: str
    locate: Callable[[Hit], Iterable[Span]] = whole

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Compiled on first use, to keep the import light."""
        return re.compile(self.source, re.ASCII | re.VERBOSE)

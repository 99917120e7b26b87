"""The words by which a message speaks of failure, and the parts from which patterns are built.

Word lists and patterns are loaded on first use, so that a lookup starts quickly.
"""

import re
from functools import cache, cached_property, lru_cache
from pathlib import Path

FRAME_SEPARATOR = " | at "
"""Stands before each frame in the text of a trace."""
NO_HEADER = "Stack trace"
"""Stands for the exception of a trace that names none."""

MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
ARCHITECTURE = r"(?:x86_64|noarch|aarch64|i[36]86|ppc64le|s390x|armv7hl|src)"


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


def any_of(*patterns: str) -> str:
    """A pattern that tries the given ones in turn."""
    return f"(?:{'|'.join(patterns)})"


EXCEPTION_TYPE = (
    any_of(
        # KeyError or java.io.IOException, but not a test such as TestDiskFailure
        r"(?:[A-Za-z_][\w$]*+\.){0,15}(?=[A-Z])(?!Test[A-Z]\w*Failure)"
        r"[\w$+]{1,100}(?:Exception|Error|Throwable|Failure|Fault)",
        r"(?:[A-Za-z_][\w$]*+\.){1,15}(?:Exception|Error|Throwable)",  # System.Exception
    )
    + r"(?:\$\w++)?"  # The name of an inner class may follow.
)
EXCEPTION = Lazy(rf"(?<![\w.$/]){EXCEPTION_TYPE}(?=\s?:|$| \(0x| \[\w++\]:| --->| was thrown)")
"""A type where it is thrown, as in "KeyError: 'price'", and not where a sentence only names it."""

ALL_CLEAR = Lazy(
    r"\b"
    + any_of(
        r"(?:0|no|zero|without) (?:\w++ )?(?:errors?|failures?|failed|failing)\b(?:\(s\))?",  # 0 errors
        # failed=0, "error": null, degraded is false
        r"(?:errors?|err|fail(?:ed|ing|ures?)?|degraded|unreachable|unavailable|missing|rejected)"
        r"(?: count)?\"?(?: ?[:=] ?| is )\"?(?:0|false|<?nil>?|null|none|\[\]|\"|success)(?![\w/]|\.\w)",
        r"exit(?:ed with)?(?: code| status):? 0\b",  # exit status 0
        r"timeout(?::| of| is| in| to| set to)? \d++",  # timeout set to 30
    )
)
"""Failure words that report no failure, in lower case."""

_BAD_EXIT = Lazy(
    any_of(
        r"code=(?:killed|dumped)",
        r"status=(?!0\b)\d++/",  # status=1/FAILURE
        r"EXC_[A-Z]",  # EXC_BAD_ACCESS
        r"\bE(?:NOENT|ACCES|CONNRE)",  # ECONNREFUSED
    )
)
_PUNCTUATION = bytes.maketrans(b':;,()[]{}!?*"', b" " * 13)  # Bytes translate several times faster.


def plain_words(text: str) -> list[str]:
    """Lower-case words. Paths, flags and key=value pairs stay whole, so "error" inside them is no word."""
    spaced = text.lower().encode(errors="replace").translate(_PUNCTUATION).decode()
    return spaced.replace(". ", " ").rstrip(".").split()


@cache
def _phrases_by_longest_word() -> dict[str, list[str]]:
    by_word: dict[str, list[str]] = {}
    for phrase in entries("failure-phrases"):
        by_word.setdefault(max(phrase.split(), key=len), []).append(f" {phrase} ")
    return by_word


def has_failure_phrase(found: list[str]) -> bool:
    """Whether plain words hold a phrase such as "connection refused"."""
    phrases = _phrases_by_longest_word()
    keys = phrases.keys() & found
    text = f" {' '.join(found)} " if keys else ""
    return any(phrase in text for key in keys for phrase in phrases[key])


@lru_cache(maxsize=8)  # Several rules ask this of each line.
def exception_in(message: str) -> re.Match[str] | None:
    named = "Exception" in message or "Error" in message or "Throwable" in message or "Failure" in message
    return EXCEPTION.re.search(message) if named else None


def _has_failure_words(message: str) -> bool:
    found = plain_words(message)
    return not words("failure-words").isdisjoint(found) or has_failure_phrase(found)


def names_failure(message: str) -> bool:
    """Whether it holds a failure word, an exception or a bad exit. "0 errors" does not count."""
    if _has_failure_words(message) and _has_failure_words(ALL_CLEAR.re.sub(" ", message.lower())):
        return True
    return bool(exception_in(message) or _BAD_EXIT.re.search(message))


def is_library(frame: str) -> bool:
    """Whether a frame's name is in a language's standard library."""
    return frame.startswith(entries("library-frames"))

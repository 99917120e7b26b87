"""How much an error says of itself, known without a single bug to compare it with."""

import math
import re
from functools import cache, lru_cache

from ingest.logs.tools.kernel import is_guilty
from ingest.logs.vocabulary import FRAME_SEPARATOR, Lazy, any_of, is_library, lines, words
from ingest.model import Signature

NAME_WEIGHT = 2.0
"""An identifier is worth so many plain words, and twice that if it is made of three words or more."""
FRAME_WEIGHT = 1.75
CODE_WEIGHT = 0.5
COUNTED_FRAMES = 5
SCALE = 4.0
"""So many plain words give an informativeness of 0.63."""

_VARIABLE = Lazy(
    any_of(
        r"<[a-z]{1,8}>",  # <host>
        r"(?<![\w.>-])(?:[\w.+-]*+/(?=[\w.]))(?<!i/)(?:[\w.+-]++/)++",  # the folders of src/shop/cart.c
        r"(?<![\w.-])/",
    )
)
_LETTER = r"[^\x00-/:-@\[-^`{-\x7f]"  # This is a letter of any script, a digit or an underscore.
_WORD = Lazy(
    any_of(
        rf"{_LETTER}(?:{_LETTER}|[./'+$-](?=\w))*+",  # can't, i/o, shop.Cart
        r"(?<!\S)(?:\*\*?|[$^])(?!\S)",  # A stock line may hold the wildcards *, **, ^ and $.
    )
)
_EXCEPTION = Lazy(r"(?:[\w$]++\.)*+(\w*?)(?:exception|error|throwable)")
_NAME = Lazy(r"[a-z][A-Z]|[A-Za-z][._/$][A-Za-z]")
_SEAM = Lazy(r"[a-z](?=[A-Z])|[A-Za-z]_(?=[A-Za-z])")
_UNIT = Lazy(r"(?<![\w.])[\w@<>-]++\.(?:service|mount|socket|timer|scope|target)(?![\w.]\w)")
_UNIT_NOT_STARTED = Lazy(r"Failed to start (?:LSB: )?[A-Z][^:]*+$")
"""systemd names the unit by its description, which can have any words."""
_WILDCARDS = {"*": r"(?:\S+ )?", "**": r"(?:\S+ )*", "^": "^", "$": "$"}


def _words(text: str) -> list[str]:
    return [word for word in _WORD.re.findall(_VARIABLE.re.sub(" ", text)) if not word.isdigit()]


@cache
def _stock_lines() -> dict[str, list[list[str]]]:
    """The words of each stock line, filed under the longest of them."""
    by_word: dict[str, list[list[str]]] = {}
    for line in lines("stock-lines"):
        found = _words(line.lower())
        by_word.setdefault(max(found, key=len), []).append(found)
    return by_word


@cache
def _empty_words() -> frozenset[str]:
    lists = ("empty-words", "failure-words", "prose", "sentence-openers", "interchangeable")
    return frozenset().union(*map(words, lists))


def _outside_stock_lines(found: list[str]) -> list[str]:
    lower = [word.lower() for word in found]
    text = " ".join(lower) + " "
    present = {*lower, *_WILDCARDS}
    stock: set[int] = set()
    for key in _stock_lines().keys() & lower:
        for line in filter(present.issuperset, _stock_lines()[key]):
            pattern = "".join(_WILDCARDS.get(word) or re.escape(word) + " " for word in line)
            for match in re.finditer(rf"(?<!\S){pattern}", text):
                first = text.count(" ", 0, match.start())
                stock.update(range(first, first + match[0].count(" ")))
    return [word for place, word in enumerate(found) if place not in stock]


def _weight(word: str) -> float:
    lower = word.lower()
    if lower in _empty_words() or len(word) < 2:
        return 0
    if exception := _EXCEPTION.re.fullmatch(lower):
        return 1 if exception[1] and exception[1] not in words("stock-exceptions") else 0
    if not word.isascii():
        return max(1, len(word) / 3) if max(word) > "\u2e80" else 1  # CJK has no spaces between words.
    if _NAME.re.search(word):
        is_long = len(_SEAM.re.findall(word.rpartition(".")[2])) > 1
        return NAME_WEIGHT * (1 + is_long) if "_" not in word or is_guilty(word) else 0
    return CODE_WEIGHT if word[-3:].isdigit() else 1


@lru_cache(maxsize=20_000)
def _weight_of_message(message: str) -> float:
    if _UNIT_NOT_STARTED.re.match(message):
        return 0
    found = [word for word in _words(_UNIT.re.sub("UNIT", message)) if word not in _WILDCARDS]
    return sum(map(_weight, dict.fromkeys(_outside_stock_lines(found))))


def informativeness(signature: Signature | str) -> float:
    """From 0, for a stock line or symptom with nothing of its own, towards 1 for a telling error.

    A text may be a signature's, or one of its inner errors.
    """
    if isinstance(signature, str):
        signature = Signature(signature)
    message, *named = signature.text.split(FRAME_SEPARATOR)
    frames = sum(not is_library(frame) and frame not in message for frame in signature.frames or named)
    weight = _weight_of_message(message) + FRAME_WEIGHT * min(frames, COUNTED_FRAMES)
    return 1 - math.exp(-weight / SCALE)

"""Spells a pattern out: a few texts that, between them, take every alternative and every optional part."""

import re
from re import _parser as parser

CLASSES = {"CATEGORY_DIGIT": r"\d", "CATEGORY_SPACE": r"\s", "CATEGORY_WORD": r"\w"}
PREFERRED = "k7K _/.:-"
"""A class of characters is spelled by the first of these that it holds."""


def spellings(pattern):
    """Lookarounds make some of the texts no match, so a caller must ask what its rule does with each."""
    return list(dict.fromkeys(_sequence(parser.parse(pattern))))


def _sequence(items):
    """Each part takes each of its spellings in turn, while the others keep their first."""
    parts = [_part(str(operator), value) for operator, value in items]
    first = [part[0] for part in parts]
    varied = [
        "".join([*first[:at], one, *first[at + 1 :]]) for at, part in enumerate(parts) for one in part[1:]
    ]
    return ["".join(first), *varied]


def _part(operator, value):
    if operator == "LITERAL":
        return [chr(value)]
    if operator in ("ANY", "NOT_LITERAL"):
        return ["k"]
    if operator == "IN":
        return _characters(value)
    if operator == "BRANCH":
        return [text for branch in value[1] for text in _sequence(branch)]
    if operator == "SUBPATTERN":
        return _sequence(value[-1])
    if operator.endswith("REPEAT"):
        least, most, repeated = value
        texts = [text * max(least, min(most, 3 if len(text) == 1 else 1)) for text in _sequence(repeated)]
        return texts if least else ["", *texts]
    if operator == "ASSERT":
        # What must stand before or after may be a part of the pattern, or lie outside it.
        return ["", *_sequence(value[1])]
    return [""]


def _characters(items):
    if all(str(operator) == "LITERAL" for operator, _ in items):
        return [chr(code) for _, code in items]
    is_negated = str(items[0][0]) == "NEGATE"
    fitting = [letter for letter in PREFERRED if any(_holds(*item, letter) for item in items) != is_negated]
    return fitting[:1] or [chr(value[0]) for operator, value in items if str(operator) == "RANGE"][:1] or [""]


def _holds(operator, value, letter):
    if str(operator) == "RANGE":
        return value[0] <= ord(letter) <= value[1]
    if str(operator) == "CATEGORY":
        return bool(re.match(CLASSES[str(value).replace("NOT_", "")], letter)) != ("NOT_" in str(value))
    return value == ord(letter)

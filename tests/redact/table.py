"""The table of forms, filled with invented values."""

import random
import re
import string
from pathlib import Path

_ALPHANUMERIC = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALPHANUMERIC,
    "h": "0123456789abcdef",
    "u": string.ascii_uppercase + string.digits,
    "b": _ALPHANUMERIC + "+/",
    "d": string.digits,
}


def _invented(kind, length, chance):
    if length:
        return "".join(chance.choices(_ALPHABETS[kind], k=int(length)))
    word = "".join(chance.choice("bdfglmnprst") + chance.choice("aeiou") for _ in range(5))
    if kind == "w":
        return word
    human = word.capitalize() + str(chance.randrange(10, 2030))
    plain = chance.choice([human, _invented("a", 11, chance), _invented("a", 20, chance)])
    return plain if kind == "p" else plain[:5] + chance.choice("!#$%^*+@") + plain[5:] + chance.choice("!#_7")


def rows(name, seed=0):
    """Each line's form, its text, and the values invented for it."""
    chance = random.Random(seed)
    for form in Path(__file__).with_name(f"{name}.txt").read_text("utf-8").splitlines():
        if form and not form.startswith("#"):
            pieces = re.split(r"«(\w?)(\d*)»", form.replace("↵", "\n").replace("→", "\t"))
            values = [
                kind and _invented(kind, n, chance)
                for kind, n in zip(pieces[1::3], pieces[2::3], strict=True)
            ]
            text = "".join(piece + value for piece, value in zip(pieces[::3], [*values, ""], strict=True))
            yield form, text, [value for value in values if value]


def leaks(values, text):
    """Whether even a part of a value is left."""
    return any(value[at : at + 6] in text for value in values for at in range(len(value) - 5))

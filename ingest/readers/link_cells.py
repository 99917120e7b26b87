"""The bugs that a table's cell names. Only a bug reference is a link."""

import re

from ingest.keys import LOCAL, make_key
from ingest.readers import values
from ingest.references import bugs_at

_NUMBERED = re.compile(r"([A-Za-z]\w*-)?\d+")
_FILLER = re.compile(
    r"\([^()]*\)"
    r"|(?<![\w/.?&-])(?:bugs?|bz|issues?|tickets?|and|&|see|same as|(?:dupe?|duplicate) of)(?=[\s:]):?",
    re.IGNORECASE,
)


def is_id(text: str) -> bool:
    """Whether it has the form of a tracker's id: 12, #12, 1,234 or GEAR-12."""
    return bool(_NUMBERED.fullmatch(text := values.unwrapped(text.strip())) or values.whole_number(text))


def named_bugs(cell: str, own_id: str | None) -> list[str] | None:
    """The keys, of which a placeholder such as "N/A" has none. None for other text."""
    if values.is_unfilled(cell):
        return []
    cell = values.narrowed(cell)
    # Whether 123,456 is one id or two shows in the length of the row's own.
    number, own = values.whole_number(cell), values.whole_number(own_id or "")
    if number and own and len(own) > 3 and len(number) <= len(own) + 1:
        cell = number
    words = [word for word in re.split(r"[,;|\s]+", _FILLER.sub(" ", cell)) if not values.is_unfilled(word)]
    keys = [_key(word, own_id) for word in words]
    return None if None in keys else list(filter(None, keys))


def _key(word: str, own_id: str | None) -> str | None:
    """Empty for the zero that stands for "none"."""
    bare = values.unwrapped(word)
    if number := values.whole_number(bare.removeprefix("-")):
        return make_key(LOCAL, number) if number.strip("0") and not bare.startswith("-") else ""
    if is_id(bare) and own_id and own_id.rpartition("-")[0].upper() == bare.rpartition("-")[0].upper():
        return make_key(LOCAL, bare)
    keys, end = bugs_at(word, 0, None)
    if len(keys) == 1 and not word[end:].strip("."):
        return keys[0]
    # A table with ids of its own kind, such as a1f3 or login-loop, links by these.
    unusual = own_id and not is_id(own_id) and _has_digit(own_id) == _has_digit(bare)
    return make_key(LOCAL, bare) if unusual and ":" not in bare and len(bare) <= 200 else None


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))

"""Typed values out of untrusted records, spelled the same for every tracker."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from ingest import limits
from ingest.dates import parse_time
from ingest.errors import InputError, LimitError
from ingest.keys import ID_FORM
from ingest.state import usual_resolution

Json = dict[str, Any]

_PLACEHOLDERS = frozenset(("", "-", "--", "---", "none", "null", "unspecified", "undefined", "unassigned"))
_UNFILLED = _PLACEHOLDERS | {
    *("n/a", "#n/a", "na", "n.a.", "tbd", "tba", "?", "??", "???", "–", "—", "nan", "nil", "no", "false"),
    *("unknown", "not applicable", "not set", "empty", "(none)", "(empty)", "<none>", "\\n"),
}
_COLOUR = re.compile(r"\x1b\[[\d;]{0,30}m")
_ACCENTED = re.compile(r".[\u0300-\u036f\u3099\u309a]{1,4}")  # Normalising an unbounded run is quadratic.
_NARROW_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+(\d\d?)")
_AS_TEXT = re.compile(r"""="([\w-]+)"|'([\w-]+)""")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(?:\1\d{3}){0,2}")
_JSON_TYPES = {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}


def wrong_type(field: str, value: object, expected: str) -> InputError:
    return InputError(f"{field} should be {expected}, not {_JSON_TYPES.get(type(value), 'a number')}")


def as_object(value: object, field: str) -> Json:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise wrong_type(field, value, "an object")
    return value


def as_list(value: object, field: str) -> list[Any]:
    if value is None:
        return []
    if not isinstance(value, list):
        raise wrong_type(field, value, "a list")
    return value


def objects(value: object, field: str) -> list[Json]:
    items = as_list(value, field)
    for item in items:
        if not isinstance(item, dict):
            raise wrong_type(f"each of {field}", item, "an object")
    return items


def _string(value: object, field: str) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if type(value) not in (int, float):
        raise wrong_type(field, value, "text")
    return str(value)


def line(value: object, field: str) -> str | None:
    """Text on one line, such as a title."""
    text = _string(value, field)
    if len(text) > limits.FIELD_CHARS:
        raise LimitError(f"{field} is longer than the limit of {limits.FIELD_CHARS // limits.MB} MB")
    return " ".join(composed(uncoloured(text)).replace("\0", "").split()) or None


def uncoloured(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def composed(text: str) -> str:
    """With accents on their letters, which some programs save apart."""
    return (
        text if text.isascii() else _ACCENTED.sub(lambda found: unicodedata.normalize("NFC", found[0]), text)
    )


def narrowed(text: str) -> str:
    """ASCII that was typed on an East Asian keyboard as full-width forms. Other text stays."""
    return text if text.isascii() or not (narrow := text.translate(_NARROW_FORMS)).isascii() else narrow


def label(value: object, field: str) -> str | None:
    """A field's value, or None for a placeholder such as "---"."""
    text = line(value, field)
    return None if text is None or text.lower() in _PLACEHOLDERS else narrowed(text)


def named(value: object, key: str, field: str) -> str | None:
    """A label that one export gives by itself, and another under this key of an object."""
    return label(value.get(key) if isinstance(value, dict) else value, field)


def is_unfilled(text: str) -> bool:
    """Whether this is what people and programs write where there is no id or date."""
    return text.strip().lower() in _UNFILLED


def labels(value: object, field: str) -> tuple[str, ...]:
    """A field that one tracker gives as a list and another as a single value."""
    if value is None:
        return ()
    return unique(label(item, field) for item in (value if isinstance(value, list) else [value]))


def unique(values: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def prose(value: object, field: str) -> str:
    """A description or comment. The first line keeps its indentation, as a stack frame needs."""
    text = _string(value, field)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\n").rstrip()


def whole_number(text: str) -> str | None:
    """The digits of a number, also where a spreadsheet took it for a quantity: 1234.0, 1,234 or 1.234E+03."""
    text = text.removesuffix(".0")
    if (power := _EXPONENT.fullmatch(text)) and len(power[2] or "") == int(power[3]):
        return power[1] + (power[2] or "")
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped[1], "")
    return text if text.isdecimal() else None


def unwrapped(text: str) -> str:
    """An id without its "#", or what keeps a spreadsheet from taking it for a number: ="12" or '12."""
    found = _AS_TEXT.fullmatch(text)
    return found[1] or found[2] if found else text.removeprefix("#")


def identifier(value: object, field: str) -> str | None:
    text = label(value, field)
    if text is None or is_unfilled(text):
        return None
    text = unwrapped(text)
    if number := whole_number(text):
        return number
    if _EXPONENT.fullmatch(text):
        raise InputError(f"{field} {text!r} was rounded by a spreadsheet; format the column as text")
    if not ID_FORM.fullmatch(text):
        raise InputError(f"{field} {text[:40]!r} is not an id: an id is short, with no space or colon")
    return text


def linked_id(value: object, field: str) -> str | None:
    """The id in a tracker's field for a link, or None for "0", "TBD" and other words."""
    text = label(value, field) or ""
    return identifier(text, field) if re.search("[1-9]", text) and not text.startswith("-") else None


def time(value: object, field: str, day_first: bool | None = None) -> datetime | None:
    text = _string(value, field)
    moment = parse_time(text, day_first=day_first)
    if moment is None and label(text, field) and not is_unfilled(text):
        raise InputError(f"{field} {text[:40]!r} is not a date such as 2024-03-01 or 2024-03-01T12:30:00Z")
    return moment


def flag(value: object) -> bool:
    """Anything but a clear no is a yes, so that an odd privacy flag errs towards private."""
    if isinstance(value, str):
        return value.strip().lower() not in ("0", "false", "no", "n", *_PLACEHOLDERS)
    return bool(value)


def resolution(value: object, field: str = "resolution") -> str | None:
    return usual_resolution(label(value, field))


def stated(record: Json, sources: Mapping[str, str]) -> set[str]:
    """The names for `Bug.complete` whose source field the record has."""
    return {name for name, source in sources.items() if source in record}


def too_large() -> LimitError:
    return LimitError(f"the record is larger than the limit of {limits.RECORD_BYTES // limits.MB} MB")


def too_many_parts() -> LimitError:
    return LimitError(f"the record has more than the limit of {limits.RECORD_PARTS:,} values or lines")


def too_deep() -> LimitError:
    return LimitError(f"the record is nested more than {limits.NESTING_DEPTH} levels deep")


def check_size(text: str, openers: str) -> None:
    """Refuse a record before parsing it. Each of its parts starts with one of `openers`."""
    if len(text) > limits.RECORD_BYTES:
        raise too_large()
    if len(text) > limits.RECORD_PARTS and sum(map(text.count, openers)) > limits.RECORD_PARTS:
        raise too_many_parts()


def check_html(html: str) -> None:
    check_size(html, "<")
    attribute = r"""(?:"[^"<]*+"|'[^'<]*+'|[^<>\s/])*+[\s/]++"""
    if re.search(rf"<[A-Za-z](?:{attribute}){{{limits.TAG_ATTRIBUTES + 1}}}", html):
        raise LimitError(f"an HTML tag has more than the limit of {limits.TAG_ATTRIBUTES:,} attributes")

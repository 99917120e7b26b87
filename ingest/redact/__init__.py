"""Takes secrets out of text before it is stored or shown.

Each rule names the lower-case words that can start a secret. One pass finds them all, and a rule's pattern
is tried only there, so ordinary text costs little.
"""

import re
from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from typing import Any

from ahocorasick_rs import AhoCorasick, Implementation

from ingest.model import Bug
from ingest.redact import commands, databases, files, settings, terminal, vendors, web, wrapping
from ingest.redact.rule import MARK, Span

RULES_VERSION = 3

_KINDS = (files, vendors, settings, commands, terminal, web, databases)
_RULES = [rule for kind in _KINDS for rule in kind.RULES]
_WORDS = [*dict.fromkeys((*wrapping.TELLING_WORDS, *(word for rule in _RULES for word in rule.triggers)))]
_RULES_OF = [[place for place, rule in enumerate(_RULES) if word in rule.triggers] for word in _WORDS]
_TRIGGERS = AhoCorasick(_WORDS, implementation=Implementation.DFA)
_WINDOW_CHARS = 100_000
"""Every trigger in a window is listed at once."""
_RESCAN_CHARS = 200
_FIELD_CHARS = 200
_LINE_CHARS = 1000


def redact(text: str) -> tuple[str, int]:
    """The text with each secret replaced, on as many lines as before, and how many there were."""
    if len(text) <= _LINE_CHARS and not _may_hold_secret(text):
        return text, 0
    total = 0
    # Taking one secret out can bring another to light. Each round leaves less text outside the marks.
    while spans := sorted(_spans(text)):
        pieces = []
        done = 0
        for start, end in spans:
            if start >= done:
                pieces += [text[done:start], MARK]
                total += 1
            pieces += re.findall(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]", text[max(start, done) : end])
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return text, total


def redact_bug(bug: Bug) -> tuple[Bug, int]:
    """The bug with every text redacted and fit to store. It is the same object if nothing changed."""
    texts = set(_texts(bug, []))
    # Fields are many and short, so they are looked over together first.
    fields = {text for text in texts if len(text) < _FIELD_CHARS and "\n" not in text}
    suspects = texts if _needs_cleaning("\n\n".join(fields)) else texts - fields
    texts = set(filter(_needs_cleaning, suspects))
    if not texts:
        return bug, 0
    total = 0

    def clean(value: Any) -> Any:
        nonlocal total
        if isinstance(value, str):
            text, count = redact(_storable(value)) if value in texts else (value, 0)
            total += count
            return text
        if isinstance(value, tuple):
            items = tuple(map(clean, value))
            return value if all(new is old for new, old in zip(items, value, strict=True)) else items
        if is_dataclass(value) and not isinstance(value, type):
            changed = {
                name: new for name, old in vars(value).items() if old and (new := clean(old)) is not old
            }
            return replace(value, **changed) if changed else value
        return value

    return clean(bug), total


def _may_hold_secret(text: str) -> bool:
    """Most lines hold no trigger, and starting the rules costs more than this look."""
    return bool(_TRIGGERS.find_matches_as_indexes(_folded(text))) or vendors.has_long_run(text)


def _folded(text: str) -> str:
    """The text in lower case. Every character stays in its place, which `str.lower` does not promise."""
    return text.lower() if text.isascii() else text.encode("ascii", "replace").lower().decode()


def _needs_cleaning(text: str) -> bool:
    return _storable(text) != text or any(_spans(text))


def _texts(record: Any, found: list[str]) -> list[str]:
    for value in record if isinstance(record, tuple) else vars(record).values():
        if isinstance(value, str):
            found.append(value)
        elif value and (isinstance(value, tuple) or hasattr(value, "__dataclass_fields__")):
            _texts(value, found)
    return found


def _storable(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def _spans(text: str) -> Iterator[Span]:
    for start, end in _candidates(text):
        # A span never cuts a mark.
        if (cut := text.find(MARK, max(0, start - len(MARK) + 1), start + len(MARK) - 1)) >= 0:
            start = min(start, cut)
        if (cut := text.find(MARK, max(0, end - len(MARK) + 1), end + len(MARK) - 1)) >= 0:
            end = cut + len(MARK)
        if text[start:end].replace(MARK, "").strip():
            yield start, end


def _candidates(text: str) -> Iterator[Span]:
    text = wrapping.without_markup(text)
    telling: list[int] = []
    yield from _by_rules(text, telling)
    yield from vendors.tokens(text)
    for first, last in wrapping.surroundings(text, telling):
        unwrapped = wrapping.Unwrapped(part := text[first:last])
        if unwrapped.text != part:
            for start, end in map(unwrapped.in_original, _by_rules(unwrapped.text, [])):
                yield first + start, first + end


def _by_rules(text: str, telling: list[int]) -> Iterator[Span]:
    """The spans that the rules find. The places of telling words are added to `telling`."""
    folded = _folded(text)
    done: dict[int, int] = {}
    for offset in range(0, len(folded), _WINDOW_CHARS):
        window = folded[offset : offset + _WINDOW_CHARS + _RESCAN_CHARS]
        for word, start, _ in _TRIGGERS.find_matches_as_indexes(window, overlapping=True):
            start += offset
            if word < len(wrapping.TELLING_WORDS):
                telling.append(start)
            for place in _RULES_OF[word]:
                rule = _RULES[place]
                if start >= done.get(place, 0) and (found := rule.pattern.match(text, start)):
                    spans = [*rule.locate(found)]
                    yield from spans
                    # Going over all of a long harmless match again would be quadratic.
                    done[place] = max(start + 1, found.end() - _RESCAN_CHARS, *(end for _, end in spans))

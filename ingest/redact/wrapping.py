"""A file as it was before a logger, a quotation or an escape wrapped it."""

import re
from bisect import bisect_right
from html import unescape

from ingest.redact.rule import Span

_ESCAPES = ("\x1b", "\\u001b", "\\x1b", "\\033", "\\e", "^[", "#033", "␛")
"""The character that starts a colour code, as itself and as JSON, shells, pagers and syslog write it."""
_COLOUR = rf"""(?i: \\{{0,3}} (?:{"|".join(map(re.escape, _ESCAPES))}) ) \[ [\d;]{{0,20}}+ [mK]
    | \[ \d [\d;]{{0,20}}+ m (?!s\b|\])    # `[36m`, whose first character was lost, but not `[5ms]`
"""

TELLING_WORDS = (
    *("passw", "passphrase", "requirepass", "secret", "token:", "token<", "apikey", "api_key"),
    *("-token", "_token", "whoami -t", "| base64", "loginmodule"),
    *(
        f"{name}{sign}{escape}["
        for name in ("token", "key", "pass", "pwd")
        for sign in ("", "=")
        for escape in ("", *_ESCAPES)
        if escape.isascii()
    ),
)
"""Only the text around these, in lower case, is worth a second look."""

_BEFORE_CHARS = 1000
_AFTER_CHARS = 1500
# Apart, since a pattern that starts with one character is sought far faster.
_MARKUP = re.compile(r"\{(?:code|noformat|quote)(?::[^{}\n]{0,80})?\}"), re.compile(r"<(?:/?pre|/?p|br ?/?)>")
_TIME = r"\[?(?:[A-Z][a-z]{2}\ [\ \d]\d\ |[IWEF]\d{4}\ |[-/\d]{5,10}[T\ ])?\d\d:\d\d:\d\d[-+.,:\dZ]*+\]?"
_AFTER_TIME = r"""\ \S++\ [^\s:\[]++\[\d++\]: | \ ++\d++\ \S+?\] | \ (?:INFO|DEBUG|TRACE|WARN\w*|ERROR)\b:?
    | \ \[[^\]\n]{1,80}+\] | \ std(?:out|err)\ [FP] | \ ++\w++(?:\.\w++){2,}+(?::|\ -)(?=\ )"""
# A margin takes one space with it. Any more are the indentation of the file.
# A margin or an escape, as in `10:30:00 INFO `, `> `, `\n` and `&quot;`.
_WRAPPING = rf"""(?mx)
      ^(?P<margin>\+ | >(?:\ ?>)*+\ ? | {_TIME}(?:{_AFTER_TIME})*+\ ? | \[(?:INFO|DEBUG|WARN\w*|ERROR)\]\ ?
        | [\w.-]{{1,80}}+(?<=\d)\ ++\|\ ? | \#\d++\ \d++\.\d++\ ?)
    | (?P<colour>{_COLOUR})
    | (?:\\{{1,4}}r)?\\{{1,4}}[nt"] | \\{{1,4}}u00[23][\da-f] | &(?:lt|gt|amp|quot|\#x27|\#3[49]); | `"""


def without_markup(text: str) -> str:
    """Jira's and HTML's tags as line breaks, so that none passes for part of a value. Places stay."""
    for pattern in _MARKUP:
        text = pattern.sub(lambda tag: "\n" * len(tag[0]), text)
    return text


def surroundings(text: str, places: list[int]) -> list[Span]:
    """Around each place, in whole lines where they are short."""
    found: list[Span] = []
    for place in sorted(places):
        start = text.find("\n", place - _BEFORE_CHARS, place) + 1 if place > _BEFORE_CHARS else 0
        start = max(start, place - _BEFORE_CHARS)
        end = text.find("\n", place + _AFTER_CHARS, place + 2 * _AFTER_CHARS)
        if found and start <= found[-1][1]:
            start = found.pop()[0]
        found.append((start, end if end >= 0 else place + 2 * _AFTER_CHARS))
    return found


class Unwrapped:
    def __init__(self, text: str) -> None:
        self._starts = [0]
        self._shifts = [0]
        pieces = []
        done = 0
        for found in re.finditer(_WRAPPING, text):
            start, end = found.span()
            plain = "" if found["margin"] or found["colour"] else _unescaped(found[0])
            pieces += [text[done:start], plain]
            done = end
            self._shifts.append(self._shifts[-1] + end - start - len(plain))
            self._starts.append(end - self._shifts[-1])
        self.text = "".join(pieces) + text[done:]

    def in_original(self, span: Span) -> Span:
        start, end = (place + self._shifts[bisect_right(self._starts, place) - 1] for place in span)
        return start, end


def _unescaped(escape: str) -> str:
    if escape[0] == "&":
        return unescape(escape)
    if "u" in escape:
        return chr(int(escape[-4:], 16))
    return {"t": "\t", '"': '"'}.get(escape[-1], "\n")

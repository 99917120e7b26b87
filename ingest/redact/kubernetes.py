"""The data of a Kubernetes Secret, whose keys can have any name. A ConfigMap's stays."""

import re
from collections.abc import Iterator

from ingest.redact.rule import QUOTE, Found, Rule, Span, before
from ingest.redact.values import is_evidence

_NEAR_CHARS = 4000
_KIND = rf"""(?x) (?:\b|(?<=\\n))(?i:kind){QUOTE}?:\ ?{QUOTE}?
    (?P<kind>Secret|ConfigMap|SealedSecret|ExternalSecret)\b
    | \btype{QUOTE}?:\ ?{QUOTE}?(?P<type>Opaque|kubernetes\.io/)
    | (?P<command>(?:get|edit|patch)\ secrets?\b|v1\.Secret\b) | (?P<edge>^---)"""
_IN_BRACES = rf"""(?x) (?:{QUOTE}\ ?:\ ?u?|:\ ?){QUOTE}?
    (?P<secret>(?:[^\s"'\\,\]}}]|\\[/n]|(?<=\w)\ (?=\w[^:]*?["']))++)"""
_IN_A_STRING = r""":\ (?P<secret>[^\\"]++)"""
_IN_BLOCK = r"""(?mx) ^(?P<indent>(?:[-+](?=\ ))?[ \t>]++)[\w."'-]++:\ ++
    (?:[|>][-+]?\r?\n(?P<lines>(?:(?P=indent)\ .*+\n?)++)
    |["']?(?P<secret>[^\r\n]*?)["']?\ *+\r?$)"""


def _is_of_a_secret(text: str, start: int, end: int) -> bool:
    """The kind follows the data where keys are sorted, and comes before it where people wrote them."""
    pattern = re.compile(_KIND, re.MULTILINE)
    following = pattern.search(text, end, end + _NEAR_CHARS)
    earlier = [*pattern.finditer(text, max(0, start - _NEAR_CHARS), start)][-1:]
    is_next = following and re.fullmatch(
        r"""(?:[\s,>"'\\}]|immutable\W++\w++)*+""", text[end : following.start()]
    )
    for sign in [following, *earlier] if is_next else [*earlier, following]:
        if sign and not sign["edge"]:
            return sign["kind"] in ("Secret", None)
    return False


def _data(found: Found) -> Iterator[Span]:
    text, start = found.string, found.end()
    if found["braces"]:
        pattern, (start, end) = _IN_BRACES, found.span("braces")
    elif found["escaped"]:
        pattern, (start, end) = _IN_A_STRING, found.span("escaped")
    else:
        lead = re.fullmatch(r"([ \t>+-]*+)(?:string)?", before(found, 80))
        deeper = lead and rf"(?:[-+](?= )|[ \t>]){{{len(lead[1]) + 1},}}+\S.*+"  # Also in a diff or a quote.
        block = deeper and re.compile(rf"(?:\r?\n|{deeper}){{1,1000}}+").match(text, start)
        if not block:
            return
        pattern, end = _IN_BLOCK, block.end()
    if _is_of_a_secret(text, found.start(), end):
        for entry in re.compile(pattern).finditer(text, start, end):
            group = entry.lastgroup or ""
            if not is_evidence(entry[group].strip()) and not re.fullmatch(r"\d+ bytes", entry[group]):
                yield entry.end(group) - len(entry[group].lstrip()), entry.end(group)


RULES = (
    Rule(
        ("data:", 'data"', "data'", "data\\"),
        rf"""(?:(?:(?<![a-zA-Z])|(?<=\\n))data|(?<=string)Data){QUOTE}?:\ *+
            (?:(?:\{{|map\[)(?P<braces>[^{{}}\]]{{1,100000}}+)|(?:\#.*+)?\r?\n
            |(?P<escaped>(?:\\++n\ ++[^\\\n]++)++))""",
        _data,
    ),
)

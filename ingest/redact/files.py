"""Files that are secret as a whole: private keys, pull secrets and Kubernetes Secrets."""

import binascii
import re
from collections.abc import Iterator

from ingest.redact.rule import NEW_LINE, QUOTE, Hit, SecretRule, Span, before, where
from ingest.redact.values import is_evidence, is_token

_KEY_CHARS = 16 * 1024
_KEY_LINES = r"(?:(?:[\s>]|\\{1,4}[nr]|(?:Proc-Type|DEK-Info):\ \S+)*+[A-Za-z0-9+/=]{20,}+)++"
_SHORT_LAST_LINE = r"(?:(?:\r?\n[ >]*+|\\{1,4}n)(?=[a-zA-Z]*+[\d+/=])[A-Za-z0-9+/=]++(?![^\r\n\\\"]))?"


_NEAR_CHARS = 4000
# What tells a Secret from a ConfigMap, as `kind: Secret`, `type: Opaque` and `get secret` do.
_KIND = rf"""(?x) (?:\b|(?<=\\n))(?i:kind){QUOTE}?:\ ?{QUOTE}?
    (?P<kind>Secret|ConfigMap|SealedSecret|ExternalSecret)\b
    | \btype{QUOTE}?:\ ?{QUOTE}?(?P<type>Opaque|kubernetes\.io/)
    | (?P<command>(?:get|edit|patch)\ secrets?\b|v1\.Secret\b) | (?P<edge>^---)"""
# A value as in `{"dsn": "…"}` or Go's `map[dsn:…]`.
_IN_BRACES = rf"""(?x) (?:{QUOTE}\ ?:\ ?u?|:\ ?){QUOTE}?
    (?P<secret>(?:[^\s"'\\,\]}}]|\\[/n]|(?<=\w)\ (?=\w[^:]*?["']))++)"""
_IN_A_STRING = r""":\ (?P<secret>[^\\"]++)"""
# A value as in `  dsn: …`, or the lines below `  key: |`.
_IN_BLOCK = r"""(?mx) ^(?P<indent>(?:[-+](?=\ ))?[ \t>]++)[\w."'-]++:\ ++
    (?:[|>][-+]?\r?\n(?P<lines>(?:(?P=indent)\ .*+\n?)++)
    |["']?(?P<secret>[^\r\n]*?)["']?\ *+\r?$)"""


def _key_after_header(found: Hit) -> Iterator[Span]:
    text = found.string
    start = found.end()
    stop = text.find("-----", start, start + _KEY_CHARS)
    if stop >= 0 and text.startswith("-----END", stop):
        # A whole key, whatever a logger put before each line, unless this is talk about the markers.
        body = text[start:stop]
        if re.search(r"[A-Za-z0-9+/]{40}", body) or (len(body.split()) <= 2 and re.search(r"\w{8}", body)):
            yield start + len(body) - len(body.lstrip()), stop
            return
    if cut_off := re.compile(_KEY_LINES + _SHORT_LAST_LINE).match(text, start):
        yield cut_off.end() - len(cut_off[0].lstrip()), cut_off.end()


def _key_before_footer(found: Hit) -> Iterator[Span]:
    """The tail of a key whose head was cut off."""
    end = found.start()
    before = found.string[max(0, end - _KEY_CHARS) : end].rpartition("-----")[2]
    tail = re.match(r"(?:\s|n\\+)*+[\w+/=]*+(?:(?:\s|n\\+)++[A-Za-z0-9+/=]{60,}+)++", before[::-1])
    if tail:
        yield end - tail.end(), end


def _encoded_secret(found: Hit) -> Iterator[Span]:
    encoded = "".join(found["secret"].split()).rstrip("=")
    try:
        plain = binascii.a2b_base64(encoded[: len(encoded) // 4 * 4])
    except binascii.Error:
        return
    signs = (b'"auths"', b'"auth"', b"PRIVATE KEY", b"client-key-data", b" token: ", b'"password"')
    if any(sign in plain for sign in signs):
        yield found.span("secret")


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


def _data(found: Hit) -> Iterator[Span]:
    text = found.string
    start = found.end()
    if found["braces"]:
        pattern = _IN_BRACES
        start, end = found.span("braces")
    elif found["escaped"]:
        pattern = _IN_A_STRING
        start, end = found.span("escaped")
    else:
        lead = re.fullmatch(r"([ \t>+-]*+)(?:string)?", before(found, 80))
        if not lead:
            return
        # A line is part of the data if it is indented further, in a diff or a quotation too.
        deeper = rf"(?:[-+](?= )|[ \t>]){{{len(lead[1]) + 1},}}+\S.*+"
        block = re.compile(rf"(?:\r?\n|{deeper}){{1,1000}}+").match(text, start)
        if not block:
            return
        pattern = _IN_BLOCK
        end = block.end()
    if _is_of_a_secret(text, found.start(), end):
        for entry in re.compile(pattern).finditer(text, start, end):
            group = entry.lastgroup or ""
            if not is_evidence(entry[group].strip()) and not re.fullmatch(r"\d+ bytes", entry[group]):
                yield entry.end(group) - len(entry[group].lstrip()), entry.end(group)


RULES = (
    SecretRule(("-----begin",), r"-----BEGIN[ A-Z0-9]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----", _key_after_header),
    SecretRule(("-----begin",), r"-----BEGIN\ OpenVPN\ Static\ key\ V1-----\s*+(?P<secret>[0-9a-f\s]{32,}+)"),
    SecretRule(("-----end",), r"-----END[ A-Z0-9]{0,20}PRIVATE\ KEY", _key_before_footer),
    # This is a key in PuTTY's format.
    SecretRule(
        ("private-lines",), rf"Private-Lines:\ \d++{NEW_LINE}(?P<secret>(?:[\w+/=]{{16,}}+(?:{NEW_LINE})?)++)"
    ),
    # This is JSON, YAML or a key in Base64, such as a pull secret.
    SecretRule(
        ("eyj", "ewog", "ewoj", "ewoi", "ls0tls1c", "yxbpvmvy"),
        r"""(?<![A-Za-z0-9+/])(?P<secret>
            (?:[A-Za-z0-9+/]{60,}+\r?\n[ ]*+(?=[A-Za-z0-9+/=]++(?![^\r\n])))*+[A-Za-z0-9+/]++={0,2})""",
        _encoded_secret,
    ),
    # This is a JSON Web Token.
    SecretRule(
        ("eyj",),
        r"(?:(?<![\w-])|(?<=%\w\w)|(?<=\\n))(?P<secret>eyJ[\w-]{8,}+\.(?:[\w-]{8,}+|(?=\.))(?:\.[\w-]++)*+)",
    ),
    # As in `"auth": "…"` and `.dockerconfigjson: …`.
    SecretRule(
        ("auth", ".dockerc", "tls.key"),
        rf"""(?:auth{QUOTE}|auth(?=:\ [\w+/]{{12,4096}}+=?=?(?![^\r\n]))|(?:\.dockerc\w++|tls\.key){QUOTE}?)
            \s{{0,9}}[:=]\s{{0,40}}u?{QUOTE}?(?P<secret>[A-Za-z0-9+/]{{8,}}+={{0,2}})(?![-_]|\.\w)""",
        where(is_token),
    ),
    # This is the data of a Secret, whose keys can have any name. A ConfigMap's stays.
    SecretRule(
        ("data:", 'data"', "data'", "data\\"),
        rf"""(?:(?:(?<![a-zA-Z])|(?<=\\n))data|(?<=string)Data){QUOTE}?:\ *+
            (?:(?:\{{|map\[)(?P<braces>[^{{}}\]]{{1,100000}}+)|(?:\#.*+)?\r?\n
            |(?P<escaped>(?:\\++n\ ++[^\\\n]++)++))""",
        _data,
    ),
)

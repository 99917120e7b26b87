"""Private keys, and files that were encoded whole."""

import binascii
import re
from collections.abc import Iterator

from ingest.redact.rule import NEW_LINE, QUOTE, Found, Rule, Span, where
from ingest.redact.values import is_token

_KEY_CHARS = 16 * 1024
_KEY_LINES = r"(?:(?:[\s>]|\\{1,4}[nr]|(?:Proc-Type|DEK-Info):\ \S+)*+[A-Za-z0-9+/=]{20,}+)++"
_SHORT_LAST_LINE = r"(?:(?:\r?\n[ >]*+|\\{1,4}n)(?=[a-zA-Z]*+[\d+/=])[A-Za-z0-9+/=]++(?![^\r\n\\\"]))?"


def _key_after_header(found: Found) -> Iterator[Span]:
    text, start = found.string, found.end()
    stop = text.find("-----", start, start + _KEY_CHARS)
    if stop >= 0 and text.startswith("-----END", stop):
        # A whole key, whatever a logger put before each line, unless this is talk about the markers.
        body = text[start:stop]
        if re.search(r"[A-Za-z0-9+/]{40}", body) or (len(body.split()) <= 2 and re.search(r"\w{8}", body)):
            yield start + len(body) - len(body.lstrip()), stop
            return
    if cut_off := re.compile(_KEY_LINES + _SHORT_LAST_LINE).match(text, start):
        yield cut_off.end() - len(cut_off[0].lstrip()), cut_off.end()


def _key_before_footer(found: Found) -> Iterator[Span]:
    """The tail of a key whose head was cut off."""
    end = found.start()
    before = found.string[max(0, end - _KEY_CHARS) : end].rpartition("-----")[2]
    tail = re.match(r"(?:\s|n\\+)*+[\w+/=]*+(?:(?:\s|n\\+)++[A-Za-z0-9+/=]{60,}+)++", before[::-1])
    if tail:
        yield end - tail.end(), end


def _encoded_secret(found: Found) -> Iterator[Span]:
    encoded = "".join(found["secret"].split()).rstrip("=")
    try:
        plain = binascii.a2b_base64(encoded[: len(encoded) // 4 * 4])
    except binascii.Error:
        return
    signs = (b'"auths"', b'"auth"', b"PRIVATE KEY", b"client-key-data", b" token: ", b'"password"')
    if any(sign in plain for sign in signs):
        yield found.span("secret")


RULES = (
    Rule(("-----begin",), r"-----BEGIN[ A-Z0-9]{0,20}PRIVATE\ KEY(?:\ BLOCK)?-----", _key_after_header),
    Rule(("-----begin",), r"-----BEGIN\ OpenVPN\ Static\ key\ V1-----\s*+(?P<secret>[0-9a-f\s]{32,}+)"),
    Rule(("-----end",), r"-----END[ A-Z0-9]{0,20}PRIVATE\ KEY", _key_before_footer),
    Rule(
        ("private-lines",), rf"Private-Lines:\ \d++{NEW_LINE}(?P<secret>(?:[\w+/=]{{16,}}+(?:{NEW_LINE})?)++)"
    ),
    Rule(
        ("eyj", "ewog", "ewoj", "ewoi", "ls0tls1c", "yxbpvmvy"),
        r"""(?<![A-Za-z0-9+/])(?P<secret>
            (?:[A-Za-z0-9+/]{60,}+\r?\n[ ]*+(?=[A-Za-z0-9+/=]++(?![^\r\n])))*+[A-Za-z0-9+/]++={0,2})""",
        _encoded_secret,
    ),
    Rule(
        ("eyj",),
        r"(?:(?<![\w-])|(?<=%\w\w)|(?<=\\n))(?P<secret>eyJ[\w-]{8,}+\.(?:[\w-]{8,}+|(?=\.))(?:\.[\w-]++)*+)",
    ),
    Rule(
        ("auth", ".dockerc", "tls.key"),
        rf"""(?:auth{QUOTE}|auth(?=:\ [\w+/]{{12,4096}}+=?=?(?![^\r\n]))|(?:\.dockerc\w++|tls\.key){QUOTE}?)
            \s{{0,9}}[:=]\s{{0,40}}u?{QUOTE}?(?P<secret>[A-Za-z0-9+/]{{8,}}+={{0,2}})(?![-_]|\.\w)""",
        where(is_token),
    ),
)

"""Bytes to text, however the file was saved."""

import codecs
import io
import re
from contextlib import suppress
from typing import Any

from ingest.errors import InputError

_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_NARROW = ["cp1252", "cp1251", "cp932"]
# From a few accents or quotes the library guesses at random, so it sees only words of another script.
_FOREIGN_WORD = re.compile(rb"(?:[\x81-\x9f][\x40-\xfc]){3}[\x40-\xff]*|[\x80-\xff]{4}[\x40-\xff]*")
_DECLARED = re.compile(rb"""<(?:\?xml|meta)\s[^<>]{0,200}?(?:encoding|charset)=["']?([\w-]{1,30})""", re.I)
_LEGACY = ("iso8859", "cp125", "cp9", "koi8", "shift_jis", "euc_", "gb", "big5")
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x7fELF", b"SQLite format 3\0")
_CONTROL = re.compile(r"[\0-\6\x0e-\x1a\x1c-\x1f]")
_SAMPLE_BYTES = 8192
_STRAY_BYTES = "bugkb-windows-1252"


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def detect_encoding(head: bytes) -> str | None:
    """The codec for a file that starts so, or None if it is not text."""
    sample = head[:_SAMPLE_BYTES]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or sample.count(0) > len(sample) / 4:
        encoding = _guess(sample[: min(256, len(sample) // 2 * 2)], _WIDE)
    elif _is_mostly_utf8(head):
        encoding = "utf-8-sig" if head.startswith(codecs.BOM_UTF8) else "utf-8"
    else:
        words = b"" if head.isascii() else b" ".join(_FOREIGN_WORD.findall(head)[:1000])
        encoding = _declared(sample) or _guess(words, _NARROW)
    text = sample.decode(encoding, "replace")
    is_binary = head.startswith(_BINARY_STARTS) or len(_CONTROL.findall(text)) > 2 + len(text) / 25
    return None if is_binary else encoding


def checked_encoding(name: str) -> str:
    """The codec that a user names."""
    try:
        b"\0\0\0\0".decode(name, "replace")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; use a name such as utf-8, cp1251 or sjis") from None
    return "utf-8-sig" if (name := codecs.lookup(name).name) == "utf-8" else name


def open_text(stream: Any, encoding: str) -> io.TextIOWrapper:
    """The stream as text, with every kind of line end as "\\n"."""
    return io.TextIOWrapper(stream, encoding, _error_handler(encoding))


def decode(data: bytes, encoding: str) -> str:
    return data.decode(encoding, _error_handler(encoding)).replace("\r\n", "\n").replace("\r", "\n")


def as_text(data: bytes) -> str | None:
    """Bytes as text, in whichever usual encoding; None for an archive or other binary data."""
    encoding = None if data[257:262] == b"ustar" else detect_encoding(data)
    return decode(data, encoding) if encoding else None


def _error_handler(encoding: str) -> str:
    """What is not UTF-8 is Windows-1252, which also serves for a file that mixes the two."""
    return _STRAY_BYTES if encoding.startswith("utf-8") else "replace"


def _guess(sample: bytes, likely: list[str]) -> str:
    if not sample:
        return "utf-8"
    from charset_normalizer import from_bytes  # Slow to import.

    best = from_bytes(sample, cp_isolation=likely).best()
    return best.encoding if best and best.encoding != "cp1252" else "utf-8"


def _is_mostly_utf8(head: bytes) -> bool:
    """Of the bytes past ASCII. A head may be cut inside a character, and a log may hold stray bytes."""
    text = head.decode(errors="ignore")
    valid = len(text.encode())
    return valid - len(text.encode("ascii", "ignore")) > len(head) - valid


def _declared(sample: bytes) -> str | None:
    """The legacy encoding that XML or HTML names."""
    if sample.lstrip().startswith(b"<") and (declared := _DECLARED.search(sample)):
        with suppress(LookupError):
            name = codecs.lookup(declared[1].decode()).name
            if name.startswith(_LEGACY) and name not in ("iso8859-1", "cp1252"):
                return name
    return None

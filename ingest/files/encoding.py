"""Bytes to text, however the file was saved."""

import codecs
import io
import re
from contextlib import suppress
from typing import Any

from ingest.errors import InputError
from ingest.files.streams import Stream

_WIDE = ["utf_16_le", "utf_16_be"]
_FOREIGN = ["cp1251", "cp932"]
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# A word in Shift-JIS or in Cyrillic, as in `ログイン` or `Сбой`. Western words have at most a few accents.
_FOREIGN_WORD = re.compile(
    rb"""(?: [\x81-\x9f] [\x40-\xfc] [\x81-\x9f\xe0-\xea] | [\x81-\xff]{4} )
        [\x40-\xff]*+""",
    re.VERBOSE,
)
_SHIFT_JIS_LEAD = re.compile(rb"[\x81-\x9f]")
_TELLING_LETTERS = 5
_ASCII = bytes(range(128))
# As in `<?xml version="1.0" encoding="gbk"?>` and `<meta charset=koi8-r>`.
_DECLARED = re.compile(rb"""<(?:\?xml|meta)\s[^<>]{0,200}?(?:encoding|charset)=["']?([\w-]{1,30})""", re.I)
_LEGACY = ("iso8859", "cp125", "cp9", "koi8", "shift_jis", "euc_", "gb", "big5")
_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x7fELF", b"SQLite format 3\0")
_CONTROL = bytes([*range(0x07), *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_SAMPLE_BYTES = 8192
_STRAY_BYTES = "bugkb-windows-1252"


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def detect_encoding(head: bytes) -> str | None:
    """The codec for a file that starts so, or None if it is not text."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    encoding = _unmarked_encoding(head)
    text = head[:_SAMPLE_BYTES].decode(encoding, "replace")
    utf8 = text.encode(errors="replace")  # Bytes translate many times faster.
    controls = len(utf8) - len(utf8.translate(None, _CONTROL))
    is_binary = head.startswith(_BINARY_STARTS) or controls > 2 + len(text) / 25
    return None if is_binary else encoding


def checked_encoding(name: str) -> str:
    """The codec that a user names."""
    try:
        b"\0\0\0\0".decode(name, "replace")
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; use a name such as utf-8, cp1251 or sjis") from None
    return "utf-8-sig" if (name := codecs.lookup(name).name) == "utf-8" else name


class TextReader:
    """A stream as text, with every kind of line end as "\\n". A byte-order mark outranks a named encoding."""

    def __init__(self, stream: Stream, named: str | None = None) -> None:
        head = stream.peek()
        encoding = named if named and not head.startswith(tuple(_MARKS)) else detect_encoding(head)
        if encoding is None:
            raise InputError(
                "is a binary file, not a bug report or export; if it is text, name its --encoding"
            )
        self._stream = stream
        self._named = named
        self._begin(encoding)
        self._undecided = encoding == "utf-8" and not named

    def _begin(self, encoding: str) -> None:
        decoder = codecs.getincrementaldecoder(encoding)(_error_handler(encoding))
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self.guessed = encoding if encoding in _FOREIGN and not self._named else None

    def read(self) -> str:
        """Some more text. It is empty only at the end."""
        while True:
            block = self._stream.read1()
            # An export may be plain English for its first thousand rows.
            if self._undecided and not block.isascii():
                encoding = _unmarked_encoding(block.replace(b"\0", b""))
                self._undecided = encoding == "utf-8" and not _is_mostly_utf8(block)
                if self._undecided:
                    self.guessed = "cp1252"
                elif "\ufffd" in block.replace("\ufffd".encode(), b"").decode(errors="replace")[1:-1]:
                    self.guessed = "a mixture of UTF-8 and cp1252"  # So a short Chinese text may look.
                if encoding != "utf-8":
                    state = self._decoder.getstate()
                    self._begin(encoding)
                    self._decoder.setstate(state)
            try:
                text = self._decoder.decode(block, final=not block)
            except UnicodeError as error:
                raise InputError(f"is not in the encoding {self._named}: {error}") from None
            if text or not block:
                return text


def decode(data: bytes, encoding: str) -> str:
    return data.decode(encoding, _error_handler(encoding)).replace("\r\n", "\n").replace("\r", "\n")


def decode_log(data: bytes, encoding: str) -> str:
    """A progress bar's carriage returns end no line, unless the log has no other line ends."""
    text = data.decode(encoding, _error_handler(encoding)).replace("\r\n", "\n")
    return text if "\n" in text else text.replace("\r", "\n")


def as_text(data: bytes) -> str | None:
    """Bytes as text, in whichever usual encoding; None for an archive or other binary data."""
    encoding = None if data[257:262] == b"ustar" else detect_encoding(data)
    return decode(data, encoding) if encoding else None


def _error_handler(encoding: str) -> str:
    """What is not UTF-8 is Windows-1252, which also serves for a file that mixes the two."""
    return _STRAY_BYTES if encoding.startswith("utf-8") else "replace"


def _unmarked_encoding(data: bytes) -> str:
    """UTF-8, which here takes in Windows-1252, unless the text is wide or in a foreign script.

    From an accent or a curly quote charset-normalizer guesses at random, so it is shown only foreign words.
    """
    start = data[:_SAMPLE_BYTES]
    if start.count(0) > len(start) / 4:
        sample = start[: min(256, len(start) // 2 * 2)]
        candidates = _WIDE
    elif data.isascii():
        return _declared(start) or "utf-8"
    elif _is_mostly_utf8(data):
        return "utf-8"
    elif declared := _declared(start):
        return declared
    else:
        sample = _foreign_words(data)
        candidates = _FOREIGN if _SHIFT_JIS_LEAD.search(sample) else _FOREIGN[:1]
    from charset_normalizer import from_bytes  # It is slow to import.

    best = from_bytes(sample, cp_isolation=candidates).best() if sample else None
    return best.encoding if best else "utf-8"


def _foreign_words(data: bytes) -> bytes:
    """Nothing, unless there are enough of them to tell by."""
    words = _FOREIGN_WORD.findall(data)
    letters = b"".join(words)
    are_most = 2 * len(letters.translate(None, _ASCII)) > len(data.translate(None, _ASCII))
    are_several = len(words) > 1 or _SHIFT_JIS_LEAD.search(letters)
    if not (are_most and are_several and len(set(letters)) >= _TELLING_LETTERS):
        return b""
    whole_words = words[:-1] if len(words) > 20 else words  # A block may end inside a character.
    return b" ".join(whole_words[:500])


def _is_mostly_utf8(head: bytes) -> bool:
    """Whether most bytes past ASCII are UTF-8. A head may be cut in a character, or hold stray bytes."""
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

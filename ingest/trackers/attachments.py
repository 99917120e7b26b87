"""From an attachment to its redacted signatures. The file itself is not kept."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import closing
from io import TextIOWrapper
from tempfile import TemporaryFile
from typing import IO, NamedTuple, cast

from ingest.errors import InputError, LimitError
from ingest.files.encoding import detect_encoding
from ingest.files.unpack import InputFile, Unpacker
from ingest.limits import MB
from ingest.logs import Scanner
from ingest.model import Problem, Signature
from ingest.redact import redact
from ingest.trackers.feed import Feed, RemoteFile

UNPACKED_TIMES_LIMIT = 10
"""An archive is read up to so many times the size limit."""
MOST_SIGNATURES = 500

_MEDIA = re.compile(r"image/|video/|audio/|font/|application/(?:pdf|msword|vnd\.(?:ms-|openxml|oasis))")
# The error messages in source code are not ones that the bug showed.
_NO_LOG = re.compile(
    r"\.(?:patch|diff|c|cc|cpp|h|hpp|cs|go|java|js|ts|py|rb|rs|kt|swift|m|sh|css"
    r"|jar|war|apk|ipa|class|exe|dll|so|rpm|deb|iso|dmg|msi|pcap|pcapng|dmp)$",
    re.IGNORECASE,
)
_BLOCK_CHARS = MB


class Scan(NamedTuple):
    signatures: list[Signature]
    secrets: int
    troubles: list[str]
    """Why parts of it were not read."""


def may_be_log(name: str, media_type: str | None = None) -> bool:
    kinds = (media_type, mimetypes.guess_type(name)[0])
    return not (_NO_LOG.search(name) or any(_MEDIA.match(kind or "") for kind in kinds))


def scan(feed: Feed, file: RemoteFile, most_bytes: int) -> Scan:
    """Raises LimitError for a file over the limit, and SyncError for one that cannot be had."""
    if (file.size or 0) > most_bytes:
        raise LimitError("is over the size limit")
    scanner = Scanner()
    troubles = []
    secrets = 0
    room = most_bytes * UNPACKED_TIMES_LIMIT
    with TemporaryFile() as content, closing(scanner):
        feed.download(file, content, most_bytes)
        for item in Unpacker(content, lambda _: None).files(file.name):
            if isinstance(item, Problem):
                troubles.append(str(item))
            elif item.name == file.name or may_be_log(item.name):
                # Redacted before it is scanned, since masks can cut a secret beyond recognition.
                with TemporaryFile() as redacted:
                    try:
                        for block in _blocks(item, room):
                            text, found = redact(feed.client.without_token(block.replace("\0", "")))
                            redacted.write(text.encode(errors="replace"))
                            room = room - len(block)
                            secrets = secrets + found
                    except InputError as error:
                        troubles.append(f"{item.name}: {error}")
                    redacted.seek(0)
                    scanner.feed(redacted, item.name)
            if room <= 0:
                read = round(most_bytes * UNPACKED_TIMES_LIMIT / MB, 3)
                troubles.append(f"{file.name}: only its first {read:g} MB were read")
                break
        return Scan(scanner.signatures()[:MOST_SIGNATURES], secrets, troubles)


def _blocks(item: InputFile, most_chars: int) -> Iterator[str]:
    """Whole lines of a text file, and nothing of a binary one."""
    encoding = detect_encoding(item.stream.peek())
    lines: list[str] = []
    try:
        size = 0
        text = encoding and TextIOWrapper(cast(IO[bytes], item.stream), encoding, "replace")
        while text and size < most_chars and (line := text.readline(_BLOCK_CHARS)):
            lines.append(line)
            size += len(line)
            if size // _BLOCK_CHARS > (size - len(line)) // _BLOCK_CHARS:
                yield "".join(lines)
                lines = []
    except InputError:
        yield "".join(lines)
        raise
    yield "".join(lines)

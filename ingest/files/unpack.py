"""Opens compressed files and archives, recognised by content, down to the plain files inside."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import IO, Any

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files import archives
from ingest.files.streams import Pull, Stream, spooled, zstd
from ingest.model import Problem

_DECOMPRESSORS: dict[re.Pattern[bytes], Callable[[Any], io.BufferedIOBase]] = {
    re.compile(rb"\x1f\x8b"): gzip.open,
    re.compile(rb"\xfd7zXZ\x00"): lzma.open,
    re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)"): bz2.open,
    re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"): zstd.ZstdFile,
}
_UNSUPPORTED = {b"7z\xbc\xaf\x27\x1c": "7-Zip", b"Rar!\x1a\x07": "RAR"}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_JUNK = frozenset((".git", ".hg", ".svn", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"))
# Counted for each member, so that millions of empty ones are a bomb too.
_MEMBER_COST = 4096


@dataclass(frozen=True)
class InputFile:
    name: str
    """The path, continued through any archives: `bundle.tar.gz/inner.zip/kubelet.log`."""
    stream: Stream
    """Valid until the next item. The first `peek` gives 128 KB, or the whole of a smaller file."""
    is_workbook: bool = False
    zip_name: str = ""
    """Of the innermost zip archive round it, which may be an office document."""


def is_junk(name: str) -> bool:
    """Whether version control, a file manager or an editor left it. `.openshift_install.log` is no junk."""
    return name in _JUNK or name.startswith(("._", ".~lock.", "~$")) or name.endswith(".swp")


class Unpacker:
    """Unpacks one given file, keeping count of how far it expands."""

    def __init__(self, file: IO[bytes], reach: Callable[[int], None]) -> None:
        self._file, self._reach = file, reach
        self.packed = self._unpacked = 0
        self._reported: InputError | None = None
        self._overflow: LimitError | None = None

    def files(self, name: str) -> Iterator[InputFile | Problem]:
        return self._open(name, self._pull_packed, depth=0)

    def _open(self, name: str, pull: Pull, depth: int) -> Iterator[InputFile | Problem]:
        stream = Stream(pull)
        try:
            inside = self._contents(name, stream, depth)
            if inside is None:
                yield InputFile(name, stream, stream.peek().startswith(_OLD_OFFICE))
                self._reported = stream.raised or self._reported
            elif depth >= limits.ARCHIVE_DEPTH:
                raise LimitError(f"archives are nested more than {limits.ARCHIVE_DEPTH} deep")
            else:
                yield from inside
        except InputError as error:
            # Damage surfaces again in every archive round it; once is enough.
            if error is not self._reported:
                self._reported = error
                yield Problem(name, None, str(error))

    def _contents(self, name: str, stream: Stream, depth: int) -> Iterator[InputFile | Problem] | None:
        head = stream.peek()
        for magic, decompressor in _DECOMPRESSORS.items():
            if magic.match(head):
                return self._open(name, self._counted(decompressor(stream).read1), depth + 1)
        if head.startswith(archives.ZIP_STARTS):
            return self._zip(name, stream, depth)
        if archives.is_tar(head):
            return self._members(name, archives.tar_members(stream), depth)
        for start, kind in _UNSUPPORTED.items():
            if head.startswith(start):
                raise InputError(f"is packed with {kind}, which is not supported; unpack it first")
        return None

    def _zip(self, name: str, stream: Stream, depth: int) -> Iterator[InputFile | Problem]:
        head = stream.peek()
        with spooled(stream) as file:
            archive = archives.open_zip(file)
            if (size := archives.workbook_size(archive, head)) is not None:
                self._spend(size)
                file.seek(0)
                yield InputFile(name, Stream(file.read), is_workbook=True)
            else:
                members = (
                    (path, pull and self._counted(pull)) for path, pull in archives.zip_members(archive)
                )
                for item in self._members(name, members, depth):
                    yield item if isinstance(item, Problem) else replace(item, zip_name=item.zip_name or name)

    def _members(self, archive: str, members: archives.Members, depth: int) -> Iterator[InputFile | Problem]:
        for name, content in members:
            self._spend(_MEMBER_COST)
            parts = [part for part in name.split("/") if part not in ("", ".")]
            if content and not any(map(is_junk, parts)):
                yield from self._open("/".join((archive, *parts)), content, depth + 1)

    def _pull_packed(self, size: int) -> bytes:
        data = self._file.read(size) or b""
        self.packed += len(data)
        self._reach(self.packed)
        return data

    def _counted(self, pull: Pull) -> Pull:
        def pull_counted(size: int) -> bytes:
            data = pull(size)
            self._spend(len(data))
            return data

        return pull_counted

    def _spend(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION_RATIO * self.packed):
            self._overflow = self._overflow or LimitError(
                f"expands to more than {limits.EXPANSION_RATIO} times its size; unpack it first"
            )
        if self._overflow:
            raise self._overflow

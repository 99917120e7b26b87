"""Opens compressed files and archives, recognised by content, down to the plain files inside."""

import bz2
import gzip
import io
import lzma
import re
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import IO, Any

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files.streams import CUT_OFF, Pull, Stream, spooled, zstd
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
# This much is counted for each member, so that millions of empty ones are a bomb too.
_MEMBER_COST = 4096


Members = Iterator[tuple[str, Pull | None]]
"""Each name with its content. Folders and links have none."""

ZIP_STARTS = (b"PK\3\4", b"PK\5\6")
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_ZIP_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError)
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""`zipfile` unpacks the other methods with no bound on memory."""
_DAMAGED_TAR = "the tar archive is damaged: a member's header is not valid"


@dataclass(frozen=True)
class InputFile:
    name: str
    """The path, continued through any archives: `bundle.tar.gz/inner.zip/kubelet.log`."""
    stream: Stream
    """It is valid until the next item. The first `peek` gives 128 KB, or the whole of a smaller file."""
    is_workbook: bool = False
    zip_name: str = ""
    """The name of the innermost zip archive round it, which may be an office document."""


def is_junk(name: str) -> bool:
    """Whether version control, a file manager or an editor left it. `.openshift_install.log` is no junk."""
    return name in _JUNK or name.startswith(("._", ".~lock.", "~$")) or name.endswith(".swp")


class Unpacker:
    """Unpacks one given file, keeping count of how far it expands."""

    def __init__(self, file: IO[bytes], reach: Callable[[int], None]) -> None:
        self._file = file
        self._reach = reach
        self.packed = 0
        self._unpacked = 0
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
        if head.startswith(ZIP_STARTS):
            return self._zip(name, stream, depth)
        if is_tar(head):
            return self._members(name, tar_members(stream), depth)
        for start, kind in _UNSUPPORTED.items():
            if head.startswith(start):
                raise InputError(f"is packed with {kind}, which is not supported; unpack it first")
        return None

    def _zip(self, name: str, stream: Stream, depth: int) -> Iterator[InputFile | Problem]:
        head = stream.peek()
        with spooled(stream) as file:
            archive = open_zip(file)
            if (size := workbook_size(archive, head)) is not None:
                self._spend(size)
                file.seek(0)
                yield InputFile(name, Stream(file.read), is_workbook=True)
            else:
                members = ((path, pull and self._counted(pull)) for path, pull in zip_members(archive))
                for item in self._members(name, members, depth):
                    yield item if isinstance(item, Problem) else replace(item, zip_name=item.zip_name or name)

    def _members(self, archive: str, members: Members, depth: int) -> Iterator[InputFile | Problem]:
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


class _TarStream(Stream):
    """`tarfile` reads only headers through `read`, and would take one of any size."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= limits.MEMBER_HEADER_BYTES:
            raise LimitError(f"a tar header is larger than {limits.MEMBER_HEADER_BYTES // limits.MB} MB")
        return super().read(size)


def is_tar(head: bytes) -> bool:
    with suppress(tarfile.HeaderError):
        return bool(tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace"))
    return False


def tar_members(stream: Stream) -> Members:
    """Contents are read from the stream itself, so that what precedes a cut is kept."""

    def pull_member(size: int) -> bytes:
        data: bytes = file.read1(min(size, end - file.tell()))
        if not data and file.tell() < end:
            raise cut_off
        return data

    file: Any = _TarStream(stream.read1)
    cut_off = InputError(CUT_OFF)  # The member and the archive raise this one, so it is reported once.
    end = 0
    try:
        archive: Any = tarfile.TarFile(fileobj=file, encoding="utf-8", errors="replace")
        while member := archive.next():
            archive.members.clear()  # The list would grow with the archive.
            # A sparse file comes without its holes.
            end = member.offset_data + sum(size for _, size in member.sparse or [(0, member.size)])
            yield member.name, pull_member if member.isreg() else None
    except InputError:
        raise
    except (tarfile.TarError, ValueError, IndexError, RecursionError):
        raise (InputError(_DAMAGED_TAR) if file.peek() else cut_off) from None
    # `tarfile` takes a cut or damaged header for the end. A true end is a whole block of zeros, or several.
    if file.tell() % tarfile.BLOCKSIZE or file.tell() < end + tarfile.BLOCKSIZE:
        raise cut_off
    if any(file.read(tarfile.BLOCKSIZE)):
        raise InputError(_DAMAGED_TAR)
    file.seek(sys.maxsize)  # An enclosing gzip checks its sum only at the end.


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except _ZIP_ERRORS:
        raise InputError(
            "the zip archive or workbook is cut off or damaged; download or copy it again"
        ) from None


def workbook_size(archive: zipfile.ZipFile, head: bytes) -> int | None:
    """The unpacked size, if the zip is an Excel or OpenDocument workbook."""
    names = {name.lower() for name in archive.namelist()}
    is_open_document = {"mimetype", "content.xml"} <= names and b"opendocument.text" not in head[:200]
    if is_open_document or names & {"xl/workbook.xml", "xl/workbook.bin"}:
        return sum(member.file_size for member in archive.infolist())
    return None


def zip_members(archive: zipfile.ZipFile) -> Members:
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if not member.flag_bits & _UTF8_NAME:
            with suppress(UnicodeError):  # Many programs write UTF-8 without saying so.
                name = name.encode("cp437").decode()
        yield name, None if name.endswith("/") else _zip_content(archive, member)


def _zip_content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Pull:
    opened: Any = cache(partial(archive.open, member))

    def pull(size: int) -> bytes:
        if member.flag_bits & _ENCRYPTED:
            raise InputError("is protected by a password; unpack it first")
        if (method := member.compress_type) not in _BOUNDED_METHODS:
            raise InputError(f"uses zip compression method {method}, which is not supported; unpack it first")
        try:
            return bytes(opened().read1(size))
        except _ZIP_ERRORS as error:
            reason = "the checksum is wrong" if "CRC" in str(error) else error
            raise InputError(f"the zip archive is damaged: {reason}") from None

    return pull

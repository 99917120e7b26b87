"""The regular files of tar and zip archives, as names and contents. Folders and links have no content."""

import mmap
import struct
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any, Self

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files.streams import CUT_OFF, Pull, Stream

Members = Iterator[tuple[str, Pull | None]]

ZIP_STARTS = (b"PK\3\4", b"PK\5\6")
_ZIP_HEADER = struct.Struct("<6xHH8xI4xHH")
_ENCRYPTED, _SIZE_FOLLOWS, _UTF8_NAME = 0x1, 0x8, 0x800
_BAD_DIRECTORY = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError)
_TAR_EXTENSIONS = b"xXgLK"


def is_tar(head: bytes) -> bool:
    with suppress(tarfile.HeaderError):
        return bool(tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace"))
    return False


class _TarHeader(tarfile.TarInfo):
    """`tarfile` takes a damaged header for the archive's end, and reads an extended one of any size."""

    @classmethod
    def fromtarfile(cls, archive: Any) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
            if isinstance(error, InputError | tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            archive.fileobj.peek()  # Raises if the header was only cut off.
            raise InputError("the tar archive is damaged: a member's header is not valid") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        if self.type in _TAR_EXTENSIONS and not 0 <= self.size <= limits.MEMBER_HEADER_BYTES:
            raise LimitError(f"a tar header is larger than {limits.MEMBER_HEADER_BYTES // limits.MB} MB")
        return super()._proc_member(archive)  # type: ignore[misc]


def tar_members(stream: Stream) -> Members:
    """Contents bypass `tarfile`, which loses what precedes a cut. A sparse file comes without its holes."""

    def pull_unless_ended(size: int) -> bytes:
        if not stream.peek():
            raise EOFError
        return stream.read1(size)

    def pull_member(size: int) -> bytes:
        return file.read1(min(size, end - file.tell())) if file.tell() < end else b""

    file: Any = Stream(pull_unless_ended)
    archive: Any = tarfile.TarFile(fileobj=file, tarinfo=_TarHeader, encoding="utf-8", errors="replace")
    while member := archive.next():
        archive.members.clear()
        end = member.offset_data + sum(size for _, size in member.sparse or [(0, member.size)])
        yield member.name, pull_member if member.isreg() else None
    stream.seek(sys.maxsize)  # An enclosing gzip checks its sum only at the end.


def workbook_size(file: IO[bytes]) -> int | None:
    """The unpacked size, if the zip is an Excel or OpenDocument workbook."""
    with suppress(*_BAD_DIRECTORY):
        members = zipfile.ZipFile(file).infolist()
        names = {member.filename.lower() for member in members}
        file.seek(0)
        is_open_document = {"mimetype", "content.xml"} <= names and b"opendocument.text" not in file.read(200)
        if is_open_document or not names.isdisjoint(("xl/workbook.xml", "xl/workbook.bin")):
            return sum(member.file_size for member in members)
    return None


def zip_members(file: IO[bytes]) -> Members:
    try:
        archive = zipfile.ZipFile(file)
    except _BAD_DIRECTORY:
        yield from _zip_without_directory(file)
        return
    for member in archive.infolist():
        yield _zip_member(member, partial(archive.open, member))


def _zip_member(member: zipfile.ZipInfo, open_member: Callable[[], Any]) -> tuple[str, Pull | None]:
    name = member.filename.replace("\\", "/")
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    opened = cache(open_member)

    def pull(size: int) -> bytes:
        if member.flag_bits & _ENCRYPTED:
            raise InputError("is protected by a password; unpack it first")
        if (method := member.compress_type) == zipfile.ZIP_BZIP2:
            # `zipfile` unpacks this with no bound on memory. As stored, it is one more bzip2 file.
            member.compress_type, member.file_size = zipfile.ZIP_STORED, member.compress_size
            with suppress(AttributeError):
                del member.CRC
        elif method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"uses zip compression method {method}, which is not supported; unpack it first")
        try:
            return bytes(opened().read1(size))
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
            reason = "the checksum is wrong" if "CRC" in str(error) else error
            raise InputError(f"the zip archive is damaged: {reason}") from None

    return name, None if name.endswith("/") else pull


def _zip_without_directory(file: IO[bytes]) -> Members:
    """`zipfile` needs the directory at the end, which a cut-off download lacks."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = 0
        while 0 <= at <= len(data) - _ZIP_HEADER.size:
            flags, method, size, name_size, extra_size = _ZIP_HEADER.unpack_from(data, at)
            name_at = at + _ZIP_HEADER.size
            start = name_at + name_size + extra_size
            if flags & _SIZE_FOLLOWS or size == 2**32 - 1:
                size = _size_in_descriptor(data, start)
            member = zipfile.ZipInfo(data[name_at : name_at + name_size].decode(errors="replace"))
            member.flag_bits, member.compress_type = flags | _UTF8_NAME, method
            member.compress_size, member.file_size = size, 2**63
            file.seek(start)
            yield _zip_member(member, partial(zipfile.ZipExtFile, file, "r", member))
            if start + size > len(data):
                return  # Reading that member has reported the cut.
            at = data.find(ZIP_STARTS[0], start + size)
    raise InputError(CUT_OFF)


def _size_in_descriptor(data: mmap.mmap, start: int) -> int:
    at = start - 1
    while (at := data.find(b"PK\7\x08", at + 1)) >= 0:
        if int.from_bytes(data[at + 8 : at + 12], "little") == at - start:
            return at - start
    return len(data)

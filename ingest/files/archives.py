"""The regular files of tar and zip archives, as names and contents. Folders and links have no content."""

import sys
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from typing import IO, Any

from ingest import limits
from ingest.errors import InputError, LimitError
from ingest.files.streams import CUT_OFF, Pull, Stream

Members = Iterator[tuple[str, Pull | None]]

ZIP_STARTS = (b"PK\3\4", b"PK\5\6")
_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_ZIP_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, OSError)
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""`zipfile` unpacks the other methods with no bound on memory."""
_DAMAGED_TAR = "the tar archive is damaged: a member's header is not valid"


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

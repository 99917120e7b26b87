"""Folders, streams and archives as a sequence of named files."""

import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import zipfile
import zlib

import pytest

from ingest import limits
from ingest.errors import InputError
from ingest.files import walk
from ingest.files.streams import BUFFER_BYTES, zstd
from ingest.model import Problem
from ingest.redact import redact

NOISE = random.Random(1).randbytes(300_000)
MEMBERS = {"a.txt": b"first", "deep/" * 30 + "né.txt": NOISE, "empty": b""}


class Pipe(io.BytesIO):
    """Makes zipfile put each size after its data, as programs that write to a pipe do."""

    def seek(self, *_):
        raise OSError


def zipped(members, method=zipfile.ZIP_DEFLATED, file=io.BytesIO, zip64=False):
    with zipfile.ZipFile(buffer := file(), "w", method) as archive:
        for name, content in members.items():
            with archive.open(name, "w", force_zip64=zip64) as member:
                member.write(content)
    return buffer.getvalue()


def tarred(members, format=tarfile.PAX_FORMAT, links=()):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=format) as archive:
        for kind, target in links:
            link = tarfile.TarInfo("link")
            link.type, link.linkname = kind, target
            archive.addfile(link)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def contents(*sources):
    """Each file's bytes, or the cause of its refusal, by name."""
    found = {}
    for item in walk(io.BytesIO(s) if isinstance(s, bytes) else s for s in sources):
        name = (item.file if isinstance(item, Problem) else item.name).removeprefix("stream/")
        try:
            found[name] = item.cause if isinstance(item, Problem) else item.stream.read()
        except InputError as error:
            found[name] = str(error)
    return found


def causes(*sources):
    return " ".join(value for value in contents(*sources).values() if isinstance(value, str))


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("file", [io.BytesIO, Pipe])
@pytest.mark.parametrize("zip64", [False, True])
def test_zip(method, file, zip64):
    data = zipped(MEMBERS, method, file, zip64)
    assert contents(data) == MEMBERS
    assert [item.name for item in walk([io.BytesIO(data)])] == [f"stream/{name}" for name in MEMBERS]


@pytest.mark.parametrize("format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_tar(format, compress):
    assert contents(compress(tarred(MEMBERS, format))) == MEMBERS


def test_archives_within_archives():
    data = gzip.compress(tarred({"inner.zip": zipped({"log.gz": gzip.compress(b"text")}), "last": b"end"}))
    assert contents(data) == {"inner.zip/log.gz": b"text", "last": b"end"}


def test_links_in_archives_are_not_followed_and_nothing_is_written(tmp_path, monkeypatch):
    (outside := tmp_path / "outside").write_text("not for reading")
    monkeypatch.chdir(tmp_path)
    links = [(tarfile.SYMTYPE, str(outside)), (tarfile.LNKTYPE, str(outside))]
    assert contents(tarred({"a": b"text"}, links=links)) == {"a": b"text"}
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    assert contents(zipped({link: bytes(outside)})) == {"link": bytes(outside)}
    assert list(tmp_path.iterdir()) == [outside]


@pytest.mark.parametrize(
    "pack",
    [
        tarred,
        lambda members: gzip.compress(tarred(members)),
    ],
)
def test_a_cut_off_archive_gives_its_first_files_and_says_so_once(pack):
    data = pack(MEMBERS)[:200_000]
    assert contents(data)["a.txt"] == b"first"
    assert causes(data).count("cut off") == 1


@pytest.mark.parametrize("size", [1024, 1100, 1536, 1540, 2048])
def test_a_tar_that_is_cut_anywhere_says_so(size):
    data = tarred({"a": b"first", "b": b"second"})[:size]
    assert (contents(data)["a"], causes(data).count("cut off")) == (b"first", 1)


def test_a_damaged_tar_header_is_not_taken_for_the_end():
    found = contents(tarred({"a": b"first", "bbb": b"second"}).replace(b"bbb", b"ccc"))
    assert (found["a"], "damaged" in found["stream"]) == (b"first", True)


def test_a_damaged_zip_member_spoils_only_itself():
    found = contents(zipped({"a": b"first", "b": b"second"}, zipfile.ZIP_STORED).replace(b"first", b"fyrst"))
    assert found["b"] == b"second"
    assert "checksum" in found["a"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"7z\xbc\xaf\x27\x1c....", "7-Zip"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 40, "damaged"),
        (zstd.compress(NOISE)[:-5], "cut off"),
        (zipped(MEMBERS)[:200_000], "cut off"),
        (zipped({"a": b"text"}, zipfile.ZIP_BZIP2), "compression method 12"),
        (zipped({"a": b"text"}, zipfile.ZIP_LZMA), "compression method 14"),
        (zipped({"a": b"text"}).replace(b"\x14\0\0\0\x08", b"\x14\0\1\0\x08"), "password"),
        (tarred({"é": b""})[:1024] + bytes(1024), "damaged"),
        (gzip.compress(b"text")[:10] + b"\xff" * 40, "damaged"),
        (tarred({"n" * (limits.MEMBER_HEADER_BYTES + 1): b""}), "header is larger"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_unpacked_is_refused_with_its_cause(data, cause):
    assert cause in causes(data)


def test_gzip_members_are_joined_whatever_zeros_pad_them():
    data = gzip.compress(NOISE) + gzip.compress(b"") + bytes(70_000) + gzip.compress(bytes(10**6)) + bytes(9)
    assert contents(data) == {"stream": NOISE + bytes(10**6)}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:-8] + bytes(8), "damaged"),
        (lambda data: data + b"not gzip", "damaged"),
        (lambda data: data[:-3], "cut off"),
    ],
)
def test_gzip_gives_all_that_precedes_damage(spoil, cause):
    files = walk([io.BytesIO(spoil(gzip.compress(NOISE)))])
    stream = next(files).stream
    assert stream.read(len(NOISE)) == NOISE
    with pytest.raises(InputError, match=cause):
        stream.read()


def test_gzip_gives_what_precedes_the_damaged_block():
    packer = zlib.compressobj(wbits=31)
    sound = packer.compress(NOISE + bytes(10**6)) + packer.flush(zlib.Z_FULL_FLUSH)
    files = walk([io.BytesIO(sound + b"\xff" * 99)])
    stream = next(files).stream
    assert stream.read(10**7).startswith(NOISE + bytes(10**6 - BUFFER_BYTES))
    with pytest.raises(InputError, match="damaged"):
        stream.read()


def test_a_missing_address_keeps_the_slashes_by_which_its_password_is_found():
    [problem] = walk(["ftp://ann:hunter22@example.com/bugs.json"])
    assert redact(problem.file)[0] == "ftp://REDACTED@example.com/bugs.json"


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_nesting_limit(compress):
    data = b"text"
    for _ in range(limits.ARCHIVE_DEPTH):
        data = compress(data)
    assert contents(data) == {"stream": b"text"}
    assert "nested more than" in causes(compress(data))


@pytest.mark.parametrize(
    "pack",
    [
        bz2.compress,
        zstd.compress,
        lambda data: zipped({"a": data}),
    ],
)
def test_expansion_limit(monkeypatch, pack):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 100_000)
    assert causes(pack(NOISE)) == ""
    assert causes(pack(bytes(3_000_000))).count("expands to more than") == 1


def test_a_folder_in_order_without_junk_pipes_or_loops(tmp_path):
    for name in ("b/z.txt", "a.txt", ".install.log", ".git/config", ".DS_Store", "notes.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("text")
    (tmp_path / ".bugkbignore").write_text("*.md\r\n")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    assert list(contents(tmp_path)) == [str(tmp_path / name) for name in (".install.log", "a.txt", "b/z.txt")]
    assert list(contents(tmp_path / "notes.md").values()) == [b"text"]


def test_what_is_no_file_is_refused_with_its_cause(tmp_path):
    assert causes(tmp_path / "missing") == "no such file or folder"
    assert causes(tmp_path) == "the folder holds no files"
    assert "bugkb sync" in causes("https://bugs.example.com/1")


def test_progress_rises_to_the_total(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(NOISE)
    told = []
    list(walk([tmp_path], lambda *state: told.append(state)))
    assert told == sorted(told)
    assert told[-1] == (2 * len(NOISE), 2 * len(NOISE))

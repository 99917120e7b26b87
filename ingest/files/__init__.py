"""Files, folders, pipes and archives as one sequence of named streams."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO

from ingest.files.unpack import InputFile, Unpacker, is_junk
from ingest.model import Problem

__all__ = ["ByteProgress", "FileSource", "InputFile", "walk"]

_IGNORE_FILE = ".bugkbignore"

FileSource = str | os.PathLike[str] | BinaryIO
ByteProgress = Callable[[int, int | None], None]
"""Is told the bytes of the given files consumed so far, and their total unless one is a pipe."""


@dataclass(frozen=True)
class _GivenFile:
    name: str
    source: Path | BinaryIO
    size: int | None


def walk(paths: Iterable[FileSource], progress: ByteProgress | None = None) -> Iterator[InputFile | Problem]:
    """Every plain file in the given files, folders, streams and archives. "-" is standard input."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    found = [item for path in paths for item in _find(path)]
    sizes = [item.size for item in found if isinstance(item, _GivenFile)]
    total = None if None in sizes else sum(filter(None, sizes))
    done = 0

    def reach(position: int) -> None:
        if progress:
            progress(done + position if total is None else min(done + position, total), total)

    for item in found:
        if isinstance(item, Problem):
            yield item
            continue
        try:
            opened = item.source.open("rb", 0) if isinstance(item.source, Path) else nullcontext(item.source)
        except OSError as error:
            yield _unreadable(item.name, error)
            continue
        with opened as file:
            yield from (unpacker := Unpacker(file, reach)).files(item.name)
        done += max(item.size or 0, unpacker.packed)
        reach(0)


def _find(source: FileSource) -> Iterator[_GivenFile | Problem]:
    if source == "-":
        if sys.stdin is None:
            yield Problem("standard input", None, "is closed")
        else:
            yield _GivenFile("standard input", sys.stdin.buffer, None)
    elif isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if name.startswith(("http://", "https://")):
            yield Problem(name, None, "is a web address, not a file; save the page, or use `bugkb sync`")
        elif not name or "\0" in name:
            yield Problem(repr(name), None, "is not a file name")
        else:
            yield from list(_search(name)) or [Problem(name, None, "the folder holds no files")]
    else:
        label = getattr(source, "name", None)
        yield _GivenFile(label if isinstance(label, str) else "stream", source, None)


def _search(given: str) -> Iterator[_GivenFile | Problem]:
    root = Path(given)
    pending = [root]
    visited: set[tuple[int, int]] = set()
    while pending:
        path = pending.pop()
        # Path drops a slash of "://", and a password in such an address would then escape redaction.
        name = os.fsencode(given if path is root and "://" in given else path).decode(errors="replace")
        try:
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                yield _GivenFile(name, path, status.st_size)
            elif not stat.S_ISDIR(status.st_mode):
                if path is root:  # A pipe that nobody named might block for ever.
                    yield _GivenFile(name, path, None)
            elif (identity := (status.st_dev, status.st_ino)) not in visited:
                visited.add(identity)
                pending += sorted(_wanted_children(path), reverse=True)
        except OSError as error:
            yield _unreadable(name, error)


def _wanted_children(folder: Path) -> Iterator[Path]:
    patterns = [_IGNORE_FILE]
    if (listing := folder / _IGNORE_FILE).is_file():
        patterns += map(str.strip, listing.read_text(encoding="utf-8-sig", errors="replace").splitlines())
    for child in folder.iterdir():
        if not is_junk(child.name) and not any(fnmatch(child.name, pattern) for pattern in patterns):
            yield child


def _unreadable(name: str, error: OSError) -> Problem:
    missing = isinstance(error, FileNotFoundError)
    return Problem(name, None, "no such file or folder" if missing else f"cannot be read: {error.strerror}")

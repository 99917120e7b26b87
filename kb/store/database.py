"""Opening the file, and transactions on it from any thread."""

import logging
import os
import shutil
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection as Connection
from tempfile import mkdtemp

from ingest.state import SQL_FUNCTIONS
from kb.errors import BusyError, DatabaseError
from kb.store import repair
from kb.store.migrations import APPLICATION_ID, FORMAT_VERSION, migrate, pending
from kb.store.sql import get_setting, set_setting

WAIT_SECONDS = 60.0
"""How long a writer waits for another."""

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0  # SQLite's own waiting is deaf to Ctrl-C.
_READER_SECONDS = 10.0
_VERIFY_BEFORE_WRITING_BYTES = 128 * 1024 * 1024
_DAMAGED = "is damaged ({}); restore it from a copy, or ingest into a new file"
_HOLDS_DELETED_TEXT = "holds_deleted_text"

Rework = Callable[[Connection], object]
"""Redacts, reads and indexes every bug again, which ends the migration of an older file."""


def note_deleted_text(connection: Connection) -> None:
    """Have the next checkpoint wipe the free pages, even if it is that of a later command."""
    set_setting(connection, _HOLDS_DELETED_TEXT, True)


class Database:
    """Lends each transaction a connection of its own, so that threads never share one.

    No transaction sees an older format: a write migrates the file, and a read migrates a temporary copy.
    """

    def __init__(self, path: Path, rework: Rework, *, read_only: bool, create: bool) -> None:
        if str(path) == ":memory:":
            raise DatabaseError(
                '":memory:" is not supported: a knowledge base is a file, if only a temporary one'
            )
        if "\0" in str(path):
            raise DatabaseError(f"{str(path)!r} is not a file name")
        self.path = path
        self.read_only = read_only
        self._file = Path(os.path.realpath(path))
        self._uri = self._file.as_uri()
        self._options = "mode=ro" if read_only else "mode=rw"
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._closed = False
        self._verified = False
        self._rework = rework
        self._copy: _MigratedCopy | None = None
        self._copying = threading.Lock()
        try:
            exists = self._file.exists()
        except OSError as error:
            raise DatabaseError(f"{path} cannot be opened: {error.strerror}") from error
        if not exists and (read_only or not create):
            raise DatabaseError(f"{path} does not exist; `bugkb ingest` or `bugkb sync` creates it")
        with self._explained():
            if not exists:
                self._create()
            self._admit(may_initialise=create and not read_only)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view, whatever is written meanwhile."""
        with self._borrowed() as connection:
            connection.execute("BEGIN")
            if not pending(connection):
                yield connection
                return
        with self._migrated_copy().reading() as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All of it is stored, or none."""
        self.require_writable()
        with self._borrowed() as connection:
            self._in_turn(connection, "BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def rewriting(self) -> Iterator[Connection]:
        """As `writing`, for a caller that reworks every bug, and so finishes any migration itself."""
        self._verify()
        with self._borrowed() as connection:
            self._in_turn(connection, "BEGIN IMMEDIATE")
            if pending(connection):
                migrate(connection)
            note_deleted_text(connection)
            yield connection
            connection.execute("COMMIT")

    def require_writable(self) -> None:
        """Refuse a file that cannot be written, and migrate an older one."""
        self._verify()
        if self.is_older():
            _log.warning("migrating %s to format %s", self.path, FORMAT_VERSION)
            with self.rewriting() as connection:
                self._rework(connection)
            self.checkpoint()

    def is_older(self) -> bool:
        with self._borrowed() as connection:
            return bool(pending(connection))

    def stored_format(self) -> int:
        with self._borrowed() as connection:
            return int(connection.execute("PRAGMA user_version").fetchone()[0])

    def readable_file(self) -> Path:
        """The file that `reading` reads."""
        return self._migrated_copy()._file if self.is_older() else self.path

    def checkpoint(self) -> None:
        """Move the write-ahead log into the file, so that a copy of the one file is complete.

        If another process is in the way for too long, the next write catches up.
        """
        with self._borrowed() as connection:
            holds_deleted_text = get_setting(connection, _HOLDS_DELETED_TEXT)
        if holds_deleted_text:
            if not self._wipe():
                _log.warning("%s is in use, so deleted text stays in it until the next write", self.path)
        elif not self._empty_log():
            _log.warning("%s is in use, so its latest changes are still in its -wal file", self.path)

    def wipe_free_pages(self) -> None:
        """Rewrite the file, so that nothing that was deleted can be read from it."""
        if not self._wipe():
            raise BusyError(f"{self.path} is in use, so deleted text is still in the file; run this again")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()
        if copy := self._copy:
            copy.close()

    def _verify(self) -> None:
        if self.read_only:
            raise DatabaseError(f"{self.path} was opened read-only")
        if self._verified:
            return
        with self._borrowed() as connection:
            # SQLite notices damage only in the pages that it touches. A large file is left to `check`.
            if self._file.stat().st_size <= _VERIFY_BEFORE_WRITING_BYTES:
                (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
                if finding != "ok":
                    raise DatabaseError(f"{self.path} {_DAMAGED.format(finding.splitlines()[-1])}")
        self._verified = True

    def _empty_log(self) -> bool:
        """False if another process was in the way for too long."""
        deadline = time.monotonic() + _READER_SECONDS
        with self._borrowed() as connection, _polling(connection):
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)
        return True

    def _wipe(self) -> bool:
        """False if another process was in the way for too long. The wipe is then still owed."""
        with self.writing() as connection:
            note_deleted_text(connection)
            repair.drop_deleted_words(connection)
        with self._borrowed() as connection:
            self._in_turn(connection, "VACUUM")
        if not self._empty_log():
            return False
        with self.writing() as connection:
            set_setting(connection, _HOLDS_DELETED_TEXT, False)
        self._empty_log()
        return True

    def _migrated_copy(self) -> "Database":
        """Made again once an earlier release has written to the file."""
        with self._copying:
            stamp = _stamp(self._file)
            if self._copy is None or self._copy.stamp != stamp:
                _log.warning("%s has an older format, so a temporary copy is migrated to read it", self.path)
                with self._borrowed() as connection:
                    self._copy = _MigratedCopy(self, connection, stamp)
            return self._copy

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        with self._explained():
            with self._lock:
                if self._closed:
                    raise DatabaseError(f"{self.path} has been closed")
                connection = self._idle.pop() if self._idle else self._connect(self._options)
            try:
                yield connection
            finally:
                connection.rollback()
                with self._lock:
                    self._idle.append(connection)
                if self._closed:
                    self.close()

    def _connect(self, options: str) -> Connection:
        connection = sqlite3.connect(
            f"{self._uri}?{options}",
            uri=True,
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            for name, function in SQL_FUNCTIONS.items():
                connection.create_function(name, 2, function, deterministic=True)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA cache_size = -100000")
            # Safe in WAL mode, and the checkpoint that ends each command syncs.
            connection.execute("PRAGMA synchronous = NORMAL")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _in_turn(self, connection: Connection, statement: str) -> None:
        """Run a statement that needs the write lock, once any other writer has given it up."""
        deadline = time.monotonic() + WAIT_SECONDS
        told = False
        with _polling(connection):
            while True:
                try:
                    connection.execute(statement)
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                if not told:
                    _log.warning("waiting for another writer of %s", self.path)
                    told = True

    def _create(self) -> None:
        """Build the file under another name, so that an interruption leaves no half-made database."""
        file = self._file
        if not file.parent.is_dir():
            raise DatabaseError(f"cannot create {self.path}: the folder {self.path.parent} does not exist")
        draft = file.with_name(f".bugkb-{os.getpid()}-{threading.get_ident()}.new")
        try:
            _initialise(sqlite3.connect(draft, isolation_level=None))
            # SQLite would replay the log of a deleted database into the new one.
            for leftover in (Path(f"{file}-wal"), Path(f"{file}-shm")):
                if leftover.exists() and not file.exists():
                    leftover.unlink(missing_ok=True)
            try:
                os.link(draft, file)
            except OSError:  # Another process was first, or the file system has no hard links.
                if not file.exists():
                    draft.rename(file)
        except OSError as error:
            raise DatabaseError(f"cannot create {self.path}: {error.strerror}") from error
        finally:
            with suppress(OSError):
                draft.unlink()

    def _admit(self, may_initialise: bool) -> None:
        """Refuse, untouched, a file that is not ours, and fill an empty one."""
        if self._file.is_dir():
            raise DatabaseError(f"{self.path} is a folder, not a database")
        try:
            application, version, tables = self._identify("mode=ro")
        except sqlite3.OperationalError as error:
            if os.access(self._file.parent, os.W_OK) or error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise
            # SQLite cannot make its shared-memory file here, and nobody can be writing.
            self._options = "immutable=1&mode=ro"
            application, version, tables = self._identify(self._options)
        if application != APPLICATION_ID and (application or tables):
            raise DatabaseError(f"{self.path} is another program's SQLite database, not a bugkb one")
        if not tables and not may_initialise:
            raise DatabaseError(f"{self.path} is empty; `bugkb ingest` or `bugkb sync` fills it")
        if version > FORMAT_VERSION:
            raise DatabaseError(
                f"{self.path} has format {version}, from a newer bugkb; this release reads up to"
                f" format {FORMAT_VERSION}. Upgrade bugkb"
            )
        if not tables:
            _initialise(self._connect("mode=rw"))

    def _identify(self, options: str) -> list[int]:
        with closing(self._connect(options)) as connection:
            queries = "PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master"
            connection.execute("BEGIN")
            return [connection.execute(query).fetchone()[0] for query in queries]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn what SQLite says about the file into an error that names the cause."""
        try:
            yield
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise BusyError(f"{self.path} is being written by another process; try again") from error
            causes = {
                sqlite3.SQLITE_NOTADB: "is not an SQLite database, or its header is damaged",
                sqlite3.SQLITE_CORRUPT: _DAMAGED.format(error),
                sqlite3.SQLITE_FULL: "cannot grow: the disk is full. Free some space and run this again",
                sqlite3.SQLITE_IOERR: f"cannot be read or written ({error}); is the disk full?",
                sqlite3.SQLITE_READONLY: "cannot be written: the file or its folder is read-only",
                sqlite3.SQLITE_CANTOPEN: "cannot be opened; check the permissions of the file and its folder",
            }
            if str(error).startswith(("no such table", "Could not decode")):
                code = sqlite3.SQLITE_CORRUPT
            if code not in causes:
                raise
            raise DatabaseError(f"{self.path} {causes[code]}") from error


class _MigratedCopy(Database):
    """An older file in today's format, in a folder that only this user can read and that goes with it."""

    def __init__(self, original: Database, source: Connection, stamp: list[tuple[int, int]]) -> None:
        self.stamp = stamp
        try:
            folder = mkdtemp(prefix="bugkb-")
        except OSError as error:
            raise DatabaseError(f"cannot make a temporary copy of {original.path}: {error}") from error
        self._remove_folder = weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        file = Path(folder) / original.path.name
        with closing(sqlite3.connect(file)) as target:
            source.backup(target)
        super().__init__(file, original._rework, read_only=False, create=False)
        self.path = Path(f"the temporary copy of {original.path}")  # As errors name it.
        with self.rewriting() as connection:
            self._rework(connection)
            # No real file has this generation, so nothing that is cached of the copy passes for a file's.
            set_setting(connection, "generation", -time.time_ns())
        self.wipe_free_pages()

    def close(self) -> None:
        super().close()
        self._remove_folder()


def _stamp(file: Path) -> list[tuple[int, int]]:
    """Changes with every write. A mere reader may leave an empty log."""
    stamp = []
    for part in (file, Path(f"{file}-wal")):
        with suppress(OSError):
            if (status := part.stat()).st_size:
                stamp.append((status.st_mtime_ns, status.st_size))
    return stamp


@contextmanager
def _polling(connection: Connection) -> Iterator[None]:
    connection.execute(f"PRAGMA busy_timeout = {_POLL_SECONDS * 1000:.0f}")
    try:
        yield
    finally:
        connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}")


def _initialise(connection: Connection) -> None:
    with closing(connection):
        connection.executescript("PRAGMA page_size = 8192; BEGIN IMMEDIATE")
        migrate(connection)
        connection.executescript("PRAGMA journal_mode = WAL")  # Commits first.

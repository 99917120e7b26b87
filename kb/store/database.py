"""Opening the file, and transactions on it from any thread."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection as Connection

from ingest.state import SQL_FUNCTIONS
from kb.errors import BusyError, DatabaseError
from kb.store.format import APPLICATION_ID
from kb.store.migrations import FORMAT_VERSION, begin_reading, migrate, pending

WAIT_SECONDS = 60.0
"""How long a writer waits for another."""

_log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0  # SQLite's own waiting is deaf to Ctrl-C.
_READER_SECONDS = 10.0
_VERIFY_BEFORE_WRITING_BYTES = 128 * 1024 * 1024
_DAMAGED = "is damaged ({}); restore it from a copy, or ingest into a new file"


class Database:
    """Lends each transaction a connection of its own, so that threads never share one."""

    def __init__(self, path: Path, *, read_only: bool, create: bool) -> None:
        if str(path) == ":memory:":
            raise DatabaseError(
                '":memory:" is not supported: a knowledge base is a file, if only a temporary one'
            )
        if "\0" in str(path):
            raise DatabaseError(f"{str(path)!r} is not a file name")
        self.path, self.read_only = path, read_only
        self._file = Path(os.path.realpath(path))
        self._uri = self._file.as_uri()
        self._options = "mode=ro" if read_only else "mode=rw"
        self._idle: list[Connection] = []
        self._lock = threading.Lock()
        self._closed = self._verified = False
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
            begin_reading(connection)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All of it is stored, or none, and with it the migration of an older file."""
        self.require_writable()
        with self._borrowed() as connection:
            self._in_turn(connection, "BEGIN IMMEDIATE")
            if pending(connection):
                migrate(connection)
            yield connection
            connection.execute("COMMIT")

    def require_writable(self) -> None:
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

    def checkpoint(self) -> bool:
        """Move the write-ahead log into the file, so that a copy of the one file is complete.

        False if another process was in the way for too long. The next write catches up.
        """
        deadline = time.monotonic() + _READER_SECONDS
        with self._borrowed() as connection, _polling(connection):
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    _log.warning("%s is in use, so its latest changes are still in its -wal file", self.path)
                    return False
                time.sleep(0.05)
        return True

    def wipe_free_pages(self) -> None:
        """Rewrite the file, so that nothing that was deleted can be read from it."""
        with self._borrowed() as connection:
            self._in_turn(connection, "VACUUM")
        if not self.checkpoint():
            raise BusyError(f"{self.path} is in use, so deleted text is still in the file; run this again")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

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
        deadline, told = time.monotonic() + WAIT_SECONDS, False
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
        if self.path.is_dir():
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

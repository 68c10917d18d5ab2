"""One connection to the contest's SQLite file: statements, transactions and the lock that all writers share."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mdp_core.errors import UserError

FILE = "contest.sqlite"
WRITE_LOCK = "store.lock"
WAIT = 30  # seconds, for another program to finish with the store


class StoreError(UserError):
    """The store could not be read or written, as on a full disk."""


class CorruptStoreError(StoreError):
    """SQLite found that a part of the file is damaged."""


class Database:
    """A connection. Commands, the server, its worker and the board each have their own.

    SQLite 3.7.0 to 3.51.2 can lose a commit if one connection checkpoints its write-ahead log while another
    writes (the "WAL-reset bug"). Checkpoints happen inside commits, so every write holds one file lock until its
    commit has returned, and no two of them overlap.
    """

    def __init__(self, path: Path, lock: FileLock | None = None) -> None:
        """`lock` is the folder's write lock, if the caller holds it already."""
        self.path = path
        self._lock = lock or write_lock(path.parent)
        self._is_writing = False
        with self._explaining_errors():
            try:
                self._connection = _connect(path, "NORMAL")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_IOERR_SHMOPEN, sqlite3.SQLITE_IOERR_SHMSIZE):
                    raise
                # A full disk has no room for the WAL's shared index. A connection that is alone needs none.
                self._connection = _connect(path, "EXCLUSIVE")

    def close(self) -> None:
        self._connection.close()

    @property
    def most_values(self) -> int:
        """How many values one statement may have."""
        return self._connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)

    def rows(self, query: str, *values: object) -> list[Any]:
        try:
            return self._connection.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def write(self, statement: str, *values: object) -> int:
        """Runs a statement that changes the store. Returns the number of the row that it inserted, if any."""
        with nullcontext() if self._is_writing else self.locked(), self._explaining_errors():
            return self._connection.execute(statement, values).lastrowid or 0

    def define(self, name: str, function: Callable[..., int]) -> None:
        """Lets this connection's statements call the function."""
        self._connection.create_function(name, -1, function, deterministic=True)

    def write_all(self, statements: Sequence[str]) -> None:
        with self.writing():
            for statement in statements:
                self.write(statement)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's changes are kept, or none. Inside another such block, it is a part of that one."""
        if self._is_writing:  # taking the lock again would cost more than a statement does
            yield
            return
        with self.locked(), self._transaction("BEGIN IMMEDIATE"):
            self._is_writing = True
            try:
                yield
            finally:
                self._is_writing = False

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The block sees the store as it was at one moment. It must not write."""
        is_outermost = not self._connection.in_transaction
        with self._transaction("BEGIN"):
            yield
            if is_outermost:
                self._connection.rollback()  # a commit would fail if the block has met a damaged row

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps every other writer out."""
        with holding(self._lock):
            yield

    def wait_at_most(self, seconds: float) -> None:
        """Sets how long a statement waits for another program's transaction."""
        self.rows(f"PRAGMA busy_timeout = {int(1000 * seconds)}")

    def copy_into(self, other: "Database") -> None:
        """Copies the store as it is at one moment, while others go on writing."""
        with self._explaining_errors():
            self._connection.backup(other._connection)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.rows(begin)
        with self._explaining_errors(), self._connection:
            yield

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _explained(self, error: sqlite3.DatabaseError) -> StoreError:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)  # text that is not UTF-8 has no code
        if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return CorruptStoreError(f"{self.path} is damaged: {error}. `contest restore` goes back to a backup.")
        return StoreError(f"The store {self.path} cannot be used: {error}.")


def _connect(path: Path, locking_mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=WAIT, isolation_level=None, check_same_thread=False)
    try:
        connection.execute(f"PRAGMA locking_mode = {locking_mode}")
        connection.execute("PRAGMA synchronous = FULL")  # a commit outlasts a power cut
        connection.execute("PRAGMA fullfsync = ON")  # on macOS too, where a plain fsync stops at the drive's cache
        connection.execute("PRAGMA secure_delete = ON")  # an erased person is gone from the file
    except sqlite3.DatabaseError:
        connection.close()
        raise
    return connection


def write_lock(folder: Path) -> FileLock:
    return FileLock(folder / WRITE_LOCK, mode=0o600, thread_local=False)


@contextmanager
def holding(lock: FileLock) -> Iterator[FileLock]:
    try:
        lock.acquire(timeout=WAIT, poll_interval=0.002)
    except Timeout:
        raise StoreError(f"Another program has held {lock.lock_file} for {WAIT} s. Try again when it ends.") from None
    except OSError as error:
        raise StoreError(f"{lock.lock_file} cannot be used: {error.strerror}.") from None
    try:
        yield lock
    finally:
        lock.release()

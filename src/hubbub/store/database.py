"""The project's SQLite file: opening it, its format version, and transactions."""

import sqlite3
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hubbub.errors import HubbubError, NotSavedError
from hubbub.store.migrations import migrate

FORMAT_VERSION = 2
BUSY_SECONDS = 60
# Without fullfsync, macOS leaves a commit in the drive's own cache.
_PRAGMAS = ("foreign_keys = ON", "synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Store:
    """One connection, shared by threads. A transaction is on disk when `writing` returns.

    It uses the rollback journal, not WAL: the project is then one file that is safe to copy, and
    it opens on a full disk.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            for pragma in _PRAGMAS:
                self._connection.execute(f"PRAGMA {pragma}")
            version = self.value("PRAGMA user_version")
        except sqlite3.DatabaseError as error:
            raise HubbubError(f"{path} can't be opened: {error}.") from error
        if version > FORMAT_VERSION:
            raise HubbubError(
                f"{path.parent} was saved by a newer Hubbub (format {version}; this one reads up "
                f"to {FORMAT_VERSION}). Upgrade Hubbub to open it."
            )
        if version == 0 and any(path.parent.glob("posts/*.parquet")):
            self.close()
            raise HubbubError(
                f"{path} is empty, though the project has posts: its labels are missing. "
                "Restore it from a backup."
            )
        if version < FORMAT_VERSION:
            self._migrate()

    def _migrate(self) -> None:
        with self.writing() as database:
            version = self.value("PRAGMA user_version")  # Another process may have got there first.
            migrate(database, version)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            if version == 0:
                self.set("id", uuid.uuid4().hex)

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self.lock, self._noticing_damage():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def write(self, sql: str, *values: Any) -> int:
        """Run one statement, and return the key of the row that it inserted."""
        with self.writing() as database:
            return database.execute(sql, values).lastrowid or 0

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. A transaction inside another is part of it."""
        with self.lock, self._noticing_damage():
            if self._connection.in_transaction:
                yield self._connection
                return
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield self._connection
            except sqlite3.OperationalError as error:
                raise NotSavedError(f"Could not save to {self.path}: {error}.") from error

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            ):
                raise HubbubError(f"{self.path} is damaged. Restore it from a backup.") from error
            raise

    @contextmanager
    def without_trigger(self, name: str) -> Iterator[None]:
        """For an erasure, the one thing that may rewrite a log."""
        with self.writing() as database:
            trigger = self.value("SELECT sql FROM sqlite_master WHERE name = ?", name)
            database.execute(f"DROP TRIGGER {name}")
            yield
            database.execute(trigger)

    def get(self, name: str) -> str | None:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def unset(self, name: str) -> None:
        self.write("DELETE FROM settings WHERE name = ?", name)

    def close(self) -> None:
        with self.lock:
            self._connection.close()

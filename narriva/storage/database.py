"""One SQLite connection that threads can share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from narriva.errors import NarrivaError


class Database:
    def __init__(self, path: Path | None = None) -> None:
        """Without a path, the database lives in memory."""
        self._name = path or ":memory:"
        self._lock = threading.RLock()
        if path:
            # SQLite would let everybody read a new file. It reports a path that cannot be used.
            with suppress(OSError):
                path.touch(mode=0o600, exist_ok=False)
        with self._guarded():
            self._connection = sqlite3.connect(self._name, check_same_thread=False, isolation_level=None, timeout=30)
        # The file may come from a colleague: its views and triggers get no access to functions with side effects.
        self.run("PRAGMA trusted_schema = OFF")

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def insert(self, sql: str, *values: object) -> int:
        """Returns the new row's id."""
        with self._guarded():
            return self._connection.execute(sql, values).lastrowid or 0

    def script(self, sql: str) -> None:
        with self._guarded():
            self._connection.executescript(sql)

    @property
    def format(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[None]:
        """All of the statements within take effect, or none. Inside another transaction, this joins that one."""
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise NarrivaError(f"{self._name} cannot be used: {error}.") from error

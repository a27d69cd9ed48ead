"""The files of a panel: one SQLite database, and arrays. Nothing in them is run when they are read."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from narriva.database import Database
from narriva.errors import NarrivaError
from narriva.models.ledger import SCHEMA, Ledger

FORMAT = 2
DATABASE = "panel.sqlite"
_LOCK = ".lock"
_SCHEMA = f"""
BEGIN;
CREATE TABLE manifest (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE personas (
    respondent TEXT, template TEXT, iteration INTEGER, text TEXT, accuracy REAL,
    PRIMARY KEY (respondent, template, iteration)
);
CREATE TABLE edits (respondent TEXT PRIMARY KEY, text TEXT, evidence TEXT);
CREATE TABLE rules (respondent TEXT PRIMARY KEY, text TEXT);
CREATE TABLE failures (respondent TEXT PRIMARY KEY, reason TEXT);
{SCHEMA}
PRAGMA user_version = 1;
COMMIT;
"""
_TO_FORMAT_2 = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS results (key TEXT, respondent TEXT, value TEXT, PRIMARY KEY (key, respondent));
CREATE TABLE IF NOT EXISTS people (respondent TEXT PRIMARY KEY, record TEXT);
PRAGMA user_version = 2;
COMMIT;
"""
_NOTICE = "A Narriva panel. It holds respondents' answers, personas and model replies: treat it as personal data.\n"


class Folder:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        if not (path / DATABASE).is_file():
            if not create:
                raise NarrivaError(f"{path} is not a panel. Make one with `narriva compile FILE --out {path}`.")
            if path.exists() and (not path.is_dir() or any(path.iterdir())):
                raise NarrivaError(f"{path} exists and is not a panel. Choose a new or empty folder.")
            path.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.database = Database(path / DATABASE)
        if (version := self.version) > FORMAT:
            raise NarrivaError(f"{path} is from a newer Narriva (format {version}; this reads {FORMAT}). Upgrade.")
        if create and not self.database.run("SELECT name FROM sqlite_master"):
            with self.writing():
                (self.path / "README.txt").write_text(_NOTICE)
                (self.path / ".gitignore").write_text("*\n")
                self.database.script(_SCHEMA + _TO_FORMAT_2)
        if self.version < 1:
            raise NarrivaError(f"{path} is damaged or was never finished: {DATABASE} holds no panel.")

    @property
    def version(self) -> int:
        return int(self.database.run("PRAGMA user_version")[0][0])

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.database)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One command writes at a time. The write-ahead log makes each commit cheap, and is folded in at the end."""
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise NarrivaError(f"Another command is writing to {self.path}. Wait for it to finish.") from error
        try:
            self.database.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            self.upgrade()
            yield
        finally:
            # A reader that has the panel open keeps the log, which is safe: it is only less tidy.
            with suppress(NarrivaError):
                self.database.script("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
            self.database.script("PRAGMA busy_timeout = 30000;")
            lock.release()

    def upgrade(self) -> None:
        if self.version == 1:
            self.database.script(_TO_FORMAT_2)

    def get(self, key: str) -> Any:
        rows = self.database.run("SELECT value FROM manifest WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def put(self, key: str, value: object) -> None:
        self.database.run("INSERT OR REPLACE INTO manifest VALUES (?, ?)", key, json.dumps(value))

    def results(self, key: str) -> dict[str, Any]:
        """By respondent. An older panel is upgraded only when it is written to, and has none until then."""
        rows = self.database.run("SELECT respondent, value FROM results WHERE key = ?", key) if self.version > 1 else []
        return {respondent: json.loads(value) for respondent, value in rows}

    def put_result(self, key: str, respondent: str, value: str) -> None:
        self.database.run("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", key, respondent, value)

    def person(self, respondent: str) -> Any:
        """What was recorded about somebody since the survey. It outlives a recompile."""
        rows = (
            self.database.run("SELECT record FROM people WHERE respondent = ?", respondent) if self.version > 1 else []
        )
        return json.loads(rows[0][0]) if rows else None

    def put_person(self, respondent: str, record: object) -> None:
        self.database.run("INSERT OR REPLACE INTO people VALUES (?, ?)", respondent, json.dumps(record))

    def load_arrays(self, name: str) -> dict[str, Any]:
        return load_arrays(self.path / f"{name}.npz", "roles" if name == "answers" else "covariance")

    def save_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        save_arrays(self.path / f"{name}.npz", arrays)


def load_arrays(path: Path, needed: str) -> dict[str, Any]:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return {**arrays, needed: arrays[needed]}
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise NarrivaError(f"{path} is missing or damaged. Restore it, or start again in a new folder.") from error


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    """The file appears whole or not at all."""
    partial = path.with_suffix(".partial.npz")
    try:
        np.savez(partial, allow_pickle=False, **arrays)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise NarrivaError(f"{path} cannot be written: {error.strerror or error}.") from error

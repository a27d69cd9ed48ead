"""Keeps the MLflow store in `./mlruns` private, and usable after a kill or a move. MLflow has no calls for this."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock

FOLDER = Path("mlruns")
DATABASE = FOLDER / "mlflow.db"
_ARTIFACTS = FOLDER / "artifacts"


def artifacts_uri() -> str:
    return _ARTIFACTS.absolute().as_uri()


@contextmanager
def repaired() -> Iterator[None]:
    """Make the store fit to open. Other commands wait until the block ends, so that MLflow can set it up there."""
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    FOLDER.chmod(0o700)
    with FileLock(FOLDER / ".lock"):
        ignored = FOLDER / ".gitignore"
        if not ignored.exists() or not ignored.stat().st_size:
            ignored.write_text("*\n")
        with closing(sqlite3.connect(DATABASE, timeout=30)) as connection, connection:
            DATABASE.chmod(0o600)
            connection.execute("BEGIN IMMEDIATE")
            if _has_rows(connection, "experiments"):
                _follow_move(connection)
            elif not _has_rows(connection, "registered_models"):
                # MLflow cannot resume making its tables. All else belongs to an experiment, so nothing is lost.
                for table in _tables(connection):
                    connection.execute(f'DROP TABLE "{table}"')
        yield


def _tables(connection: sqlite3.Connection) -> list[str]:
    rows = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    return [name for (name,) in rows]


def _has_rows(connection: sqlite3.Connection, table: str) -> bool:
    return table in _tables(connection) and bool(connection.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall())


def _follow_move(connection: sqlite3.Connection) -> None:
    """Point experiments and runs, for which MLflow stores absolute addresses, at where the artifacts are today."""
    current = artifacts_uri()
    moved = connection.execute(
        "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location GLOB ? AND artifact_location != ?",
        (f"file:*/{_ARTIFACTS.as_posix()}", current),
    )
    for (former,) in moved.fetchall():
        runs = connection.execute("SELECT run_uuid FROM runs WHERE instr(artifact_uri, ?) = 1", (former,))
        _fetch_strays(Path(url2pathname(urlparse(former).path)), [run for (run,) in runs])
        for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
            connection.execute(
                f"UPDATE {table} SET {column} = :current || substr({column}, length(:former) + 1) "
                f"WHERE instr({column}, :former) = 1",
                {"current": current, "former": former},
            )


def _fetch_strays(former: Path, runs: list[str]) -> None:
    """Copy in the artifacts that were logged to the former address after the move, as 0.2.0 did."""
    if (former.parent / DATABASE.name).exists():
        # This store is a copy, and those artifacts are the original's.
        return
    for run in runs:
        if (former / run).is_dir():
            shutil.copytree(former / run, _ARTIFACTS / run, dirs_exist_ok=True)

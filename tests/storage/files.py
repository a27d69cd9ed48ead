"""Looks at stored folders from outside, without Narriva's own readers."""

import sqlite3
from contextlib import closing
from pathlib import Path


def contents(folder):
    """The bytes of each file, by name."""
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def stored_by_the_user(folder):
    """As `contents`, without a refitted population model, which any command may keep."""
    return {name: data for name, data in contents(folder).items() if "-refitted-" not in name}


def query(folder, sql):
    with closing(sqlite3.connect(Path(folder) / "panel.sqlite")) as database, database:
        return database.execute(sql).fetchall()


def stored_format(folder):
    [(number,)] = query(folder, "PRAGMA user_version")
    return number

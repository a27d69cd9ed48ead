"""Writes the files that users ask for. Only their owner can read them, and nobody's work is replaced unasked.

A hidden list in each folder has a digest of every file that Narriva wrote there. A file whose digest is not listed is
somebody else's, or has been edited.
"""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from narriva.errors import NarrivaError

PARTIAL = ".partial-"
"""Begins the name of a file that is being written. Only a kill leaves one behind."""
_LIST = ".narriva-written"
_EARLIER = "earlier"


@dataclass(frozen=True)
class Outputs:
    force: bool = False
    """Whether to replace any file."""

    def check(self, *paths: Path) -> None:
        """Raise if one of these files may not be replaced. Call it before the work, so that none is wasted."""
        for path in paths:
            if path.is_dir():
                raise NarrivaError(f"{path} is a folder. Name a file.")
            if not self.force and path.is_file() and path.stat().st_size and not _is_listed(path):
                raise NarrivaError(
                    f"{path} exists, and is not as Narriva left it. Choose another name, or replace it with --force."
                )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yield a path to write to, which then takes the place of `path`."""
        self.check(path)
        with private_file(path) as partial:
            yield partial
            if partial.is_file():
                _add_to_list(partial)


@contextmanager
def private_file(path: Path) -> Iterator[Path]:
    """Yield a path with the same suffixes to write to. The file appears whole at `path`, for its owner alone."""
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout.
        yield path
        return
    path = path.resolve()
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex}{''.join(path.suffixes[-2:])}")
    try:
        partial.touch(mode=0o600)
        yield partial
        partial.replace(path)
    except OSError as error:
        raise NarrivaError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        if partial.exists():
            partial.unlink()


def write_private(path: Path, text: str) -> None:
    with private_file(path) as partial:
        partial.write_text(text, encoding="utf-8")


def set_aside_unlisted(folder: Path, paths: Iterable[Path]) -> None:
    """Let a folder from release 0.2.0, which kept no list, be written again. Its files are copied to `earlier/`."""
    if (folder / _LIST).exists():
        return
    for path in [path for path in paths if path.is_file()]:
        (folder / _EARLIER).mkdir(mode=0o700, exist_ok=True)
        shutil.copy2(path, folder / _EARLIER)
        _add_to_list(path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_listed(path: Path) -> bool:
    listing = path.resolve().with_name(_LIST)
    return listing.is_file() and _digest(path).encode() in listing.read_bytes()


def _add_to_list(path: Path) -> None:
    with open(path.with_name(_LIST), "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as listing:
        listing.write(f"{_digest(path)}\n")

"""Arrays in `.npz` files, which are read without pickles and appear whole or not at all."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from narriva.errors import NarrivaError
from narriva.outputs import private_file


def load_arrays(path: Path, needed: str) -> dict[str, Any]:
    """Every array of the file by name. One that lacks the array `needed` counts as damaged."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return {**arrays, needed: arrays[needed]}
    except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise NarrivaError(f"{path} is missing or damaged. Restore it, or start again in a new folder.") from error


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with private_file(path) as partial:
        np.savez(partial, allow_pickle=False, **arrays)

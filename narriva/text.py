"""Reading, tidying and counting text."""

import gzip
import json
import math
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import charset_normalizer
import yaml

from narriva.errors import NarrivaError

MAX_BYTES = 2_000_000_000
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u2060\ufeff]")
_PLAIN = str.maketrans("“”„‘’–", '"""\'\'-')
_PIECE = re.compile(r"[A-Za-z]+|\d{1,3}|[!-/:-@\[-`{-~]{1,3}|\S")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise NarrivaError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise NarrivaError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}.") from error
    if len(data) > MAX_BYTES:
        raise NarrivaError(f"{path} unpacks to more than the limit of {MAX_BYTES / 1e9:.0f} GB.")
    decoded = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None or "\x00" in str(decoded):
        raise NarrivaError(f"{path} is not a text file. Save it as UTF-8 text.")
    return str(decoded).removeprefix("\ufeff")


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its line number."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        if line.strip():
            try:
                yield number, {**json.loads(line)}
            except (ValueError, TypeError, RecursionError) as error:
                raise NarrivaError(f"{path}, line {number}: it is not one whole JSON object.") from error


def read_yaml(path: Path) -> Any:
    """Every scalar stays text, so that "No" is an option and not a truth value."""
    try:
        return yaml.load(read_text(path), _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise NarrivaError(f"{path} is not valid YAML: {tidy(str(error))}") from error


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = Counter(str(key.value) for key, _ in node.value)
        for name in (name for name, count in names.items() if count > 1):
            raise yaml.YAMLError(f'"{name}" is given twice{node.start_mark}')
        return super().construct_mapping(node, deep)


def tidy(text: str) -> str:
    """One line, with single spaces and no invisible characters."""
    if text.isascii() and text.isalnum():
        return text
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=50_000)
def fold(text: str) -> str:
    """The form in which two spellings of one label are equal."""
    return whole(tidy(text)).translate(_PLAIN).casefold()


def whole(label: str) -> str:
    """Statistics tools save 3 as "3.0" in any column that has a blank."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def count_tokens(text: str) -> int:
    """An estimate that needs no tokenizer and errs on the high side.

    Prose runs at about four characters a token; digits, punctuation and other scripts cost more.
    """
    return max(math.ceil(len(text) / 3.7), len(_PIECE.findall(text)))

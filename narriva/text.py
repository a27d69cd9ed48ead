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
_PLAIN_PUNCTUATION = str.maketrans("“”„‘’–", '"""\'\'-')
_TOKEN = re.compile(r"[A-Za-z]+|\d{1,3}|[!-/:-@\[-`{-~]{1,3}|\S")


def read_text(path: Path) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252, unpacking it if its name ends in `.gz`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise NarrivaError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
        is_gzipped = path.suffix.lower() == ".gz"
        with gzip.open(path) if is_gzipped else path.open("rb") as file:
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
    """Yield the line number and the object for each line of a JSON Lines file that is not blank."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        if line.strip():
            try:
                # Unpacking raises a TypeError for any JSON value but an object.
                yield number, {**json.loads(line)}
            except (ValueError, TypeError, RecursionError) as error:
                raise NarrivaError(f"{path}, line {number}: it is not one whole JSON object.") from error


def read_yaml(path: Path) -> Any:
    """Return the contents of a YAML file. Every scalar stays text, so that "No" is an option and not a boolean."""
    try:
        return yaml.load(read_text(path), _UniqueKeyLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise NarrivaError(f"{path} is not valid YAML: {tidy(str(error))}") from error


class _UniqueKeyLoader(yaml.BaseLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        names = Counter(str(key.value) for key, _ in node.value)
        for name, count in names.items():
            if count > 1:
                raise yaml.YAMLError(f'"{name}" is given twice{node.start_mark}')
        return super().construct_mapping(node, deep)


def tidy(text: str) -> str:
    """Return the text on one line, with single spaces and no invisible characters."""
    if text.isascii() and text.isalnum():
        return text
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=50_000)
def fold(text: str) -> str:
    """Return the text in a form for comparing, which ignores case, spacing and the style of quotes and dashes."""
    return whole(tidy(text)).translate(_PLAIN_PUNCTUATION).casefold()


def whole(label: str) -> str:
    """Return "3" for "3.0", and other labels unchanged. Statistics tools add the ".0" in columns with blanks."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", label)


def words(text: str) -> list[str]:
    """Return the words of the text, in lower case."""
    return re.findall(r"\w+", text.casefold())


def count_tokens(text: str) -> int:
    """Estimate the number of tokens without a tokenizer, erring on the high side.

    Prose runs at about four characters a token; digits, punctuation and other scripts cost more.
    """
    return max(math.ceil(len(text) / 3.7), len(_TOKEN.findall(text)))

"""Reading, tidying and counting text."""

import gzip
import math
import re
import unicodedata
import zlib
from functools import lru_cache
from pathlib import Path

from bs4 import UnicodeDammit

from narriva.errors import NarrivaError

MAX_BYTES = 2_000_000_000
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u2060\ufeff]")
_PLAIN_PUNCTUATION = str.maketrans("“”„‘’–", '"""\'\'-')
_TOKEN = re.compile(r"[A-Za-z]+|\d{1,3}|[!-/:-@\[-`{-~]{1,3}|\S")


def read_text(path: Path) -> str:
    """Return the text of a file in UTF-8, UTF-16 or Windows-1252, with every line end as LF.

    A file whose name ends in `.gz` is unpacked.
    """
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
    if not data:
        return ""
    # The first that fits is taken, after any byte-order mark. So valid UTF-8 is never read as anything else.
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters or "\x00" in text:
        raise NarrivaError(f"{path} is not a text file. Save it as UTF-8 text.")
    # Looking for one character is far quicker than looking for two.
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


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

"""The codebook's sections that give traits and types better names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from narriva.documents import read_yaml
from narriva.errors import NarrivaError
from narriva.surveys.wording import TABLE_SUFFIXES

NAME_SECTIONS = ("traits", "types")
GivenNames = dict[str, dict[str, str]]
"""By section, the better name for each current or earlier one."""


def read_names(codebook: str | Path | None) -> GivenNames:
    if not codebook or Path(codebook).suffix.lower() in TABLE_SUFFIXES:
        return {}
    book = read_yaml(Path(codebook))
    return names_in(book) if isinstance(book, dict) else {}


def names_in(book: Mapping[str, Any]) -> GivenNames:
    names = {section: book[section] for section in NAME_SECTIONS if book.get(section)}
    for section, entries in names.items():
        if not isinstance(entries, dict) or not all(isinstance(name, str) for name in entries.values()):
            raise NarrivaError(f"`{section}` must be `current name: better name` lines.")
    return names


def names_text(names: GivenNames) -> str:
    """Return the sections as YAML, after a blank line."""
    if not names:
        return ""
    return "\n" + yaml.safe_dump(names, sort_keys=False, allow_unicode=True, width=10**6)

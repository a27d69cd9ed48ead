"""The codebook's section `layout`, which says which columns are ratings and which are their factors."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from narriva.documents import read_yaml
from narriva.errors import NarrivaError, about, hint
from narriva.text import tidy

PLAIN = "plain"
_KEYS = ("respondent", "ratings", "factors")
_EXPLANATION = """
# The vignettes. Write `layout: plain` if each row is one person and each column a question of its own.
#   respondent  the column of ids, if a person has a row for each vignette
#   ratings     the columns of answers; in rating_*, the star stands for the vignette's number
#   factors     the columns that say what was shown
"""


@dataclass(frozen=True)
class Layout:
    """Names or patterns of columns. With none at all, each row is a person and each column a question."""

    respondent: str = ""
    ratings: tuple[str, ...] = ()
    factors: tuple[str, ...] = ()

    def lines(self) -> str:
        """Return the section as YAML."""
        entries = {"respondent": self.respondent, "ratings": list(self.ratings), "factors": list(self.factors)}
        section = {key: value for key, value in entries.items() if value}
        if not section:
            return f"layout: {PLAIN}\n"
        return yaml.safe_dump({"layout": section}, sort_keys=False, allow_unicode=True, default_flow_style=None)

    def explained(self) -> str:
        """Return the section as YAML, under instructions for editing it."""
        return _EXPLANATION + self.lines()


@dataclass(frozen=True)
class Stated:
    """What a codebook says that must be known before a file's columns are worked out."""

    layout: Layout | None = None
    columns: frozenset[str] = frozenset()
    """The names that have entries under `columns`."""


def read_stated(codebook: str | Path | None) -> Stated:
    book = read_yaml(Path(codebook)) if codebook else None
    if not isinstance(book, dict):
        return Stated()
    entries = book.get("columns")
    with about(str(codebook)):
        return Stated(_layout(book.get("layout")), frozenset(map(tidy, entries if isinstance(entries, dict) else ())))


def _layout(section: Any) -> Layout | None:
    if not section:
        return None
    if section == PLAIN:
        return Layout()
    if not isinstance(section, dict):
        raise NarrivaError(f"`layout` must be `{PLAIN}`, or have lines for {', '.join(_KEYS)}.")
    for key in section:
        if key not in _KEYS:
            raise NarrivaError(f'`layout` has the unknown name "{key}".{hint(key, _KEYS)}')
    respondent, ratings, factors = (_names(section.get(key) or [], key) for key in _KEYS)
    if len(respondent) > 1:
        raise NarrivaError("`respondent` in `layout` names one column.")
    if both := set(ratings) & set(factors):
        raise NarrivaError(f'`layout` has "{min(both)}" both as a rating and as a factor.')
    return Layout("".join(respondent), ratings, factors)


def _names(value: Any, key: str) -> tuple[str, ...]:
    names = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        raise NarrivaError(f"`{key}` in `layout` must list the names of columns. Put them in quotes.")
    return tuple(dict.fromkeys(map(tidy, names)))

"""Renders and parses the lines that say where a person stands on each trait."""

import re
from collections.abc import Callable, Sequence

from narriva.text import fold

LEVELS = ("far lower", "lower", "a little lower", "typical", "a little higher", "higher", "far higher")
TYPICAL = LEVELS.index("typical")
EXAMPLE = "Trust in companies: lower than most."
NAME_SEPARATOR = "; "
_LEVEL = "|".join(LEVELS)
_ONE_TRAIT = re.compile(rf"(?P<names>.+): (?P<level>{_LEVEL})(?: than most)?")
_SEVERAL_TRAITS = re.compile(rf"(?P<level>{_LEVEL})(?: than most)? on: (?P<names>.+)", re.IGNORECASE)


def trait_lines(names: Sequence[str], levels: Sequence[int]) -> list[str]:
    """Return the lines in the order given. Each marked level has its own, and the mild ones share a line by level."""
    lines = []
    mild: dict[int, list[str]] = {TYPICAL + 1: [], TYPICAL - 1: [], TYPICAL: []}
    for name, level in zip(names, levels, strict=True):
        if level in mild:
            mild[level].append(name)
        else:
            lines.append(f"{_capitalised(name)}: {LEVELS[level]} than most.")
    for level, members in mild.items():
        if members:
            lines.append(f"{LEVELS[level].capitalize()} on: {NAME_SEPARATOR.join(members)}.")
    return lines


def _capitalised(name: str) -> str:
    """A word such as "iPhone" stays as it is, and so does one that would not read back."""
    capitalised = name[0].upper() + name[1:]
    return capitalised if name.split()[0].islower() and fold(capitalised) == fold(name) else name


def single_lines(line: str) -> list[str]:
    """Return a line for each trait that a line lists. Any other line comes back alone."""
    opening, names = _listed(line)
    return [f"{opening}{name}." for name in names] or [line]


def without_traits(line: str, is_dropped: Callable[[str], bool]) -> str:
    """Return the line less the traits whose single lines are dropped, or "" if nothing is left."""
    opening, names = _listed(line)
    if not names:
        return "" if is_dropped(line) else line
    kept = [name for name in names if not is_dropped(f"{opening}{name}.")]
    return f"{opening}{NAME_SEPARATOR.join(kept)}." if kept else ""


def _listed(line: str) -> tuple[str, list[str]]:
    """The opening and the names of a line that lists traits."""
    match = _SEVERAL_TRAITS.fullmatch(line.removesuffix("."))
    return (line[: match.start("names")], match["names"].split(NAME_SEPARATOR)) if match else ("", [])


def parse_trait_line(line: str) -> tuple[str, int] | None:
    """Return the folded names in a line, as one text, and their level; or None if it is no line on traits."""
    text = fold(line).removesuffix(".")
    match = _SEVERAL_TRAITS.fullmatch(text) or _ONE_TRAIT.fullmatch(text)
    return (match["names"], LEVELS.index(match["level"])) if match else None

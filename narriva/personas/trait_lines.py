"""Renders and parses the lines that say where a person stands on each trait."""

import re
from collections.abc import Sequence

from narriva.text import fold

LEVELS = ("far lower", "lower", "a little lower", "typical", "a little higher", "higher", "far higher")
TYPICAL = LEVELS.index("typical")
EXAMPLE = "Trust in companies: lower than most."
NAME_SEPARATOR = "; "
_LEVEL = "|".join(LEVELS)
_ONE_TRAIT = re.compile(rf"(?P<names>.+): (?P<level>{_LEVEL})(?: than most)?")
_SEVERAL_TRAITS = re.compile(rf"(?P<level>{_LEVEL})(?: than most)? on: (?P<names>.+)")


def trait_lines(names: Sequence[str], levels: Sequence[int]) -> list[str]:
    """Return the lines in the order given. Each marked level has its own, and the mild ones share a line by level."""
    lines = []
    mild: dict[int, list[str]] = {TYPICAL + 1: [], TYPICAL - 1: [], TYPICAL: []}
    for name, level in zip(names, levels, strict=True):
        if level in mild:
            mild[level].append(name)
        else:
            lines.append(f"{name[0].upper()}{name[1:]}: {LEVELS[level]} than most.")
    for level, members in mild.items():
        if members:
            lines.append(f"{LEVELS[level].capitalize()} on: {NAME_SEPARATOR.join(members)}.")
    return lines


def parse_trait_line(line: str) -> tuple[str, int] | None:
    """Return the folded names in a line, as one text, and their level; or None if it is no line on traits."""
    text = fold(line).removesuffix(".")
    match = _SEVERAL_TRAITS.fullmatch(text) or _ONE_TRAIT.fullmatch(text)
    return (match["names"], LEVELS.index(match["level"])) if match else None

"""Renders and parses the sentences of an embedded persona."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from narriva.text import fold

NOTHING = "Nothing in these answers sets this person apart from most people."
EXAMPLE = 'On Finance: "No" (4 of 5).'
_REMARK = ", far more than most"
_OVERALL = re.compile(r"(?:usually|most often|only ever) answers ")
_SCOPE_END = re.compile(r': (?:usually )?(?=")')
_FIRST = re.compile(r'"(.+)"(?: \((\d{1,6}) of (\d{1,6})\))?')
_NEXT = re.compile(r'"(.+)" \((\d{1,6})\)')
_BULLET = re.compile(r"\s*(?:[-*+•]\s+|\d+\.\s+)?")


@dataclass(frozen=True)
class Statement:
    """Of `total` answers in a scope, how many went to each option named. The scope "" is every question."""

    scope: str
    counts: tuple[tuple[str, int], ...]
    total: int
    """Zero where a person wrote the statement without counts."""
    unusual: bool = False

    def __str__(self) -> str:
        (label, count), *rest = self.counts
        habit = "Only ever" if count == self.total else "Usually" if 2 * count > self.total else "Most often"
        opening = f"{self.scope}: " if self.scope else f"{habit} answers "
        others = "".join(f', then "{label}" ({count})' for label, count in rest)
        return f'{opening}"{label}" ({count} of {self.total}){_REMARK * self.unusual}{others}.'


def readings(line: str) -> Iterator[Statement]:
    """Each way to read a line, folded. There is more than one only where a name itself holds `: "`."""
    text = fold(line).removesuffix(".").replace(_REMARK, "")
    overall = _OVERALL.match(text)
    cuts = [(0, overall.end())] if overall else [match.span() for match in _SCOPE_END.finditer(text)]
    for scope_end, start in reversed(cuts):
        head, *tail = re.split(r', then (?=")', text[start:])
        first, rest = _FIRST.fullmatch(head), [_NEXT.fullmatch(clause) for clause in tail]
        if first and all(rest):
            counts = [(first[1], int(first[2] or 0)), *((match[1], int(match[2])) for match in rest if match)]
            yield Statement(text[:scope_end], tuple(counts), int(first[3] or 0))


def render(lines: Iterable[tuple[str, str]]) -> str:
    """A persona from (heading, sentence) pairs, most telling first. Headings keep the order of their first use."""
    sections: dict[str, list[str]] = {}
    for heading, sentence in lines:
        sections.setdefault(heading, []).append(f"- {sentence}")
    return "\n".join("\n".join([f"## {heading}", *own]) for heading, own in sections.items()) or NOTHING


def sentences(text: str) -> list[str]:
    """The lines that say something: no headings, comments or blanks, and no bullets."""
    lines = map(bare, (without_comments(text) if "<!--" in text else text).splitlines())
    return [line for line in lines if line and not line.startswith("#") and line != NOTHING]


def without_comments(text: str) -> str:
    return re.sub(r"^[ \t]*<!--.*?-->", "", text, flags=re.DOTALL | re.MULTILINE)


@lru_cache(maxsize=4096)
def bare(line: str) -> str:
    return _BULLET.sub("", line, count=1).strip()


def tally(text: str) -> tuple[int, int]:
    """How many statements the engine wrote in a persona, and how many of them give away one answer."""
    return text.count("\n- "), text.count(" (1 of 1).")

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
_FIRST_CLAUSE = re.compile(r'"(?P<label>.+)"(?: \((?P<count>\d{1,6}) of (?P<total>\d{1,6})\))?')
_LATER_CLAUSE = re.compile(r'"(?P<label>.+)" \((?P<count>\d{1,6})\)')
_BULLET = re.compile(r"\s*(?:[-*+•]\s+|\d+\.\s+)?")


@dataclass(frozen=True)
class Statement:
    """How many of a person's `total` answers in a scope went to each option. The scope "" is every question."""

    scope: str
    counts: tuple[tuple[str, int], ...]
    total: int
    """Zero where a person wrote the statement without counts."""
    unusual: bool = False
    """Whether the person chose the first option far more often than most people."""

    def __str__(self) -> str:
        (label, count), *later_counts = self.counts
        remark = _REMARK if self.unusual else ""
        later_clauses = "".join(f', then "{label}" ({count})' for label, count in later_counts)
        return f'{self._opening(count)}"{label}" ({count} of {self.total}){remark}{later_clauses}.'

    def _opening(self, count: int) -> str:
        if self.scope:
            return f"{self.scope}: "
        if count == self.total:
            return "Only ever answers "
        if 2 * count > self.total:
            return "Usually answers "
        return "Most often answers "


def readings(line: str) -> Iterator[Statement]:
    """Yield each statement that a line could mean, longest scope first, with its scope and labels folded.

    There is more than one only where a scope or a label itself contains `: "`.
    """
    text = fold(line).removesuffix(".").replace(_REMARK, "")
    overall = _OVERALL.match(text)
    separators = [overall] if overall else list(_SCOPE_END.finditer(text))
    for separator in reversed(separators):
        statement = _parse_counts(scope=text[: separator.start()], text=text[separator.end() :])
        if statement:
            yield statement


def _parse_counts(scope: str, text: str) -> Statement | None:
    """Return the statement for a text such as `"no" (4 of 5), then "yes" (1)`, or None if it has another form."""
    first_clause, *later_clauses = re.split(r', then (?=")', text)
    first = _FIRST_CLAUSE.fullmatch(first_clause)
    if not first:
        return None
    counts = [(first["label"], int(first["count"] or 0))]
    for clause in later_clauses:
        later = _LATER_CLAUSE.fullmatch(clause)
        if not later:
            return None
        counts.append((later["label"], int(later["count"])))
    return Statement(scope, tuple(counts), int(first["total"] or 0))


def render(lines: Iterable[tuple[str, str]]) -> str:
    """Return a persona's Markdown from (heading, sentence) pairs. Headings keep the order of their first use."""
    sections: dict[str, list[str]] = {}
    for heading, sentence in lines:
        sections.setdefault(heading, []).append(f"- {sentence}")
    blocks = ["\n".join([f"## {heading}", *bullets]) for heading, bullets in sections.items()]
    return "\n".join(blocks) or NOTHING


def sentences(text: str) -> list[str]:
    """Return a persona's lines without their bullets, leaving out headings, comments and blank lines."""
    if "<!--" in text:
        text = without_comments(text)
    lines = map(bare, text.splitlines())
    return [line for line in lines if line and not line.startswith("#") and line != NOTHING]


def without_comments(text: str) -> str:
    """Return the text without the HTML comments that start a line."""
    return re.sub(r"^[ \t]*<!--.*?-->", "", text, flags=re.DOTALL | re.MULTILINE)


@lru_cache(maxsize=4096)
def bare(line: str) -> str:
    """Return a line without its bullet or number, and without surrounding spaces."""
    return _BULLET.sub("", line, count=1).strip()


def tally(text: str) -> tuple[int, int]:
    """Return how many statements the engine wrote in a persona, and how many of them reveal a single answer."""
    return text.count("\n- "), text.count(" (1 of 1).")

"""One respondent's text: a model's narrative, the embedded engine's statements, and the person's own rules."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from narriva.errors import NarrivaError
from narriva.personas.rules import EXAMPLE, Rule
from narriva.personas.statements import bare, readings, sentences, without_comments
from narriva.personas.trait_lines import parse_trait_line
from narriva.text import fold

RULES_HEADING = "## My rules"
STATEMENTS_HEADING = "# Evidence"
"""Stands above the statements where there is a narrative too."""
_RULES_HEADING = re.compile(r"#+ ?my rules:?")


@dataclass(frozen=True, kw_only=True)
class Persona:
    narrative: str = ""
    statements: str = ""
    rules: tuple[Rule, ...] = ()

    def __str__(self) -> str:
        """The whole persona as Markdown, which `parse` reads back."""
        statements = self.statements
        if self.narrative and statements:
            statements = f"{STATEMENTS_HEADING}\n{statements}"
        return _paragraphs(self.narrative, statements, self._rules_section())

    @property
    def body(self) -> str:
        """The text that the loop improves: the narrative or, where there is none, the statements."""
        return self.narrative or self.statements

    @property
    def text(self) -> str:
        """The body and the rules. This is what a language model reads."""
        return _paragraphs(self.body, self._rules_section())

    @classmethod
    def parse(cls, text: str, statements: str = "") -> "Persona":
        """Read a persona from Markdown. `statements` replaces any that the text has below its narrative.

        A rule counts wherever it stands. Under the rules heading, anything else is an error.
        """
        body, below_heading, rules = _sections(text)
        statements = statements or below_heading
        if not statements and _is_all_statements(body):
            return cls(statements=body, rules=rules)
        return cls(narrative=body, statements=statements, rules=rules)

    def without_rules(self) -> "Persona":
        return replace(self, rules=())

    def _rules_section(self) -> str:
        if not self.rules:
            return ""
        return "\n".join([RULES_HEADING, *(f"- {rule.line}" for rule in self.rules)])


class Iteration(NamedTuple):
    """The best persona after one iteration of the loop, and its score on the generation answers."""

    persona: Persona
    score: float | None


def as_narrative(text: str) -> str:
    """A model's text, changed so that no line of it can pass for a person's own rule or a reserved heading."""
    lines = []
    for line in without_comments(text).replace("<!--", "").splitlines():
        if _is_rules_heading(line) or _is_statements_heading(line) or Rule.parse(bare(line)):
            lines.append(f"Pattern: {bare(line).lstrip('# ')}")
        else:
            lines.append(line.rstrip())
    return "\n".join(lines).strip()


def _sections(text: str) -> tuple[str, str, tuple[Rule, ...]]:
    """The text above the statements heading, the text below it, and the rules."""
    above: list[str] = []
    below: list[str] = []
    rules = []
    section, in_rules = above, False
    for line in without_comments(text).splitlines():
        if rule := Rule.parse(bare(line)):
            rules.append(rule)
        elif _is_rules_heading(line):
            in_rules = True
        elif _is_statements_heading(line):
            section, in_rules = below, False
        elif not in_rules or line.startswith("#"):
            section.append(line.rstrip())
            in_rules = False
        elif line.strip():
            raise NarrivaError(
                f"`{bare(line)[:200]}` is not a rule. A rule has a scope, always or never, and an option in "
                f"double quotes: {EXAMPLE}"
            )
    return "\n".join(above).strip(), "\n".join(below).strip(), tuple(dict.fromkeys(rules))


def _is_all_statements(text: str) -> bool:
    return all(any(readings(line)) or parse_trait_line(line) for line in sentences(text))


def _is_rules_heading(line: str) -> bool:
    return bool(_RULES_HEADING.fullmatch(fold(line)))


def _is_statements_heading(line: str) -> bool:
    return fold(line) == fold(STATEMENTS_HEADING)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)

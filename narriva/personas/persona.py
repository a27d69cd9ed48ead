"""One respondent's text: what was learned about them, and the rules they added."""

import re
from dataclasses import dataclass

from narriva.errors import NarrivaError
from narriva.personas.rules import EXAMPLE, Rule
from narriva.personas.statements import bare, without_comments
from narriva.text import fold

RULES_HEADING = "## My rules"
EVIDENCE_HEADING = "# Evidence"
_RULES = re.compile(r"#+ ?my rules:?")


@dataclass(frozen=True)
class Persona:
    learned: str
    rules: tuple[Rule, ...] = ()
    evidence: str = ""
    """Beside a language model's persona, the embedded one whose predictions are mixed in."""

    def __str__(self) -> str:
        """All that drives this person's predictions."""
        evidence = f"{EVIDENCE_HEADING}\n{self.evidence}" if self.evidence else ""
        return "\n\n".join(filter(None, [self.learned, evidence, self._rules_section()]))

    @property
    def text(self) -> str:
        """What a language model reads."""
        return "\n\n".join(filter(None, [self.learned, self._rules_section()]))

    @classmethod
    def parse(cls, text: str) -> "Persona":
        """A rule counts wherever it stands. Under the rules heading, anything else is an error."""
        parts: dict[str, list[str]] = {"learned": [], "evidence": []}
        rules, part, in_rules = [], "learned", False
        for line in without_comments(text).splitlines():
            if rule := Rule.parse(bare(line)):
                rules.append(rule)
            elif _RULES.fullmatch(fold(line)):
                in_rules = True
            elif fold(line) == fold(EVIDENCE_HEADING):
                part, in_rules = "evidence", False
            elif not in_rules or line.startswith("#"):
                parts[part].append(line.rstrip())
                in_rules = False
            elif line.strip():
                raise NarrivaError(
                    f"`{bare(line)[:200]}` is not a rule. A rule has a scope, always or never, and an option in "
                    f"double quotes: {EXAMPLE}"
                )
        learned, evidence = ("\n".join(lines).strip() for lines in parts.values())
        return cls(learned, tuple(dict.fromkeys(rules)), evidence)

    def _rules_section(self) -> str:
        return "\n".join([RULES_HEADING, *(f"- {rule.line}" for rule in self.rules)]) if self.rules else ""


def as_learned(text: str) -> str:
    """A model's text, changed so that no line of it can pass for a person's own rule or a reserved heading."""

    def harmless(line: str) -> str:
        reserved = _RULES.fullmatch(fold(line)) or fold(line) == fold(EVIDENCE_HEADING)
        return f"Pattern: {bare(line).lstrip('# ')}" if reserved or Rule.parse(bare(line)) else line.rstrip()

    return "\n".join(map(harmless, without_comments(text).replace("<!--", "").splitlines())).strip()

"""The sections that a persona is written under."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from narriva.documents import read_yaml
from narriva.errors import NarrivaError, hint
from narriva.text import tidy


@dataclass(frozen=True)
class Template:
    name: str
    lens: str
    """One sentence on how the writer should see the person."""
    sections: Mapping[str, str]
    """Each heading, with what belongs under it."""

    def __str__(self) -> str:
        return "\n".join([self.lens, *(f"{heading}: {content}" for heading, content in self.sections.items())]).strip()


EVIDENCE = Template("evidence", "Counted statements, written by the embedded engine.", {})
BASIC = Template(
    "basic",
    "Explain the logic behind the answers in plain terms.",
    {
        "Outlook": "their general stance, and how often they use each option",
        "What matters": "the features of a question that move their answer, and those that do not",
        "How they decide": "rules that lead from a situation to an option, with the exceptions",
    },
)
CALCULUS = Template(
    "calculus",
    "Privacy Calculus: a person who weighs risks against benefits.",
    {
        "Behaviours": "their general stance, and how often they use each option",
        "Contextual variables": "the data, recipients and purposes that change their answer",
        "Risk assessment": "how they judge what could go wrong",
        "Benefit drivers": "the gains that persuade them",
        "Decision strategy": "how they trade the two off, as rules that lead to an option",
    },
)
BOUNDED = Template(
    "bounded",
    "Bounded Rationality: a person with limited attention, who relies on shortcuts.",
    {
        "Behaviours": "their general stance, and how often they use each option",
        "Cognitive biases": "such as optimism or present bias, where the answers show one",
        "Triggers": "the feelings or framings that override their usual judgement",
        "Heuristics": "their shortcuts, as rules that lead to an option",
    },
)
PMT = Template(
    "pmt",
    "Protection Motivation Theory: a person who responds to threats.",
    {
        "Behaviours": "their general stance, and how often they use each option",
        "Threat appraisal": "which harms they find severe, and how exposed they feel",
        "Coping appraisal": "whether they feel able to protect themselves, and think that it works",
        "Protection motivation": "when the balance makes them act, as rules that lead to an option",
    },
)
THEORIES = {template.name: template for template in (BASIC, BOUNDED, CALCULUS, PMT)}
TEMPLATES = {EVIDENCE.name: EVIDENCE, **THEORIES}
BEST = replace(BASIC, name="best")
"""Stands for the theory that suits each respondent best. Only a whole compile can choose that."""
_LONG_NAMES = {"privacy-calculus": CALCULUS, "bounded-rationality": BOUNDED, "protection-motivation": PMT}


def find_template(name: "str | Path | Template") -> Template:
    """A built-in template by its name, or a user's own from a YAML file."""
    if isinstance(name, Template):
        return name
    if template := (TEMPLATES | _LONG_NAMES).get(str(name).casefold().replace("_", "-")):
        return template
    if not Path(name).is_file():
        raise NarrivaError(
            f'There is no template "{name}".{hint(str(name), TEMPLATES)} Name one of {", ".join(TEMPLATES)}, '
            "or a YAML file."
        )
    return _read(Path(name))


def _read(path: Path) -> Template:
    fields = read_yaml(path)
    sections = fields.get("sections") if isinstance(fields, dict) else None
    if not sections or not isinstance(sections, dict) or not all(isinstance(text, str) for text in sections.values()):
        raise NarrivaError(f"{path} needs `sections:`, with a `Heading: what belongs under it` line for each.")
    if unknown := sorted(fields.keys() - {"name", "lens", "sections"}):
        raise NarrivaError(f'{path} has the unknown key "{unknown[0]}". A template has name, lens and sections.')
    name = tidy(str(fields.get("name") or path.stem))
    if name in (*TEMPLATES, BEST.name):
        raise NarrivaError(f'{path}: "{name}" is the name of a built-in template. Give yours another `name:`.')
    lens = tidy(str(fields.get("lens", "")))
    return Template(name, lens, {tidy(heading): tidy(text) for heading, text in sections.items()})

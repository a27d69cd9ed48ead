"""Finds the grids and scenarios that a list of questions implies."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from narriva.surveys.question import Question
from narriva.text import fold

_STEM_END = re.compile(r"""[?:.…]["”']?(?=\s)|(?=\s-\s)|(?=\s\[)""")
_SHORTEST_STEM = 15
_FEW_SCENARIOS = 5


def structured(questions: Sequence[Question]) -> tuple[Question, ...]:
    """The questions with their stems and scenarios filled in."""
    column = _scenario_column(questions)
    return tuple(
        replace(question, stem=stem, scenario=question.scenario or dict(question.context).get(column) or stem)
        for question, stem in zip(questions, _stems(questions), strict=True)
    )


def _stems(questions: Sequence[Question]) -> list[str]:
    """For each question, the longest run of whole sentences that another on its scale also opens with."""
    openings = [
        [q.text[: end.end()] for end in _STEM_END.finditer(q.text) if end.end() >= _SHORTEST_STEM] for q in questions
    ]
    uses = Counter((opening, q.scale) for q, own in zip(questions, openings, strict=True) for opening in own)
    return [
        q.stem or next((opening for opening in reversed(own) if uses[opening, q.scale] > 1), "")
        for q, own in zip(questions, openings, strict=True)
    ]


def _scenario_column(questions: Sequence[Question]) -> str:
    """A context column called `scenario`, or else the one that supplies the longest shared part of the wording."""
    values: dict[str, list[str]] = defaultdict(list)
    quoted: Counter[str] = Counter()
    for question in questions:
        for name, value in question.context:
            values[name].append(value)
            quoted[name] += len(value) * (fold(value) in fold(question.text))
    named = [name for name in values if name.casefold() in ("scenario", "vignette")]
    grouping = [name for name, found in values.items() if quoted[name] and 1 < len(set(found)) < len(found)]
    enough = [name for name in grouping if len(set(values[name])) >= _FEW_SCENARIOS]
    return named[0] if named else max(enough or grouping, key=lambda name: quoted[name], default="")

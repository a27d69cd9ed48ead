"""Finds the grids and scenarios that a list of questions implies."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from narriva.surveys.question import Question
from narriva.text import fold

SCENARIO_NAMES = ("scenario", "vignette")
_STEM_END = re.compile(r"""[?:.…]["”']?(?=\s)|(?=\s-\s)|(?=\s\[)""")
_SHORTEST_STEM = 15
_FEW_SCENARIOS = 5


def structured(questions: Sequence[Question]) -> tuple[Question, ...]:
    """The questions with their stems and scenarios filled in."""
    context_name = _scenario_column(questions)
    return tuple(
        replace(question, stem=stem, scenario=question.scenario or dict(question.context).get(context_name) or stem)
        for question, stem in zip(questions, _stems(questions), strict=True)
    )


def _stems(questions: Sequence[Question]) -> list[str]:
    """Return each question's stem: its longest opening that another question with the same options shares, or ""."""
    openings_by_question = [_openings(question.text) for question in questions]
    uses: Counter[tuple[str, frozenset[str]]] = Counter()
    for question, openings in zip(questions, openings_by_question, strict=True):
        uses.update((opening, question.scale) for opening in openings)
    stems = []
    for question, openings in zip(questions, openings_by_question, strict=True):
        shared = [opening for opening in openings if uses[opening, question.scale] > 1]
        stems.append(question.stem or max(shared, key=len, default=""))
    return stems


def _openings(text: str) -> list[str]:
    """Return the beginnings of the text that could be a stem: they end a sentence, or come before " - " or " ["."""
    return [text[: match.end()] for match in _STEM_END.finditer(text) if match.end() >= _SHORTEST_STEM]


def _scenario_column(questions: Sequence[Question]) -> str:
    """Return the name of the context that groups the questions into scenarios, or "".

    It is the one called `scenario` or `vignette`, or else the one whose values make up the most of the wording.
    """
    values_by_name: dict[str, list[str]] = defaultdict(list)
    quoted_length: Counter[str] = Counter()
    for question in questions:
        for name, value in question.context:
            values_by_name[name].append(value)
            if fold(value) in fold(question.text):
                quoted_length[name] += len(value)
    for name in values_by_name:
        if name.casefold() in SCENARIO_NAMES:
            return name
    candidates = [
        name for name, values in values_by_name.items() if quoted_length[name] and 1 < len(set(values)) < len(values)
    ]
    preferred = [name for name in candidates if len(set(values_by_name[name])) >= _FEW_SCENARIOS]
    return max(preferred or candidates, key=lambda name: quoted_length[name], default="")

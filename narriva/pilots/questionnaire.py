"""Reads the questions to pilot, from a table, YAML or a Qualtrics QSF."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from narriva.errors import NarrivaError, about, hint
from narriva.surveys.formats.long import require
from narriva.surveys.formats.qsf_questions import questions_in
from narriva.surveys.question import Question
from narriva.surveys.tables import Source, read_both, source_name
from narriva.text import fold, read_yaml, tidy

MAX_QUESTIONS = 2_000
_KEYS = ("question", "options", "context", "compare")
_NOT_CONTEXT = (*_KEYS, "id", "respondent", "answer")


@dataclass
class Questionnaire:
    questions: list[Question]
    """A question's `scenario` names the group that it is compared within."""
    left_out: dict[str, str] = field(default_factory=dict)


def read_questionnaire(source: Source) -> Questionnaire:
    """Questions that share a wording, or a value of `compare`, are set side by side."""
    suffix = Path(source).suffix.lower() if isinstance(source, str | Path) else ""
    left_out: dict[str, str] = {}
    if suffix == ".qsf":
        questions, left_out = questions_in(Path(str(source)))
    else:
        questions = list(_from_yaml(Path(str(source))) if suffix in (".yaml", ".yml") else _from_table(source))
    questions = list(dict.fromkeys(questions))
    if not 0 < len(questions) <= MAX_QUESTIONS:
        raise NarrivaError(
            f"{source_name(source)} has {len(questions):,} closed questions; it needs 1 to {MAX_QUESTIONS:,}."
        )
    groups = [question.scenario or question.text for question in questions]
    sizes = Counter(groups)
    return Questionnaire(
        [replace(q, scenario=own * (sizes[own] > 1)) for q, own in zip(questions, groups, strict=True)], left_out
    )


def _from_table(source: Source) -> Iterator[Question]:
    table = read_both(source)[0].rename(columns=lambda name: fold(name) if fold(name) in _NOT_CONTEXT else name)
    with about(source_name(source)):
        require(table, "question", "options")
        for row, cells in table.to_dict("index").items():
            with about(f"row {row}"):
                context = {str(name): value for name, value in cells.items() if name not in _NOT_CONTEXT}
                yield _question({**{str(name): value for name, value in cells.items()}, "context": context})


def _from_yaml(path: Path) -> Iterator[Question]:
    found = read_yaml(path)
    entries = found.get("questions") if isinstance(found, dict) else found
    with about(path):
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise NarrivaError("it needs a list of entries, each with `question` and `options`.")
        for number, entry in enumerate(entries, 1):
            with about(f"question {number}"):
                for key in entry.keys() - set(_KEYS):
                    raise NarrivaError(f'"{key}" is none of {", ".join(_KEYS)}.{hint(key, _KEYS)}')
                kinds = {"question": str, "options": str | list, "context": dict, "compare": str}
                for key in (
                    key
                    for key in _KEYS
                    if not isinstance(({"context": {}, "compare": ""} | entry).get(key), kinds[key])
                ):
                    raise NarrivaError(f"its `{key}` is missing, or of the wrong kind.")
                yield _question(entry)


def _question(entry: Mapping[str, Any]) -> Question:
    return replace(
        Question.of(entry["question"], entry["options"], entry.get("context")), scenario=tidy(entry.get("compare", ""))
    )

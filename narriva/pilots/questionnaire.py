"""Reads the questions to pilot, from a table, YAML or a Qualtrics QSF."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import UnionType
from typing import Any

from narriva.documents import read_yaml
from narriva.errors import NarrivaError, about, hint
from narriva.surveys.formats.long import require
from narriva.surveys.formats.qsf_questions import questions_in
from narriva.surveys.question import Question, options_with_bars, split_options
from narriva.surveys.tables import Source, read_both, source_name
from narriva.text import fold, tidy

MAX_QUESTIONS = 2_000
_KEY_TYPES: dict[str, type | UnionType] = {"question": str, "options": str | list, "context": dict, "compare": str}
_KEYS = tuple(_KEY_TYPES)
_OPTIONAL_KEYS = ("context", "compare")
_NOT_CONTEXT = (*_KEYS, "id", "respondent", "answer")


@dataclass
class Questionnaire:
    questions: list[Question]
    """A question's `scenario` names the group that it is compared within."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Why each question of a QSF file that cannot be piloted was left out."""


def read_questionnaire(source: Source, survey_questions: Sequence[Question] = ()) -> Questionnaire:
    """Read the distinct questions of a file or table. Those that share a wording, or a `compare`, form a group."""
    suffix = Path(source).suffix.lower() if isinstance(source, str | Path) else ""
    left_out: dict[str, str] = {}
    with_bars = options_with_bars(survey_questions)
    if suffix == ".qsf":
        questions, left_out = questions_in(Path(str(source)))
    elif suffix in (".yaml", ".yml"):
        questions = list(_from_yaml(Path(str(source)), with_bars))
    else:
        questions = list(_from_table(source, with_bars))
    questions = list(dict.fromkeys(questions))
    if not 0 < len(questions) <= MAX_QUESTIONS:
        raise NarrivaError(
            f"{source_name(source)} has {len(questions):,} closed questions; it needs 1 to {MAX_QUESTIONS:,}."
        )
    return Questionnaire(_with_comparison_groups(questions), left_out)


def _with_comparison_groups(questions: list[Question]) -> list[Question]:
    """Return the questions with `scenario` set to the name of their group, or to "" for a group of one."""
    groups = [question.scenario or question.text for question in questions]
    sizes = Counter(groups)
    return [
        replace(question, scenario=group if sizes[group] > 1 else "")
        for question, group in zip(questions, groups, strict=True)
    ]


def _from_table(source: Source, with_bars: Container[str]) -> Iterator[Question]:
    table = read_both(source)[0].rename(columns=lambda name: fold(name) if fold(name) in _NOT_CONTEXT else name)
    with about(source_name(source)):
        require(table, "question", "options")
        for row, cells in table.to_dict("index").items():
            with about(f"row {row}"):
                entry = {str(name): value for name, value in cells.items()}
                context = {name: value for name, value in entry.items() if name not in _NOT_CONTEXT}
                yield _question(entry | {"context": context}, with_bars)


def _from_yaml(path: Path, with_bars: Container[str]) -> Iterator[Question]:
    document = read_yaml(path)
    entries = document.get("questions") if isinstance(document, dict) else document
    with about(path):
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise NarrivaError("it needs a list of entries, each with `question` and `options`.")
        for number, entry in enumerate(entries, 1):
            with about(f"question {number}"):
                _check_entry(entry)
                yield _question(entry, with_bars)


def _check_entry(entry: Mapping[str, Any]) -> None:
    """Raise an error if a YAML entry has an unknown key, lacks a required one, or has a value of the wrong type."""
    for key in entry:
        if key not in _KEYS:
            raise NarrivaError(f'"{key}" is none of {", ".join(_KEYS)}.{hint(key, _KEYS)}')
    for key, expected_type in _KEY_TYPES.items():
        if key in _OPTIONAL_KEYS and key not in entry:
            continue
        if not isinstance(entry.get(key), expected_type):
            raise NarrivaError(f"its `{key}` is missing, or of the wrong kind.")


def _question(entry: Mapping[str, Any], with_bars: Container[str]) -> Question:
    options = split_options(entry["options"], with_bars) if isinstance(entry["options"], str) else entry["options"]
    question = Question.of(entry["question"], options, entry.get("context"))
    return replace(question, scenario=tidy(entry.get("compare", "")))

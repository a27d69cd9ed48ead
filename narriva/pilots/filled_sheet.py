"""Reads a follow-up sheet that was filled in, and perhaps saved by a spreadsheet."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal

from narriva.errors import NarrivaError, about
from narriva.surveys.formats.long import require
from narriva.surveys.labels import BLANKS
from narriva.surveys.question import Question
from narriva.surveys.tables import Source, read_both, source_name
from narriva.text import fold

_COLUMNS = ("respondent", "number", "question", "answer")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
"""Not scientific notation: a spreadsheet rounds long ids to it, so that one could pass for another."""


def read_choices(
    source: Source, questions: Sequence[Question], sample: Collection[str], respondents: Collection[str]
) -> dict[int, dict[str, int]]:
    """Return the index of each option chosen, by question number and then by respondent.

    `sample` names those who were drawn, and `respondents` everybody whom they were drawn from.
    """
    table = read_both(source)[0]
    for column in _COLUMNS:
        spellings = [name for name in table.columns if fold(name) == column]
        if spellings and column not in spellings:
            table = table.rename(columns={spellings[0]: column})
    choices: dict[int, dict[str, int]] = {}
    with about(source_name(source)):
        require(table, "respondent", "number")
        names = _drawn_names(list(table["respondent"].unique()), set(sample), respondents)
        for row, cells in table.to_dict("index").items():
            with about(f"row {row}"):
                name = names[cells["respondent"]]
                number = _question_number(cells["number"], len(questions))
                question = questions[number - 1]
                _check_wording(cells.get("question", ""), question, number)
                label = _unescaped(cells.get("answer", ""))
                if label in BLANKS and label not in question.options:
                    continue
                choice = question.place(label)
                first_choice = choices.setdefault(number, {}).setdefault(name, choice)
                if choice != first_choice:
                    raise NarrivaError(f'"{name}" has two different answers to question {number}.')
        if not choices:
            raise NarrivaError('its "answer" column is empty. Fill in what the people who were drawn really answered.')
    return choices


def _drawn_names(cells: list[str], sample: set[str], respondents: Collection[str]) -> dict[str, str]:
    """Return the respondent that each cell names. A spreadsheet may have turned "007" into "7", or "1" into "1.0"."""
    by_value: dict[Decimal | str, list[str]] = {}
    for name in respondents:
        by_value.setdefault(_value(name), []).append(name)
    written = {_unescaped(cell) for cell in cells}
    names = {}
    for cell in cells:
        name = cell if cell in sample else _unescaped(cell)
        alike = by_value.get(_value(name), [])
        drawn_alike = sample.intersection(alike)
        if not drawn_alike:
            raise NarrivaError(f'"{name}" was not drawn. Answers from anybody else would bias the result.')
        if len(alike) == 1:
            names[cell] = alike[0]
        elif name in sample and drawn_alike <= written:
            names[cell] = name
        else:
            raise NarrivaError(
                f'"{name}" could be respondent {" or ".join(alike)}, which a spreadsheet takes for the same number. '
                'Keep everybody\'s rows, and format the "respondent" column as text.'
            )
    return names


def _unescaped(cell: str) -> str:
    """Return the cell without the apostrophe that `write_table` puts before what looks like a formula."""
    return cell.removeprefix("'")


def _value(cell: str) -> Decimal | str:
    """Return the cell as a spreadsheet reads it: as a number if it can, and otherwise as text."""
    return Decimal(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else cell


def _question_number(cell: str, n_questions: int) -> int:
    number = _value(cell)
    if number not in range(1, n_questions + 1):
        raise NarrivaError(f'there is no question number "{cell}".')
    return int(number)


def _check_wording(cell: str, question: Question, number: int) -> None:
    if cell and fold(question.text) not in (fold(cell), fold(_unescaped(cell))):
        raise NarrivaError(
            f'question {number} was frozen as "{question.text}", but here it is "{cell}". '
            "The predictions hold only for the frozen wording. Check that this is the pilot's own sheet."
        )

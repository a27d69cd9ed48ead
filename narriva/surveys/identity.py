"""Tells who a respondent is, whatever name they get.

A name such as R5 or a pseudonym changes when rows are added, removed or reordered. An identity does not: it is the
person's id or, in a file without ids, the content of their row. It may be personal, so it is stored only as a salted
digest.
"""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from narriva.surveys.column import ID, Export
from narriva.surveys.survey import Survey

_OF_ID, _OF_ROW = "id ", "row "
_MADE_UP_NAME = re.compile(r"R\d+|P-[0-9a-f]{12}")


def digest_rows(export: Export) -> dict[int, int]:
    """A digest of each row, by its number in the file. The order of columns and blank cells do not count."""
    digests = np.zeros(len(export.rows), dtype=np.uint64)
    if not export.used_as(ID):
        for column in export.columns:
            labels = np.array([f"{column.name}\n{label}" for label in column.cells.labels], dtype=object)
            # A blank has the code -1, which picks the 0 at the end.
            digests += np.append(pd.util.hash_array(labels, categorize=False), np.uint64(0))[column.cells.codes]
    return dict(zip(export.rows.tolist(), digests.tolist(), strict=True))


def identities_of(export: Export) -> tuple[str, ...]:
    if id_columns := export.used_as(ID):
        return tuple(map(identity_of_id, id_columns[0].cells.strings()))
    return tuple(f"{_OF_ROW}{export.row_digests[row]:016x}" for row in export.rows.tolist())


def identity_of_id(respondent_id: str) -> str:
    is_email_address = "@" in respondent_id
    return _OF_ID + (respondent_id.lower() if is_email_address else respondent_id)


def identities_in(survey: Survey) -> tuple[str, ...]:
    """The survey's identities. In one that was not read from a table, the names are taken for ids."""
    return survey.identities or tuple(map(identity_of_id, survey.respondents))


def has_ids(survey: Survey) -> bool:
    return not survey.identities or survey.identities[0].startswith(_OF_ID)


def may_be_made_up(name: str) -> bool:
    """Whether a name has the form of those that Narriva gives to rows without an id, or with a personal one."""
    return bool(_MADE_UP_NAME.fullmatch(name))


def ids_changed_hands(
    old: Survey,
    old_marks: Mapping[str, str],
    new: Survey,
    new_marks: Mapping[str, str],
    forgotten: Collection[str] = (),
) -> bool:
    """Whether most ids whose answers changed now have those that another id had, as when rows are numbered afresh.

    The mappings give each name's mark, which stands for its id. `forgotten` has the marks of forgotten people.
    """
    if not has_ids(new):
        return False
    old_answers, new_answers = answers_by_name(old, new)
    before = {old_marks[name]: answers for name, answers in old_answers.items() if name in old_marks}
    after = {new_marks[name]: answers for name, answers in new_answers.items() if name in new_marks}
    displaced = {answers for mark, answers in before.items() if after.get(mark) != answers}
    changed = {mark for mark in before.keys() & after.keys() if before[mark] != after[mark]}
    # A forgotten person's answers are gone, so their id shows a change only by having somebody else's.
    changed |= {mark for mark in forgotten if mark not in before and after.get(mark) in displaced}
    return 2 * sum(after[mark] in displaced for mark in changed) > len(changed)


def answers_by_name(old: Survey, new: Survey) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """On each side, everybody's answers to the questions that both surveys have."""

    def columns_of(survey: Survey) -> dict[object, int]:
        return {(question.key, question.context): column for column, question in enumerate(survey.questions)}

    shared = list(columns_of(old).keys() & columns_of(new).keys())

    def answers_of(survey: Survey) -> dict[str, bytes]:
        columns, answers = columns_of(survey), np.zeros((len(survey.respondents), len(shared)), dtype=np.int8)
        for place, key in enumerate(shared):
            # Options are numbered from 1 in alphabetical order. No answer is -1, which picks the 0 at the end.
            ranks = np.argsort(np.argsort(survey.questions[columns[key]].labels)) + 1
            answers[:, place] = np.append(ranks, 0)[survey.answers[:, columns[key]]]
        return {name: row.tobytes() for name, row in zip(survey.respondents, answers, strict=True) if row.any()}

    return answers_of(old), answers_of(new)

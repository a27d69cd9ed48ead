"""Tells who a respondent is, whatever name they get.

A name such as R5 or a pseudonym changes when rows are added, removed or reordered. An identity does not: it is the
person's id or, in a file without ids, the content of their row. It may be personal, so it is stored only as a salted
digest.
"""

import re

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
    return _OF_ID + respondent_id


def identities_in(survey: Survey) -> tuple[str, ...]:
    """The survey's identities. In one that was not read from a table, the names are taken for ids."""
    return survey.identities or tuple(map(identity_of_id, survey.respondents))


def has_ids(survey: Survey) -> bool:
    return not survey.identities or survey.identities[0].startswith(_OF_ID)


def may_be_made_up(name: str) -> bool:
    """Whether a name has the form of those that Narriva gives to rows without an id, or with a personal one."""
    return bool(_MADE_UP_NAME.fullmatch(name))

"""Names the respondents, and drops the rows that are nobody's: previews and refusals of consent."""

import hashlib
import hmac
import re

import numpy as np

from narriva.arrays import Flags
from narriva.errors import NarrivaError
from narriva.surveys.column import ID, Column, Export
from narriva.surveys.inference import consent, names
from narriva.text import fold

_PREVIEW = re.compile(r"(survey )?(preview|test)( spam)?|offline preview")
_KEYED_ON = 20


def drop_unusable_rows(export: Export) -> None:
    for column in export.columns:
        if names.plain(column.text) in ("status", "response type", "distribution channel") or column.name == "Status":
            previews = [label for label in column.cells.counts if _PREVIEW.fullmatch(fold(label))]
            drop(export, column.cells.among(previews), "a preview or a test")
    columns = consent.consent_columns(export)
    for column in columns:
        refused = consent.refusals(column, export)
        if refused is None:
            export.unclear_consent.append(column)
        else:
            drop(export, refused, f'refused consent in "{column.name[:60]}"')
    for column in columns:
        column.leave_out("consent to take part")


def drop(export: Export, rows: Flags, reason: str) -> None:
    """Remove the rows in the mask `rows` from every column, and count them under `reason`."""
    if not rows.any():
        return
    if rows.all():
        raise NarrivaError(f"no respondent is left; every row is dropped as: {reason}.")
    export.dropped[reason] = export.dropped.get(reason, 0) + int(rows.sum())
    export.rows = export.rows[~rows]
    export.respondents = tuple(name for name, gone in zip(export.respondents, rows, strict=False) if not gone)
    for column in export.columns:
        column.cells = column.cells[~rows]
        column.fills = {name: cells[~rows] for name, cells in column.fills.items()}


def name_respondents(export: Export) -> None:
    """Name respondents by their ids, by pseudonyms if the ids are personal, or by number if there are none."""
    id_columns = export.used_as(ID)
    if not id_columns:
        export.respondents = tuple(f"R{number}" for number in range(1, len(export.rows) + 1))
        return
    column = id_columns[0]
    ids = column.cells.strings()
    check_ids(export, column)
    if names.is_personal_id(column.name, ids):
        column.reason = "the respondent's id, which is personal, so that a pseudonym stands for it"
        ids = _pseudonyms(ids)
    export.respondents = ids


def check_ids(export: Export, column: Column) -> None:
    firsts = np.zeros(len(export.rows), dtype=bool)
    firsts[np.unique(column.cells.codes, return_index=True)[1]] = True
    blank_or_repeated = ~firsts | ~column.cells.given
    if blank_or_repeated.any():
        raise NarrivaError(
            f'row {export.rows[blank_or_repeated][0]} has a blank or repeated "{column.name}". A wide table has '
            'one row per respondent; a long one has the columns "respondent", "question" and "answer".'
        )


def _pseudonyms(ids: tuple[str, ...]) -> tuple[str, ...]:
    """Keyed on the file's first ids: only its owner can test a guess, and later responses change no name."""
    key = hashlib.sha256("\n".join(ids[:_KEYED_ON]).encode()).digest()
    return tuple(f"P-{hmac.digest(key, name.encode(), 'sha256').hex()[:12]}" for name in ids)

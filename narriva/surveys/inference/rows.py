"""Names the respondents, and drops the rows that are nobody's: previews and refusals of consent."""

import hashlib
import hmac
import re

import numpy as np

from narriva.arrays import Flags
from narriva.errors import NarrivaError
from narriva.surveys.column import ID, Column, Export
from narriva.surveys.inference import names
from narriva.text import fold

_PREVIEW = re.compile(r"(survey )?(preview|test)( spam)?|offline preview")
_CONSENT_NAME = re.compile(r"(informed )?consent( ?(form|given|\d+))?")
_CONSENT = re.compile(
    r"(consent|agree|wish|want|willing) to (participate|take part|participating|taking part)\b(?! in (a|any|future"
    r"|further|another)\b)|informed consent|consent form|^i (do not |don't )?consent\W*$|^do you consent\W*$"
)  # fmt: skip
_REFUSAL = re.compile(r"^(no|false)\b|\b(do not|don't|not|decline|disagree|refuse)\b")
_FIRST_FEW = 4
_KEYED_ON = 20


def drop_unusable_rows(export: Export) -> None:
    for column in export.columns:
        if names.plain(column.text) in ("status", "response type", "distribution channel") or column.name == "Status":
            previews = [label for label in column.cells.counts if _PREVIEW.fullmatch(fold(label))]
            drop(export, column.cells.among(previews), "a preview or a test")
    for place, column in enumerate(export.used_as("")):
        if _is_consent(column, early=place < _FIRST_FEW):
            column.leave_out("consent to take part")
            refusals = [label for label in column.cells.counts if _REFUSAL.search(fold(label))]
            drop(export, column.cells.among(refusals), f'refused consent in "{column.name[:60]}"')
            if len(column.cells.counts) > 1 and all(label.isdigit() for label in column.cells.counts):
                export.notes.append(f'"{column.name}" holds codes, so nobody was dropped for refusing consent.')


def drop(export: Export, rows: Flags, reason: str) -> None:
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
    if not (found := export.used_as(ID)):
        export.respondents = tuple(f"R{number}" for number in range(1, len(export.rows) + 1))
        return
    column, ids = found[0], found[0].cells.strings()
    check_ids(export, column)
    if names.is_personal_id(column.name, ids):
        column.reason = "the respondent's id, which is personal, so that a pseudonym stands for it"
        ids = _pseudonyms(ids)
    export.respondents = ids


def check_ids(export: Export, column: Column) -> None:
    firsts = np.zeros(len(export.rows), dtype=bool)
    firsts[np.unique(column.cells.codes, return_index=True)[1]] = True
    if (bad := ~firsts | ~column.cells.given).any():
        raise NarrivaError(
            f'row {export.rows[bad][0]} has a blank or repeated "{column.name}". A wide table has one row per '
            'respondent; a long one has the columns "respondent", "question" and "answer".'
        )


def _pseudonyms(ids: tuple[str, ...]) -> tuple[str, ...]:
    """Keyed on the file's first ids: only its owner can test a guess, and later responses change no name."""
    key = hashlib.sha256("\n".join(ids[:_KEYED_ON]).encode()).digest()
    return tuple(f"P-{hmac.digest(key, name.encode(), 'sha256').hex()[:12]}" for name in ids)


def _is_consent(column: Column, *, early: bool) -> bool:
    """Privacy surveys ask about consent too, so wording alone counts only at the start."""
    if not 0 < len(column.cells.counts) <= 3:
        return False
    worded = any(_CONSENT.search(fold(text)) for text in (column.text, *column.cells.counts))
    hypothetical = re.search(r"\b(would|imagine|suppose|should|have you ever)\b", fold(column.text)[-150:])
    named = _CONSENT_NAME.fullmatch(names.plain(column.name))
    return bool((named and (early or worded)) or (early and worded and not hypothetical))

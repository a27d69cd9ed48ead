"""Names the respondents, and drops the rows that are nobody's: previews and refusals of consent."""

import hashlib
import hmac
import json
import re

import numpy as np

from narriva.arrays import Flags
from narriva.errors import NarrivaError
from narriva.surveys.column import ID, QUESTION, Column, Doubt, Export
from narriva.surveys.inference import consent, names
from narriva.text import fold

_PREVIEW = re.compile(r"(survey )?(preview|test)( spam)?|offline preview")
_SOSCI_TEST = re.compile("pretest|admin|debug")
_CONSENT = "consent to take part"
_IMPUTATION = re.compile(r"_mi_m|_mj|\.imp|Imputation_")
_ABOUT_IMPUTATION = re.compile(rf"{_IMPUTATION.pattern}|_mi(_id|_miss)?|\.id")
_KEYED_ON = 20


def drop_unusable_rows(export: Export) -> None:
    _drop_tests(export)
    columns = consent.consent_columns(export)
    for column in columns:
        refused = consent.refusals(column, export)
        if refused is None:
            export.unclear_consent.append(column)
        else:
            drop(export, refused, f'refused consent in "{column.name[:60]}"')
    for column in columns:
        column.leave_out(_CONSENT)


def leave_out_consent_items(export: Export) -> None:
    """Leave out the other statements of a consent form's grid, if everybody gave them the same answer."""
    stems = {column.stem for column in export.columns if column.reason == _CONSENT} - {""}
    for column in export.columns:
        if column.use in ("", QUESTION) and column.stem in stems and len(column.cells.counts) == 1:
            column.leave_out(_CONSENT)


def drop_imputed_copies(export: Export) -> None:
    """Keep only the observed rows of multiply imputed data, which Stata, SPSS and R's mice all number 0."""
    counter = next((column for column in export.columns if _IMPUTATION.fullmatch(column.name)), None)
    if counter is None or not counter.cells.counts or not all(map(str.isdecimal, counter.cells.counts)):
        return
    first = min(counter.cells.counts, key=int)
    if int(first):
        reason = "The file has only imputed data. Its first copy is read, in which some answers are a model's guesses."
        export.doubts.append(Doubt(None, reason, f'keep_rows: {{{counter.name}: ["{first}"]}}', stops=True))
    drop(export, ~counter.cells.among([first]), "an imputed copy")
    for column in export.columns:
        if _ABOUT_IMPUTATION.fullmatch(column.name):
            column.leave_out("bookkeeping of multiple imputation")


def _drop_tests(export: Export) -> None:
    """Drop previews and tests. If there is nothing else, they stay, and a doubt stops the compile."""
    is_test = np.zeros(len(export.rows), dtype=bool)
    for column in export.columns:
        if names.plain(column.text) in ("status", "response type", "distribution channel") or column.name == "Status":
            test = _PREVIEW
        elif column.name == "MODE":
            test = _SOSCI_TEST
        else:
            continue
        is_test |= column.cells.among([label for label in column.cells.counts if test.fullmatch(fold(label))])
        if is_test.all():
            kept = json.dumps({column.name: list(column.cells.counts)}, ensure_ascii=False)
            reason = "Here every row is a preview or a test. They are read only if a codebook keeps them."
            export.doubts.append(Doubt(None, reason, f"keep_rows: {kept}", stops=True))
            return
    drop(export, is_test, "a preview or a test")


def drop(export: Export, rows: Flags, reason: str) -> None:
    """Remove the rows in the mask `rows` from every column, and count them under `reason`."""
    if not rows.any():
        return
    if rows.all():
        raise NarrivaError(f"no respondent is left; every row is dropped as: {reason}.")
    export.dropped[reason] = export.dropped.get(reason, 0) + int(rows.sum())
    export.rows = export.rows[~rows]
    export.respondents = tuple(name for name, gone in zip(export.respondents, rows, strict=False) if not gone)
    for column in export.columns + export.ratings:
        stays = ~rows
        if column.vignettes:
            column.vignettes, stays = column.vignettes.without(rows)
        column.cells = column.cells[stays]
        column.fills = {name: cells[stays] for name, cells in column.fills.items()}
        if column.numbers is not None:
            column.numbers = column.numbers[stays]


def name_respondents(export: Export) -> None:
    """Name respondents by their ids, by pseudonyms if the ids are personal, or by number if there are none."""
    id_columns = export.used_as(ID)
    if not id_columns:
        export.respondents = tuple(f"R{number}" for number in range(1, len(export.rows) + 1))
        return
    column = id_columns[0]
    if column.vignettes:
        raise NarrivaError(f'"{column.name}" is a rating of vignettes, and cannot be the id.')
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
            f'row {export.rows[blank_or_repeated][0]} has a blank or repeated "{column.name}". If a person has a '
            "row for each scenario, name the `respondent`, `ratings` and `factors` under `layout` in a codebook."
        )


def _pseudonyms(ids: tuple[str, ...]) -> tuple[str, ...]:
    """Keyed on the file's first ids: only its owner can test a guess, and later responses change no name."""
    key = hashlib.sha256("\n".join(ids[:_KEYED_ON]).encode()).digest()
    return tuple(f"P-{hmac.digest(key, name.encode(), 'sha256').hex()[:12]}" for name in ids)

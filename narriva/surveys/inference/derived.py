"""Finds the counts, flags and copies that were computed from other answers, and so give hidden answers away."""

import re
from itertools import groupby

import numpy as np

from narriva.arrays import Flags, Floats, Ints
from narriva.surveys.column import RANKING, SELECT_ALL, SLIDER, TICK, Column, who_ticked
from narriva.surveys.inference.names import plain
from narriva.surveys.labels import number
from narriva.surveys.question import DEMOGRAPHIC
from narriva.text import fold

DERIVED = "a count or a flag derived from other answers"
_ASKED = re.compile(r"[?\uff1f]|\b(you|your|i|my|me|please)\b")
_QUESTION_NUMBER = re.compile(r"(q|qid|v|x|item|question|column)? ?\d[\d ]*[a-z]?")
_COMPUTED_NAME = re.compile(r".+ (count|cnt|flag|sum|index|mean|avg|total|recoded?)|(flag|sum|mean|avg|total) .+")
_COMPUTED_WORDING = re.compile(r"(total number|sum|count|mean) of |1 ?= ?(has|have|had|any|if)\b")
_RECODED = re.compile(r"(recoded?|copy) .+|.+ (\d ?cat|dummy|recoded|dichotomi[sz]ed)")
_COPY_NAME = re.compile(r".+ (r|rec|rev|reversed|copy)")
_YES = re.compile(r"(yes|1|true|checked|selected|ticked|mentioned|quoted|ja|oui|s[ií])\b.*")
_LONGEST_HEADING = 8
_ROWS_LOOKED_AT = 1000
_FEWEST_ROWS = 20
_WIDEST_WINDOW = 60
_ROUNDING = 1e-6
_CHANCE = 1e-3


def leave_out_derived(questions: list[Column]) -> None:
    """Leave out each column that does not read like a question, and that is a function of others or named as one."""
    suspects = [column for column in questions if _may_be_computed(column) or _is_described_as_computed(column)]
    derived = [column for column in suspects if _is_named_as_computed(column) or _is_described_as_computed(column)]
    possible_recodes = list(dict.fromkeys(suspects + _possible_copies(questions)))
    if not possible_recodes:
        return
    people = len(questions[0].cells)
    if people >= _FEWEST_ROWS:
        rows = slice(None, None, -(-people // _ROWS_LOOKED_AT))
        derived += _sums(suspects, questions, rows)
        flags = [column for column in suspects if len(column.cells.counts) == 2]
        derived += _unions(flags, questions, rows)
        derived += _recodes(possible_recodes, questions, rows)
    for column in derived:
        column.leave_out(DERIVED)


def _may_be_computed(column: Column) -> bool:
    if column.domain == DEMOGRAPHIC or column.kind in (SELECT_ALL, TICK, RANKING) or column.context or column.stem:
        return False
    is_a_heading = len(column.text.split()) <= _LONGEST_HEADING and not _ASKED.search(fold(column.text))
    return is_a_heading and not _QUESTION_NUMBER.fullmatch(plain(column.text))


def _possible_copies(questions: list[Column]) -> list[Column]:
    """Return the columns that read the same as an earlier one, or are named like `Q7_rev`."""
    first_with_wording: dict[object, Column] = {}
    copies = []
    for column in questions:
        first = first_with_wording.setdefault((fold(column.text), tuple(column.context.items())), column)
        if (first is not column or _COPY_NAME.fullmatch(plain(column.name))) and column.kind != SELECT_ALL:
            copies.append(column)
    return copies


def _is_numeric(column: Column) -> bool:
    return all(number(label) is not None for label in column.cells.counts)


def _is_named_as_computed(column: Column) -> bool:
    if _RECODED.fullmatch(plain(column.text)):
        return True
    return bool(_COMPUTED_NAME.fullmatch(plain(column.text))) and (column.kind == SLIDER or _is_numeric(column))


def _is_described_as_computed(column: Column) -> bool:
    """Return whether the wording is an analyst's note, as a data dictionary has for the columns that were added."""
    wording = fold(column.text)
    is_a_note = bool(_COMPUTED_WORDING.match(wording)) and not _ASKED.search(wording)
    return is_a_note and column.domain != DEMOGRAPHIC and _is_numeric(column)


def _ticks(column: Column, rows: slice) -> list[Flags]:
    """Return who said yes, for a question with two options or for each option of a select-all."""
    cells = column.cells[rows]
    if column.kind == SELECT_ALL:
        return [who_ticked(cells, option) for option in column.options]
    yes = next((option for option in column.options if _YES.fullmatch(fold(option))), None)
    if yes is None and len(column.options) != 2:
        return []
    return [cells.among([yes or column.options[0]])]


def _scores(column: Column, rows: slice) -> list[Floats]:
    """Return what the column could add to a sum: its numbers, its ticks, or its steps on a scale."""
    cells = column.cells[rows]
    if len(column.options) > 2 and _is_numeric(column):
        return [np.array([number(label) or 0.0 for label in (*cells.labels, "")])[cells.codes]]
    if ticks := _ticks(column, rows):
        return [ticked.astype(float) for ticked in ticks]
    return [cells.places(column.options) + 1.0] if column.ordered else []


def _sums(suspects: list[Column], questions: list[Column], rows: slice) -> list[Column]:
    """Return the suspects that are the sum or the mean of some earlier columns that stand near each other."""
    totals = {column for column in suspects if len(column.cells.counts) > 2 and _is_numeric(column)}
    if not totals:
        return []
    scored = [(column, score) for column in questions for score in _scores(column, rows)]
    scores = np.column_stack([score for _, score in scored])
    scores -= scores.mean(axis=0)
    is_total = np.array([column in totals for column, _ in scored])
    is_number = np.array([len(column.options) > 2 and _is_numeric(column) for column, _ in scored])
    # With nearly as many columns as rows, anything is a sum of some of them.
    width = min(_WIDEST_WINDOW, len(scores) // 3)
    sums = []
    for start in range(0, len(scored), width // 2):
        for place in start + np.flatnonzero(_is_spanned(scores[:, start:], width) & is_total[start:]):
            window = slice(start, min(start + width, place))
            weights = np.linalg.lstsq(scores[:, window], scores[:, place])[0]
            used = np.abs(weights) > _ROUNDING
            are_equal = used.sum() > 1 and np.ptp(np.abs(weights[used])) < _ROUNDING
            # The last part of a fixed budget is that budget minus the others, and yet an answer.
            is_a_remainder = is_number[window][used].all() and (weights[used] < 0).all()
            if are_equal and not is_a_remainder and np.allclose(scores[:, window] @ weights, scores[:, place]):
                sums.append(scored[place][0])
    return sums


def _is_spanned(scores: Floats, width: int) -> Flags:
    """Return whether each column is a linear function of the earlier ones among the first `width`, shape (columns,)."""
    basis, triangle = np.linalg.qr(scores[:, :width])
    later = scores[:, width:]
    residuals = np.linalg.norm(later - basis @ (basis.T @ later), axis=0)
    return np.asarray(np.concatenate([np.abs(np.diag(triangle)), residuals]) < _ROUNDING)


def _unions(flags: list[Column], questions: list[Column], rows: slice) -> list[Column]:
    """Return the flags that say whether any of some neighbouring boxes is ticked."""
    boxes = [(column, ticked) for column in questions for ticked in _ticks(column, rows)] if flags else []
    if not boxes:
        return []
    ticked = np.array([ticks for _, ticks in boxes], dtype=np.float32)
    answered = np.array([column.cells[rows].given for column, _ in boxes], dtype=np.float32)
    log_unticked = np.log1p(-np.minimum(ticked.sum(axis=1) / np.maximum(answered.sum(axis=1), 1), 0.999))
    unions = []
    for flag in flags:
        cells = flag.cells[rows]
        is_another = np.array([column is not flag for column, _ in boxes])
        for label in cells.counts:
            is_set = cells.among([label])
            is_unset = (cells.given & ~is_set).astype(np.float32)
            asked = answered @ is_unset
            # Whoever was not asked the boxes tells nothing: there the flag is a question that gates them.
            implies_flag = (ticked @ is_unset == 0) & (asked > 0) & is_another
            for _, neighbours in groupby(enumerate(np.flatnonzero(implies_flag)), lambda pair: pair[1] - pair[0]):
                run = [box for _, box in neighbours]
                is_no_accident = asked[run] @ log_unticked[run] < np.log(_CHANCE)
                if len(run) > 1 and is_no_accident and np.array_equal(ticked[run].any(axis=0), is_set):
                    unions.append(flag)
    return unions


def _recodes(suspects: list[Column], questions: list[Column], rows: slice) -> list[Column]:
    """Return the suspects that copy, rename or merge the options of one other question.

    That question stands earlier, unless the suspect merges its options into two.
    """
    places = {column: place for place, column in enumerate(questions)}
    suspect_places = np.array([places[column] for column in suspects])
    is_flag = np.array([len(column.cells.counts) == 2 for column in suspects])
    codes = np.column_stack([column.cells[rows].codes for column in suspects]).astype(np.int16)  # (people, suspects)
    blanks_last = np.where(codes < 0, np.iinfo(np.int16).max, codes)
    recodes = []
    for source in questions:
        if source.kind == SELECT_ALL:
            continue
        answers = source.cells[rows].codes
        is_function = (suspect_places > places[source]) | (is_flag & (len(source.cells.counts) > 2))
        for answer in np.unique(answers[answers >= 0]):
            chose = answers == answer
            is_function &= codes[chose].max(axis=0) <= blanks_last[chose].min(axis=0)
            if not is_function.any():
                break
        for place in np.flatnonzero(is_function):
            if _log_chance_of_function(answers, codes[:, place]) < np.log(_CHANCE / len(questions) ** 2):
                recodes.append(suspects[place])
    return recodes


def _log_chance_of_function(answers: Ints, values: Ints) -> float:
    """Return the log of the chance that equal answers have equal values by accident. Both have the shape (people,)."""
    has_both = (answers >= 0) & (values >= 0)
    answers, values = answers[has_both], values[has_both]
    log_shares = np.log(np.bincount(values)[values] / max(len(values), 1))
    # The first person to choose an option is free, and each further one agrees with them by chance.
    return float(log_shares.sum() - log_shares[np.unique(answers, return_index=True)[1]].sum())

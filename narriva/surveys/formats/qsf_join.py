"""Matches the columns of a Qualtrics export to the questions of its QSF, and takes wording and options from there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from narriva.errors import NarrivaError
from narriva.surveys.column import ATTRIBUTE, FREE_TEXT, JOIN, PIPE, RANKING, SELECT_ALL, TICK, Column, Export, filled
from narriva.surveys.formats import vignettes
from narriva.surveys.formats.qsf import CLOSED_TYPES, Item, Questionnaire, keyed, wording
from narriva.surveys.inference.ticks import named_options
from narriva.surveys.labels import BLANKS, is_no_answer, is_off_scale
from narriva.text import fold, whole

_IMPORT_ID = re.compile(r"""ImportId\W+([^"']*)["'](?:.*choiceId\W+([^"']*))?""")
_PARTS = re.compile(r"(?:x?(\d+)_)?(QID\d+)(?:#(\d+))?(?:[_-](.+))?")


class Origin(NamedTuple):
    """Where a column comes from in the questionnaire: its import id, such as `2_QID7#1_3`, and that id's parts."""

    whole: str = ""
    turn: str = ""
    """The turn of a loop: 2."""
    question: str = ""
    """The question's id: QID7."""
    side: str = ""
    """The column of a side-by-side question: 1."""
    row: str = ""
    """The item of a grid: 3."""
    choice: str = ""
    """The option, where each has a column to itself."""

    @classmethod
    def parse(cls, cell: str) -> "Origin":
        """Return the origin that a cell in the export's row of import ids gives."""
        match = _IMPORT_ID.search(cell)
        if not match:
            return cls(cell)
        import_id, choice = match.groups("")
        return cls.of(import_id, choice)

    @classmethod
    def of(cls, import_id: str, choice: str = "") -> "Origin":
        match = _PARTS.fullmatch(import_id)
        if not match:
            return cls(import_id)
        turn, question, side, row = match.groups("")
        return cls(import_id, turn, question, side, row, choice)


class _Fit(NamedTuple):
    """A questionnaire that fits an export, and the origin in it of each column."""

    questionnaire: Questionnaire
    origins: list[Origin]


def find_questionnaire(
    named: Path | None, export: Path | None, names: list[str], origins: list[Origin]
) -> tuple[Questionnaire | None, list[Origin]]:
    """Return the QSF that fits the export, or None, and the columns' origins as far as they are known."""
    fits = []
    for questionnaire in _candidates(named, export):
        if traced := _traced(questionnaire, names, origins):
            fits.append(_Fit(questionnaire, traced))
    if len(fits) > 1 and export:
        fits = [fit for fit in fits if fit.questionnaire.path.stem == export.stem] or fits
    if len(fits) > 1:
        first, second = (fit.questionnaire.path.name for fit in fits[:2])
        raise NarrivaError(f"{first} and {second} both fit it. Name one with --qsf.")
    if named and not fits:
        raise NarrivaError(f"{named} is another survey's questionnaire: its questions are not these columns.")
    return fits[0] if fits else (None, origins)


def join(export: Export, origins: list[Origin], questionnaire: Questionnaire) -> None:
    """Give the export's columns their wording, options, gates, scenarios and piped text from the questionnaire."""
    export.format += f" with {questionnaire.path.name}"
    export.questionnaire = questionnaire.path
    matched = []
    names_by_question: dict[str, list[str]] = defaultdict(list)
    for column, origin in zip(export.columns, origins, strict=True):
        if origin.question in questionnaire.by_id and not column.use:
            matched.append((column, origin, _item(questionnaire, origin)))
            names_by_question[origin.question].append(column.name)
    coded = sum(_evidence_of_codes(column, item) for column, _, item in matched) >= 0
    # A piped answer is named by its question's id in the QSF, and by its column from here on.
    piped_answers = {
        question: "${" + names[0] + "}" for question, names in names_by_question.items() if len(names) == 1
    }
    fields = {column.name: column.cells for column in export.columns}
    scenarios = vignettes.scenarios(questionnaire)
    for column, origin, item in matched:
        if item.is_typed or item.type not in CLOSED_TYPES:
            column.leave_out(FREE_TEXT if item.is_typed else "not a closed question")
            continue
        _describe(column, origin, item, coded)
        column.follows |= {name for gate in item.gates for name in names_by_question[gate]}
        if not vignettes.add_scenario(column, item, scenarios.get(item.id, []), fields):
            column.leave_out("the export does not tell which scenario each respondent read")
        loop_fields = questionnaire.loops(item).get(origin.turn, {})
        _substitute(column, loop_fields | piped_answers)
        column.context |= {f"loop field {number}": value for number, value in loop_fields.items() if _is_factor(value)}
        if lost := vignettes.add_fills(column, item, questionnaire, fields):
            column.leave_out(f'its piped text "{lost}" was overwritten later in the survey')
    for column in export.used_as(ATTRIBUTE):
        if vignettes.is_reused(column.name, questionnaire):
            column.leave_out("embedded data that holds only its last value; the QSF gives the rest")


def questionnaires_beside(export: Path) -> list[Path]:
    """Return the QSFs in the export's folder. A hidden file, such as macOS's `._survey.qsf`, is none."""
    return [path for path in sorted(export.parent.glob("*.[qQ][sS][fF]")) if not path.name.startswith(".")]


def fits_its_namesake(export: Path, names: list[str]) -> bool:
    """Return whether a QSF with the export's own name is beside it, and has the tags of its columns."""
    namesakes = [path for path in questionnaires_beside(export) if path.stem == export.stem]
    return any(_traced_by_tag(Questionnaire(path), names) for path in namesakes)


def _candidates(named: Path | None, export: Path | None) -> list[Questionnaire]:
    """Return the QSF that was named, or else those in the export's folder."""
    if named:
        return [Questionnaire(named)]
    if not export:
        return []
    return [Questionnaire(path) for path in questionnaires_beside(export)]


def _traced(questionnaire: Questionnaire, names: list[str], origins: list[Origin]) -> list[Origin] | None:
    """Return the columns' origins if the questionnaire fits them, or else None."""
    if not any(origin.whole for origin in origins):
        return _traced_by_tag(questionnaire, names)
    # Every survey has a QID1, so the tags must agree as well as the ids.
    agrees = []
    for name, origin in zip(names, origins, strict=True):
        if origin.question:
            item = questionnaire.by_id.get(origin.question)
            agrees.append(item is not None and (item.tag in name or bool(item.payload.get("ChoiceDataExportTags"))))
    return origins if sum(agrees) > len(agrees) / 2 else None


def _traced_by_tag(questionnaire: Questionnaire, names: list[str]) -> list[Origin] | None:
    """Return the origins of columns that have no import ids, as in a workbook, or None if too few tags match."""
    origins_by_name: dict[str, list[Origin]] = defaultdict(list)
    for name, origin in _exported(questionnaire):
        origins_by_name[name].append(origin)
    origins = [origins_by_name[name].pop(0) if origins_by_name[name] else Origin() for name in names]
    tagged = sum(bool(re.match(r"(\d+_)?Q\d", name)) for name in names)
    matched = sum(bool(origin.question) for origin in origins)
    return origins if matched > tagged / 3 else None


def _exported(questionnaire: Questionnaire) -> Iterator[tuple[str, Origin]]:
    """Yield the name and the origin of each column that an export of this questionnaire could have."""
    for item in questionnaire.distinct_items():
        row_tags = keyed(item.payload.get("ChoiceDataExportTags"))
        for turn in [f"{turn}_" for turn in questionnaire.loops(item)] or [""]:
            yield turn + item.tag, Origin.of(turn + item.id)
            for row in item.choices:
                origin = Origin.of(turn + item.id, row) if item.type == "MC" else Origin.of(f"{turn}{item.id}_{row}")
                name = turn + row_tags.get(row, f"{item.tag}_{row}")
                yield name, origin
                if item.type == "Matrix" and item.is_multiple:
                    for option in item.options:
                        yield f"{name}_{option}", origin._replace(choice=option)


def _item(questionnaire: Questionnaire, origin: Origin) -> Item:
    item = questionnaire.by_id[origin.question]
    return item.part(origin.side) if origin.side else item


def _codes(item: Item) -> dict[str, str]:
    """Return the code that a numeric export writes for each option, by the option's id."""
    recodes = keyed(item.payload.get("RecodeValues"))
    return {option_id: str(recodes.get(option_id, option_id)) for option_id in item.options}


def _evidence_of_codes(column: Column, item: Item) -> int:
    """Return 1 if the answers can only be codes, -1 if they can only be labels, and otherwise 0."""
    answers = {fold(label) for label in column.cells.counts}
    could_be_codes = answers <= set(_codes(item).values())
    could_be_labels = answers <= set(map(fold, item.options.values()))
    if could_be_codes == could_be_labels:
        return 0
    return 1 if could_be_codes else -1


def _describe(column: Column, origin: Origin, item: Item, coded: bool) -> None:
    """Set the column's wording, kind and options. `coded` says whether the export holds codes instead of labels."""
    if item.type == "MC":
        # Multiple choice has no rows, so the suffix of its import id names an option.
        row, choice = "", origin.choice or origin.row
    elif item.is_multiple and (box := re.fullmatch(r"(x?\d+)[_-](x?\d+)", origin.row)):
        # A legacy export names a grid's box by its row and its option, as in QID1-2-3.
        row, choice = box.groups()
    else:
        row, choice = origin.row, origin.choice
    _take_wording(column, item, row, choice)
    column.bounds = item.bounds
    if choice and item.is_multiple:
        column.kind = TICK
    elif item.type in ("RO", "CS"):
        column.kind = RANKING if item.type == "RO" else ""
        column.together = origin.turn + item.id
    elif item.options:
        column.kind = SELECT_ALL if item.is_multiple else ""
        _take_options(column, item, coded)


def _take_wording(column: Column, item: Item, row: str, choice: str) -> None:
    """Word the column as "question - row - choice", unless the QSF lacks the text of a part that it needs."""
    row_label = item.choices.get(row)
    choice_label = item.options.get(choice)
    if not item.text or (row and not row_label) or (choice and not choice_label):
        return
    labels = [label for label in (row_label, choice_label) if label]
    column.text = " - ".join([item.text, *labels])
    column.stem = " - ".join([item.text, *labels[:-1]]) if labels else ""


def _take_options(column: Column, item: Item, coded: bool) -> None:
    """Give the column the item's options, and replace what the export wrote in each cell by their labels."""
    labels = list(item.shown_options.values())
    label_of = _labels_by_written_form(item, coded)
    chosen = {}
    for answer in column.cells.counts:
        parts = _written_options(wording(whole(answer)), list(label_of), multiple=item.is_multiple)
        if not parts and answer not in BLANKS:
            column.leave_out("some of its answers are not options in the QSF, which may be of another version")
            return
        chosen[answer] = JOIN.join(label_of[part] for part in parts)
    options = [label for label in dict.fromkeys(label_of.values()) if not is_no_answer(label, labels)]
    if not item.is_multiple:
        chosen = {answer: label for answer, label in chosen.items() if label in options}
    column.options = tuple(sorted(options, key=is_off_scale))
    column.cells = column.cells.relabel(lambda answer: chosen.get(answer, ""))


def _labels_by_written_form(item: Item, coded: bool) -> dict[str, str]:
    """Return each option's label, by the folded code or text that the export writes for it."""
    labels = item.shown_options
    renamed = {option_id: wording(name) for option_id, name in keyed(item.payload.get("VariableNaming")).items()}
    written = _codes(item) if coded else labels | renamed
    first_spelling = {fold(label): label for label in reversed(labels.values())}
    return {fold(written[option_id]): first_spelling[fold(label)] for option_id, label in labels.items()}


def _written_options(cell: str, written_forms: list[str], *, multiple: bool) -> list[str]:
    """Return the written forms that make up the cell, or none if it holds anything else."""
    if multiple:
        return list(named_options(cell, written_forms) or ())
    return [fold(cell)] if fold(cell) in written_forms else []


def _substitute(column: Column, values: dict[str, str]) -> None:
    """Replace piped text by these values, wherever the column has it."""
    column.text = filled(column.text, values)
    column.stem = filled(column.stem, values)
    column.options = tuple(filled(option, values) for option in column.options)
    column.context = {name: filled(value, values) for name, value in column.context.items()}
    column.cells = column.cells.relabel(lambda label: filled(label, values))


def _is_factor(value: str) -> bool:
    """Return whether a loop's field is worth keeping as context: it is not blank, a link or piped text."""
    return bool(value) and not value.startswith("http") and not PIPE.search(value)

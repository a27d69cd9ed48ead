"""Matches the columns of a Qualtrics export to the questions of its QSF, and takes wording and options from there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from narriva.errors import NarrivaError
from narriva.surveys.column import ATTRIBUTE, FREE_TEXT, JOIN, PIPE, RANKING, SELECT_ALL, TICK, Column, Export, filled
from narriva.surveys.formats import vignettes
from narriva.surveys.formats.qsf import Item, Questionnaire, keyed, wording
from narriva.surveys.inference.ticks import named_options
from narriva.surveys.labels import BLANKS, is_no_answer, is_off_scale
from narriva.text import fold, whole

_IMPORT_ID = re.compile(r"""ImportId\W+([^"']*)["'](?:.*choiceId\W+([^"']*))?""")
_PARTS = re.compile(r"(?:x?(\d+)_)?(QID\d+)(?:#(\d+))?(?:[_-](.+))?")
_ANSWERED_TYPES = ("MC", "Matrix", "SBS", "Slider", "RO", "CS")


class Origin(NamedTuple):
    """A column's import id, whole and in parts."""

    whole: str = ""
    turn: str = ""
    question: str = ""
    side: str = ""
    row: str = ""
    choice: str = ""

    @classmethod
    def parse(cls, cell: str) -> "Origin":
        found = _IMPORT_ID.search(cell)
        return cls.of(found[1], found[2] or "") if found else cls(cell)

    @classmethod
    def of(cls, import_id: str, choice: str = "") -> "Origin":
        parts = _PARTS.fullmatch(import_id)
        return cls(import_id, *parts.groups(""))._replace(choice=choice) if parts else cls(import_id)


def find_questionnaire(
    named: Path | None, export: Path | None, names: list[str], origins: list[Origin]
) -> tuple[Questionnaire | None, list[Origin]]:
    """The QSF that fits the export's tags, and the columns' origins as far as it tells them."""
    candidates = [Questionnaire(named)] if named else list(_beside(export)) if export else []
    fitting = [(own, traced) for own in candidates if (traced := _traced(own, names, origins))]
    if len(fitting) > 1:
        fitting = [pair for pair in fitting if export and pair[0].path.stem == export.stem] or fitting
    if len(fitting) > 1:
        raise NarrivaError(f"{fitting[0][0].path.name} and {fitting[1][0].path.name} both fit it. Name one with --qsf.")
    if named and not fitting:
        raise NarrivaError(f"{named} is another survey's questionnaire: its questions are not these columns.")
    return fitting[0] if fitting else (None, origins)


def join(export: Export, origins: list[Origin], questionnaire: Questionnaire) -> None:
    export.format += f" with {questionnaire.path.name}"
    pairs = [(c, o) for c, o in zip(export.columns, origins, strict=True) if o.question in questionnaire.by_id]
    names: dict[str, list[str]] = defaultdict(list)
    for column, origin in pairs:
        names[origin.question] += [column.name] * (not column.use)
    pairs = [(column, origin) for column, origin in pairs if not column.use]
    items = [_item(questionnaire, origin) for _, origin in pairs]
    coded = sum(_coding(column, item) for (column, _), item in zip(pairs, items, strict=True)) >= 0
    fields = {column.name: column.cells for column in export.columns}
    scenes = vignettes.scenarios(questionnaire)
    for (column, origin), item in zip(pairs, items, strict=True):
        if item.is_typed or item.type not in _ANSWERED_TYPES:
            column.leave_out(FREE_TEXT if item.is_typed else "not a closed question")
            continue
        _describe(column, origin, item, coded)
        column.follows |= {name for gate in item.gates for name in names[gate]}
        if not vignettes.add_scenario(column, item, scenes.get(item.id, []), fields):
            column.leave_out("the export does not tell which scenario each respondent read")
        turn = questionnaire.loops(item).get(origin.turn, {})
        _substitute(column, turn | {question: f"${{{own[0]}}}" for question, own in names.items() if len(own) == 1})
        column.context |= {f"loop field {n}": value for n, value in turn.items() if _is_factor(value)}
        if lost := vignettes.add_fills(column, item, questionnaire, fields):
            column.leave_out(f'its piped text "{lost}" was overwritten later in the survey')
    for column in export.used_as(ATTRIBUTE):
        if vignettes.is_reused(column.name, questionnaire):
            column.leave_out("embedded data that holds only its last value; the QSF gives the rest")


def _beside(export: Path) -> Iterator[Questionnaire]:
    for path in sorted(export.parent.glob("*.[qQ][sS][fF]")):
        with suppress(*[NarrivaError] * (path.name[0] == ".")):
            yield Questionnaire(path)


def _traced(questionnaire: Questionnaire, names: list[str], origins: list[Origin]) -> list[Origin] | None:
    """Every survey has a QID1, so tags must agree as well. A workbook has no import ids, so they are found by tag."""
    if not any(origin.whole for origin in origins):
        exported: dict[str, list[Origin]] = defaultdict(list)
        for name, origin in _exported(questionnaire):
            exported[name].append(origin)
        origins = [exported[name].pop(0) if exported[name] else Origin() for name in names]
        tagged = sum(bool(re.match(r"(\d+_)?Q\d", name)) for name in names)
        return origins if sum(bool(origin.question) for origin in origins) > tagged / 3 else None
    pairs = [(name, questionnaire.by_id.get(o.question)) for name, o in zip(names, origins, strict=True) if o.question]
    agreeing = sum(
        bool(item and (item.tag in name or item.payload.get("ChoiceDataExportTags"))) for name, item in pairs
    )
    return origins if agreeing > len(pairs) / 2 else None


def _exported(questionnaire: Questionnaire) -> Iterator[tuple[str, Origin]]:
    for item in {item.id: item for item in questionnaire.items}.values():
        own_tags = keyed(item.payload.get("ChoiceDataExportTags"))
        for turn in [f"{turn}_" for turn in questionnaire.loops(item)] or [""]:
            yield turn + item.tag, Origin.of(turn + item.id)
            for row in item.choices:
                origin = Origin.of(turn + item.id, row) if item.type == "MC" else Origin.of(f"{turn}{item.id}_{row}")
                yield turn + own_tags.get(row, f"{item.tag}_{row}"), origin


def _item(questionnaire: Questionnaire, origin: Origin) -> Item:
    item = questionnaire.by_id[origin.question]
    return item.part(origin.side) if origin.side else item


def _codes(item: Item) -> dict[str, str]:
    recodes = keyed(item.payload.get("RecodeValues"))
    return {str(recodes.get(own, own)): label for own, label in item.options.items()}


def _coding(column: Column, item: Item) -> int:
    """1 if the answers can only be codes, -1 if they can only be labels."""
    answers = {fold(label) for label in column.cells.counts}
    return (answers <= set(_codes(item))) - (answers <= set(map(fold, item.options.values())))


def _describe(column: Column, origin: Origin, item: Item, coded: bool) -> None:
    row, choice = (origin.row, origin.choice) if item.type != "MC" else ("", origin.choice or origin.row)
    parts = [item.choices.get(row), item.options.get(choice)]
    if item.text and (parts[0] or not row) and (parts[1] or not choice):
        column.text = " - ".join(filter(None, [item.text, *parts]))
        column.stem = column.text.rpartition(f" - {parts[1] or parts[0]}")[0] if any(parts) else ""
    column.bounds = item.bounds
    if choice and item.is_multiple:
        column.kind = TICK
    elif item.type in ("RO", "CS"):
        column.kind, column.together = RANKING * (item.type == "RO"), origin.turn + item.id
    elif item.options:
        column.kind = SELECT_ALL * item.is_multiple
        _take_options(column, item, coded)


def _take_options(column: Column, item: Item, coded: bool) -> None:
    # A scale with words only at its ends has blank labels between them.
    labels = {own: label or str(place) for place, (own, label) in enumerate(item.options.items(), 1)}
    renamed = {own: wording(name) for own, name in keyed(item.payload.get("VariableNaming")).items()}
    recodes = keyed(item.payload.get("RecodeValues"))
    written = {own: str(recodes.get(own, own)) if coded else renamed.get(own, label) for own, label in labels.items()}
    spellings = {fold(label): label for label in reversed(labels.values())}
    meaning = {fold(written[own]): spellings[fold(label)] for own, label in labels.items()}
    found = {}
    for answer in column.cells.counts:
        text = wording(whole(answer))
        parts = named_options(text, list(meaning)) if item.is_multiple else [fold(text)] * (fold(text) in meaning)
        if not parts and answer not in BLANKS:
            column.leave_out("some of its answers are not options in the QSF, which may be of another version")
            return
        found[answer] = JOIN.join(meaning[part] for part in parts or ())
    options = [label for label in dict.fromkeys(meaning.values()) if not is_no_answer(label, list(labels.values()))]
    column.options = tuple(sorted(options, key=is_off_scale))
    column.cells = column.cells.relabel(lambda answer: found[answer] * (item.is_multiple or found[answer] in options))


def _substitute(column: Column, values: dict[str, str]) -> None:
    fill = partial(filled, fills=values)
    column.text, column.stem, column.options = fill(column.text), fill(column.stem), tuple(map(fill, column.options))
    column.context = {name: fill(value) for name, value in column.context.items()}
    column.cells = column.cells.relabel(fill)


def _is_factor(value: str) -> bool:
    return bool(value) and not value.startswith("http") and not PIPE.search(value)

"""Works out from a Qualtrics flow what each respondent read: the scenario before a question, and its piped text."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, product

import numpy as np
import pandas as pd

from narriva.arrays import Flags
from narriva.surveys.cells import Cells
from narriva.surveys.column import PIPE, Column
from narriva.surveys.formats.qsf import CLOSED_TYPES, Draw, Item, Node, Questionnaire, Settings, keyed, settings_within

SCENARIO = "scenario"
_REFERS_BACK = re.compile(r"\b(scenario|vignette|situation|above|described|description|you (just )?read|story)\b", re.I)


def scenarios(questionnaire: Questionnaire) -> dict[str, list[Item]]:
    """Return the texts that make up each question's scenario, by question id. General instructions are left out."""
    texts_by_question: dict[str, list[Item]] = {}
    # The items of one showing of a block share one `Place` object.
    showings = [list(items) for _, items in groupby(questionnaire.items, lambda item: id(item.place))]
    times_shown = Counter(showing[0].block["ID"] for showing in showings)
    texts: list[Item] = []
    for showing in showings:
        asked = False
        for item in showing:
            if item.type == "DB" and item.text:
                if asked:
                    # A text after a question starts a new scenario.
                    texts = []
                    asked = False
                # A text that depends on an answer would give that answer away.
                if item.gates <= _flow_gates(item):
                    texts.append(item)
            elif item.type in CLOSED_TYPES:
                once = times_shown[item.block["ID"]] == 1
                texts_by_question[item.id] = [text for text in texts if _sets_scene(text, item, once=once)]
                asked = True
        # Only texts that differ between respondents, and that no question has followed, carry over to the next block.
        texts = [] if asked else [text for text in texts if _is_conditional(text) or PIPE.search(text.text)]
    return texts_by_question


def readings(item: Item, texts: list[Item]) -> list[str]:
    """Return each scenario that somebody could read before the question."""
    alternatives = []
    for read_by_all, run in _runs(texts, item):
        wordings = [text.text for text in run]
        alternatives.append([" ".join(wordings)] if read_by_all else wordings)
    return [" ".join(parts) for parts in product(*alternatives)]


def add_scenario(column: Column, item: Item, texts: list[Item], fields: Mapping[str, Cells]) -> bool:
    """Add the scenario to the column's context. Return False if the export does not tell who read which text."""
    parts = []
    for read_by_all, run in _runs(texts, item):
        if read_by_all:
            parts += [text.text for text in run]
            continue
        read = _text_read(run, fields, len(column.cells))
        if read is None:
            return False
        name = f"{SCENARIO} {len(parts) + 1}"
        column.fills[name] = read
        parts.append("${" + name + "}")
    if parts:
        column.context[SCENARIO] = " ".join(parts)
    return True


def add_fills(column: Column, item: Item, questionnaire: Questionnaire, fields: Mapping[str, Cells]) -> str | None:
    """Add the piped values that the export lacks to `column.fills`. Return the name of one that is lost, or None.

    An export keeps only a field's last value, so earlier ones have to come from the flow.
    """
    for name in column.pipes():
        settings = item.place.settings.get(name, [])
        if not settings or _is_exported(name, questionnaire, fields):
            continue
        if len(settings) == 1 and not PIPE.search(settings[0][name]):
            column.fills[name] = Cells(np.zeros(len(column.cells), dtype=np.int8), (settings[0][name],))
            continue
        key = _identifying_field(settings, questionnaire, fields)
        if key is None:
            return name
        column.fills[name] = _recovered(name, key, settings, fields)
    return None


def is_reused(name: str, questionnaire: Questionnaire) -> bool:
    """Return whether the field is set again after some question has shown it."""
    steps = [settings for settings in questionnaire.settings if any(name in values for values in settings)]
    steps_shown: dict[str, set[int]] = {}
    for item in questionnaire.items:
        if name in item.pipes and name in item.place.settings:
            steps_shown.setdefault(item.id, set()).add(id(item.place.settings[name]))
    return any(id(steps[-1]) not in shown for shown in steps_shown.values())


def _is_exported(name: str, questionnaire: Questionnaire, fields: Mapping[str, Cells]) -> bool:
    """Return whether the export holds the field's value as respondents saw it."""
    return name in fields and not is_reused(name, questionnaire)


def _identifying_field(settings: Settings, questionnaire: Questionnaire, fields: Mapping[str, Cells]) -> str | None:
    """Return an exported field that has a different value in each of the settings, or None."""
    for name in settings[0]:
        distinct_values = {values.get(name) for values in settings}
        if len(distinct_values) == len(settings) and _is_exported(name, questionnaire, fields):
            return name
    return None


def _recovered(name: str, key: str, settings: Settings, fields: Mapping[str, Cells]) -> Cells:
    """Return each respondent's value of the field `name`, looked up from their value of the field `key`."""
    value_by_key = {values.get(key): values.get(name, "") for values in settings}
    return fields[key].relabel(lambda label: value_by_key.get(label, ""))


def _runs(texts: list[Item], question: Item) -> Iterator[tuple[bool, list[Item]]]:
    """Yield (read_by_all, run) for runs of consecutive texts. "All" is everybody who reaches the question."""
    for read_by_all, run in groupby(texts, lambda text: _same_path(text, question)):
        yield read_by_all, list(run)


def _text_read(texts: list[Item], fields: Mapping[str, Cells], size: int) -> Cells | None:
    """Return what each respondent read of these texts, or None if the export does not tell."""
    shown = []
    for text in texts:
        readers = _readers(text, fields, size)
        if readers is None:
            return None
        shown.append(np.where(readers, text.text, ""))
    return Cells.of(pd.Series([" ".join(row) for row in zip(*shown, strict=True)], dtype=object))


def _flow_gates(item: Item) -> set[str]:
    """Return the questions that decide whether the item's block is reached, ignoring its display logic."""
    return Item({}, item.block, item.place).gates


def _is_conditional(text: Item) -> bool:
    """Return whether a randomiser, display logic or a branch on embedded data decides who sees the text."""
    return bool(text.place.drawn or text.payload.get("DisplayLogic") or (text.place.logic and not _flow_gates(text)))


def _sets_scene(text: Item, question: Item, *, once: bool) -> bool:
    """Return whether the text is part of the question's scenario. `once`: the flow shows its block only once."""
    return bool(PIPE.search(text.text) or _REFERS_BACK.search(question.text) or (once and _is_conditional(text)))


def _same_path(text: Item, question: Item) -> bool:
    """Whether everybody who reaches the question has read the text."""
    on_the_way = all(step in question.place.logic for step in text.place.logic)
    same_display_logic = text.payload.get("DisplayLogic") in (None, question.payload.get("DisplayLogic"))
    return on_the_way and same_display_logic and all(step in question.place.drawn for step in text.place.drawn)


def _readers(text: Item, fields: Mapping[str, Cells], size: int) -> Flags | None:
    """Return a mask of who was shown the text, shape (size,), or None if the export does not tell."""
    conditions = list(text.place.logic)
    if display_logic := text.payload.get("DisplayLogic"):
        conditions.append(display_logic)
    masks = [_holds(condition, fields) for condition in conditions]
    masks += [_was_drawn(draw, fields) for draw in text.place.drawn]
    readers = np.ones(size, dtype=bool)
    for mask in masks:
        if mask is None:
            return None
        readers &= mask
    return readers


def _holds(logic: Node, fields: Mapping[str, Cells]) -> Flags | None:
    """Return a mask of who meets a condition, or None unless it only compares embedded fields with values."""
    result: Flags | None = None
    for test in _tests(logic):
        cells = fields.get(test.get("LeftOperand", ""))
        operator = test.get("Operator")
        if cells is None or operator not in ("EqualTo", "NotEqualTo", "MatchesRegex"):
            return None
        passed = cells.among([str(test.get("RightOperand"))])
        if operator == "NotEqualTo":
            passed = ~passed
        if result is None:
            result = passed
        elif test.get("Conjuction") == "Or":  # Qualtrics' spelling.
            result = result | passed
        else:
            result = result & passed
    return result


def _tests(logic: Node) -> Iterator[Node]:
    groups = (group for group in logic.values() if isinstance(group, dict))
    return (test for group in groups for test in keyed(group).values() if isinstance(test, dict))


def _was_drawn(draw: Draw, fields: Mapping[str, Cells]) -> Flags | None:
    """Return a mask of who got this draw, going by a field that it sets or by the display order; or else None."""
    for name, value in settings_within(draw.part).items():
        if name in fields:
            return fields[name].among([value])
    order_column = f"{draw.randomiser_id}_DO"
    part_names = [draw.part.get("FlowID", ""), re.sub(r"\W", "", draw.part.get("Description", ""))]
    for name in part_names:
        if f"{order_column}_{name}" in fields:
            return fields[f"{order_column}_{name}"].given
    if order := fields.get(order_column):
        return order.among([label for label in order.labels if set(part_names) & set(label.split("|"))])
    return None

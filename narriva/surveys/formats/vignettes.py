"""Works out from a Qualtrics flow what each respondent read: the scenario before a question, and its piped text."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby, product

import numpy as np
import pandas as pd

from narriva.arrays import Flags
from narriva.surveys.cells import Cells
from narriva.surveys.column import PIPE, Column
from narriva.surveys.formats.qsf import Item, Node, Questionnaire, keyed, settings_within

SCENARIO = "scenario"
_REFERS_BACK = re.compile(r"\b(scenario|vignette|situation|above|described|description|you (just )?read|story)\b", re.I)


def scenarios(questionnaire: Questionnaire) -> dict[str, list[Item]]:
    """For each question, the texts before it that set its scene. Instructions that everybody reads do not."""
    found: dict[str, list[Item]] = {}
    showings = [list(own) for _, own in groupby(questionnaire.items, lambda item: id(item.place))]
    times = pd.Series([block[0].block["ID"] for block in showings]).value_counts()
    carried: list[Item] = []
    for block in showings:
        texts, asked = carried, False
        for item in block:
            if item.type == "DB" and item.text:
                # A text that depends on an answer would give that answer away.
                own = [] if item.gates - _flow_gates(item) else [item]
                texts, asked = [*([] if asked else texts), *own], False
            elif item.type in ("MC", "Matrix", "Slider", "RO", "SBS", "CS"):
                once = times[item.block["ID"]] == 1
                found[item.id], asked = [text for text in texts if _sets_scene(text, item, once=once)], True
        carried = [] if asked else [text for text in texts if _is_conditional(text) or PIPE.search(text.text)]
    return found


def readings(item: Item, texts: list[Item]) -> list[str]:
    """Each scenario that somebody could read before the question."""
    steps = [list(group) for _, group in groupby(texts, lambda text: _same_path(text, item))]
    choices = [[" ".join(t.text for t in own)] if _same_path(own[0], item) else [t.text for t in own] for own in steps]
    return [" ".join(parts) for parts in product(*choices)]


def add_scenario(column: Column, item: Item, texts: list[Item], fields: Mapping[str, Cells]) -> bool:
    """Makes the scenario context. Returns whether the export tells who read which."""
    parts = []
    for _, group in groupby(texts, lambda text: _same_path(text, item)):
        own = list(group)
        if _same_path(own[0], item):
            parts += [text.text for text in own]
            continue
        readers = [rows for text in own if (rows := _readers(text, fields, len(column.cells))) is not None]
        if len(readers) < len(own):
            return False
        read = zip(*(np.where(rows, text.text, "") for rows, text in zip(readers, own, strict=True)), strict=True)
        name = f"{SCENARIO} {len(parts) + 1}"
        column.fills[name] = Cells.of(pd.Series([" ".join(row) for row in read], dtype=object))
        parts.append(f"${{{name}}}")
    if parts:
        column.context[SCENARIO] = " ".join(parts)
    return True


def add_fills(column: Column, item: Item, questionnaire: Questionnaire, fields: Mapping[str, Cells]) -> str | None:
    """An export keeps only a field's last value. The flow has the earlier ones. Returns a field that is lost."""
    for name in column.pipes():
        settings = item.place.settings.get(name, [])
        if name in fields and not is_reused(name, questionnaire):
            continue
        if len(settings) == 1 and not PIPE.search(settings[0][name]):
            column.fills[name] = Cells(np.zeros(len(column.cells), dtype=np.int8), (settings[0][name],))
        elif settings:
            keys = (key for key in settings[0] if key in fields and not is_reused(key, questionnaire))
            key = next((key for key in keys if len({own.get(key) for own in settings}) == len(settings)), None)
            if key is None:
                return name
            values = {own.get(key): own.get(name, "") for own in settings}
            column.fills[name] = fields[key].relabel(lambda label: values.get(label, ""))  # noqa: B023
    return None


def is_reused(name: str, questionnaire: Questionnaire) -> bool:
    """Whether the field is set again after some question has shown it."""
    last = [settings for settings in questionnaire.settings if any(name in own for own in settings)][-1:]
    seen: dict[str, set[int]] = {}
    for item in (item for item in questionnaire.items if name in item.pipes and name in item.place.settings):
        seen.setdefault(item.id, set()).add(id(item.place.settings[name]))
    return any(id(last[0]) not in own for own in seen.values())


def _flow_gates(item: Item) -> set[str]:
    return Item({}, item.block, item.place).gates


def _is_conditional(text: Item) -> bool:
    return bool(text.place.drawn or text.payload.get("DisplayLogic") or (text.place.logic and not _flow_gates(text)))


def _sets_scene(text: Item, question: Item, *, once: bool) -> bool:
    return bool(PIPE.search(text.text) or _REFERS_BACK.search(question.text) or (once and _is_conditional(text)))


def _same_path(text: Item, question: Item) -> bool:
    """Whether everybody who reaches the question has read the text."""
    on_the_way = all(step in question.place.logic for step in text.place.logic)
    own_logic = text.payload.get("DisplayLogic") in (None, question.payload.get("DisplayLogic"))
    return on_the_way and own_logic and all(step in question.place.drawn for step in text.place.drawn)


def _readers(text: Item, fields: Mapping[str, Cells], size: int) -> Flags | None:
    logic = [*text.place.logic, *filter(None, [text.payload.get("DisplayLogic")])]
    tests = [_holds(own, fields) for own in logic] + [_was_drawn(*own, fields) for own in text.place.drawn]
    known = [test for test in tests if test is not None]
    return np.all([np.ones(size, dtype=bool), *known], axis=0) if len(known) == len(tests) else None


def _holds(logic: Node, fields: Mapping[str, Cells]) -> Flags | None:
    """For conditions on embedded fields, joined by "and" and "or"."""
    result: Flags | None = None
    for test in _tests(logic):
        cells, operator = fields.get(test.get("LeftOperand", "")), test.get("Operator")
        if cells is None or operator not in ("EqualTo", "NotEqualTo", "MatchesRegex"):
            return None
        own = cells.among([str(test.get("RightOperand"))]) != (operator == "NotEqualTo")
        result = own if result is None else result | own if test.get("Conjuction") == "Or" else result & own
    return result


def _tests(logic: Node) -> Iterator[Node]:
    groups = (group for group in logic.values() if isinstance(group, dict))
    return (test for group in groups for test in keyed(group).values() if isinstance(test, dict))


def _was_drawn(randomiser: str, part: Node, fields: Mapping[str, Cells]) -> Flags | None:
    """From a field that the part sets, or else from the exported display order."""
    for name, value in settings_within(part).items():
        if name in fields:
            return fields[name].among([value])
    names = [part.get("FlowID", ""), re.sub(r"\W", "", part.get("Description", ""))]
    for name in (f"{randomiser}_DO_{name}" for name in names if f"{randomiser}_DO_{name}" in fields):
        return fields[name].given
    if order := fields.get(f"{randomiser}_DO"):
        return order.among([label for label in order.labels if set(names) & set(label.split("|"))])
    return None

"""Reads a Qualtrics questionnaire (QSF): each question's wording and options, and where it stands in the flow."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from narriva.documents import parse_json
from narriva.surveys.column import PIPE
from narriva.surveys.files import opening
from narriva.surveys.formats.markup import unmarked
from narriva.text import read_text

Node = Mapping[str, Any]
Settings = list[dict[str, str]]
"""Values for embedded fields, of which each respondent gets one."""
CLOSED_TYPES = ("MC", "Matrix", "SBS", "Slider", "RO", "CS")
_PIPED = re.compile(r"\$\{e://Field/([^{}]+)\}|\[Field-([^\[\]]+)\]")
_LOOPED = re.compile(r"\$\{lm://Field/(\d+)\}")
_ANSWERED = re.compile(
    r"\$\{q://(QID\d+)/ChoiceGroup/SelectedChoices(?:TextEntry)?\}"
    r"|\[(QID\d+)-ChoiceGroup-SelectedChoices(?:TextEntry)?\]"
)
_OTHER_PIPE = re.compile(r"\[(QID\d+-[\w-]+)\]")


def wording(text: object) -> str:
    """Plain text, with piped text as `${name}`. The name of a loop's field is its number."""
    plain = unmarked(str(text))
    for pattern in (_PIPED, _LOOPED, _ANSWERED, _OTHER_PIPE):
        plain = pattern.sub(_as_pipe, plain)
    return plain


def _as_pipe(match: re.Match[str]) -> str:
    name = next(group for group in match.groups() if group)
    return "${" + name + "}"


class Draw(NamedTuple):
    """A randomiser that shows only some of its parts, and one of those parts."""

    randomiser_id: str
    part: Node


@dataclass(frozen=True)
class Place:
    """A point in the survey's flow: how a respondent gets there, and which embedded fields are set by then."""

    logic: tuple[Node, ...] = ()
    """The conditions of the branches that lead here."""
    drawn: tuple[Draw, ...] = ()
    """The random draws that lead here."""
    settings: Mapping[str, Settings] = field(default_factory=dict)
    """For each embedded field, where it was last set."""


@dataclass(frozen=True)
class Item:
    """A question or a text of the questionnaire, at one place in the flow. `payload` is its JSON.

    Qualtrics' types are MC (multiple choice), Matrix, SBS (side by side), Slider, RO (rank order), CS (constant sum),
    TE (text entry) and DB (a text that asks nothing).
    """

    payload: Node
    block: Node
    place: Place

    @property
    def id(self) -> str:
        return str(self.payload["QuestionID"])

    @property
    def tag(self) -> str:
        """The name that the item's columns have in an export."""
        return unmarked(str(self.payload.get("DataExportTag", "")))

    @property
    def type(self) -> str:
        return str(self.payload.get("QuestionType"))

    @property
    def text(self) -> str:
        return wording(self.payload.get("QuestionText", ""))

    @cached_property
    def pipes(self) -> set[str]:
        """The names of the values piped into the wording, the choices or the options."""
        return set(PIPE.findall(" ".join([self.text, *self.choices.values(), *self.options.values()])))

    @property
    def is_typed(self) -> bool:
        """Whether the answer is free text."""
        return self.type == "TE" or self.payload.get("Selector") == "TE"

    @property
    def is_multiple(self) -> bool:
        """Whether several options can be ticked."""
        selector = str(self.payload.get("Selector"))
        return selector.startswith(("MA", "MSB")) or self.payload.get("SubSelector") == "MultipleAnswer"

    @property
    def choices(self) -> dict[str, str]:
        """By id: a question's options, or a grid's items."""
        return _listed(self.payload, "Choices", "ChoiceOrder")

    @property
    def options(self) -> dict[str, str]:
        """The labels of the answer options, by id."""
        if self.type in ("Matrix", "SBS"):
            return _listed(self.payload, "Answers", "AnswerOrder")
        return self.choices if self.type == "MC" else {}

    @property
    def shown_options(self) -> dict[str, str]:
        """`options`, with its number for each blank label, as on a scale that has words only at its ends."""
        return {option_id: label or str(place) for place, (option_id, label) in enumerate(self.options.items(), 1)}

    @property
    def bounds(self) -> tuple[float, float] | None:
        """The ends of a slider, or None."""
        limits = self.payload.get("Configuration") or {}
        if "CSSliderMax" not in limits:
            return None
        return float(limits.get("CSSliderMin", 0)), float(limits["CSSliderMax"])

    @property
    def gates(self) -> set[str]:
        """The questions whose answers decide whether this one is shown."""
        conditions = json.dumps([self.payload.get("DisplayLogic"), self.place.logic])
        return set(re.findall(r"q://(?:\d+_)?(QID\d+)", conditions))

    def part(self, number: str) -> "Item":
        """One column of a side-by-side."""
        side = keyed(self.payload.get("AdditionalQuestions")).get(number, {})
        text = f"{self.payload.get('QuestionText', '')} - {side.get('QuestionText', '')}"
        return replace(self, payload={**self.payload, **side, "QuestionText": text, "QuestionID": self.id})


class Questionnaire:
    """A QSF file. `items` are its questions and texts; `settings` is each step that sets embedded fields."""

    def __init__(self, path: Path) -> None:
        text = read_text(path)
        with opening(path, "a Qualtrics questionnaire"):
            elements = parse_json(text)["SurveyElements"]
            payloads = {element["Element"]: element["Payload"] for element in elements}
            self._questions = {
                element["PrimaryAttribute"]: element["Payload"] for element in elements if element["Element"] == "SQ"
            }
            self._blocks = {block["ID"]: block for block in keyed(payloads["BL"]).values()}
            self.settings: list[Settings] = []
            self.items = list(self._walk(payloads["FL"]["Flow"], Place(), {}))
            """In the order of the flow. A block that several branches show comes once for each."""
        self.path = path

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in reversed(self.items)}

    def distinct_items(self) -> list[Item]:
        """Return each item once. One that several branches show is given at its last place in the flow."""
        return list({item.id: item for item in self.items}.values())

    def loops(self, item: Item) -> dict[str, dict[str, str]]:
        """Return the fields, by number, of each turn of the item's loop; or nothing if it is in no loop."""
        options = item.block.get("Options") or {}
        if options.get("Looping") not in ("Static", "Question"):
            return {}
        loop = options.get("LoopingOptions") or {}
        turns = {}
        for turn, fields in keyed(loop.get("Static")).items():
            turns[turn] = {number: wording(value) for number, value in keyed(fields).items()}
        source = self.by_id.get(loop.get("QID", ""))
        if options["Looping"] == "Question" and source:
            # A loop over another question's choices has the choice as its first field.
            return {turn: {**turns.get(turn, {}), "1": label} for turn, label in source.choices.items()}
        return turns

    def _walk(self, flow: list[Node], place: Place, latest: dict[str, Settings]) -> Iterator[Item]:
        """Yield the flow's items in order, and keep in `latest` where each embedded field was last set."""
        for node in flow:
            if node["Type"] == "EmbeddedData":
                self._set([_values(node)], latest)
            elif node["Type"] == "BlockRandomizer":
                yield from self._walk_randomiser(node, place, latest)
            elif block := self._blocks.get(node.get("ID")):
                yield from self._block_items(block, replace(place, settings=dict(latest)))
            else:
                logic = place.logic
                if condition := node.get("BranchLogic"):
                    logic = (*logic, condition)
                yield from self._walk(node.get("Flow") or [], replace(place, logic=logic), latest)

    def _walk_randomiser(self, node: Node, place: Place, latest: dict[str, Settings]) -> Iterator[Item]:
        parts = node.get("Flow") or []
        self._set([_values(part) for part in parts if part["Type"] == "EmbeddedData"], latest)
        shows_only_some = int(node.get("SubSet") or len(parts)) < len(parts)
        for part in parts:
            if part["Type"] == "EmbeddedData":
                continue
            drawn = place.drawn
            if shows_only_some:
                description = self._blocks.get(part.get("ID"), {}).get("Description", "")
                drawn = (*drawn, Draw(node.get("FlowID", ""), {**part, "Description": description}))
            yield from self._walk([part], replace(place, drawn=drawn), latest)

    def _block_items(self, block: Node, place: Place) -> Iterator[Item]:
        for element in block.get("BlockElements") or []:
            question_id = element.get("QuestionID")
            if question_id in self._questions:
                yield Item({**self._questions[question_id], "QuestionID": question_id}, block, place)

    def _set(self, settings: Settings, latest: dict[str, Settings]) -> None:
        self.settings.append(settings)
        latest |= {name: settings for setting in settings for name in setting}


def keyed(values: object) -> dict[str, Any]:
    """Return a QSF map as a dict. Qualtrics writes one whose keys run from 0 as a list, and an empty one as false."""
    if isinstance(values, list):
        return {str(key): value for key, value in enumerate(values)}
    if isinstance(values, dict):
        return {str(key): value for key, value in values.items()}
    return {}


def settings_within(node: Node) -> dict[str, str]:
    """Return the embedded fields that a part of the flow sets, with their values."""
    if node["Type"] == "EmbeddedData":
        return _values(node)
    values: dict[str, str] = {}
    if node["Type"] == "Group":
        for part in node.get("Flow") or []:
            values |= settings_within(part)
    return values


def _values(node: Node) -> dict[str, str]:
    entries = [entry for entry in node.get("EmbeddedData") or [] if entry.get("Value") not in (None, "")]
    return {unmarked(entry["Field"]): wording(entry["Value"]) for entry in entries}


def _listed(payload: Node, entries_key: str, order_key: str) -> dict[str, str]:
    """Return the labels of a payload's choices or answers, by id, in the order in which they are shown."""
    entries = keyed(payload.get(entries_key))
    order = [str(entry_id) for entry_id in keyed(payload.get(order_key)).values()]
    ids = [entry_id for entry_id in order if entry_id in entries] or list(entries)
    return {entry_id: wording(entries[entry_id].get("Display", "")) for entry_id in ids}

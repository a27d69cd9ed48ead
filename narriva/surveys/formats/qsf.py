"""Reads a Qualtrics questionnaire (QSF): each question's wording and options, and where it stands in the flow."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from narriva.surveys.column import PIPE
from narriva.surveys.files import opening
from narriva.surveys.formats.markup import unmarked
from narriva.text import read_text

Node = Mapping[str, Any]
Settings = list[dict[str, str]]
"""Values for embedded fields, of which each respondent gets one."""
_PIPED = re.compile(r"\$\{e://Field/([^{}]+)\}|\[Field-([^\[\]]+)\]")
_LOOPED = re.compile(r"\$\{lm://Field/(\d+)\}")
_ANSWERED = re.compile(r"\$\{q://(QID\d+)/ChoiceGroup/SelectedChoices\}|\[(QID\d+)-ChoiceGroup-SelectedChoices\]")
_OTHER_PIPE = re.compile(r"\[(QID\d+-[\w-]+)\]")


def wording(text: object) -> str:
    """Plain text, with piped text as `${name}`. The name of a loop's field is its number."""
    plain = unmarked(str(text))
    for pattern in (_PIPED, _LOOPED, _ANSWERED, _OTHER_PIPE):
        plain = pattern.sub(lambda found: f"${{{next(filter(None, found.groups()))}}}", plain)
    return plain


@dataclass(frozen=True)
class Place:
    """What holds at some point of the flow."""

    logic: tuple[Node, ...] = ()
    """Of the branches that lead here."""
    drawn: tuple[tuple[str, Node], ...] = ()
    """Each randomiser that shows only some of its parts, with the part that leads here."""
    settings: Mapping[str, Settings] = field(default_factory=dict)
    """For each embedded field, where it was last set."""


@dataclass(frozen=True)
class Item:
    payload: Node
    block: Node
    place: Place

    @property
    def id(self) -> str:
        return str(self.payload["QuestionID"])

    @property
    def tag(self) -> str:
        return unmarked(str(self.payload.get("DataExportTag", "")))

    @property
    def type(self) -> str:
        return str(self.payload.get("QuestionType"))

    @property
    def text(self) -> str:
        return wording(self.payload.get("QuestionText", ""))

    @cached_property
    def pipes(self) -> set[str]:
        return set(PIPE.findall(" ".join([self.text, *self.choices.values(), *self.options.values()])))

    @property
    def is_typed(self) -> bool:
        return self.type == "TE" or self.payload.get("Selector") == "TE"

    @property
    def is_multiple(self) -> bool:
        selector = str(self.payload.get("Selector"))
        return selector.startswith(("MA", "MSB")) or self.payload.get("SubSelector") == "MultipleAnswer"

    @property
    def choices(self) -> dict[str, str]:
        """By id: a question's options, or a grid's items."""
        return _listed(self.payload, "Choices", "ChoiceOrder")

    @property
    def options(self) -> dict[str, str]:
        """By id."""
        if self.type in ("Matrix", "SBS"):
            return _listed(self.payload, "Answers", "AnswerOrder")
        return self.choices if self.type == "MC" else {}

    @property
    def bounds(self) -> tuple[float, float] | None:
        limits = self.payload.get("Configuration") or {}
        return (float(limits.get("CSSliderMin", 0)), float(limits["CSSliderMax"])) if "CSSliderMax" in limits else None

    @property
    def gates(self) -> set[str]:
        """The questions whose answers decide whether this one is shown."""
        return set(
            re.findall(r"q://(?:\d+_)?(QID\d+)", json.dumps([self.payload.get("DisplayLogic"), self.place.logic]))
        )

    def part(self, number: str) -> "Item":
        """One column of a side-by-side."""
        own = keyed(self.payload.get("AdditionalQuestions")).get(number, {})
        text = f"{self.payload.get('QuestionText', '')} - {own.get('QuestionText', '')}"
        return replace(self, payload={**self.payload, **own, "QuestionText": text, "QuestionID": self.id})


class Questionnaire:
    def __init__(self, path: Path) -> None:
        text = read_text(path)
        with opening(path, "a Qualtrics questionnaire"):
            elements = json.loads(text)["SurveyElements"]
            payloads = {element["Element"]: element["Payload"] for element in elements}
            self._questions = {e["PrimaryAttribute"]: e["Payload"] for e in elements if e["Element"] == "SQ"}
            self._blocks = {block["ID"]: block for block in keyed(payloads["BL"]).values()}
            self.settings: list[Settings] = []
            self.items = list(self._walk(payloads["FL"]["Flow"], Place(), {}))
            """In the order of the flow. A block that several branches show comes once for each."""
        self.path = path

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in reversed(self.items)}

    def loops(self, item: Item) -> dict[str, dict[str, str]]:
        """For each turn of the item's loop, its fields by number."""
        options = item.block.get("Options") or {}
        if options.get("Looping") not in ("Static", "Question"):
            return {}
        loop = options.get("LoopingOptions") or {}
        turns = {
            turn: {n: wording(value) for n, value in keyed(own).items()}
            for turn, own in keyed(loop.get("Static")).items()
        }
        source = self.by_id.get(loop.get("QID", "")) if options["Looping"] == "Question" else None
        return (
            {turn: {**turns.get(turn, {}), "1": label} for turn, label in source.choices.items()} if source else turns
        )

    def _walk(self, flow: list[Node], place: Place, latest: dict[str, Settings]) -> Iterator[Item]:
        for node in flow:
            parts = node.get("Flow") or []
            if node["Type"] == "EmbeddedData":
                self._set([_values(node)], latest)
            elif node["Type"] == "BlockRandomizer":
                self._set([_values(part) for part in parts if part["Type"] == "EmbeddedData"], latest)
                some = int(node.get("SubSet") or len(parts)) < len(parts)
                for part in (part for part in parts if part["Type"] != "EmbeddedData"):
                    named = {**part, "Description": self._blocks.get(part.get("ID"), {}).get("Description", "")}
                    drawn = (*place.drawn, *[(node.get("FlowID", ""), named)] * some)
                    yield from self._walk([part], replace(place, drawn=drawn), latest)
            elif block := self._blocks.get(node.get("ID")):
                here = replace(place, settings=dict(latest))
                for name in (element.get("QuestionID") for element in block.get("BlockElements") or []):
                    if name in self._questions:
                        yield Item({**self._questions[name], "QuestionID": name}, block, here)
            else:
                logic = (*place.logic, *filter(None, [node.get("BranchLogic")]))
                yield from self._walk(parts, replace(place, logic=logic), latest)

    def _set(self, settings: Settings, latest: dict[str, Settings]) -> None:
        self.settings.append(settings)
        latest |= {name: settings for setting in settings for name in setting}


def keyed(values: object) -> dict[str, Any]:
    """Qualtrics writes a map whose keys run from 0 as a list, and an empty one as false."""
    pairs = enumerate(values) if isinstance(values, list) else values.items() if isinstance(values, dict) else ()
    return {str(key): value for key, value in pairs}


def settings_within(node: Node) -> dict[str, str]:
    """The embedded fields that a part of the flow sets."""
    own = _values(node) if node["Type"] == "EmbeddedData" else {}
    parts = node.get("Flow") or [] if node["Type"] == "Group" else []
    return own | {name: value for part in parts for name, value in settings_within(part).items()}


def _values(node: Node) -> dict[str, str]:
    fields = node.get("EmbeddedData") or []
    return {unmarked(own["Field"]): wording(own["Value"]) for own in fields if own.get("Value") not in (None, "")}


def _listed(payload: Node, name: str, order: str) -> dict[str, str]:
    entries = keyed(payload.get(name))
    ids = [str(own) for own in keyed(payload.get(order)).values() if str(own) in entries] or list(entries)
    return {own: wording(entries[own].get("Display", "")) for own in ids}

"""What a panel says about itself, as typed entries. Each is read when it is used, since some are long."""

import json
import uuid
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

from narriva.blend import Blend
from narriva.storage.database import Database
from narriva.surveys.description import Description, Descriptions
from narriva.surveys.question import Question

Value = TypeVar("Value")


@dataclass(frozen=True)
class Recipe:
    """All that decides a panel's personas. A compile resumes only a panel with the same recipe."""

    data: str
    """The survey's fingerprint."""
    settings: Mapping[str, Any]
    template: Mapping[str, Any]
    models: Mapping[str, str]
    """The name of each role's model. Never its address."""
    batch: bool

    @property
    def engine_name(self) -> str:
        return "language model" if self.models else "embedded"

    def differences(self, other: "Recipe") -> list[str]:
        """A phrase for each part of this recipe that the other does not share."""
        phrases = [f"{name} {value}" for name, value in self.settings.items() if other.settings.get(name) != value]
        phrases += [f"the default {name}" for name in other.settings if name not in self.settings]
        if self.data != other.data:
            phrases.append("other data")
        if self.template != other.template:
            phrases.append(f"another template ({self.template['name']})")
        if self.models != other.models:
            phrases.append(", ".join(dict.fromkeys(self.models.values())) or "the embedded engine")
        if self.batch != other.batch:
            phrases.append("batch files" if self.batch else "no batch files")
        return phrases


@dataclass(frozen=True)
class LastEvaluation:
    """How a model was last asked to evaluate the panel, so that a report can replay its stored replies."""

    lm: str | None
    by_iteration: bool
    reasoning_effort: str | None = None
    predict_temperature: float | None = None
    question_lm: str | None = None


@dataclass(frozen=True)
class Marker:
    """All that is left of a forgotten person. `roster.py` explains marks."""

    name: str
    """The mark of their name, by which an open `Person` learns that they are gone."""
    identity: str
    """Their mark, or "" if release 0.2.0 made up their name and so stored nothing to tell them by."""
    others_alike: int
    """How many other rows were the same as theirs in every cell."""
    in_survey: bool


class Entry(Generic[Value]):
    """One row of the manifest, as an attribute. `decode` turns its JSON into the value."""

    def __init__(self, default: Value, decode: Callable[[Any], Value] | None = None) -> None:
        self._default = default
        self._decode = decode

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, manifest: "Manifest", owner: type) -> Value:
        rows = manifest.database.run("SELECT value FROM manifest WHERE key = ?", self._key)
        stored: Value | None = json.loads(rows[0][0]) if rows else None
        if stored is None:
            return self._default
        return self._decode(stored) if self._decode else stored

    def __set__(self, manifest: "Manifest", value: Value) -> None:
        text = json.dumps(value, default=asdict)
        manifest.database.run("INSERT OR REPLACE INTO manifest VALUES (?, ?)", self._key, text)


def _tuples_by_name(stored: Mapping[str, list[str]]) -> Mapping[str, tuple[str, ...]]:
    return {name: tuple(values) for name, values in stored.items()}


def _descriptions(stored: Mapping[str, Any]) -> Descriptions:
    return {key: Description.from_dict(value) for key, value in stored.items()}


class Manifest:
    id = Entry[str]("")
    version = Entry[str]("")
    """Of the Narriva that began the panel."""
    recipe = Entry[Recipe | None](None, lambda stored: Recipe(**stored))
    wanted = Entry[int](0)
    """How many respondents have been asked for, which `--limit` may keep below all."""
    population = Entry[bool](False)
    """Whether population.npz has been written."""
    blend = Entry[Blend | None](None, Blend.from_dict)
    evaluated = Entry[LastEvaluation | None](None, lambda stored: LastEvaluation(**stored))
    shared = Entry[bool](False)
    """Whether this is a sharing copy, which holds no answers."""
    type_names = Entry[Mapping[str, tuple[str, ...]]]({}, _tuples_by_name)
    """By a type's first automatic name, all the names that it has had. The current one is last."""
    descriptions = Entry[Descriptions | None](None, _descriptions)
    """The question model's labels, or None if the panel was begun without one."""
    is_named_by_model = Entry[bool](False)
    """Whether the question model has been asked to name the traits and types."""
    tracked_personas = Entry[tuple[str, ...]]((), tuple)
    """The MLflow runs that hold persona text."""

    # Who is behind the names. `Roster` keeps these.
    salt = Entry[str]("")
    marks = Entry[Mapping[str, str]]({})
    earlier_names = Entry[Mapping[str, tuple[str, ...]]]({}, _tuples_by_name)
    """In a study or a sweep: by mark, the names that a person had in earlier files."""
    forgotten = Entry[tuple[Marker, ...]]((), lambda stored: tuple(Marker(**marker) for marker in stored))
    forgotten_rows = Entry[tuple[str, ...]]((), tuple)
    """The marks of those forgotten people whose rows were still in the last file."""
    renamed = Entry[Mapping[str, str]]({})
    """The new name of each person whose rules or recorded answers moved in the last recompile."""
    names_reused = Entry[bool](False)
    """Whether a name has ever passed from one person to another."""

    # The survey, apart from its arrays. `Survey` explains each.
    questions = Entry[tuple[Question, ...]]((), lambda stored: tuple(map(Question.from_dict, stored)))
    respondents = Entry[tuple[str, ...]]((), tuple)
    attributes = Entry[Mapping[str, tuple[str, ...]]]({}, _tuples_by_name)
    flags = Entry[Mapping[str, tuple[str, ...]]]({}, _tuples_by_name)
    excluded = Entry[Mapping[str, str]]({})
    origin = Entry[Mapping[str, Any]]({})

    def __init__(self, database: Database) -> None:
        self.database = database

    def ensure_id(self) -> str:
        """Return the folder's id, giving it one if it has none. The caller must be writing to the folder."""
        self.id = self.id or uuid.uuid4().hex
        return self.id

    def clear(self) -> None:
        """Drop all but what `forget` needs: who was forgotten, and which copies live elsewhere."""
        kept = "'salt', 'forgotten', 'earlier_names', 'names_reused', 'tracked_personas'"
        self.database.run(f"DELETE FROM manifest WHERE key NOT IN ({kept})")

"""A panel: a survey with its split, the population model, and a record for each person."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narriva.blend import Blend
from narriva.errors import NarrivaError, hint
from narriva.personas.persona import Persona
from narriva.settings import Settings
from narriva.storage.arrays import load_arrays, save_arrays
from narriva.storage.calls import Spending
from narriva.storage.folder import Folder
from narriva.storage.manifest import Manifest, Recipe
from narriva.surveys.question import Question
from narriva.surveys.sliders import SliderNumbers
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey, is_forgotten

if TYPE_CHECKING:
    from narriva.embedded.engine import Engine
    from narriva.embedded.population import Population

_ANSWERS = "answers.npz"
_SLIDER_ARRAYS = ("slider_rows", "slider_columns", "slider_values")
_POPULATION = "population"
_MOST_NAMES_COMPARED = 5_000


class Panel:
    """Open one with `narriva.open_panel`, or get one from `narriva.compile`."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.path = folder.path
        self.manifest = folder.manifest
        self.records = folder.records
        recipe = self.manifest.recipe
        if recipe is None:
            raise NarrivaError(f"{self.path} holds no survey yet. Run its compile command again.")
        self.recipe = recipe
        self.settings = Settings(**recipe.settings)
        self.template: str = recipe.template["name"]
        self.models = dict(recipe.models)
        self.engine_name = recipe.engine_name

    @classmethod
    def begin(cls, folder: Folder, split: Split, recipe: Recipe) -> "Panel":
        """Start a panel in a folder that has none, or go on with one that has the same recipe."""
        manifest = folder.manifest
        if manifest.recipe is None:
            save_answers(folder, split)
        elif len(split.survey.numbers):
            # The recipe covers the bins, but not the numbers behind them, which may have been corrected since.
            stored = cls(folder).split
            numbers = split.survey.numbers.beside(stored.survey.answers)
            save_answers(folder, Split(replace(stored.survey, numbers=numbers), stored.roles))
        with folder.transaction():
            manifest.ensure_id()
            manifest.version = manifest.version or version("narriva")
            describe_survey(manifest, split.survey)
            manifest.recipe = recipe
        return cls(folder)

    def __repr__(self) -> str:
        return f"Panel({str(self.path)!r})"

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        return self.manifest.questions

    @cached_property
    def split(self) -> Split:
        """The whole survey, and the role of each answer."""
        manifest, arrays = self.manifest, load_arrays(self.path / _ANSWERS, "roles")
        survey = Survey(
            respondents=manifest.respondents,
            questions=self.questions,
            answers=arrays["answers"],
            weights=arrays.get("weights"),
            attributes=manifest.attributes,
            excluded=manifest.excluded,
            origin=manifest.origin,
            flags=manifest.flags,
            numbers=SliderNumbers(*(arrays[name] for name in _SLIDER_ARRAYS if name in arrays)),
        )
        return Split(survey, arrays["roles"])

    @cached_property
    def engine(self) -> "Engine | None":
        """The embedded engine with this panel's population model, for `PersonaProgram(engine=...)`."""
        if not self.manifest.population:
            return None
        # Reading a persona should not wait for SciPy to load.
        from narriva.embedded.engine import Engine

        if self.manifest.shared:
            return Engine(self.folder.load_population(_POPULATION))
        return Engine(self.folder.load_or_refit_population(_POPULATION, lambda: self.split.generation, self.settings))

    @property
    def blend(self) -> Blend | None:
        """How the panel's model is mixed with the embedded engine, for `PersonaProgram(blend=...)`."""
        return self.manifest.blend

    def save_population(self, population: "Population") -> None:
        self.folder.save_population(_POPULATION, population)
        self.manifest.population = True
        self.__dict__.pop("engine", None)

    def reload(self) -> None:
        """Drop what has been read, after the folder has changed."""
        self.__dict__ = vars(Panel(self.folder))

    def persona(self, respondent: str) -> Persona:
        """Their compiled persona, with edits and rules."""
        record = self.records.get(respondent)
        if record.persona:
            return record.persona
        if record.failure:
            raise NarrivaError(f'"{respondent}" failed to compile: {record.failure} Run the compile command again.')
        advice = hint(respondent, self.manifest.respondents[:_MOST_NAMES_COMPARED])
        if respondent in self.manifest.respondents:
            advice = " They are not compiled yet, or have no generation answers."
        raise NarrivaError(f'{self.path} has no persona for "{respondent}".{advice}')

    def personas(self) -> dict[str, Persona]:
        """Everybody's compiled persona, with edits and rules, in the survey's order."""
        personas = {name: persona for name, record in self.records if (persona := record.persona)}
        if not personas:
            raise self._no_personas()
        return {name: personas[name] for name in self.manifest.respondents if name in personas}

    def learned(self, iteration: int | None = None) -> dict[str, Persona]:
        """Everybody's persona without edits or rules, after an iteration or at the end."""
        iteration = iteration or self.settings.iterations
        return {name: record.after(iteration).persona for name, record in self.records if record.iterations}

    def first(self) -> str:
        """The first respondent who has a persona."""
        for name in self.manifest.respondents:
            if self.records.get(name).iterations:
                return name
        raise self._no_personas()

    def failures(self) -> dict[str, str]:
        """The reason for each respondent who could not be compiled."""
        return {name: record.failure for name, record in self.records if record.failure}

    def counts(self) -> dict[str, int]:
        """What became of the respondents."""
        compiled = failed = edited = 0
        for _, record in self.records:
            compiled += bool(record.iterations)
            failed += bool(record.failure)
            edited += bool(record.iterations and (record.edit or record.rules))
        forgotten = sum(map(is_forgotten, self.manifest.respondents))
        without_answers = int((~self.split.generation.responded).sum())
        return {
            "forgotten": forgotten,
            "in_survey": len(self.manifest.respondents) - forgotten,
            "compiled": compiled,
            "failed": failed,
            "unfinished": self.manifest.wanted - compiled - failed,
            "without_answers": 0 if self.manifest.shared else without_answers - forgotten,
            "edited": edited,
        }

    def spending(self) -> Spending:
        return self.folder.calls.spending()

    def applied(self) -> list[dict[str, Any]]:
        """For each stage, the model versions and settings that really answered."""
        return self.folder.calls.applied()

    def save_edits(self, personas: Mapping[str, Persona]) -> None:
        """Store all of these edited personas with their rules, or none."""
        with self.folder.transaction():
            for respondent, persona in personas.items():
                text = persona.without_rules()
                is_edited = str(text) != str(self.records.get(respondent).learned)
                self.records.update(respondent, edit=text if is_edited else None, rules=persona.rules)

    def check_output(self, out: Path, *inputs: str | Path) -> None:
        """Refuse, before any work, a file that cannot be written or that would replace something needed."""
        target = out.resolve()
        if target.is_relative_to(self.path.resolve()) or target in [Path(path).resolve() for path in inputs]:
            raise NarrivaError(f"{out} is an input of this command, or inside the panel. Choose another --out.")
        if not target.parent.is_dir():
            raise NarrivaError(f"There is no folder {out.parent} to write {out.name} in.")

    def _no_personas(self) -> NarrivaError:
        return NarrivaError(f"{self.path} has no personas yet. Run its compile command again.")


def open_panel(panel: "str | Path | Panel") -> Panel:
    """Open the panel in a folder. Nothing is changed by opening it."""
    return panel if isinstance(panel, Panel) else Panel(Folder(Path(panel)))


def describe_survey(manifest: Manifest, survey: Survey) -> None:
    """Store all of the survey but its arrays."""
    manifest.questions = survey.questions
    manifest.respondents = survey.respondents
    manifest.attributes = survey.attributes
    manifest.excluded = survey.excluded
    manifest.origin = survey.origin
    manifest.flags = survey.flags


def save_answers(folder: Folder, split: Split) -> None:
    arrays: dict[str, Any] = {"answers": split.survey.answers, "roles": split.roles}
    if split.survey.weights is not None:
        arrays["weights"] = split.survey.weights
    if len(numbers := split.survey.numbers):
        arrays.update(zip(_SLIDER_ARRAYS, (numbers.rows, numbers.columns, numbers.values), strict=True))
    save_arrays(folder.path / _ANSWERS, arrays)

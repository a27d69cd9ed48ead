"""A panel's contents: the survey and its split, the population model, and each respondent's persona."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from narriva.errors import NarrivaError, hint
from narriva.models.ledger import Ledger
from narriva.panels.folder import Folder
from narriva.personas.persona import Persona
from narriva.personas.rules import Rule
from narriva.settings import Settings
from narriva.surveys.question import Question
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey

if TYPE_CHECKING:
    from narriva.embedded.engine import Engine
    from narriva.embedded.population import Population

EVIDENCE = "evidence"


class Panel:
    """Open one with `narriva.open_panel`, or get one from `narriva.compile`."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.path, self._run = folder, folder.path, folder.database.run
        self.recipe: dict[str, Any] = folder.get("recipe")
        """All that decides the personas: the data's fingerprint, the settings, the template and the models' names."""
        if self.recipe is None:
            raise NarrivaError(f"{self.path} holds no survey yet. Run its compile command again.")
        self.settings = Settings(**self.recipe["settings"])
        self.template: str = self.recipe["template"]["name"]
        self.models: dict[str, str] = self.recipe["models"]

    def __repr__(self) -> str:
        return f"Panel({str(self.path)!r})"

    @property
    def engine_name(self) -> str:
        return "language model" if self.models else "embedded"

    @cached_property
    def questions(self) -> tuple[Question, ...]:
        return tuple(map(Question.from_dict, self.folder.get("questions")))

    @cached_property
    def split(self) -> Split:
        get, arrays = self.folder.get, self.folder.load_arrays("answers")
        attributes = {name: tuple(values) for name, values in get("attributes").items()}
        respondents, weights = tuple(get("respondents")), arrays.get("weights")
        described = get("excluded"), get("origin") or {}, get("flags") or {}
        survey = Survey(respondents, self.questions, arrays["answers"], weights, attributes, *described)
        return Split(survey, arrays["roles"])

    @cached_property
    def engine(self) -> "Engine | None":
        """The embedded engine with this panel's population model, for `PersonaProgram(engine=...)`."""
        if not self.folder.get("population"):
            return None
        # Reading a persona should not wait for scikit-learn to load.
        from narriva.embedded.engine import Engine
        from narriva.embedded.population import Population

        return Engine(Population.from_arrays(self.folder.load_arrays("population")))

    def save_population(self, population: "Population") -> None:
        self.folder.save_arrays("population", population.to_arrays())
        self.folder.put("population", True)
        self.__dict__.pop("engine", None)

    def reload(self) -> None:
        self.__dict__ = vars(Panel(self.folder))

    def save_rules(self, respondent: str, rules: Sequence[Rule]) -> None:
        self._run("INSERT OR REPLACE INTO rules VALUES (?, ?)", respondent, "\n".join(rule.line for rule in rules))

    def rules(self, respondent: str) -> tuple[Rule, ...]:
        stored = self._run("SELECT text FROM rules WHERE respondent = ?", respondent)
        return Persona.parse(stored[0][0]).rules if stored else ()

    def statements(self, respondent: str) -> tuple[str, str]:
        """Somebody's embedded persona as it was compiled, and as edited. A newcomer has none."""
        compiled = self._latest(EVIDENCE, None, respondent).get(respondent, "")
        persona = self._personas(respondent).get(respondent)
        return compiled, "" if persona is None else persona.evidence if self.models else persona.learned

    def save(self, respondent: str, steps: Sequence[tuple[str, float | None]], chosen: str | None = None) -> None:
        """One respondent's best persona and its generation accuracy after each iteration, and any chosen template."""
        with self.folder.database.transaction():
            for iteration, step in enumerate(steps, 1):
                self._run("INSERT INTO personas VALUES (?, ?, ?, ?, ?)", respondent, self.template, iteration, *step)
            self._run("DELETE FROM failures WHERE respondent = ?", respondent)
            if chosen:
                self.folder.put_result("template", respondent, json.dumps(chosen))

    def save_evidence(self, respondent: str, text: str) -> None:
        self._run("INSERT INTO personas VALUES (?, ?, 1, ?, NULL)", respondent, EVIDENCE, text)

    def save_failure(self, respondent: str, reason: str) -> None:
        self._run("INSERT OR REPLACE INTO failures VALUES (?, ?)", respondent, reason)

    def save_edits(self, personas: Mapping[str, Persona]) -> None:
        """All of them or none. What was learned stays beneath the edit."""
        with self.folder.database.transaction():
            for respondent, persona in personas.items():
                self.save_rules(respondent, persona.rules)
                self._run("DELETE FROM edits WHERE respondent = ?", respondent)
                if self.persona(respondent) != persona:
                    self._run("INSERT INTO edits VALUES (?, ?, ?)", respondent, persona.learned, persona.evidence)

    def failures(self) -> dict[str, str]:
        return dict(self._run("SELECT respondent, reason FROM failures ORDER BY respondent"))

    def compiled(self) -> set[str]:
        return {name for (name,) in self._run("SELECT respondent FROM personas WHERE template = ?", self.template)}

    def learned(self, iteration: int | None = None) -> dict[str, str]:
        """Each respondent's unedited persona after an iteration, or at the end."""
        return self._latest(self.template, iteration)

    def evidence(self) -> dict[str, str]:
        """The unedited embedded personas that stand beside a language model's."""
        return self._latest(EVIDENCE, None)

    def personas(self) -> dict[str, Persona]:
        """With edits and rules, in the survey's order."""
        if not (personas := self._personas()):
            raise NarrivaError(f"{self.path} has no personas yet. Run its compile command again.")
        return {name: personas[name] for name in self.folder.get("respondents") if name in personas}

    def first(self) -> str:
        """The first respondent who has a persona."""
        found = (name for name in self.folder.get("respondents") if self._personas(name))
        return next(found, None) or next(iter(self.personas()))

    def persona(self, respondent: str) -> Persona:
        if persona := self._personas(respondent).get(respondent):
            return persona
        if reason := self.failures().get(respondent):
            raise NarrivaError(f'"{respondent}" failed to compile: {reason} Run the compile command again.')
        advice = hint(respondent, sorted(self.compiled())[:5000])
        raise NarrivaError(f'{self.path} has no persona for "{respondent}".{advice}')

    def generation_accuracy(self) -> list[float]:
        """The mean after each iteration. A respondent who stopped early keeps their last score."""
        best = "SELECT MAX(accuracy) AS best FROM personas WHERE template = ? AND iteration <= ? GROUP BY respondent"
        iterations = range(1, self.settings.iterations + 1)
        means = [self._run(f"SELECT AVG(best) FROM ({best})", self.template, n)[0][0] for n in iterations]
        return [mean for mean in means if mean is not None]

    def counts(self) -> dict[str, int]:
        """What became of every respondent."""
        everyone, wanted = len(self.folder.get("respondents")), self.folder.get("wanted") or 0
        compiled, failed = len(self.compiled()), len(self.failures())
        silent = 0 if self.folder.get("shared") else int(np.sum(~self.split.generation.responded))
        edited = (
            "SELECT COUNT(*) FROM (SELECT respondent FROM edits UNION SELECT respondent FROM rules WHERE text != '')"
        )
        return {
            "in_survey": everyone,
            "compiled": compiled,
            "failed": failed,
            "unfinished": wanted - compiled - failed,
            "without_answers": silent,
            "edited": self._run(edited)[0][0],
        }

    @property
    def ledger(self) -> Ledger:
        return self.folder.ledger

    def check_output(self, out: Path, *inputs: str | Path) -> None:
        """Refuse, before any work, a file that cannot be written or that would replace something needed."""
        if out.resolve().is_relative_to(self.path.resolve()) or out.resolve() in [Path(p).resolve() for p in inputs]:
            raise NarrivaError(f"{out} is an input of this command, or inside the panel. Choose another --out.")
        if not out.resolve().parent.is_dir():
            raise NarrivaError(f"There is no folder {out.parent} to write {out.name} in.")

    def _personas(self, respondent: str | None = None) -> dict[str, Persona]:
        evidence = self._latest(EVIDENCE, None, respondent) if self.models else {}
        texts = {
            name: (text, evidence.get(name, "")) for name, text in self._latest(self.template, None, respondent).items()
        }
        only, values = _only(respondent)
        texts |= {name: (text, own) for name, text, own in self._run(f"SELECT * FROM edits WHERE {only}", *values)}
        personas = {name: Persona(text, (), own) for name, (text, own) in texts.items()}
        for name, rules in self._run(f"SELECT * FROM rules WHERE {only}", *values):
            if name in personas:
                personas[name] = replace(personas[name], rules=Persona.parse(rules).rules)
        return personas

    def _latest(self, template: str, iteration: int | None, respondent: str | None = None) -> dict[str, str]:
        only, values = _only(respondent)
        query = (
            f"SELECT respondent, text FROM personas WHERE template = ? AND iteration <= ? AND {only} ORDER BY iteration"
        )
        return dict(self._run(query, template, iteration or self.settings.iterations, *values))


def open_panel(panel: "str | Path | Panel") -> Panel:
    return panel if isinstance(panel, Panel) else Panel(Folder(Path(panel)))


def _only(respondent: str | None) -> tuple[str, list[str]]:
    return ("1", []) if respondent is None else ("respondent = ?", [respondent])

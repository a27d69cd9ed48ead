"""What a program knows besides its predictors. DSPy saves only what is a `Parameter`."""

import base64
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dspy.predict.parameter import Parameter

from narriva.blend import Blend
from narriva.embedded.coarsening import coarsened, reworded_persona
from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.personas.persona import Iteration, Persona
from narriva.programs.templates import Template
from narriva.workers import is_sending_work


@dataclass(kw_only=True)
class State(Parameter):
    template: Template | None
    """None until the program is compiled, if the user left the choice of engine open."""
    length: int
    preset: str
    engine: Engine | None
    blend: Blend | None
    persona: Persona
    iterations: list[Iteration] = field(default_factory=list)

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        """Only the list of iterations can be changed in place, so copies share the rest."""
        return replace(self, iterations=list(self.iterations))

    def __copy__(self) -> "State":
        return replace(self)

    def __getstate__(self) -> dict[str, Any]:
        """Any pickle may become a file, as with `save_program=True`, except the one that carries work to workers."""
        return dict(vars(self if is_sending_work() else self._for_saving()))

    def _for_saving(self) -> "State":
        """Return the state with a coarse population model, and personas to match."""
        if not self.engine or coarsened(self.engine.population) is self.engine.population:
            return self
        population = self.engine.population
        return replace(
            self,
            engine=Engine(coarsened(population), self.engine.is_for_one_person),
            persona=reworded_persona(self.persona, population),
            iterations=[Iteration(reworded_persona(persona, population), score) for persona, score in self.iterations],
        )

    def reset(self) -> None:
        """Keep everything. DSPy's optimizers reset a copy to clear its demos, and the persona is no demo."""

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        saved = self._for_saving()
        population = saved.engine.population.to_bytes() if saved.engine else b""
        return {
            "persona": str(saved.persona),
            "iterations": [{"persona": str(persona), "score": score} for persona, score in saved.iterations],
            "template": asdict(self.template) if self.template else None,
            "length": self.length,
            "preset": self.preset,
            "blend": asdict(self.blend) if self.blend else None,
            "population": base64.b64encode(population).decode(),
            "for_one_person": bool(self.engine and self.engine.is_for_one_person),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        """A file from Narriva 0.2.0 has only the persona, the template and the population."""
        self.persona = Persona.parse(state["persona"])
        self.iterations = [
            Iteration(Persona.parse(entry["persona"]), entry["score"]) for entry in state.get("iterations", ())
        ]
        self.template = Template(**state["template"]) if state["template"] else None
        self.length = state.get("length", self.length)
        self.preset = state.get("preset", self.preset)
        self.blend = Blend.from_dict(state["blend"]) if state.get("blend") else None
        self.engine = None
        if packed := base64.b64decode(state["population"]):
            population = Population.from_bytes(packed)
            is_for_one_person = state.get("for_one_person", population.n_respondents == 1)
            self.engine = Engine(population, is_for_one_person=is_for_one_person)

"""What a compiled program has learned. DSPy saves only what is a `Parameter`."""

import base64
from dataclasses import asdict, dataclass
from typing import Any

from dspy.predict.parameter import Parameter

from narriva.embedded.engine import Engine
from narriva.embedded.population import Population
from narriva.programs.templates import Template


@dataclass
class State(Parameter):
    template: Template | None
    engine: Engine | None
    persona: str = ""

    def reset(self) -> None:
        self.persona = ""

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        arrays = self.engine.population.to_bytes() if self.engine else b""
        template = asdict(self.template) if self.template else None
        return {
            "persona": self.persona,
            "template": template,
            "population": base64.b64encode(arrays).decode(),
        }

    def load_state(self, state: dict[str, Any]) -> None:
        self.persona = state["persona"]
        self.template = Template(**state["template"]) if state["template"] else None
        arrays = base64.b64decode(state["population"])
        self.engine = Engine(Population.from_bytes(arrays)) if arrays else None

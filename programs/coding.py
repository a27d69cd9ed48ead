"""The language-model modules that find themes in personas, and then code each persona for them."""

import json
from collections.abc import Sequence
from typing import Any

import dspy

from narriva.programs import signatures
from narriva.programs.adapter import ask_json
from narriva.seeds import digest
from narriva.text import tidy

MOST_THEMES = 8
_THEME = "Applies firm rules by type of data, with hardly any exceptions"


class FindThemes(dspy.Module):
    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        self.lm, self.predictor = lm, dspy.Predict(signatures.FindThemes)

    def forward(self, predictable: Sequence[str], unpredictable: Sequence[str]) -> Any:
        inputs = {"predictable": "\n---\n".join(predictable), "unpredictable": "\n---\n".join(unpredictable)}
        full = {str(number): f"{_THEME} {number}" for number in range(1, MOST_THEMES + 1)}
        found = ask_json(self, "themes", digest(inputs), full, {"type": "string"}, _sentence, inputs)
        return dspy.Prediction(themes=list(dict.fromkeys(found)))


class ApplyThemes(dspy.Module):
    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        self.lm, self.predictor = lm, dspy.Predict(signatures.ApplyThemes)

    def forward(self, themes: Sequence[str], persona: str) -> Any:
        inputs = {"themes": "\n".join(f"{n}. {theme}" for n, theme in enumerate(themes, 1)), "persona": persona}
        full = {str(number): False for number in range(1, len(themes) + 1)}
        return dspy.Prediction(shown=ask_json(self, "code", digest(inputs), full, {"type": "boolean"}, _truth, inputs))


def _sentence(value: object) -> str | None:
    return tidy(value)[:200] or None if isinstance(value, str) else None


def _truth(value: object) -> bool | None:
    return {"true": True, "false": False}.get(json.dumps(value).strip('"').casefold())

"""The language-model modules that find themes in personas, and then code each persona for them."""

from collections.abc import Sequence
from typing import Any

import dspy

from narriva.programs import signatures
from narriva.programs.predictor import Predictor
from narriva.programs.stage import Stage
from narriva.seeds import digest
from narriva.settings import LM
from narriva.text import tidy

MOST_THEMES = 8
_LONG_THEME = "Applies firm rules by type of data, with hardly any exceptions"


class FindThemes(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.FindThemes, lm)

    def forward(self, predictable: Sequence[str], unpredictable: Sequence[str]) -> Any:
        inputs = {"predictable": "\n---\n".join(predictable), "unpredictable": "\n---\n".join(unpredictable)}
        longest = [f"{_LONG_THEME} {number}" for number in range(1, MOST_THEMES + 1)]
        themes = self.ask_for_each_number(
            self.predictor, "themes", longest, {"type": "string"}, _read_theme, digest(inputs), **inputs
        )
        return dspy.Prediction(themes=list(dict.fromkeys(themes)))


class ApplyThemes(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.ApplyThemes, lm)

    def forward(self, themes: Sequence[str], persona: str) -> Any:
        listed = "\n".join(f"{number}. {theme}" for number, theme in enumerate(themes, 1))
        inputs = {"themes": listed, "persona": persona}
        shown = self.ask_for_each_number(
            self.predictor, "code", [False] * len(themes), {"type": "boolean"}, _read_truth, digest(inputs), **inputs
        )
        return dspy.Prediction(shown=shown)


def _read_theme(value: object) -> str | None:
    if not isinstance(value, str):
        return None
    return tidy(value)[:200] or None


def _read_truth(value: object) -> bool | None:
    return {"true": True, "false": False}.get(str(value).casefold())

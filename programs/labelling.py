"""The language-model module that suggests each question's domain from its wording."""

from collections.abc import Sequence
from typing import Any

import dspy

from narriva.models.gateway import together
from narriva.programs import signatures
from narriva.programs.adapter import ask_json
from narriva.programs.predicting import QUESTIONS_PER_CALL
from narriva.seeds import digest
from narriva.surveys.question import DOMAINS
from narriva.text import fold


class LabelDomains(dspy.Module):
    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        self.lm, self.predictor = lm, dspy.Predict(signatures.LabelDomains)

    def forward(self, texts: Sequence[str]) -> Any:
        chunks = [texts[start : start + QUESTIONS_PER_CALL] for start in range(0, len(texts), QUESTIONS_PER_CALL)]
        return dspy.Prediction(domains=[domain for chunk in together(self._label, chunks) for domain in chunk])

    def _label(self, texts: Sequence[str]) -> list[str]:
        inputs = {"wordings": "\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1))}
        full = {str(number): DOMAINS[-1] for number in range(1, len(texts) + 1)}
        return ask_json(
            self, "domains", digest(texts), full, {"type": "string", "enum": list(DOMAINS)}, _domain, inputs
        )


def _domain(value: object) -> str | None:
    domain = fold(str(value)).replace("behavior", "behaviour")
    return domain if domain in DOMAINS else None

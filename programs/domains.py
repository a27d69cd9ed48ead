"""The language-model module that suggests each question's domain from its wording."""

from collections.abc import Sequence
from typing import Any

import dspy

from narriva.models.concurrency import concurrently
from narriva.programs import signatures
from narriva.programs.predictor import Predictor
from narriva.programs.prompting import QUESTIONS_PER_CALL
from narriva.programs.stage import Stage
from narriva.seeds import digest
from narriva.settings import LM
from narriva.surveys.question import DOMAINS
from narriva.text import fold


class LabelDomains(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.LabelDomains, lm)

    def forward(self, texts: Sequence[str]) -> Any:
        chunks = [texts[start : start + QUESTIONS_PER_CALL] for start in range(0, len(texts), QUESTIONS_PER_CALL)]
        return dspy.Prediction(domains=[domain for chunk in concurrently(self._label, chunks) for domain in chunk])

    def _label(self, texts: Sequence[str]) -> list[str]:
        return self.ask_for_each_number(
            self.predictor,
            stage="domains",
            longest=[max(DOMAINS, key=len)] * len(texts),
            schema={"type": "string", "enum": list(DOMAINS)},
            read=_read_domain,
            task=digest(texts),
            wordings="\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1)),
        )


def _read_domain(value: object) -> str | None:
    domain = fold(str(value)).replace("behavior", "behaviour")
    return domain if domain in DOMAINS else None

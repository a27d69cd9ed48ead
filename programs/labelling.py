"""The language-model module that suggests each question's domain from its wording."""

import json
from collections.abc import Sequence
from typing import Any

import dspy

from narriva.models.gateway import together
from narriva.programs import signatures
from narriva.programs.adapter import Unusable, ask, insist, model_for
from narriva.programs.predicting import QUESTIONS_PER_CALL, object_schema
from narriva.seeds import digest
from narriva.surveys.question import DOMAINS
from narriva.text import count_tokens, fold


class LabelDomains(dspy.Module):
    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        self.lm, self.predictor = lm, dspy.Predict(signatures.LabelDomains)

    def forward(self, texts: Sequence[str]) -> Any:
        chunks = [texts[start : start + QUESTIONS_PER_CALL] for start in range(0, len(texts), QUESTIONS_PER_CALL)]
        found = together(lambda chunk: insist(digest(chunk), lambda attempt: self._label(chunk, attempt)), chunks)
        return dspy.Prediction(domains=[domain for chunk in found for domain in chunk])

    def _label(self, texts: Sequence[str], attempt: int) -> list[str]:
        numbers = [str(number) for number in range(1, len(texts) + 1)]
        full = json.dumps(dict.fromkeys(numbers, DOMAINS[-1]))
        schema = object_schema({number: {"type": "string", "enum": list(DOMAINS)} for number in numbers})
        config = {"stage": "domains", "temperature": 0, "max_tokens": 2 * count_tokens(full) + 60, "rollout": attempt}
        wordings = "\n".join(f"{number}. {text}" for number, text in zip(numbers, texts, strict=True))
        lm = model_for(self.lm, self.predictor)
        reply = ask(self.predictor, lm, config | {"full_reply": full, "schema": schema}, wordings=wordings)
        domains = [fold(str(reply.get(number))).replace("behavior", "behaviour") for number in numbers]
        if not set(domains) <= set(DOMAINS):
            raise Unusable("a question had no valid domain")
        return domains

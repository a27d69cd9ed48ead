"""The language-model modules that write text: personas, their revisions, and feedback."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import dspy

from narriva.models.gateway import current, together
from narriva.personas.persona import as_learned
from narriva.programs import signatures
from narriva.programs.adapter import Overflow, Unusable, ask, insist, model_for
from narriva.programs.brief import Brief
from narriva.programs.limits import is_copy, shorten
from narriva.programs.questionnaire import Guess
from narriva.seeds import derive, digest, generator
from narriva.surveys.question import Answer

Item = TypeVar("Item")
FEEDBACK_LENGTH = 800
_MOST_MISSES_SHOWN = 16
_LETTERS_PER_WORD = 7.5
"""Generous, since models overshoot a word count more often than not."""
_FILLER = "They usually weigh who asks, and why, before they agree. "


class _Writer(dspy.Module):
    signature: Any
    stage: str

    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        # Kept apart from the predictor, whose saved state would pick a destination for whoever loads it.
        self.lm, self.predictor = lm, dspy.Predict(self.signature)

    def write(self, seed: int, attempt: int, temperature: float, length: int, inputs: dict[str, Any]) -> str:
        config = {
            "stage": self.stage,
            "temperature": temperature,
            "max_tokens": length // 2 << min(attempt, 2),
            "rollout": derive(seed, attempt),
            "full_reply": f"{seed} {_FILLER * (length // len(_FILLER) + 1)}"[: length - 1] + ".",
            "enough": length,
        }
        return str(ask(self.predictor, model_for(self.lm, self.predictor), config, **inputs))


class _PersonaWriter(_Writer):
    may_find_none: bool

    def candidates(
        self, brief: Brief, answers: Sequence[Answer], temperature: float, seeds: Sequence[int], /, **inputs: Any
    ) -> list[str]:
        """A persona for each seed. Faulty replies are asked for again; copies only if a persona is still needed."""
        gateway, task = current(), digest(seeds, self.stage)
        inputs["length"] = f"At most {round(brief.length / _LETTERS_PER_WORD, -1):.0f} words."
        personas: dict[int, str] = {}
        faults = []

        def write_one(seed: int, attempt: int) -> None:
            try:
                text = as_learned(self.write(seed, attempt, temperature, brief.length, inputs))
                personas[seed] = text if brief.paper else "" if is_copy(text, answers) else shorten(text, brief.length)
            except Unusable as fault:
                faults.append(str(fault))

        for attempt in gateway.attempts(task):
            together(partial(write_one, attempt=attempt), [seed for seed in seeds if seed not in personas])
            if len(personas) == len(seeds):
                if any(personas.values()) or self.may_find_none:
                    break
                personas.clear()
                faults.append("every persona only copied the answers")
        if not any(personas.values()) and not (personas and self.may_find_none):
            raise gateway.setback(task, faults[-1])
        return [personas[seed] for seed in seeds if personas.get(seed)]


class Generate(_PersonaWriter):
    signature, stage, may_find_none = signatures.Generate, "generate", False

    def forward(self, brief: Brief, answers: Sequence[Answer], temperature: float, seeds: Sequence[int]) -> Any:
        def from_shown(shown: list[Answer]) -> list[str]:
            return self.candidates(brief, answers, temperature, seeds, template=brief.template, answers=shown)

        return dspy.Prediction(personas=_fitting(from_shown, answers))


class Refine(_PersonaWriter):
    signature, stage, may_find_none = signatures.Refine, "refine", True

    def forward(
        self,
        brief: Brief,
        answers: Sequence[Answer],
        persona: str,
        feedback: str,
        temperature: float,
        seeds: Sequence[int],
    ) -> Any:
        """The answers serve only to reject copies. As in the paper, the model sees the persona and the feedback."""
        return dspy.Prediction(
            personas=self.candidates(brief, answers, temperature, seeds, persona=persona, feedback=feedback)
        )


class Feedback(_Writer):
    signature, stage = signatures.Feedback, "feedback"

    def forward(self, brief: Brief, persona: str, guesses: Sequence[Guess], seed: int) -> Any:
        misses = [guess for guess in guesses if guess.missed]
        score = f"{len(guesses) - len(misses)} of {len(guesses)} right"

        def from_shown(shown: list[Guess]) -> str:
            inputs = {"template": brief.template, "persona": persona, "score": score, "predictions": shown}
            return insist(digest(seed, persona), lambda attempt: self.write(seed, attempt, 0, FEEDBACK_LENGTH, inputs))

        text = _fitting(from_shown, guesses if brief.paper else _some(misses, _MOST_MISSES_SHOWN))
        return dspy.Prediction(feedback=text if brief.paper else shorten(text, FEEDBACK_LENGTH))


def _some(items: Sequence[Item], most: int) -> list[Item]:
    return [items[place] for place in sorted(generator(len(items)).permutation(len(items))[:most])]


def _fitting(use: Callable[[list[Item]], Any], items: Sequence[Item]) -> Any:
    """Show the model all the items, or half as many for as long as they overflow its window."""
    shown = list(items)
    while True:
        try:
            return use(shown)
        except Overflow:
            if len(shown) <= 1:
                raise
            shown = _some(shown, len(shown) // 2)

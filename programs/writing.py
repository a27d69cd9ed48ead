"""The language-model modules that write text: personas, their revisions, and feedback."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import dspy

from narriva.models.concurrency import concurrently
from narriva.models.faults import ContextOverflow, UnusableReply
from narriva.models.gateway import current_gateway
from narriva.personas.persona import as_narrative
from narriva.programs import signatures
from narriva.programs.guess import Guess
from narriva.programs.layout import answered, guessed
from narriva.programs.predictor import Predictor
from narriva.programs.prompting import Prompting, sample
from narriva.programs.stage import Expected, Stage, retry
from narriva.programs.templates import Template
from narriva.seeds import derive, digest
from narriva.settings import LM
from narriva.surveys.question import Answer

Item = TypeVar("Item")
Result = TypeVar("Result")
FEEDBACK_LENGTH = 800
_LETTERS_PER_WORD = 6.4
"""A strong model's personas then fill about nine tenths of their length. One that overshoots is cut."""
_FILLER = "They usually weigh who asks, and why, before they agree. "


class _Writer(Stage):
    signature: Any
    stage: str

    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(self.signature, lm)

    def write(self, inputs: dict[str, str], length: int, temperature: float | None, seed: int, attempt: int) -> str:
        """One attempt at a text of about `length` letters."""
        # The seed makes each candidate's placeholder differ, as real candidates do.
        longest = f"{seed} {_FILLER * (length // len(_FILLER) + 1)}"[: length - 1] + "."
        expected = Expected(
            stage=self.stage, longest=longest, attempt=attempt, rollout=derive(seed, attempt), temperature=temperature
        )
        return str(self.ask(self.predictor, expected, **inputs))


class _PersonaWriter(_Writer):
    needs_a_candidate: bool
    """Whether to ask again when every candidate is rejected. A revision can do without."""

    def candidates(
        self,
        inputs: dict[str, str],
        answers: Sequence[Answer],
        length: int,
        prompting: Prompting,
        temperature: float,
        seeds: Sequence[int],
    ) -> list[str]:
        """A narrative for each seed, apart from those that are rejected or that never get a usable reply."""
        gateway, task = current_gateway(), digest(seeds, self.stage)
        inputs = {**inputs, "length": f"At most {round(length / _LETTERS_PER_WORD, -1):.0f} words."}
        narratives: dict[int, str | None] = {}
        faults = []

        def write_one(seed: int, attempt: int) -> None:
            try:
                text = as_narrative(self.write(inputs, length, temperature, seed, attempt))
            except UnusableReply as fault:
                faults.append(str(fault))
            else:
                narratives[seed] = None if prompting.rejects(text, answers) else prompting.cut(text, length)

        def is_enough() -> bool:
            return any(narratives.values()) if self.needs_a_candidate else bool(narratives)

        for attempt in gateway.attempts(task):
            concurrently(partial(write_one, attempt=attempt), [seed for seed in seeds if seed not in narratives])
            if len(narratives) < len(seeds):
                continue
            if is_enough():
                break
            narratives.clear()
            faults.append("every persona only copied the answers")
        if not is_enough():
            raise gateway.give_up(task, faults[-1])
        return [text for seed in seeds if (text := narratives.get(seed))]


class Generate(_PersonaWriter):
    signature = signatures.Generate
    stage = "generate"
    needs_a_candidate = True

    def forward(
        self,
        answers: Sequence[Answer],
        template: Template,
        length: int,
        prompting: Prompting,
        temperature: float,
        seeds: Sequence[int],
    ) -> Any:
        def write_from(shown: list[Answer]) -> list[str]:
            inputs = {"template": str(template), "answers": answered(shown)}
            return self.candidates(inputs, answers, length, prompting, temperature, seeds)

        return dspy.Prediction(narratives=_halving_until_it_fits(write_from, answers))


class Refine(_PersonaWriter):
    signature = signatures.Refine
    stage = "refine"
    needs_a_candidate = False

    def forward(
        self,
        answers: Sequence[Answer],
        narrative: str,
        feedback: str,
        length: int,
        prompting: Prompting,
        temperature: float,
        seeds: Sequence[int],
    ) -> Any:
        """The answers serve only to reject copies. As in the paper, the model sees the persona and the feedback."""
        inputs = {"persona": narrative, "feedback": feedback}
        return dspy.Prediction(narratives=self.candidates(inputs, answers, length, prompting, temperature, seeds))


class Feedback(_Writer):
    signature = signatures.Feedback
    stage = "feedback"

    def forward(
        self, narrative: str, guesses: Sequence[Guess], template: Template, prompting: Prompting, seed: int
    ) -> Any:
        score = f"{sum(not guess.missed for guess in guesses)} of {len(guesses)} right"

        def write_from(shown: list[Guess]) -> str:
            inputs = {"template": str(template), "persona": narrative, "score": score, "predictions": guessed(shown)}
            return retry(digest(seed, narrative), partial(self.write, inputs, FEEDBACK_LENGTH, None, seed))

        feedback = _halving_until_it_fits(write_from, prompting.shown_to_feedback(guesses))
        return dspy.Prediction(feedback=prompting.cut(feedback, FEEDBACK_LENGTH))


def _halving_until_it_fits(write_from: Callable[[list[Item]], Result], items: Sequence[Item]) -> Result:
    """Show the model all the items, or half as many for as long as they overflow its window."""
    shown = list(items)
    while True:
        try:
            return write_from(shown)
        except ContextOverflow:
            if len(shown) <= 1:
                raise
            shown = sample(shown, len(shown) // 2)

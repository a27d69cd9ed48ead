"""The predictors that an evaluation compares, on the same answers."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from narriva.api.using import Using
from narriva.arrays import Floats
from narriva.errors import CallFailed
from narriva.models.gateway import together
from narriva.personas.persona import Persona
from narriva.programs.baselines import from_answers, from_nothing
from narriva.running import for_each
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

Arm = Callable[[str, list[Question]], list[Floats]]


def arms_of(using: Using, personas: Mapping[str, Persona], *, by_iteration: bool) -> dict[str, Arm]:
    panel, program, generation = using.panel, using.program, using.panel.split.generation

    def from_text(stage: str, text: Callable[[str], str], respondent: str, questions: list[Question]) -> list[Floats]:
        return list(program.stages.predict(program.brief, text(respondent), questions, stage).probabilities)

    def persona(respondent: str, questions: list[Question]) -> list[Floats]:
        return [own.probabilities for own in program.forecast(personas[respondent], questions, "persona")]

    arms: dict[str, Arm] = {"persona": persona}
    arms["raw_examples"] = lambda name, questions: from_answers(program, generation.history(name), questions)
    if program.blend and (mixed_in := panel.engine):
        arms["model_alone"] = partial(from_text, "persona", lambda name: personas[name].text)
        arms["embedded_alone"] = lambda name, questions: mixed_in.predict(personas[name].evidence, questions)
    for iteration in range(1, panel.settings.iterations + 1) if by_iteration else ():
        texts = panel.learned(iteration)
        arms[f"iteration_{iteration}"] = partial(from_text, f"iteration-{iteration}", texts.__getitem__)
    return arms


def run_arms(
    using: Using, arms: Mapping[str, Arm], hidden: Survey
) -> tuple[dict[str, dict[str, Floats]], dict[str, str]]:
    """Each respondent's predictions by arm, and why any failed. With a model, the arm `no_persona` is added."""
    asked = {name: questions for name in hidden.respondents if (questions := hidden.asked(name))}
    everything = list(dict.fromkeys(question for own in asked.values() for question in own))
    if using.panel.engine:
        using.panel.engine.predictor.prepare(everything)
    program = using.program
    nobody: dict[Question, Floats] = {}

    def predict(respondent: str) -> dict[str, Floats]:
        if not respondent:
            # With no persona, everybody's prediction is the same: it is bought once, under no name.
            nobody.update(zip(everything, from_nothing(program, everything), strict=True))
            return {}
        # One arm after another, so that two with the same prompt pay once.
        found = together(lambda arm: np.concatenate(arm(respondent, asked[respondent])), arms.values(), in_turn=True)
        return dict(zip(arms, found, strict=True))

    results = dict(for_each("Evaluating", predict, [""] * bool(using.lms) + list(asked)))
    if isinstance(shared := results.pop("", None), CallFailed):
        raise CallFailed(f"The baseline with no persona failed: {shared} Run the same command again.")
    found = {name: own for name in asked if not isinstance(own := results[name], CallFailed)}
    for respondent, own in found.items() if using.lms else ():
        own["no_persona"] = np.concatenate([nobody[question] for question in asked[respondent]])
    return found, {name: str(results[name]) for name in asked if name not in found}

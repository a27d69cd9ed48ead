"""Learns how to mix a language model with the embedded engine, from calibration answers."""

import json

from threadpoolctl import threadpool_limits

from narriva import selective
from narriva.api.plan import Plan
from narriva.arrays import Floats
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed
from narriva.panels.panel import Panel
from narriva.programs.blend import Blend, Case
from narriva.programs.program import PersonaProgram
from narriva.running import for_each, progress
from narriva.seeds import derive
from narriva.surveys.question import Answer
from narriva.surveys.splits import Split

_MOST_RESPONDENTS = 200
_MOST_REWRITTEN = 50
"""With nothing held out, each of these needs a further persona, written without their calibration answers."""


def write_evidence(plan: Plan, panel: Panel) -> None:
    """Done before any call: this work would otherwise hold up the threads that wait on the model."""
    engine, done = panel.engine, panel.evidence()
    assert engine is not None
    respondents = [name for name in plan.respondents if name not in done]
    with progress("Writing evidence", len(respondents)) as advance, threadpool_limits(1):
        for name in respondents:
            panel.save_evidence(name, engine.one_pass(plan.split.generation.history(name), plan.settings.length))
            advance()


def learn_blend(plan: Plan, panel: Panel) -> Blend:
    split, learned = plan.split.calibrating(plan.settings.seed), panel.learned()
    engine, length = panel.engine, plan.settings.length
    if split is not plan.split or engine is None:
        engine = Engine(fit_calibrated(split.generation, length, plan.settings.seed))
    program, stored = plan.recipe.program(None), panel.evidence() if split is plan.split else {}

    def cases(respondent: str, answers: list[Answer], chances: list[Floats]) -> list[Case]:
        evidence = stored.get(respondent) or engine.one_pass(split.generation.history(respondent), length)
        embedded = engine.predict(evidence, [answer.question for answer in answers])
        return [
            Case(first, second, answer.choice, engine.is_new(answer.question))
            for answer, first, second in zip(answers, chances, embedded, strict=True)
        ]

    respondents = _calibrating(plan, split, [name for name in split.survey.respondents if name in learned])
    said = dict(
        for_each("Calibrating", lambda name: _model_says(plan, split, program, learned[name], name), respondents)
    )
    engine.predictor.prepare(split.calibration.answered().questions)
    found = {name: (own[0], cases(name, *own)) for name in respondents if not isinstance(own := said[name], CallFailed)}
    blend = Blend.fit([case for _, own in found.values() for case in own])
    for name, pairs in found.items():
        mixed = (
            (a, blend.apply(case.model, case.embedded, new=case.new), case.new) for a, case in zip(*pairs, strict=True)
        )
        trials = [
            own
            for answer, chances, new in mixed
            for own in selective.trial(answer.question, chances, answer.choice, new=new)
        ]
        panel.folder.put_result("trials", name, json.dumps(trials))
    return blend


def rehearse_blend(plan: Plan, persona: str) -> None:
    split = plan.split.calibrating(plan.settings.seed)
    for respondent in _calibrating(plan, split, plan.respondents):
        _model_says(plan, split, plan.recipe.program(None), persona, respondent)


def _calibrating(plan: Plan, split: Split, respondents: list[str]) -> list[str]:
    able = split.can_calibrate
    most = _MOST_RESPONDENTS if split is plan.split else _MOST_REWRITTEN
    return [name for name in respondents if able[split.survey.rows[name]]][:most]


def _model_says(
    plan: Plan, split: Split, program: PersonaProgram, persona: str, respondent: str
) -> tuple[list[Answer], list[Floats]]:
    if split is not plan.split:
        seeds = [derive(plan.settings.seed, respondent, "calibrate")]
        [persona] = program.generate(program.brief, split.generation.history(respondent), 0, seeds).personas
    answers = split.calibration.history(respondent)
    return answers, program.predict(program.brief, persona, [a.question for a in answers], "calibrate").probabilities

"""Learns how to mix a language model with the embedded engine, from calibration answers."""

from collections.abc import Mapping
from functools import partial

from narriva import selective
from narriva.arm_names import EMBEDDED_ALONE, MODEL_ALONE
from narriva.arrays import Floats
from narriva.blend import Blend, CalibrationCase
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed
from narriva.jobs.writing import program_for
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.personas.persona import Persona
from narriva.programs.program import PersonaProgram
from narriva.running import for_each
from narriva.settings import Settings
from narriva.storage.panel import Panel
from narriva.surveys.splits import Split

TRIALS = "trials"
"""The stored results on which `decide` bases a model's threshold: how the mix did on each calibration answer."""
_MOST_RESPONDENTS = 200
_MOST_REWRITTEN = 50


class _Calibration:
    """With nothing held out, answers are borrowed, and each person needs a further persona written without them."""

    def __init__(self, split: Split, settings: Settings, personas: Mapping[str, Persona]) -> None:
        self.split = split.calibrating(settings.seed)
        self.borrows = self.split is not split
        self.settings = settings
        self.personas = personas
        can_calibrate, most = self.split.can_calibrate, _MOST_REWRITTEN if self.borrows else _MOST_RESPONDENTS
        able = [name for row, name in enumerate(split.survey.respondents) if can_calibrate[row] and name in personas]
        self.respondents = able[:most]

    def predict(self, program: PersonaProgram, respondent: str) -> dict[str, list[Floats]]:
        """What each part of the program's backend predicts for their calibration answers."""
        persona = self.personas[respondent]
        if self.borrows:
            optimizer, shown = PersonaOptimizer.one_pass(self.settings.seed), self.split.generation.history(respondent)
            persona = optimizer.compile(program, trainset=shown, respondent=respondent).state.persona
        questions = self.split.calibration.asked(respondent)
        parts = program.backend.parts() or {MODEL_ALONE: program.backend}
        return {name: part.probabilities(persona, questions, "calibrate") for name, part in parts.items()}


def learn_blend(panel: Panel, settings: Settings) -> Blend:
    """Fit the mix, and store how it did on each calibration answer."""
    calibration = _Calibration(panel.split, settings, panel.learned())
    split, engine = calibration.split, panel.engine
    if calibration.borrows or engine is None:
        engine = Engine(fit_calibrated(split.generation, settings.length, settings.seed, n_traits=settings.traits))
    program = program_for(settings, engine, Blend())
    predicted = dict(for_each("Calibrating", partial(calibration.predict, program), calibration.respondents))

    cases: dict[str, list[CalibrationCase]] = {}
    for name in calibration.respondents:
        parts = predicted[name]
        if not isinstance(parts, CallFailed):
            rows = zip(split.calibration.history(name), parts[MODEL_ALONE], parts[EMBEDDED_ALONE], strict=True)
            cases[name] = [
                CalibrationCase(model, embedded, answer.choice, engine.is_new(answer.question))
                for answer, model, embedded in rows
            ]
    blend = Blend.fit([case for their_cases in cases.values() for case in their_cases])

    for name, their_cases in cases.items():
        trials = []
        for question, case in zip(split.calibration.asked(name), their_cases, strict=True):
            mixed = blend.apply(case.model, case.embedded, new=case.new)
            if trial := selective.trial(question, mixed, case.choice, new=case.new):
                trials.append(trial)
        panel.folder.results.put(TRIALS, name, trials)
    return blend


def rehearse_blend(split: Split, settings: Settings, personas: Mapping[str, Persona]) -> None:
    """Make the model calls of `learn_blend`, and no others."""
    calibration, program = _Calibration(split, settings, personas), program_for(settings)
    for respondent in calibration.respondents:
        calibration.predict(program, respondent)

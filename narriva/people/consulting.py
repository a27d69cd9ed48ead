"""Lets a panel's language model decide for one of its respondents."""

from dataclasses import replace

import numpy as np

from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.jobs.predicting import PanelPredictor
from narriva.models.gateway import serving
from narriva.panels.calibrating import TRIALS
from narriva.people.judging import ASK, Decision, Judge
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Forecast
from narriva.settings import Settings
from narriva.storage.panel import Panel
from narriva.surveys.question import Answer, Question

_LATEST_ANSWERS_SHOWN = 10


class Consultant:
    def __init__(self, panel: Panel, respondent: str, settings: Settings) -> None:
        self.predictor = PanelPredictor(panel, settings)
        self.respondent = respondent
        if not self.predictor.program.blend or settings.batch:
            raise NarrivaError(
                f"Only the live model that compiled {panel.path} has been calibrated on it. Name that one, or none."
            )
        panel.persona(respondent)  # Raises if they have none.
        by_respondent = panel.folder.results.get(TRIALS)
        self.trials = np.array([trial for trials in by_respondent.values() for trial in trials]).reshape(-1, 3)

    def __call__(self, judge: Judge, asked: Question, accuracy: float, recorded: list[Answer]) -> Decision:
        """The model reads its own persona with the latest recorded answers. Whatever fails, the person is asked."""
        predictor, panel = self.predictor, self.predictor.panel
        latest = [answer for answer in recorded[-_LATEST_ANSWERS_SHOWN:] if predictor.may_send(answer.question)]
        lines = [panel.persona(self.respondent).narrative]
        lines += [f"Lately they answered: {answer.line.strip()}" for answer in latest]
        # Statements on questions that only this person met mean nothing to the panel's own engine.
        persona = Persona(
            narrative="\n".join(lines), statements=judge.statements if judge.engine is panel.engine else ""
        )

        def predict(question: Question) -> tuple[Floats, list[str]]:
            def forecast() -> Forecast:
                with serving(self.respondent):
                    return predictor.backend.forecast(persona, [question], "decide", explain=True)[0]

            return predictor.run(forecast)

        try:
            decision = Judge(judge.engine, judge.statements, judge.rules, self.trials).decide(asked, accuracy, predict)
        except NarrivaError as error:
            decision = Decision(ASK, reason=f"The model gave no answer: {error}")
        return replace(decision, engine=str(predictor.model_name))

"""Lets a panel's language model decide for one of its respondents."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from narriva.api.using import Using
from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.models.gateway import serving
from narriva.panels.panel import Panel
from narriva.people.judging import ASK, Decision, Judge
from narriva.personas.persona import Persona
from narriva.surveys.question import Answer, Question

_LATEST = 10


class Consultant:
    def __init__(self, panel: Panel, respondent: str, options: Mapping[str, Any]) -> None:
        self.using, self.respondent = Using(panel, options), respondent
        if not self.using.program.blend or self.using.access.batch:
            raise NarrivaError(
                f"Only the live model that compiled {panel.path} has been calibrated on it. Name that one, or none."
            )
        panel.persona(respondent)
        self.trials = np.array([own for found in panel.folder.results("trials").values() for own in found]).reshape(
            -1, 3
        )

    def __call__(self, judge: Judge, asked: Question, accuracy: float, recorded: list[Answer]) -> Decision:
        """The model reads its own persona with the latest recorded answers. Whatever fails, the person is asked."""
        using, engine = self.using, str(self.using.predictor)
        latest = [
            f"Lately they answered: {own.line.strip()}" for own in recorded[-_LATEST:] if using.may_send(own.question)
        ]
        learned = "\n".join([using.panel.persona(self.respondent).learned, *latest])
        # Statements on questions that only this person met mean nothing to the panel's own engine.
        persona = Persona(learned, (), judge.statements if judge.engine is using.panel.engine else "")

        def predict(question: Question) -> tuple[Floats, list[str]]:
            def forecast(_: object = None) -> Any:
                with serving(self.respondent):
                    return using.program.forecast(persona, [question], "decide", explain=True)[0]

            with using.calling(forecast):
                chances, because = forecast()
            return chances, because

        try:
            decision = Judge(judge.engine, judge.statements, judge.rules, self.trials).decide(asked, accuracy, predict)
        except NarrivaError as error:
            decision = Decision(ASK, reason=f"The model gave no answer: {error}")
        return replace(decision, engine=engine)

"""Lets a panel's language model make the predictions for one of its respondents."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from narriva import selective
from narriva.arrays import Floats
from narriva.assistant.learning import Knowledge
from narriva.errors import NarrivaError
from narriva.jobs.predicting import PanelPredictor
from narriva.models.gateway import serving
from narriva.panels.calibrating import TRIALS
from narriva.personas.persona import Persona
from narriva.settings import Settings
from narriva.storage.panel import Panel
from narriva.surveys.question import Question

_LATEST_ANSWERS_SHOWN = 10
Result = TypeVar("Result")


class ModelForecaster:
    def __init__(self, panel: Panel, respondent: str, settings: Settings) -> None:
        self._predictor = PanelPredictor(panel, settings)
        self._respondent = respondent
        if not self._predictor.program.blend or settings.batch:
            raise NarrivaError(
                f"Only the live model that compiled {panel.path} has been calibrated on it. Name that one, or none."
            )
        panel.persona(respondent)  # Raises if they have none.
        self.name = str(self._predictor.model_name)
        by_respondent = panel.folder.results.get(TRIALS).values()
        self._trials = selective.trial_table(trial for trials in by_respondent for trial in trials)

    def predict(self, knowledge: Knowledge, questions: Sequence[Question]) -> list[Floats]:
        return self._call(lambda: self._predictor.backend.probabilities(self._persona(knowledge), questions, "decide"))

    def explain(self, knowledge: Knowledge, question: Question, choice: int) -> list[str]:
        return self._call(lambda: self._predictor.backend.explain(self._persona(knowledge), [question], [choice])[0])

    def threshold(self, knowledge: Knowledge, target: float, kind: selective.Kind, *, new: bool) -> float | None:
        return selective.threshold(self._trials, target, kind, new=new)

    def _persona(self, knowledge: Knowledge) -> Persona:
        """The model's own narrative, with the latest recorded answers that it may see."""
        predictor, panel = self._predictor, self._predictor.panel
        latest = [
            answer for answer in knowledge.recorded[-_LATEST_ANSWERS_SHOWN:] if predictor.may_send(answer.question)
        ]
        lines = [panel.persona(self._respondent).narrative]
        lines += [f"Lately they answered: {answer.line.strip()}" for answer in latest]
        # Statements on questions that only this person met mean nothing to the panel's own engine.
        statements = knowledge.statements if knowledge.engine is panel.engine else ""
        return Persona(narrative="\n".join(lines), statements=statements)

    def _call(self, work: Callable[[], Result]) -> Result:
        def for_this_person() -> Result:
            with serving(self._respondent):
                return work()

        return self._predictor.run(for_this_person)

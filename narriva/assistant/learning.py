"""What is known about one person after any number of their recorded answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from narriva import selective
from narriva.arrays import Floats
from narriva.assistant.precedents import still_counting
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.embedded.novelty import extended
from narriva.personas.journal import Journal
from narriva.surveys.question import Answer, Question
from narriva.surveys.survey import Survey

REMEMBERED = 400
"""The persona is written from this many of the latest recorded answers. All are kept."""
MOST_REFUSALS_IN_A_ROW = 8
"""Each one means a further persona to consult before a grant. After more than this, inference grants nothing."""
_FEWEST_ANSWERS = 5


@dataclass(frozen=True, eq=False)
class Knowledge:
    engine: Engine
    statements: str
    recorded: Sequence[Answer]
    trials: Floats
    is_enough: bool
    """Whether enough of the person's answers stand behind the statements to act on them."""
    _thresholds: dict[tuple[float, int, bool], float | None] = field(default_factory=dict, init=False)

    def threshold(self, target: float, kind: selective.Kind, *, new: bool) -> float | None:
        if (target, kind, new) not in self._thresholds:
            self._thresholds[target, kind, new] = selective.threshold(self.trials, target, kind, new=new)
        return self._thresholds[target, kind, new]


class Learner:
    """Writes a person's statements with the embedded engine. No model is called."""

    def __init__(self, survey_engine: Engine | None, length: int) -> None:
        self.survey_engine = survey_engine
        self._length = length
        kept = MOST_REFUSALS_IN_A_ROW + 2
        self._extended = lru_cache(maxsize=kept)(self._extend)
        self._written = lru_cache(maxsize=kept)(self._write)

    def engine(self, recorded: Sequence[Answer]) -> Engine | None:
        """The survey's engine, extended to the questions that only this person met; or else one for them alone."""
        remembered = tuple(recorded[-REMEMBERED:])
        if self.survey_engine is None:
            return self._extended(remembered) if remembered else None
        new = {answer.question: None for answer in remembered if self.survey_engine.is_new(answer.question)}
        return self._extended(tuple(Answer(question, 0) for question in new)) if new else self.survey_engine

    def written(self, journal: Journal, count: int) -> str:
        """The statements after the first `count` recorded answers, before the person's edits."""
        if not count and journal.compiled and not journal.withdrawn:
            return journal.compiled
        return self._written(tuple(journal.without_withdrawn(journal.surveyed)), tuple(journal.recorded[:count]))

    def knowledge(self, journal: Journal, count: int) -> Knowledge | None:
        """What was known after the first `count` recorded answers."""
        recorded = journal.recorded[:count]
        engine = self.engine(recorded)
        if engine is None:
            return None
        if count < len(journal.recorded):
            journal = replace(journal, written=self.written(journal, count))
        tables = [selective.trial_table(trial for trial in journal.trials[:count] if trial)]
        if self.survey_engine:
            tables.append(self.survey_engine.population.trials)
        # A sharing copy has personas, but not the answers behind them.
        is_from_a_copy = bool(journal.compiled) and not journal.surveyed and not count
        is_enough = is_from_a_copy or len(journal.surveyed) + count >= _FEWEST_ANSWERS
        return Knowledge(engine, journal.statements, recorded, np.concatenate(tables), is_enough)

    def _extend(self, answers: tuple[Answer, ...]) -> Engine:
        if self.survey_engine is None:
            return Engine(fit_population(Survey.of_one(answers)))
        questions: list[Question] = [answer.question for answer in answers]
        return Engine(extended(self.survey_engine.population, questions))

    def _write(self, surveyed: tuple[Answer, ...], recorded: tuple[Answer, ...]) -> str:
        engine, answers = self.engine(recorded), still_counting(surveyed, recorded[-REMEMBERED:])
        return engine.write(answers, self._length) if engine and answers else ""

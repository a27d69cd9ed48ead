"""Has the question model estimate new questions, once each, and gives the embedded engine its estimates."""

from collections.abc import Mapping, Sequence
from typing import Any

from narriva.embedded.engine import Engine
from narriva.embedded.informed import QuestionEstimate, inform
from narriva.models.concurrency import concurrently
from narriva.models.gateway import is_rehearsing
from narriva.programs.briefing import Briefer
from narriva.programs.estimating import EstimateQuestions, in_calls
from narriva.seeds import digest, generator
from narriva.settings import LM
from narriva.storage.results import EVERYBODY, Results
from narriva.surveys.question import FEWEST_ASKED, Question
from narriva.surveys.survey import Survey

_REFERENCE_PERSONAS = 1_000
"""So many stand for the panel when each estimate is raked to its shares."""


class QuestionModel:
    def __init__(self, lm: LM, results: Results | None = None, stage: str = "questions") -> None:
        """Estimates are kept in `results`. `stage` names the calls in the log and in batch files."""
        self._module = EstimateQuestions(lm)
        self._name = lm.model
        self._results = results
        self._stage = stage

    def informed(
        self, engine: Engine, generation: Survey, statements: Mapping[str, str], questions: Sequence[Question]
    ) -> Engine:
        """Return the engine with an estimate for each new question. `statements` are everybody's, by respondent."""
        new = [question for question in dict.fromkeys(questions) if engine.is_new(question)]
        if not new or not statements:
            return engine
        return inform_panel(engine, self.estimates(engine, generation, new), generation, statements)

    def estimates(
        self, engine: Engine, generation: Survey, new: Sequence[Question]
    ) -> dict[Question, QuestionEstimate]:
        stored = {question: estimate for question in new if (estimate := self._stored(question))}
        calls = in_calls([question for question in new if question not in stored])
        briefer = Briefer(generation, engine.population) if calls else None

        def ask(questions: list[Question]) -> dict[Question, QuestionEstimate]:
            assert briefer is not None
            experiments = {question.scenario for question in questions} - {""}
            earlier = {question: estimate for question, estimate in stored.items() if question.scenario in experiments}
            estimates = self._module(briefer.briefing(questions), questions, earlier, self._stage).estimates
            for question in questions:
                self._store(question, estimates[question])
            return dict(estimates)

        return stored | {question: value for part in concurrently(ask, calls) for question, value in part.items()}

    def _stored(self, question: Question) -> QuestionEstimate | None:
        stored = self._results.get_one(self._job(question), EVERYBODY) if self._results else None
        if stored is None:
            return None
        known_links = [(Question.from_dict(known), strength) for known, strength in stored["known_links"]]
        return QuestionEstimate(stored["shares"], known_links, stored["trait_links"])

    def _store(self, question: Question, estimate: QuestionEstimate) -> None:
        if self._results and not is_rehearsing():
            known_links = [(known.to_dict(), strength) for known, strength in estimate.known_links]
            value: dict[str, Any] = estimate._asdict() | {"known_links": known_links}
            self._results.put(self._job(question), EVERYBODY, value)

    def _job(self, question: Question) -> str:
        return f"estimate {digest(self._name, question.key[0], question.labels, question.folded_context)}"


def inform_panel(
    engine: Engine, estimates: Mapping[Question, QuestionEstimate], generation: Survey, statements: Mapping[str, str]
) -> Engine:
    """Return the engine with these estimates, raked on a sample of `statements`, which are by respondent."""
    everybody = sorted(statements)
    names = [everybody[place] for place in generator("reference").permutation(len(everybody))[:_REFERENCE_PERSONAS]]
    weights = generation.weighting[[generation.rows[name] for name in names]]
    return inform(engine, estimates, [statements[name] for name in names], weights)


def may_be_shown(survey: Survey) -> list[Question]:
    """The questions of a survey that enough people met for their wording to say nothing of one of them."""
    bases = (survey.answers >= 0).sum(axis=0)
    return [question for question, base in zip(survey.questions, bases, strict=True) if base >= FEWEST_ASKED]

"""Has the question model estimate new questions, once each, and gives the embedded engine its estimates."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from narriva.embedded.engine import Engine
from narriva.embedded.informed import QuestionEstimate, inform
from narriva.embedded.population import Population
from narriva.errors import CallFailed
from narriva.models.concurrency import concurrently
from narriva.models.gateway import is_rehearsing
from narriva.programs.briefing import Briefer
from narriva.programs.estimating import EstimateQuestions, conditions_beside, in_calls
from narriva.seeds import digest, generator
from narriva.settings import LM
from narriva.storage.results import ESTIMATE, EVERYBODY, Results
from narriva.surveys.option_order import in_neutral_order
from narriva.surveys.question import FEWEST_ASKED, Question
from narriva.surveys.survey import Survey

_REFERENCE_PERSONAS = 1_000
"""So many stand for the panel when each estimate is raked to its shares."""


class Estimates(NamedTuple):
    usable: dict[Question, QuestionEstimate]
    failures: dict[Question, str]
    """Why the model gave no usable estimate of each of the other questions."""

    def error(self) -> CallFailed:
        question, reason = next(iter(self.failures.items()))
        others = f" and {len(self.failures) - 1:,} more" if len(self.failures) > 1 else ""
        return CallFailed(f'The question model gave no usable estimate of "{question.text}"{others}: {reason}.')


class QuestionModel:
    def __init__(self, lm: LM, results: Results | None = None, stage: str = "questions", fold: str = "") -> None:
        """Estimates are kept in `results`. `stage` names the calls in the log and in batch files.

        `fold` stands for the questions that an audit hides. Its estimates are kept apart from all others.
        """
        self._module = EstimateQuestions(lm)
        self._name = lm.model
        self._results = results
        self._stage = stage
        self._fold = fold

    def informed(
        self, engine: Engine, generation: Survey, statements: Mapping[str, str], questions: Sequence[Question]
    ) -> Engine:
        """Return the engine with an estimate for each new question. `statements` are everybody's, by respondent."""
        if not statements:
            return engine
        estimates = self.estimates(engine, generation, questions)
        if estimates.failures:
            raise estimates.error()
        return inform_panel(engine, estimates.usable, generation, statements)

    def estimates(self, engine: Engine, generation: Survey, questions: Sequence[Question]) -> Estimates:
        """Estimate the new questions among these. A survey's own are shown with their options in a neutral order."""
        surveyed = {question.key for question in generation.questions}
        shown = {
            question: in_neutral_order(question) if question.id and question.key in surveyed else question
            for question in questions
            if engine.is_new(question)
        }
        usable, failures = self._stored_or_asked(engine.population, generation, list(dict.fromkeys(shown.values())))
        return Estimates(
            {asked: _in_order_of(asked, seen, usable[seen]) for asked, seen in shown.items() if seen in usable},
            {asked: failures[seen] for asked, seen in shown.items() if seen in failures},
        )

    def _stored_or_asked(self, population: Population, generation: Survey, new: Sequence[Question]) -> Estimates:
        stored = {question: estimate for question in new if (estimate := self._stored(question, population))}
        calls = in_calls([question for question in new if question not in stored])
        briefer = Briefer(generation, population) if calls else None

        def ask(questions: list[Question]) -> Estimates:
            assert briefer is not None
            earlier = conditions_beside(questions, stored)
            reply = self._module(briefer.briefing(questions), questions, earlier, self._stage)
            for question, estimate in reply.estimates.items():
                self._store(question, estimate, population)
            return Estimates(reply.estimates, reply.failures)

        parts = concurrently(ask, calls)
        return Estimates(
            stored | {question: estimate for part in parts for question, estimate in part.usable.items()},
            {question: reason for part in parts for question, reason in part.failures.items()},
        )

    def _stored(self, question: Question, population: Population) -> QuestionEstimate | None:
        stored = self._results.get_one(self._job(question), EVERYBODY) if self._results else None
        if stored is None:
            return None
        known_links = [(Question.from_dict(known), strength) for known, strength in stored["known_links"]]
        places = {mark: place for place, mark in enumerate(self._trait_marks(population))}
        trait_links = [(places[mark], strength) for mark, strength in stored["trait_links"] if mark in places]
        return QuestionEstimate(stored["shares"], known_links, trait_links)

    def _store(self, question: Question, estimate: QuestionEstimate, population: Population) -> None:
        if self._results and not is_rehearsing():
            marks = self._trait_marks(population)
            value = {
                "shares": estimate.shares,
                "known_links": [(known.to_dict(), strength) for known, strength in estimate.known_links],
                "trait_links": [(marks[place], strength) for place, strength in estimate.trait_links],
            }
            self._results.put(self._job(question), EVERYBODY, value)

    def _trait_marks(self, population: Population) -> list[int | str]:
        """What stands for each trait in a stored link. A panel's keep their places, but a fold's are fitted anew."""
        return [digest(trait.name) if self._fold else place for place, trait in enumerate(population.traits)]

    def _job(self, question: Question) -> str:
        return f"{ESTIMATE}{digest(self._name, question.key[0], question.labels, question.folded_context)}{self._fold}"


def _in_order_of(asked: Question, shown: Question, estimate: QuestionEstimate) -> QuestionEstimate:
    places = [shown.place(option) for option in asked.options]
    return estimate._replace(shares=[estimate.shares[place] for place in places], shown_places=places)


def inform_panel(
    engine: Engine, estimates: Mapping[Question, QuestionEstimate], generation: Survey, statements: Mapping[str, str]
) -> Engine:
    """Return the engine with these estimates, raked on a sample of `statements`, which are by respondent."""
    if not estimates or not statements:
        return engine
    everybody = sorted(statements)
    names = [everybody[place] for place in generator("reference").permutation(len(everybody))[:_REFERENCE_PERSONAS]]
    weights = generation.weighting[[generation.rows[name] for name in names]]
    return inform(engine, estimates, [statements[name] for name in names], weights)


def may_be_shown(survey: Survey) -> list[Question]:
    """The questions of a survey that enough people met for their wording to say nothing of one of them."""
    bases = (survey.answers >= 0).sum(axis=0)
    return [question for question, base in zip(survey.questions, bases, strict=True) if base >= FEWEST_ASKED]

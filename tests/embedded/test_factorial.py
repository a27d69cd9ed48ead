"""A study in which hardly two answers are to the same vignette."""

from itertools import product

import numpy as np
import pytest

from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.surveys.question import Question
from narriva.surveys.survey import MISSING, Survey

FACTORS = {
    "recipient": ["bank", "doctor", "employer", "police"],
    "data": ["location", "photos", "messages", "steps"],
    "purpose": ["safety", "adverts", "research", "billing"],
    "device": ["phone", "watch", "speaker", "car"],
    "kept": ["day", "week", "month", "year"],
}
WORDING = "May your {device} send your {data} to your {recipient} for {purpose}, to keep for a {kept}?"
CONTEXTS = [dict(zip(FACTORS, values, strict=True)) for values in product(*FACTORS.values())]
QUESTIONS = tuple(Question.of(WORDING.format(**context), ["Deny", "Allow"], context) for context in CONTEXTS)
DECIDING = ("recipient", "data")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def survey():
    """Each person allows the first two values of one factor, and minds no other."""
    rng, answers = np.random.default_rng(0), np.full((40, len(QUESTIONS)), MISSING, dtype=np.int8)
    for person, row in enumerate(answers):
        factor = DECIDING[person % 2]
        for column in rng.permutation(len(QUESTIONS))[:30]:
            row[column] = CONTEXTS[column][factor] in FACTORS[factor][:2]
    return Survey(tuple(f"P{person}" for person in range(len(answers))), QUESTIONS, answers)


@pytest.fixture(scope="module")
def population(survey):
    return fit_population(survey)


def test_a_persona_names_the_factor_that_moves_the_person_before_any_other(survey, population):
    engine, hits = Engine(population), []
    for person, name in enumerate(survey.respondents):
        first = engine.write(survey.history(name), 1500).partition("## Habits")[2].partition("- When ")[2]
        hits.append(first.startswith(DECIDING[person % 2]))
    assert np.mean(hits) > 0.8


def test_a_new_question_is_predicted_alike_whatever_was_asked_before(survey, population):
    engine = Engine(population)
    new = [question for question in QUESTIONS if engine.is_new(question)][::40]
    persona = engine.write(survey.history("P0"), 1500)
    engine.predict(persona, new[::-2])
    np.testing.assert_allclose(engine.predict(persona, new), Engine(population).predict(persona, new), atol=1e-6)


def test_a_persona_seldom_names_a_factor_that_moves_nobody(survey, population):
    engine = Engine(population)
    personas = [engine.write(survey.history(name), 1500) for name in survey.respondents]
    openings = [f"- When {factor} is" for factor in FACTORS if factor not in DECIDING]
    assert np.mean([any(opening in persona for opening in openings) for persona in personas]) <= 0.15

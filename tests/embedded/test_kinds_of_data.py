"""Names of data that share no word, but are of one kind."""

import numpy as np
import pytest

from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.errors import NarrivaError
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

FINANCIAL = ["Salary", "Credit score", "Bank account", "Mortgage"]
HEALTH = ["Medication", "Heart rate", "Allergies", "Blood pressure"]


def question_on(data):
    return Question.of(f"May it share {data}?", ["Deny", "Allow"], {"data": data})


@pytest.fixture(scope="module")
def survey():
    """Each person allows one kind of data, and denies the other."""
    answers = np.array([np.repeat([person % 2, 1 - person % 2], 4) for person in range(20)], dtype=np.int8)
    return Survey(tuple(f"P{person}" for person in range(20)), tuple(map(question_on, FINANCIAL + HEALTH)), answers)


@pytest.fixture(scope="module")
def engine(survey):
    return Engine(fit_population(survey, n_traits=0))


def test_a_persona_counts_the_answers_on_a_kind_of_data(survey, engine):
    assert 'When data is of the kind "health": "Allow" (4 of 4).' in engine.write(survey.history("P0"), 1500)


def test_a_habit_carries_over_to_new_data_of_its_kind(survey, engine):
    loan, diagnosis = engine.predict(
        engine.write(survey.history("P0"), 1500), [question_on("Loan"), question_on("Diagnosis")]
    )
    assert loan[0] > 0.6 > 0.4 > diagnosis[0]


def test_a_kind_that_the_survey_lacks_is_refused(engine):
    with pytest.raises(NarrivaError, match="no such scope"):
        engine.check('When data is of the kind "travel": "Deny" (4 of 4).')

import numpy as np
import pytest

from narriva.selective import Kind, threshold, trial, trial_table
from narriva.surveys.question import Question
from tests.assistant.flows import FOUR_OPTIONS, flow

QUESTION = Question.of("May we?", FOUR_OPTIONS, flow())


def grants(size, wrong=0):
    confidences = np.linspace(1, 0.5, size)
    return trial_table((confidences[place], place < size - wrong, False, Kind.GRANT) for place in range(size))


def test_the_threshold_is_a_cautious_bound_for_each_kind_of_decision_and_question():
    assert threshold(grants(20), 0.95, Kind.GRANT, new=False) is None
    assert threshold(grants(200), 0.95, Kind.GRANT, new=False) == 0.5
    assert threshold(grants(200), 0.95, Kind.GRANT, new=True) is None
    assert threshold(grants(200), 0.95, Kind.WITHHOLDING, new=False) is None
    assert threshold(grants(200), 0.99, Kind.GRANT, new=False) is None
    assert 0.74 < threshold(grants(200, wrong=100), 0.95, Kind.GRANT, new=False) < 0.76


@pytest.mark.parametrize(
    ("chances", "kind", "right"),
    [
        ([0.7, 0.2, 0.05, 0.05], Kind.GRANT, [True, True, False, False]),
        ([0.05, 0.05, 0.2, 0.7], Kind.WITHHOLDING, [False, False, True, True]),
    ],
)
def test_either_yes_is_consent_and_either_no_is_a_refusal(chances, kind, right):
    trials = [trial(QUESTION, np.array(chances), choice, new=False) for choice in range(4)]
    assert [result.right for result in trials] == right
    assert (trials[0].kind, trials[0].confidence) == (kind, pytest.approx(0.9))


def test_somebody_who_would_most_likely_want_to_be_asked_gives_no_trial():
    assert trial(QUESTION, np.array([0.4, 0.6, 0, 0]), 0, new=False) is None

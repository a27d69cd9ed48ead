from itertools import product

import numpy as np
import pytest

from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.embedded.missing_context import MissingContext
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

OPTIONS = "Allow|Deny"
DENIED = {"show adverts": 0.9, "stop fraud": 0.5}
FLOWS = [
    Question.of(f"May {who} use your {data} to {why}?", OPTIONS, {"recipient": who, "data": data, "purpose": why})
    for who, data, why in product(("a bank", "a shop", "your doctor"), ("location", "location history", "照片"), DENIED)
]
OTHERS = [Question.of(f"Would you put up a doorbell by the {place}?", OPTIONS) for place in ("gate", "shed", "porch")]


@pytest.fixture(scope="module")
def denied():
    """The share predicted to deny a new question, where the known ones without context are nearly always allowed."""
    chances = [*(DENIED[question.fields["purpose"]] for question in FLOWS), *(0.1 for _ in OTHERS)]
    answers = (np.random.default_rng(0).random((300, len(chances))) < chances).astype(np.int8)
    survey = Survey(tuple(f"P{person}" for person in range(300)), (*FLOWS, *OTHERS), answers)
    engine = Engine(fit_population(survey, n_traits=0))
    return lambda text, **context: engine.predict("", [Question.of(text, OPTIONS, context)])[0][1]


@pytest.mark.parametrize("purpose", DENIED)
def test_context_in_the_wording_counts_as_if_it_were_given(denied, purpose):
    text = f"May a gym use your location to {purpose}?"
    assert denied(text) == pytest.approx(DENIED[purpose], abs=0.1)
    assert denied(text) == pytest.approx(denied(text, data="location", recipient="a gym", purpose=purpose), abs=0.05)


def test_context_that_is_left_out_is_averaged_over(denied):
    assert denied("May a gym use your location?") == pytest.approx(0.7, abs=0.1)


def test_a_question_like_those_without_context_gets_none():
    question = Question.of("Would you put up a doorbell by the barn?", OPTIONS)
    assert MissingContext([*FLOWS, *OTHERS]).completions(question, OTHERS[0]) == [(question, 1)]


@pytest.mark.parametrize(
    ("text", "given", "contexts"),
    [
        ("Can my bank see the location history?", {}, [{"recipient": "a bank", "data": "location history"}]),
        ("Is banking about relocation?", {}, [{}]),
        ("可以用您的照片吗", {}, [{"data": "照片"}]),
        ("A bank or a shop?", {}, [{"recipient": "a bank"}, {"recipient": "a shop"}]),
        ("May a bank see your location?", {"data": "steps"}, [{"data": "steps", "recipient": "a bank"}]),
        ("Share your shop receipts?", {"data": "shop receipts"}, [{"data": "shop receipts"}]),
    ],
)
def test_the_longest_whole_values_are_read_and_given_context_stands(text, given, contexts):
    completions = MissingContext(FLOWS).completions(Question.of(text, OPTIONS, given), OTHERS[0])
    assert [dict(question.context) for question, _ in completions] == contexts
    assert sum(chance for _, chance in completions) == 1

"""No evaluation answer reaches a persona, a prompt or a prediction; and a prediction follows the persona's text."""

from dataclasses import replace

import numpy as np
import pytest

import narriva
from narriva.surveys.splits import EVALUATION, split
from tests.scripted import arbitrary
from tests.tables import asks_for, chances, small_table

TABLE = small_table(12)
ASKS = asks_for(TABLE, "synthetic-001", "synthetic-002")


def surveys(holdout):
    """The survey, and the same with every evaluation answer changed."""
    survey = narriva.read_survey(TABLE)
    hidden = (split(survey, holdout).roles == EVALUATION) & (survey.answers >= 0)
    assert hidden.sum() > 50
    return survey, replace(survey, answers=np.where(hidden, (survey.answers + 1) % 3, survey.answers))


@pytest.mark.parametrize("holdout", ["answers", "questions", "scenarios"])
@pytest.mark.slow
def test_changing_every_evaluation_answer_changes_no_persona_or_prediction(holdout):
    first, second = (
        narriva.compile(own, name, holdout=holdout) for own, name in zip(surveys(holdout), "ab", strict=True)
    )
    assert first.personas() == second.personas()
    assert narriva.predict(first, ASKS).equals(narriva.predict(second, ASKS))
    assert narriva.evaluate(first).accuracy != narriva.evaluate(second).accuracy


@pytest.mark.slow
def test_changing_every_evaluation_answer_changes_no_prompt(server, model):
    server.script, seen = arbitrary, []
    for survey, name in zip(surveys("answers"), "ab", strict=True):
        panel = narriva.compile(survey, name, candidates=2, **model)
        narriva.evaluate(panel, **model)
        table = narriva.predict(panel, ASKS, **model)
        seen.append((sorted(request.prompt for request in server.requests), table.to_dict()))
        server.requests.clear()
    assert seen[0] == seen[1]


@pytest.mark.slow
def test_changing_every_evaluation_answer_changes_no_sweep():
    first, second = (
        narriva.sweep(own, 2, limit=5, out=name) for own, name in zip(surveys("answers"), "ab", strict=True)
    )
    assert first.equals(second)


@pytest.mark.parametrize("engine", ["embedded", "language model"])
def test_swapping_two_personas_swaps_their_predictions(model, engine):
    options = model if engine == "language model" else {}
    panel = narriva.compile(TABLE, candidates=1, iterations=1, **options)
    swapped = {
        "synthetic-001": narriva.show(panel, "synthetic-002"),
        "synthetic-002": narriva.show(panel, "synthetic-001"),
    }
    first, second = np.split(chances(narriva.predict(panel, ASKS, **options)), 2)
    assert not np.allclose(first, second)
    assert np.array_equal(
        chances(narriva.predict(panel, ASKS, personas=swapped, **options)), np.vstack([second, first])
    )

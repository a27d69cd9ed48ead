from dataclasses import replace

import numpy as np
import pytest

from narriva import NarrivaError, read_survey
from narriva.surveys.splits import GENERATION, split
from tests.tables import small_table

SURVEY = read_survey(small_table(30))


def sizes(survey):
    return (survey.answers >= 0).sum(axis=1)


def test_a_fifth_of_each_persons_answers_is_held_out_and_every_answer_has_one_role():
    parts = split(SURVEY, "answers", 3)
    assert (sizes(parts.calibration) + sizes(parts.evaluation) == np.round(sizes(SURVEY) / 5)).all()
    assert (sizes(parts.generation) + sizes(parts.calibration) + sizes(parts.evaluation) == sizes(SURVEY)).all()
    assert (sizes(parts.calibration) > 0).all()


def test_a_split_follows_its_seed():
    assert (split(SURVEY, seed=1).roles == split(SURVEY, seed=1).roles).all()
    assert (split(SURVEY, seed=1).roles != split(SURVEY, seed=2).roles).any()


def test_held_out_questions_are_new():
    parts = split(SURVEY, "questions")
    assert parts.generation.unanswered.sum() == 12
    assert (parts.generation.unanswered | parts.evaluation.unanswered).all()


def test_a_scenario_is_held_out_whole():
    parts = split(SURVEY, "scenarios")
    shown, hidden = ({q.scenario for q in part.answered().questions} for part in (parts.generation, parts.evaluation))
    assert hidden
    assert not shown & hidden


@pytest.mark.parametrize("holdout", ["answers", "questions", "scenarios"])
def test_a_bundle_is_never_parted(holdout):
    questions = tuple(
        replace(q, bundle="ranking" if place in (0, 1, 59) else "") for place, q in enumerate(SURVEY.questions)
    )
    for seed in range(10):
        roles = split(replace(SURVEY, questions=questions), holdout, seed).roles
        assert (roles[:, [1, 59]] == roles[:, [0]]).all()


def test_with_nothing_held_out_calibration_answers_are_borrowed_from_generation():
    whole = split(SURVEY, "none")
    assert (whole.roles == GENERATION).all()
    assert whole.calibrating(0).can_calibrate.all()


def test_a_survey_of_one_scenario_cannot_hold_one_out():
    single = replace(SURVEY, questions=tuple(replace(q, scenario="one") for q in SURVEY.questions))
    with pytest.raises(NarrivaError, match="too few scenarios"):
        split(single, "scenarios")

from dataclasses import replace

import numpy as np
import pytest

import narriva
from tests.tables import small_table


@pytest.mark.slow
def test_a_study_and_an_evaluation_agree_on_a_weighted_survey():
    survey = narriva.read_survey(small_table(30))
    survey = replace(survey, weights=np.random.default_rng(0).exponential(size=30))
    evaluation = narriva.evaluate(narriva.compile(survey))
    studied = narriva.experiment("in-study", survey).table.loc["persona"]
    assert evaluation.tv_complement != evaluation.tv_complement_weighted
    for score in ("accuracy", "tv_complement", "tv_complement_weighted"):
        assert studied[score] == pytest.approx(evaluation[score])

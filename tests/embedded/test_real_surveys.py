import numpy as np
import pytest

import narriva

SURVEYS = [
    "agent_permissions/decisions.csv",
    "data_sensitivity/responses.csv",
    "digex/digex-survey-responses-raw.xlsx",
    "google_forms_research_software/responses.csv",
    "limesurvey_unit_tests/results-survey.csv",
    "stata_georgia_omnibus/CRRC_Omnibus_Wave13.dta",
    "twin2k_junk_fees/response.csv",
    "twin2k_privacy/response.csv",
]
LUCK = 0.005
"""Any prediction but an even one can lose a little on a draw of two or three questions."""


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("name", SURVEYS)
def test_new_questions_are_predicted_no_worse_than_by_an_even_guess(shared, name, seed):
    panel = narriva.compile(shared / "data" / name, holdout="questions", seed=seed, candidates=1, iterations=1)
    gains = []
    for respondent, persona in list(panel.learned().items())[:500]:
        answers = panel.split.evaluation.history(respondent)
        predictions = panel.engine.predict(persona.statements, [answer.question for answer in answers])
        gains += [np.log(row[answer.choice] * len(row)) for row, answer in zip(predictions, answers, strict=True)]
    assert np.mean(gains) >= -LUCK

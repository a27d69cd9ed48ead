import pandas as pd

from narriva.surveys.asks import asked_questions


def test_a_scenario_tells_questions_apart_though_the_survey_has_none_and_other_columns_do_not():
    rows = {"scenario": ["A gym asks.", "A bank asks."], "note": ["one", "two"]}
    table = pd.DataFrame({"respondent": "P1", "question": "Is this fine?", "options": "Yes|No", **rows})
    contexts = [question.context for question in asked_questions(table, [])]
    assert contexts == [(("scenario", "A gym asks."),), (("scenario", "A bank asks."),)]

import json
from pathlib import Path

import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.pilots.questionnaire import read_questionnaire
from tests.panels.people import EVERYBODY, QUESTIONS, QUICK, compile_people, survey_of

ASKS = pd.DataFrame({"respondent": ["R1"], "question": QUESTIONS[:1]})
YES, NO = "Yes | Oui", "No | Non"
ESCAPED = r"Yes \| Oui|No \| Non"


def test_predictions_do_not_replace_the_survey():
    survey_of(EVERYBODY, "no ids").to_csv("survey.csv", index=False)
    before = Path("survey.csv").read_bytes()
    with pytest.raises(NarrivaError, match="--force"):
        narriva.predict(narriva.compile("survey.csv", **QUICK), ASKS, "survey.csv")
    assert Path("survey.csv").read_bytes() == before


@pytest.mark.slow
def test_predictions_are_written_as_their_name_says_or_refused():
    panel = compile_people(EVERYBODY, "no ids")
    with pytest.raises(NarrivaError, match=r"writes no \.xlsx"):
        narriva.predict(panel, ASKS, "x.xlsx")
    assert not Path("x.xlsx").exists()
    for name in ("x.jsonl", "x.tsv", "x.csv.gz"):
        narriva.predict(panel, ASKS, name)
    assert json.loads(Path("x.jsonl").read_text())["respondent"] == "R1"
    assert pd.read_csv("x.tsv", sep="\t").respondent.tolist() == ["R1"]
    assert pd.read_csv("x.csv.gz").respondent.tolist() == ["R1"]


def bilingual(layout):
    """P0 says no to everything, P1 says yes, and so on in turn."""
    wide = pd.DataFrame({"respondent": [f"P{n}" for n in range(12)]} | dict.fromkeys(QUESTIONS, [NO, YES] * 6))
    if layout == "wide":
        return wide
    long = wide.melt("respondent", var_name="question", value_name="answer")
    return long.assign(options=ESCAPED) if layout == "long with options" else long


@pytest.mark.parametrize("layout", ["wide", "long", "long with options"])
def test_an_option_with_a_bar_is_predicted_whole(layout):
    panel = narriva.compile(bilingual(layout), **QUICK)
    asks = pd.DataFrame({"respondent": ["P0", "P1"], "question": QUESTIONS[0]})
    predicted = narriva.predict(panel, asks)
    assert predicted.answer.tolist() == [NO, YES]
    for options in (predicted.options, ESCAPED, f"{YES}|{NO}", f"{NO}|{YES}"):
        assert narriva.predict(panel, asks.assign(options=options)).answer.tolist() == [NO, YES]


def test_a_questionnaire_can_have_an_option_with_a_bar():
    Path("questions.yaml").write_text(json.dumps([{"question": "May we call?", "options": [YES, NO]}]))
    for source in ("questions.yaml", pd.DataFrame({"question": ["May we call?"], "options": ESCAPED})):
        assert read_questionnaire(source).questions[0].options == (YES, NO)


@pytest.mark.slow
def test_a_pilot_knows_the_surveys_options_with_bars_without_backslashes():
    panel = narriva.compile(bilingual("wide"), **QUICK)
    narriva.simulate(panel, pd.DataFrame({"question": QUESTIONS[:1], "options": f"{YES}|{NO}"}), "pilot")
    (table,) = Path("pilot").glob("*.csv")
    assert set(pd.read_csv(table).option) == {YES, NO}

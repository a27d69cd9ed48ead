import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from tests.surveys.exports import questions, saved

HOW_OFTEN = ["Never", "Often"] * 20


def qualtrics(columns):
    tags = ["StartDate", "EndDate", "ResponseId", *(f"Q{number}" for number in range(1, len(columns) + 1))]
    ids = ["startDate", "endDate", "_recordId", *(tag.replace("Q", "QID") for tag in tags[3:])]
    header = [tags, ["Start Date", "End Date", "Response ID", *columns], [f'{{"ImportId":"{id}"}}' for id in ids]]
    rows = zip(*columns.values(), strict=True)
    return saved([*header, *(["2030-01-01", "2030-01-01", f"R_{n}", *row] for n, row in enumerate(rows))])


def long(columns):
    wide = pd.DataFrame(columns).rename_axis("respondent").reset_index()
    return wide.melt("respondent", var_name="question", value_name="answer")


@pytest.mark.parametrize("layout", [pd.DataFrame, qualtrics, long])
@pytest.mark.parametrize(
    "typed",
    [["Quorra"], ["Quorra Vell"] * 2, ["Other: quorra vell"], ["Sometimes Quorra does"], ["Not sure, Quorra is"]],
)
def test_what_very_few_people_typed_is_no_option(layout, typed):
    columns = {f"How often do you check app {number}?": HOW_OFTEN + typed for number in range(3 - len(typed) + 1)}
    survey = narriva.read_survey(layout(columns))
    assert "quorra" not in repr(survey.questions).casefold()
    assert survey.counts[:3].tolist() == [20, 20, len(typed)]


@pytest.mark.parametrize("label", ["Always", "Not sure", "Ask me each time"])
def test_an_unpopular_everyday_option_stays(label):
    assert label in questions(pd.DataFrame({"How often?": [*HOW_OFTEN, label]}))["How often?"]["options"]


def test_a_write_in_is_not_piped_into_another_question():
    export = qualtrics(
        {
            "Who set up your phone?": ["Me", "A shop"] * 20 + ["Quorra"],
            "Do you trust ${q://QID1/ChoiceGroup/SelectedChoices}?": ["Yes", "Yes", "No", "No"] * 10 + ["No"],
        }
    )
    texts = [question.text for question in narriva.read_survey(export).questions]
    assert texts[1:] == ["Do you trust Me?", "Do you trust A shop?"]


@pytest.mark.parametrize("name", ["Quorra Vell", "vell, quorra", "quorra.vell", "QuorraVell", "Quorra V.", "王小明"])
def test_full_names_as_ids_get_pseudonyms(name):
    survey = narriva.read_survey(pd.DataFrame({"id": [name, "7", "8", "9"], "Share?": ["Yes", "No"] * 2}))
    assert all(respondent.startswith("P-") for respondent in survey.respondents)


def test_ids_that_are_codes_stay():
    ids = ("Participant 1", "R_abc", "ana", "9f1c2a4e-abcd-4bad-face-0123456789ab")
    assert narriva.read_survey(pd.DataFrame({"id": ids, "Share?": ["Yes", "No"] * 2})).respondents == ids


def test_a_column_of_peoples_names_is_left_out_however_often_they_recur():
    table = pd.DataFrame({"How often?": HOW_OFTEN, "Who is your doctor?": ["Quorra Vell", "Ib van Dorn"] * 20})
    assert list(questions(table)) == ["How often?"]


def test_a_bar_in_a_long_tables_answers_is_kept_or_refused_with_the_cause():
    table = long({"May we call?": ["Yes | Ja", "No | Nein"] * 6})
    assert narriva.read_survey(table).questions[0].options == ("No | Nein", "Yes | Ja")
    with pytest.raises(NarrivaError, match="separates the options"):
        narriva.read_survey(table.assign(options="Yes | Ja|No | Nein"))

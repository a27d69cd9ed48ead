import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.surveys.exports import questions

WORRY = {1: "Worried a lot", 2: "Worried a little", 3: "Not worried"}


def counted(question):
    return list(zip(question["options"], question["counts"], strict=True))


def read_back(values, labels, text="How worried are you?", name="survey.sav", **more):
    write = pyreadstat.write_sav if name.endswith("sav") else pyreadstat.write_dta
    write(pd.DataFrame({"v": values}), name, column_labels=[text], variable_value_labels={"v": labels}, **more)
    return questions(name)["v"]


@pytest.mark.parametrize(
    "scale",
    [
        ["Much less private", "Somewhat less private", "About equally private", "Much more private"],
        ["18 - 24 years", "25 - 64 years", "65 and older"],
        ["No skill", "Low skill", "Medium skill", "High skill", "Full skill"],
    ],
)
def test_a_rare_end_stays_on_its_scale(scale):
    [question] = questions(pd.DataFrame({"How is it for you?": scale[:0:-1] * 9 + scale[:1]})).values()
    assert (question["options"], question["ordered"]) == (scale, True)


@pytest.mark.parametrize("label", ["Inap. (not 1 in q2)", "Offline", "Screened out"])
def test_an_option_that_was_never_offered_is_no_step(label):
    question = read_back([1, 2, 3, 9] * 5, WORRY | {4: "DK", 9: label})
    assert (counted(question), question["ordered"]) == ([(option, 5) for option in WORRY.values()], True)


def test_offline_is_an_answer_where_it_is_a_choice():
    assert read_back([1, 2] * 5, {1: "Online", 2: "Offline"}, "Where do you shop?")["counts"] == [5, 5]


def test_the_label_of_a_declared_missing_code_is_no_option():
    spss = read_back([1, 2, 3, 7] * 5, WORRY | {7: "Hung up"}, missing_ranges={"v": [7]})
    stata = read_back([1, 2, 3, "a"] * 5, WORRY | {"a": "Hung up"}, name="s.dta", missing_user_values={"v": ["a"]})
    assert spss["options"] == stata["options"] == list(WORRY.values())


def test_a_code_with_an_empty_label_is_kept():
    assert counted(read_back([0, 0, 1] * 5, {0: "Not chosen", 1: ""})) == [("Not chosen", 10), ("Chosen", 5)]


def test_a_numbered_scale_in_another_language_keeps_its_order_without_stray_codes():
    labels = {1: "Gar nicht", 2: "Eher nicht", 3: "Eher schon", 4: "Sehr", 8: "Weiß nicht"}
    question = read_back([1, 2, 3, 4, 8, -77] * 10 + [0], labels, "Sind Sie besorgt?")
    assert (counted(question), question["ordered"]) == ([(label, 10) for label in labels.values()], True)


@pytest.mark.parametrize("text", ["Are you of Spanish or Latino origin?", "50 States, D.C. and Puerto Rico"])
def test_origin_and_state_are_demographics(text):
    assert read_back([1, 2] * 5, {1: "One", 2: "Two"}, text)["domain"] == "demographic"


def test_total_income_is_a_demographic():
    assert read_back([1, 2] * 5, {1: "Low", 2: "High"}, "total family income")["domain"] == "demographic"


def test_a_select_all_that_qualtrics_saved_for_spss_is_read():
    ticks = {"Q1_1": [1, 1, np.nan] * 5, "Q1_2": [np.nan, 1, 1] * 5, "Q1_3": [np.nan, np.nan, 1] * 5}
    items = dict(zip(ticks, ["Maps", "Mail", "Other"], strict=True))
    pyreadstat.write_sav(
        pd.DataFrame(ticks),
        "survey.sav",
        column_labels=[f"Which do you use? - Selected Choice {item}" for item in items.values()],
        variable_value_labels={name: {1: item} for name, item in items.items()},
    )
    assert [question["counts"] for question in questions("survey.sav").values()] == [[10, 5], [10, 5], [5, 10]]

"""Columns that would give a person or a hidden answer away, and rows or codes that are not what they seem."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.surveys.inference.scales import in_order
from narriva.surveys.inference.sensitivity import sensitive_topic
from narriva.surveys.reading import read_survey
from tests.surveys.exports import excluded, qualtrics, questions
from tests.surveys.test_misreadings import PEOPLE, doubts_on, drawn, table, written

AGREE = ["Disagree", "Neutral", "Agree"]


@pytest.mark.parametrize(
    ("heading", "values", "is_identifying"),
    [
        ("First letter of your mother's first name", list("ABEM"), True),
        ("Last digit of your year of birth", range(10), True),
        ("In which month were you born?", range(1, 13), True),
        ("Please create a personal code. [Part 2]", list("ABEM"), True),
        ("Would you give a shop the last four digits of your phone number?", range(1, 6), False),
    ],
)
def test_the_parts_of_a_personal_code_are_identifying(heading, values, is_identifying):
    assert (excluded(table({heading: drawn(values)})).get(heading) == "could identify a person") == is_identifying


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Is your gender the one that was assigned to you at birth?", "sexuality"),
        ("In general, how is your child's health?", "health"),
        ("Has a relative had a developmental delay?", "health"),
        ("Would you let a school see your child's health records?", ""),
        ("speaker_disabledfeatures", ""),
        ("disabled", "health"),
    ],
)
def test_gender_identity_and_a_relatives_health_are_sensitive(text, topic):
    assert sensitive_topic(text, text, ("Yes", "No")) == topic


def test_copies_and_recodes_stay_out_when_the_suggested_lines_are_taken_unedited():
    answers = drawn([1, 2, 3, 4, 5])
    copies = {"worry": answers, "Q1_r": 6 - answers, "level": np.clip(answers, 2, 4)}
    source = table({"How much do adverts worry you?": answers, **copies, "calm": drawn([1, 2, 3, 4, 5], 1)})
    assert set(excluded(source)) == set(copies)
    for doubt in doubts_on(source, "computed"):
        assert set(excluded(source, codebook=written(doubt["codebook"]))) == set(copies)


def test_suggested_lines_neither_order_scrambled_options_nor_replace_a_name():
    source = table({"How do you rate adverts?": drawn(["Wary", "Relaxed", "Alarmed"]), "Q7": drawn([1, 2, 3], 1)})
    for doubt in narriva.inspect(source).doubts:
        assert questions(source, codebook=written(doubt["codebook"])) == questions(source)


def test_piped_ids_are_not_binned():
    profiles = [str(person % 20 + 1) for person in range(PEOPLE)]
    rating = ("Q1", "Do you trust host ${e://Field/profile}?", "QID1", drawn(["Yes", "No"]))
    assert len(questions(qualtrics([rating, ("profile", "profile", "profile", profiles)]))["Q1"]["variants"]) == 20


def test_wenjuanxing_items_share_their_stem_and_an_open_question_is_free_text():
    typed = ["无"] * 55 + ["写信", "画画", "聊天", "编程", "翻译"]
    columns = {
        "1、您的年龄段": drawn(["18~20", "21~25"]),
        "2、请评分—地图": drawn(AGREE, 1),
        "2、相机": drawn(AGREE, 2),
    }
    source = pd.DataFrame(columns | {"3、还有什么用途": typed})
    read = questions(source)
    assert list(read) == list(columns)
    assert (read["2、相机"]["text"], read["1、您的年龄段"]["domain"]) == ("请评分—相机", "demographic")


def test_words_overrule_codes_only_where_they_plainly_differ():
    by_words = ("Disagree (2)", "Neutral (4)", "Somewhat agree (8)", "Agree (5)", "Strongly agree (6)")
    by_codes = ("Very safe (1)", "Moderately safe (2)", "Fairly safe (3)", "Not safe (4)")
    for labels in (by_words, by_codes):
        assert in_order(sorted(labels)) == (labels, True)


def test_coded_religion_is_unordered_and_a_dictionary_beside_the_file_is_named():
    table({"religion": drawn([1, 2, 3]), "fuel": drawn([1, 2, 3], 1)}).to_csv("homes.csv", index=False)
    Path("homes_codebook.csv").write_text("code,text\nfuel,How do you cook?\n")
    assert not questions("homes.csv")["religion"]["ordered"]
    assert [doubt["column"] for doubt in doubts_on("homes.csv", "codes of categories")] == ["fuel"]
    assert doubts_on("homes.csv", "homes_codebook.csv")
    assert not doubts_on("homes.csv", "homes_codebook.csv", codebook="homes_codebook.csv")


def test_sosci_is_recognised_after_waves_were_merged():
    assert narriva.inspect(table({"LASTDATA_t1": 1, "TIME_SUM_t1": 2})).format == "SoSci Survey"


def test_checks_and_consent_items_are_no_ordinary_questions():
    form = {f"Before we start [{item}]": "Yes" for item in ("I agree to take part in this study.", "I am an adult.")}
    source = table({"attention": ["Radio"] * 55 + ["TV"] * 5, "comprehension_1": ["Cat"] * 4 + ["Dog"] * 56})
    source = source.assign(**form)
    assert questions(source)["attention"]["attention_check"] == "Radio"
    assert [doubt["column"] for doubt in doubts_on(source, "check attention")] == ["comprehension_1"]
    assert list(excluded(source).values()) == ["consent to take part"] * 2


def test_only_the_observed_rows_of_imputed_data_are_read():
    copies = [table({"id": range(PEOPLE), "_mi_m": copy, "Is it fair?": drawn(AGREE, copy)}) for copy in range(3)]
    survey = read_survey(pd.concat(copies))
    assert np.array_equal(survey.answers, read_survey(copies[0].drop(columns="_mi_m")).answers)
    assert doubts_on(pd.concat(copies[1:]), "only imputed")[0]["stops"]


def test_a_drawn_scenario_is_the_factor_and_its_check_is_not():
    rng = np.random.default_rng(0)
    scenarios = np.concatenate([rng.permutation(6)[:2] for _ in range(PEOPLE)])
    source = pd.DataFrame({"respondent": np.repeat(range(PEOPLE), 2), "scenario": scenarios})
    source = source.assign(scenario_check=scenarios, trust=rng.integers(1, 6, 120), harm=rng.integers(1, 6, 120))
    assert {name: list(rating["factors"]) for name, rating in questions(source).items()} == {
        "trust": ["scenario"],
        "harm": ["scenario"],
    }


def test_every_box_under_a_sensitive_question_is_sensitive():
    stem = "Which signs of autism apply? Select all that apply."
    boxes = {
        f"{stem} - {sign}": drawn([0, 1], seed) for seed, sign in enumerate(["Lines up toys", "Never shares toys"])
    }
    read = questions(table(boxes))
    assert [read[box]["sensitive"] for box in boxes] == ["health", "health"]

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from tests.surveys.exports import excluded, questions

PEOPLE = 60
KEEP = {"May a shop keep your address?": ["Allow", "Deny", "Deny"] * 20}


def table(columns):
    return pd.DataFrame(KEEP | columns)


def drawn(values, seed=0):
    return np.random.default_rng(seed).choice(values, PEOPLE)


def doubts_on(source, word, **options):
    return [doubt for doubt in narriva.inspect(source, **options).doubts if word in doubt["reason"]]


def written(text, name="book.yaml"):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize(
    ("heading", "values", "word", "is_doubted"),
    [
        ("Which language do you speak at home?", range(1, 28), "five bins", True),
        ("How safe do you feel online?", range(1, 28), "five bins", False),
        ("Your trust in banks today", range(101), "five bins", False),
        ("Which browser do you use?", range(1, 5), "may be codes", True),
        ("How safe do you feel online?", range(1, 5), "may be codes", False),
        ("3、(鲁迅)", range(1, 5), "No real wording", True),
    ],
)
def test_numbers_of_unknown_meaning_are_doubted_until_the_lines_are_given(heading, values, word, is_doubted):
    source = table({heading: drawn(values)})
    doubts = doubts_on(source, word)
    assert bool(doubts) == is_doubted
    for doubt in doubts:
        assert not doubts_on(source, word, codebook=written(doubt["codebook"]))


def test_a_row_of_units_is_neither_a_respondent_nor_the_wording():
    source = pd.DataFrame({"Age": ["years", *drawn(range(20, 70))], "How safe is it?": ["1-5", *drawn(range(1, 6))]})
    report = narriva.inspect(source)
    assert report.respondents == PEOPLE
    assert [question["text"] for question in report.questions] == ["Age", "How safe is it?"]


def test_uniparks_running_number_is_the_id():
    assert narriva.inspect(table({"lfdn": range(200, 200 + PEOPLE)})).id == "lfdn"


def test_odks_key_names_the_respondents_although_the_forms_uuid_repeats():
    boxes = {f"items/{item}": drawn([0, 1], seed) for seed, item in enumerate(["tv", "radio", "oven"])}
    source = table({"uuid": drawn(["f1", "f2"]), "KEY": [f"uuid:{n}" for n in range(PEOPLE)]} | boxes)
    report = narriva.inspect(source)
    assert (report.id, report.respondents) == ("KEY", PEOPLE)
    form = "type,name,label::English\nselect_multiple items,items,Which of these do you own?\n"
    text = questions(source, codebook=written(form, "form.csv"))["items/tv"]["text"]
    assert text == "Which of these do you own? - tv"


def test_soscis_timed_trials_and_random_draws_are_no_questions():
    tool = {"CASE": range(PEOPLE), "QUESTNNR": "base", "MAXPAGE": 3, "UR01_CP": 0, "UR01": drawn([1, 2])}
    source = table(tool | {"TR01_01": drawn([1, 2], 1), "TR01_01a": drawn(range(300, 900))})
    assert list(questions(source)) == list(KEEP)
    assert narriva.inspect(source).attributes == ["UR01"]
    assert [doubt["column"] for doubt in doubts_on(source, "reaction time")] == ["TR01_01"]


def redcap(ticks):
    fields = {"record_id": range(PEOPLE), "phone": [1, 1, 0] * 20, "apps___1": ticks, "apps___2": 0}
    return pd.DataFrame(fields | {"worry": drawn([1, 2, 3]), "ward": drawn([1, 2], 1), "form_complete": 2})


def test_redcap_boxes_that_one_group_never_ticked_are_doubted():
    assert len(doubts_on(redcap([1, 1, 0] * 20), "branching")) == 1
    assert not doubts_on(redcap([1, 1, 1, 0] * 15), "branching")


def test_redcaps_dictionary_gives_wording_labels_and_identifiers():
    dictionary = (
        'Variable / Field Name,Field Type,Field Label,"Choices, Calculations, OR Slider Labels",Identifier?\n'
        'apps,checkbox,Which apps do you use?,"1, Maps | 2, Chat",\n'
        'worry,radio,How often do you worry?,"1, Never | 2, Sometimes | 3, Often",\n'
        'ward,radio,Where do you stay?,"1, North | 2, South",y\n'
    )
    source, book = redcap([1, 1, 1, 0] * 15), written(dictionary, "dictionary.csv")
    read = questions(source, codebook=book)
    assert read["apps___1"]["text"] == "Which apps do you use? - Maps"
    assert (read["worry"]["options"], read["worry"]["ordered"]) == (["Never", "Sometimes", "Often"], True)
    assert "identify" in excluded(source, codebook=book)["ward"]


def test_a_filler_in_both_rows_of_a_person_is_no_answer():
    columns = {name: [f"May we keep your {name}?", "Yes", f"May we keep your {name}?", "No"] * 4 for name in "ab"}
    columns["c"] = ["Is it fair?", "Yes", "Is it fair?", "No"] * 3 + ["x"] * 4
    assert questions(pd.DataFrame(columns))["c"]["options"] == ["Yes", "No"]


def test_a_coded_question_on_race_is_a_sensitive_demographic():
    heading = "Choose one or more races that you consider yourself to be:"
    question = questions(table({heading: drawn([1, 2, 3])}))[heading]
    assert question["sensitive"]
    assert not question["in_personas"]


def test_an_export_of_only_tests_is_inspected_with_a_doubt_that_stops():
    [doubt] = narriva.inspect(table({"Status": "Survey Preview"})).doubts
    assert doubt["stops"]


def test_a_housemates_illness_is_sensitive_although_the_wording_speaks_of_sharing():
    heading = "Is this the case for you or someone you share your shop account with? - Have diabetes?"
    assert questions(table({heading: drawn(["Yes", "No"])}))[heading]["sensitive"] == "health"


def test_a_column_that_only_a_few_answered_in_their_own_words_is_doubted():
    source = table({"What was advertised to you?": ["coffee"] * 4 + ["some coffee"] + [""] * (PEOPLE - 5)})
    assert doubts_on(source, "typed text")


def test_a_count_that_a_dictionary_describes_at_length_is_left_out():
    heading = "Total number of risky settings that were switched on across all the devices"
    assert "derived" in excluded(table({heading: drawn(range(5))}))[heading]

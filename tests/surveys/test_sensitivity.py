from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.surveys.inference.sensitivity import has_wording, sensitive_topic
from tests.surveys.exports import questions

YES_NO = ("Yes", "No")
QUICK = {"candidates": 1, "iterations": 1, "limit": 2, "holdout": "none"}


def table_with(**columns):
    worded = {f"May shop {number} keep your address?": ["Allow", "Deny", "Deny"] * 4 for number in range(3)}
    return pd.DataFrame(worded | {name: list(values) * (12 // len(values)) for name, values in columns.items()})


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("Do you have epilepsy? Your data will never be shared.", "health"),
        ("If you are comfortable sharing, what is your faith?", "religion"),
        ("We ask this for our privacy research. Are you pregnant?", "health"),
        ("Religious denomination (sensitive data)", "religion"),
        ("How often do you see a therapist? This information stays confidential.", "health"),
        ("Which of these apply to you? - Asthma", "health"),
        ("Do you share readings from your insulin pump?", "health"),
        ("In general, how is your health?", "health"),
        ("Do you use a dating app for gay men?", "sexuality"),
        ("Are you a member of a trade union?", "politics"),
        ("Haben Sie eine chronische Erkrankung?", "health"),
        ("¿Cuál es su orientación sexual?", "sexuality"),
        ("Quelle est votre origine ethnique ?", "ethnicity"),
        ("Do you use Grindr?", "sexuality"),
        ("Would you let Grindr see your location?", ""),
        ("PHQ9_2", "health"),
        ("demRelig", "religion"),
        ("hiv_status", "health"),
        ("Would you share your HIV status with an insurer?", ""),
        ("Are you comfortable with an app knowing your religion?", ""),
        ("Are you worried that firms collect your health data?", ""),
        ("May a pharmacy use your medication list?", ""),
        ("Do you use a health app?", ""),
        ("Do you have a health app on your phone?", ""),
        ("Do you trust third party cookies?", ""),
        ("Imagine you have cancer. Is the clinic right to call you?", ""),
        ("Würden Sie Ihre Diagnose mit einer App teilen?", ""),
        ("share_health", ""),
    ],
)
def test_a_persons_own_facts_are_sensitive_and_views_on_them_are_not(text, topic):
    assert sensitive_topic(text, text, YES_NO) == topic


def test_options_tell_the_topic_or_that_a_heading_names_a_kind_of_data():
    assert sensitive_topic("V3", "Which fits best?", ("katholisch", "evangelisch", "keine")) == "religion"
    assert sensitive_topic("Religion", "Religion", ("Allow", "Deny")) == ""


@pytest.mark.parametrize("text", ["Q7", "cd4_low", "Item 3", "Response (1 of 4)", "Trust"])
def test_a_short_name_is_no_wording(text):
    assert not has_wording(text, YES_NO)


@pytest.mark.parametrize(
    ("option", "topic"),
    [("I have HIV and would not", "health"), ("I do not have diabetes", "health"), ("Only my diagnosis", "")],
)
def test_an_option_that_states_a_persons_own_fact_makes_a_view_sensitive(option, topic):
    assert sensitive_topic("Q1", "Would you share your diagnosis at work?", ("Yes", option)) == topic


@pytest.mark.slow
def test_wording_is_sent_only_in_a_recognised_language():
    unknown = ["Apa agama Anda?", "Czy chorujesz na cukrzyce?", "Har du sukkersyke?", "Dini yako ni ipi?"]
    known = ["Sharing location data", "Online bank statements", "Nutzen Sie ein VPN?", "Utilisez-vous un VPN ?"]
    survey = narriva.read_survey(table_with(**dict.fromkeys(unknown + known, YES_NO)))
    assert survey.without_sensitive().excluded.keys() == set(unknown)


def test_demographics_are_told_by_short_names_and_by_options():
    table = table_with(dem_sex=[1, 2], V2=["25-34", "35-44"], V3=["Married", "Single"], s_asthma=YES_NO, V5=[1, 2, 3])
    left_out = {name for name, question in questions(table).items() if not question["in_personas"]}
    assert left_out == {"dem_sex", "V2", "V3", "s_asthma"}


def test_a_follow_up_to_a_sensitive_question_is_sensitive():
    table = pd.DataFrame({"Do you have asthma?": ["Yes", "No"] * 40, "Since when?": ["Birth", "", "Later", ""] * 20})
    assert questions(table)["Since when?"]["sensitive"] == "health"


@pytest.mark.parametrize(("options", "sent"), [({}, False), ({"lm": "ollama_chat/mine"}, True)])
@pytest.mark.slow
def test_answers_to_a_question_that_cannot_be_judged_go_only_to_a_local_model(server, model, options, sent):
    narriva.compile(table_with(**{"zq_7": YES_NO, "Вы верующий?": YES_NO}), **QUICK, **model | options)
    # A question model reads the wording first, and sees no answer.
    prompts = [request.prompt for request in server.requests if request.kind != "describe"]
    assert any("May shop 1" in prompt for prompt in prompts)
    for text in ("zq_7", "верующий"):
        assert any(text in prompt for prompt in prompts) == sent


def test_a_codebook_gives_wording_or_clears_a_question():
    table = table_with(**{"V1": YES_NO, "V2": YES_NO, "V3": YES_NO, "Do you like drug stores?": YES_NO})
    Path("book.yaml").write_text(
        "columns:\n  V1: {text: 'Do you lock your phone?'}\n  V2: {text: 'Do you have asthma?'}\n"
        "  Do you like drug stores?: {sensitive: null}\n"
    )
    survey = narriva.read_survey(table, codebook="book.yaml")
    assert len(survey.questions) == 7
    assert survey.without_sensitive().excluded.keys() == {"V2", "V3"}
    assert len(survey.examples("R1")) == 5


@pytest.mark.slow
def test_a_panel_stored_without_its_marks_is_judged_again(server, model):
    survey = narriva.read_survey(table_with(**{"Do you take insulin?": YES_NO}))
    unmarked = replace(survey, questions=tuple(replace(question, sensitive="") for question in survey.questions))
    panel = narriva.compile(unmarked, candidates=1, iterations=1)
    with pytest.raises(NarrivaError, match=r"own health.*--sensitive"):
        narriva.evaluate(panel, **model)
    assert not server.requests

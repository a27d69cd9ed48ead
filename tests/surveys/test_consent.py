import re
from pathlib import Path

import pandas as pd
import pytest

import narriva
from narriva import NarrivaError


def table_ending_in(heading, yes, no):
    columns = {f"May shop {number} keep your address?": ["Allow", "Deny"] * 10 for number in range(6)}
    return pd.DataFrame(columns | {heading: [yes] * 17 + [no] * 3})


@pytest.mark.parametrize(
    ("heading", "yes", "no"),
    [
        ("Consent", "y", "n"),
        ("consent_given", 1, 0),
        ("I do not wish to take part in this study", "No", "Yes"),
        ("consent_refused", False, True),
        ("consent_withdrawn", 0, 1),
        ("I withdraw my consent", "No", "Yes"),
        ("I withdraw my consent", "", "Checked"),
        ("Do you want to withdraw from this study?", "No", "Yes"),
        ("I have read the information sheet and am happy to proceed", "Yes", "No"),
        ("Do you agree to participate in this study?", "Yes", "Yes, I withdraw my consent"),
        ("I agree to take part in this study and know that I may withdraw", "Yes", "No"),
        ("Einwilligung", "Ich stimme zu", "Ich stimme nicht zu"),
        ("Consentement", "J'accepte", "Je n'accepte pas"),
        ("¿Acepta participar en este estudio?", "Sí", "No"),
        ("Möchten Sie an dieser Studie teilnehmen?", "Ja", "Nein"),
        ("Do you agree to take part in this survey?", "Yes, but don't name me", "No, thanks"),
        ("May we use your answers in our research?", "I agree, but not to be quoted", "I don't agree"),
        ("Please choose", "I consent to take part in this study", "I do not wish to take part in this study"),
    ],
)
def test_whoever_refused_is_dropped_wherever_the_column_stands(heading, yes, no):
    survey = narriva.read_survey(table_ending_in(heading, yes, no))
    assert (len(survey.respondents), len(survey.questions)) == (17, 6)


@pytest.mark.parametrize(
    "heading",
    [
        "Do you want to take part in a follow-up study?",
        "Do you read a consent form before you sign it?",
        "Do you agree that this survey was easy?",
        "Do you consent to cookies on news sites?",
        "Have you ever withdrawn your consent from a company?",
        "Do you want to withdraw your consent from Facebook?",
        "Do you know how to withdraw consent?",
    ],
)
def test_other_questions_about_agreeing_drop_nobody(heading):
    assert len(narriva.read_survey(table_ending_in(heading, "Yes", "No")).respondents) == 20


@pytest.mark.parametrize(("yes", "no"), [(1, 2), ("Igen", "Nem"), ("I agree", "")])
def test_unclear_values_stop_the_reading_until_the_printed_line_settles_them(yes, no):
    table = table_ending_in("consent", yes, no)
    with pytest.raises(NarrivaError, match="do not tell who refused") as error:
        narriva.read_survey(table)
    drop_refusals, keep_as_question = re.findall("`(.*?)`", str(error.value))
    Path("book.yaml").write_text(drop_refusals)
    assert len(narriva.read_survey(table, codebook="book.yaml").respondents) == 17
    if no:
        Path("book.yaml").write_text(keep_as_question)
        assert len(narriva.read_survey(table, codebook="book.yaml").respondents) == 20


@pytest.mark.parametrize(
    ("heading", "most", "few"),
    [
        ("Do you not wish to take part in this study?", "No", "Yes"),
        ("Do you agree or refuse to take part in this study?", "Yes", "No"),
        ("consent_not_withdrawn", "Yes", "No"),
        ("consent_refused", "Yes", "No"),
    ],
)
def test_a_heading_that_can_be_read_both_ways_stops_the_reading(heading, most, few):
    with pytest.raises(NarrivaError, match="do not tell who refused"):
        narriva.read_survey(table_ending_in(heading, most, few))


@pytest.mark.parametrize("as_question", [True, False])
def test_a_long_table_drops_refusals_too(as_question):
    table = table_ending_in("consent", "Yes", "No").rename_axis("respondent").reset_index()
    kept = ["respondent"] if as_question else ["respondent", "consent"]
    assert len(narriva.read_survey(table.melt(kept, var_name="question", value_name="answer")).respondents) == 17

from pathlib import Path

import pytest

import narriva
from narriva import NarrivaError, read_survey
from tests.surveys.exports import pew, privacy_export, questions


def written(text):
    Path("book.yaml").write_text(text)
    return "book.yaml"


@pytest.mark.parametrize("make", [privacy_export, pew])
def test_an_unedited_codebook_changes_nothing_and_is_never_overwritten(make):
    before = narriva.inspect(source := make(), write_codebook="book.yaml")
    assert narriva.inspect(source, codebook="book.yaml") == before
    assert read_survey(source, codebook="book.yaml").fingerprint == read_survey(source).fingerprint
    with pytest.raises(NarrivaError, match="may hold your edits"):
        narriva.inspect(source, write_codebook="book.yaml")


def test_a_codebook_recodes_filters_rewords_and_excludes():
    before = questions(privacy_export())["Q2_1"]["counts"]
    edits = """
columns:
  Q2_1:
    text: Firm one is honest, says a ${Q6}
    recode: {Strongly disagree: No, Disagree: No, Neutral: null, Agree: Yes, Strongly agree: Yes}
    options: [Yes, No]
    domain: behaviour
    context: {firm: One}
  Q2_2: {use: excluded}
"""
    by_id = questions("export.csv", codebook=written(edits))
    assert (by_id["Q2_1"]["options"], by_id["Q2_1"]["counts"]) == (["Yes", "No"], [sum(before[3:]), sum(before[:2])])
    assert {variant["text"] for variant in by_id["Q2_1"]["variants"]} == {
        f"Firm one is honest, says a {w}" for w in ("Man", "Woman")
    }
    assert (by_id["Q2_1"]["domain"], by_id["Q2_1"]["context"]["firm"]) == ("behaviour", "One")
    assert "Q2_2" not in by_id
    survey = read_survey("export.csv", codebook=written("keep_rows: {Q3: [Yes]}"))
    assert len(survey.respondents) == 19
    assert survey.origin["dropped_rows"]['the codebook\'s filter on "Q3"'] == 19


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("columns: {Q2_l: {use: excluded}}", 'unknown name "Q2_l". Did you mean "Q2_'),
        ("columns: {Q3: {domian: attitude}}", 'column "Q3".*"domian". Did you mean "domain"'),
        ("columns: {Q3: {domain: habit}}", 'column "Q3".*not "habit"'),
        ("columns: {Q3: {options: [Yes, Nope]}}", 'column "Q3": the answer "No" is not in'),
        ("columns: {Q3: {recode: {Yse: Sure}}}", '"Yse" is not one of its options'),
        ("columns: {Q3: {text: 'Hello ${RecipientEmail}'}}", 'pipes in "RecipientEmail"'),
        ("drop_rows: {Q3: [Perhaps]}", 'no row has the value "Perhaps"'),
        ("columns:\n  Q3: {}\n  Q3: {}", '"Q3" is given twice'),
        ("columns: [", "not valid YAML"),
        ("[a, b]", "name: value"),
    ],
)
def test_a_mistake_in_a_codebook_is_reported_by_name(text, message):
    with pytest.raises(NarrivaError, match=f"book.yaml.*{message}"):
        read_survey(privacy_export(), codebook=written(text))

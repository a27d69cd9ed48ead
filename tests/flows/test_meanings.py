import pytest

from narriva.flows.fields import fields_of
from narriva.flows.meanings import Meaning, meaning_of
from narriva.surveys.question import Question

LABELS = {
    Meaning.SHARE: ["Yes", "ALLOW", "Yes, always share", "Allow and don't ask again", "Oui"],
    Meaning.SHARE_AND_ASK: ["Yes, but ask me next time", "Allow once", "Yes, if it is anonymous", "Only this time"],
    Meaning.ASK: ["Ask me each time", "Always ask", "Always ask me first", "It depends", "Not sure"],
    Meaning.WITHHOLD_AND_ASK: ["No, but ask me next time", "Deny once"],
    Meaning.WITHHOLD: ["No", "No, never share", "Don’t allow", "Always deny", "Not acceptable"],
    None: ["No problem", "Yes, block it", "Blue", "Strongly agree"],
}


@pytest.mark.parametrize("meaning", LABELS)
def test_an_option_means_share_only_if_all_of_it_does(meaning):
    assert {label: meaning_of(label) for label in LABELS[meaning]} == dict.fromkeys(LABELS[meaning], meaning)


@pytest.mark.parametrize(
    ("wording", "options", "expected"),
    [
        ("May an app use your camera?", ["Yes", "No"], True),
        ("Do you own a phone?", ["Yes", "No"], False),
        ("Would you mind if an app used your camera?", ["Yes", "No"], False),
        ("How often do you clear your history?", ["Always", "Sometimes", "Never"], False),
    ],
)
def test_only_a_request_is_a_permission(wording, options, expected):
    assert Question.of(wording, options).is_permission == expected


def test_a_second_name_for_a_field_hides_no_value():
    context = [("Data_Type", "Password"), ("data", "Calendar"), ("Receiver", "a shop")]
    assert fields_of(context) == {"data": "Password, Calendar", "recipient": "a shop"}

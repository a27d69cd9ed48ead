import random

import pandas as pd
import pytest

from narriva.surveys.inference import domains
from narriva.surveys.inference.scales import in_order
from narriva.surveys.inference.sensitivity import sensitive_topic
from tests.surveys.exports import excluded, questions

SCALES = [
    "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Somewhat agree|Agree|Strongly agree",
    "Extremely uncomfortable|Somewhat uncomfortable|Neither comfortable nor uncomfortable|Extremely comfortable",
    "Not at all concerned|Not too concerned|Somewhat concerned|Very concerned|Don't know",
    "Not important at all|Slightly important|Important|Very important",
    "Strongly oppose|Somewhat oppose|Somewhat support|Strongly support|Not sure",
    "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
    "Poor|Fair|Good|Very good|Excellent",
    "Much worse|Worse|About the same|Better|Much better",
    "Never|Rarely|Sometimes|Often|Very often|Always",
    "Never|Sometimes|About half the time|Most of the time|Always",
    "Never|Less than once a month|Monthly|2-3 times a month|Once a week|A few times a week|Daily|Several times a day",
    "Never|Less often|Every few weeks|About once a day|Almost constantly",
    "None at all|A little|A moderate amount|A lot|A great deal",
    "No control|Very little control|Some control|A great deal of control",
    "Under 18|18-24|25 to 34|65 or older|Prefer not to say",
    "Less than £10k|£10k - £19k|£100k+",
    "Less than 30 minutes|30 to 59 minutes|1-2 hours|More than 2 hours",
    "0|1|2-5|6-10|More than 10",
    "1 - Not at all|2|3|10 - Totally|N/A",
    "-2|-1|0|1|2",
    "Yes|Maybe|No",
]


@pytest.mark.parametrize("scale", SCALES)
def test_labels_are_put_in_scale_order_from_any_order(scale):
    labels = scale.split("|")
    for seed in range(3):
        assert in_order(random.Random(seed).sample(labels, len(labels))) == (tuple(labels), True)


@pytest.mark.parametrize(
    "labels", ["Pears|Apples|Figs", "Very happy|Somewhat tired|Extremely rich", "Agree|2|3|Disagree"]
)
def test_an_unknown_order_is_not_guessed_and_tells_nothing_of_who_came_first(labels):
    options = labels.split("|")
    assert in_order(options) == in_order(options[::-1]) == (tuple(sorted(options)), False)


@pytest.mark.parametrize(
    ("text", "domain", "sensitive"),
    [
        ("How often do you read privacy policies?", "behaviour", ""),
        ("Would you share your religion with an employer?", "behaviour", ""),
        ("How sensitive is the state of your health?", "attitude", ""),
        ("Do you think firms should be regulated?", "attitude", ""),
        ("What is your annual household income?", "demographic", ""),
        ("What is your present religion, if any?", "demographic", "religion"),
        ("Sexual orientation", "demographic", "sexuality"),
        ("Have you ever been diagnosed with depression?", "behaviour", "health"),
        ("Which party did you vote for?", "behaviour", "politics"),
    ],
)
def test_a_view_on_sharing_a_fact_is_not_that_fact(text, domain, sensitive):
    assert domains.domain("Q1", text, ["A", "B"], on_a_common_scale=False) == domain
    assert sensitive_topic("Q1", text, ("A", "B")) == sensitive


def test_columns_named_for_kinds_of_data_are_questions_if_answered_like_the_rest():
    answers = ["Allow", "Deny", "Allow", "Deny", "Deny", "Allow"]
    by_id = questions(pd.DataFrame(dict.fromkeys(["Photos", "Phone number", "Income"], answers)))
    assert [question["in_personas"] for question in by_id.values()] == [True] * 3


def test_refusals_are_missing_unless_refusing_is_what_was_asked():
    table = pd.DataFrame(
        {
            "Cookie banner?": ["Accepted", "Refused"] * 5,
            "Trust them?": ["Yes", "No", "Refused", "Not sure", "Not asked"] * 2,
            "Rate it": [1, 2, 3, 99, -99] * 2,
        }
    )
    counts = [dict(zip(question["options"], question["counts"], strict=True)) for question in questions(table).values()]
    assert counts == [{"Accepted": 5, "Refused": 5}, {"Yes": 2, "No": 2, "Not sure": 2}, {"1": 2, "2": 2, "3": 2}]


def test_a_question_about_consent_drops_nobody():
    table = pd.DataFrame({"Would you consent to take part in a DNA study?": ["Yes", "No"] * 4})
    assert next(iter(questions(table).values()))["counts"] == [4, 4]


def test_typed_answers_in_a_long_table_are_no_question():
    rows = [
        (n, text, answer)
        for n in range(12)
        for text, answer in (("Share?", "Yes" if n % 2 else "No"), ("Why?", f"Because {n} cats"))
    ]
    table = pd.DataFrame(rows, columns=["respondent", "question", "answer"])
    assert excluded(table.assign(note=[f"Lives near stop {n // 2}b in Leeds" for n in range(24)])).keys() >= {
        "Why?",
        "note",
    }

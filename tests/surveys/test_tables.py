import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from narriva import NarrivaError, predict, read_survey

LONG = """respondent,question,options,answer,topic,weight,region,email
a,"Share your café visits, daily?",Yes|Maybe|No,Yes,Places,1.5,North,a@example.org
a,Share your age?,Yes|Maybe|No,No,Facts,1.5,North,a@example.org
b,"Share your café visits, daily?",Yes|Maybe|No,Maybe,Places,0.5,South,b@example.org
b,Share your age?,Yes|Maybe|No,,Facts,0.5,South,b@example.org
"""


def saved(data, name="survey.csv"):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def test_a_long_table_gives_context_weights_attributes_and_skipped_answers():
    survey = read_survey(saved(LONG))
    assert survey.respondents == ("a", "b")
    assert survey.questions[0].options == ("Yes", "Maybe", "No")
    assert survey.questions[0].ordered
    assert survey.questions[1].context == (("topic", "Facts"),)
    assert survey.answers.tolist() == [[0, 2], [1, -1]]
    assert survey.weights.tolist() == [1.5, 0.5]
    assert survey.attributes == {"region": ("North", "South")}
    assert survey.excluded == {"email": "could identify a person"}


@pytest.mark.parametrize(
    "data",
    [
        LONG.encode("utf-8-sig"),
        LONG.encode("utf-16"),
        LONG.encode("cp1252"),
        LONG.replace("\n", "\r\n"),
        LONG.replace("\n", "\r"),
        "My survey\n\n" + LONG + ",,,,,,,\n\n",
        LONG.replace("respondent,question", "Respondent, Question ").replace(",Yes,", ", YES ,"),
        LONG.replace(",", ";").replace("visits;", "visits,").replace("1.5", "1,5"),
        LONG.replace(",", "\t").replace("visits\t", "visits,"),
        LONG + LONG,
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert read_survey(saved(data, "other.csv")).fingerprint == read_survey(saved(LONG)).fingerprint


def test_a_data_frame_and_a_packed_file_read_like_the_plain_file():
    packed = read_survey(saved(gzip.compress(LONG.encode()), "survey.csv.gz"))
    assert (
        packed.fingerprint == read_survey(pd.read_csv(saved(LONG))).fingerprint == read_survey("survey.csv").fingerprint
    )


def test_labels_that_look_missing_or_numeric_stay_as_typed():
    survey = read_survey(
        saved("respondent,question,options,answer\n007,How many?,None|NA|01,None\n7,How many?,None|NA|01,NA")
    )
    assert survey.respondents == ("007", "7")
    assert survey.answers.tolist() == [[0], [1]]


def test_one_wording_asked_in_several_contexts_is_several_questions():
    rows = [
        (name, "May it?", "Yes|No", answer, data) for name in "ab" for data, answer in (("Age", "Yes"), ("DNA", "No"))
    ]
    survey = read_survey(pd.DataFrame(rows, columns=["respondent", "question", "options", "answer", "data"]))
    assert [question.context for question in survey.questions] == [(("data", "Age"),), (("data", "DNA"),)]
    assert survey.answers.tolist() == [[0, 1], [0, 1]]


def test_a_wide_table_keeps_identifiers_free_text_and_demographics_out_of_its_questions():
    table = pd.DataFrame(
        {
            "id": [1, 2, 3, 4],
            "Share photos?": ["yes", "No", "yes", None],
            "Rate it": [10, 2, 2, 10],
            "Contact": ["a@x.org", "b@x.org", "a@x.org", "b@x.org"],
            "Why?": ["Fear", "I like it", "No reason", "Habit"],
            "Gender": list("FMFM"),
            "Weight": [1, 2, 1, 1],
        }
    )
    survey = read_survey(table)
    assert [(q.text, q.options, q.ordered) for q in survey.questions] == [
        ("Share photos?", ("yes", "No"), True),
        ("Rate it", ("2", "10"), True),
    ]
    assert survey.answers.tolist() == [[0, 1], [1, 0], [0, 0], [-1, 1]]
    assert (set(survey.excluded), set(survey.attributes)) == ({"Contact", "Why?"}, {"Gender"})
    assert survey.weights.tolist() == [1, 2, 1, 1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "is empty"),
        ("respondent,question,answer\n", "no rows"),
        (b"PK\x03\x04\x00\x00\x00\x08" * 9, "not a text file"),
        (LONG.replace(",Maybe,", ",Mabye,"), 'row 4: "Mabye" is not an option .* Did you mean "Maybe"'),
        (LONG + LONG.splitlines()[2].replace(",No,", ",Yes,"), "a has two different answers"),
        (LONG.replace("0.5", "-1"), 'row 4 has the weight "-1"'),
        (LONG.replace("b,Share", ",Share"), 'row 5 has no "respondent"'),
        (LONG.replace("answer", "reply"), 'no "answer" column'),
        (LONG.replace("topic", "region"), 'two columns named "region"'),
        (LONG.replace("Share your age?", "Share, or not?"), "row 3 has more cells"),
        (LONG + 'c,"unfinished', "not a well-formed table"),
        ("id,Q1\na,1\nb,1\nTotal,2\n", 'row 4 is "Total"'),
        ("id,Q1\n1,a\n1,b\n", 'repeated "id"'),
        (",".join(f"c{n}" for n in range(5001)) + "\n1,2", "limit is 5,000"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, message):
    with pytest.raises(NarrivaError, match=f"survey.csv.*{message}"):
        read_survey(saved(data))


def test_the_agent_permissions_table_has_its_published_counts(shared):
    survey = read_survey(shared / "data/agent_permissions/decisions.csv")
    assert (len(survey.respondents), len(survey.questions), (survey.answers >= 0).sum()) == (201, 373, 16_361)
    assert len({question.scenario for question in survey.questions}) == 65


def test_codes_and_times_never_become_context():
    columns = {"question_id": ["Q1", "Q2"], "asked": ["2026-01-02 10:00", "2026-01-02 10:05"], "data": ["Age", "DNA"]}
    survey = read_survey(
        pd.DataFrame({"respondent": "me", "question": ["A?", "B?"], "answer": ["Yes", "No"], **columns})
    )
    assert survey.questions[0].context == (("data", "Age"),)
    assert set(survey.excluded) == {"question_id", "asked"}


@pytest.mark.parametrize("missing", ["", "NA"])
def test_a_numeric_scale_with_gaps_reads_the_same_however_it_was_saved(missing):
    wide = read_survey(saved(f"id,Rate it\na,1.0\nb,{missing}\nc,2.0\n"))
    long = read_survey(saved(f"respondent,question,options,answer\na,Q,1|2,1.0\nb,Q,1|2,{missing}\nc,Q,1|2,2.0\n"))
    assert wide.questions[0].options == long.questions[0].options == ("1", "2")
    assert wide.answers.tolist() == long.answers.tolist() == [[0], [-1], [1]]


def test_the_bars_between_options_are_not_taken_for_the_separator():
    rows = "".join(f"p{n},Share?,A|B|C|D|E|F,{'AB'[n % 2]}\n" for n in range(60))
    assert len(read_survey(saved(f"respondent,question,options,answer\n{rows}")).questions[0].options) == 6


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_a_list_in_an_options_cell_is_the_options(compiled, kind):
    options = [kind(["Yes; gladly", "No|never"]), "Yes; gladly|No\\|never"]
    asks = pd.DataFrame({"respondent": "synthetic-001", "question": "Share your location?", "options": options})
    from_list, from_text = predict(compiled, asks).to_dict("records")
    assert from_list == from_text
    assert from_list["answer"] in ("Yes; gladly", "No|never")
    assert isinstance(asks.options[0], type(options[0]))


def test_a_long_table_may_hold_its_options_as_lists():
    table = pd.read_csv(saved(LONG))
    assert read_survey(table.assign(options=table.options.str.split("|"))).questions == read_survey(table).questions

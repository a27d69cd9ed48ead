from pathlib import Path

import pytest

from narriva import NarrivaError
from narriva.pilots.filled_sheet import read_choices
from narriva.surveys.question import Question

QUESTIONS = [Question.of("Share it?", "Yes|No"), Question.of("=How much?", "1|2|3")]
HEADER = "respondent,number,question,answer\n"


def read(text, sample=("007", "1.0", "3"), undrawn=("9",)):
    Path("sheet.csv").write_text(text)
    return read_choices("sheet.csv", QUESTIONS, sample, [*sample, *undrawn])


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "007,1,Share it?,No\n1.0,2,'=How much?,3\n3,1,Share it?,Yes\n",
        HEADER.upper() + "7,1.0,SHARE IT?,NO\n1,2.0,=How much?,3.0\n3.0,1.0,Share it?,yes\n",
        HEADER.replace(",", ";") + "7,0;1,0;Share it?;No\n1,0;2,0;=How much?;3\n3;1;Share it?;Yes\n",
        "respondent\tnumber\tanswer\r7\t1\tNo\r1\t2\t3\r3\t1\tYes\r",
    ],
)
def test_a_sheet_reads_the_same_after_a_spreadsheet_saved_it(text):
    assert read(text) == {1: {"007": 1, "3": 0}, 2: {"1.0": 2}}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,1,Sell it?,No", 'row 2: question 1 was frozen as "Share it'),
        ("3,1.5,Share it?,No", "no question number"),
        ("9.0,1,Share it?,No", "was not drawn"),
    ],
)
def test_a_row_that_is_not_the_pilots_own_is_refused(row, cause):
    with pytest.raises(NarrivaError, match=cause):
        read(HEADER + row)


@pytest.mark.parametrize(("sample", "undrawn"), [(["007", "7"], []), (["007"], ["7"])])
def test_ids_that_a_spreadsheet_may_have_merged_are_refused(sample, undrawn):
    with pytest.raises(NarrivaError, match="007 or 7"):
        read(HEADER + "7,1,Share it?,No\n7,1,Share it?,", sample, undrawn)


def test_ids_of_equal_value_stay_apart_while_they_are_intact():
    assert read(HEADER + "007,1,Share it?,No\n7,1,Share it?,Yes", ["007", "7"]) == {1: {"007": 1, "7": 0}}

from pathlib import Path

import pytest

from narriva import NarrivaError, read_survey
from narriva.surveys import files
from narriva.surveys.reading import understand
from tests.surveys.exports import AGREEMENT, item, qsf, qualtrics, saved

PEOPLE = 12
IDS = range(1, PEOPLE + 1)


def table(columns):
    """Save columns by heading, each repeated until everybody has a cell."""
    rows = [[cells[row % len(cells)] for cells in columns.values()] for row in range(PEOPLE)]
    return saved([list(columns), *rows])


def tallies(source):
    """Return each question's count of each option, by its wording."""
    questions = understand(source).used_as("question")
    return {column.text: dict(zip(column.options, column.counts(), strict=True)) for column in questions}


def ticked(yes, no):
    return {"Yes": yes, "No": no}


@pytest.mark.parametrize(
    ("headings", "box", "status", "wording"),
    [
        (["record_id", "tell___1", "tell___2", "form_complete"], [0, 1], [0, 2], "tell___{}"),
        (["RECORD_ID", "TELL___1", "TELL___2", "FORM_COMPLETE"], [0, 1], [0, 2], "TELL___{}"),
        (
            ["Record ID", "Tell whom? (choice=1)", "Tell whom? (choice=2)", "Complete?"],
            ["Unchecked", "Checked"],
            ["Incomplete", "Complete"],
            "Tell whom? - {}",
        ),
    ],
)
def test_redcap_boxes_are_missing_for_whoever_never_reached_them(headings, box, status, wording):
    # In turn: ticked one; ticked none and finished; ticked the other and left; never came.
    first, second = [box[n] for n in (1, 0, 0, 0)], [box[n] for n in (0, 0, 1, 0)]
    source = table(dict(zip(headings, [IDS, first, second, [status[n] for n in (1, 1, 0, 0)]], strict=True)))
    assert tallies(source) == {wording.format(1): ticked(3, 6), wording.format(2): ticked(3, 6)}


def test_redcap_is_known_by_its_boxes_alone_and_a_later_answer_shows_that_they_were_seen():
    boxes = {"pet___1": [1, 0, 0], "pet___2": [0], "pet___3": [1, 0, 0]}
    assert tallies(table(boxes | {"mood": [1, 2, "NA"]}))["pet___1"] == ticked(4, 4)


def test_sosci_keeps_sliders_and_ticks_but_no_timers_tests_or_missing_codes():
    columns = {"CASE": IDS, "QUESTNNR": ["base"], "MODE": ["interview"] * 11 + ["pretest"], "AB01": [1, 2, -9, -1]}
    columns |= {"MC01": [1, 2], "MC01_01": [2], "MC01_02": [1, 2], "SL01_01": [1, 50, 101]}
    counts = tallies(table(columns | {"TIME001": [3, 4], "MAXPAGE": [2, 3], "MISSING": [0, 50]}))
    assert list(counts) == ["AB01", "MC01_01", "MC01_02", "SL01_01"]
    assert (counts["AB01"], counts["MC01_02"]) == ({"1": 3, "2": 3}, ticked(5, 6))
    assert counts["SL01_01"] == {"1 to 20": 4, "21 to 40": 0, "41 to 60": 4, "61 to 80": 0, "81 to 101": 3}


def test_a_negative_code_is_an_answer_on_a_scale_through_zero():
    source = table({"QUESTNNR": ["base"], "MAXPAGE": [1], "AB01": [-2, -1, 0, -9]})
    assert tallies(source) == {"AB01": {"-2": 3, "-1": 3, "0": 3}}


def test_kobo_gives_each_select_all_once_and_no_bookkeeping():
    columns = {"tell": ["kin", "kin bank", "bank"], "tell/kin": [1, 1, 0], "tell/bank": [0, 1, 1]}
    columns |= {"uses": ["sms", "sms web", "web"], "home/lock": [0, 1], "home/doors": [1, 2]}
    source = table(columns | {"_id": IDS, "_submitted_by": ["ann_k", "bo_l"], "_validation_status": ["Ok", "Held"]})
    assert tallies(source) == {
        "tell/kin": ticked(8, 4),
        "tell/bank": ticked(8, 4),
        "uses": {"sms": 8, "web": 8},
        "home/lock": {"0": 6, "1": 6},
        "home/doors": {"1": 6, "2": 6},
    }


def test_microsoft_forms_tells_a_ranking_from_a_select_all_and_from_a_semicolon():
    columns = {"ID": IDS, "Start time": ["1/2/30 9:00"], "Completion time": ["1/2/30 9:05"], "Total points": [1, 2]}
    columns |= {"Rank": ["Mail;Maps;", "Mail;Maps;", "Maps;Mail;"], "Which?": ["Mail;", "Mail;Maps;"]}
    source = table(columns | {"May we?": ["Yes; gladly", "No"]})
    assert tallies(source) == {
        "Rank - Mail": {"1": 8, "2": 4},
        "Rank - Maps": {"1": 4, "2": 8},
        "Which?": {"Mail": 12, "Maps": 6},
        "May we?": {"Yes; gladly": 6, "No": 6},
    }
    assert [question.bundle for question in read_survey(source).questions[:2]] == ["Rank - Mail", "Rank - Mail"]


def test_wenjuanxing_splits_ticks_and_partial_rankings_and_blanks_its_marks():
    columns = {"序号": IDS, "所用时间": ["9秒", "8秒"], "来源详情": ["甲", "乙"], "1、你的姓名": ["甲", "乙"]}
    columns |= {"2、工具": ["邮件", "邮件┋地图", "(跳过)"], "3、排序": ["甲→乙", "乙"], "4、评分": [1, 2, -3]}
    assert tallies(table(columns | {"5、其他": ["(空)", "(跳过)"]})) == {
        "工具": {"邮件": 8, "地图": 4},
        "排序 - 甲": {"1": 6, "2": 0},
        "排序 - 乙": {"1": 6, "2": 6},
        "评分": {"1": 4, "2": 4},
    }


def test_wenjuanxing_is_known_by_its_separator_alone():
    source = table({"Why?": ["Cost", "Cost┋Speed"], "Anything more?": ["(Skipped)", "(Empty)", "None"]})
    assert tallies(source) == {"Why?": {"Cost": 12, "Speed": 6}}


def test_limesurvey_loses_its_codes_comments_and_timers():
    columns = {"submitdate. Date submitted": ["2030-01-02"], "lastpage. Last page": [1, 2]}
    columns |= {"A1. Share it?": ["Yes", "No", "N/A"], "A1[comment]. Share it? [Comment]": ["Up", "Down"]}
    source = table(columns | {"interviewtime. Total time": [3, 4], "A1Time. Page one": [1, 2]})
    assert tallies(source) == {"Share it?": ticked(4, 4)}


@pytest.mark.parametrize("items", [[], ["Mail", "Maps", "Chat", "News", "Bank"]])
def test_surveymonkey_without_its_ids_keeps_its_wording(items):
    wordings = ["Share it?", "Sell it?", *[""] * len(items)]
    rows = [[answer] * len(wordings) for answer in ["Yes", "No"] * 6]
    source = saved([wordings, ["Response", "Response", *items], *rows])
    assert tallies(source)["Share it?"] == ticked(6, 6)


def test_spaces_case_and_bracketed_commas_make_no_options():
    regions = ["North (Ayr, Oban, Wick)", "North (Ayr, Oban, Skye)", "South (Bath, Oban, Wick)"]
    counts = tallies(table({"Which?": ["Oven ", "Oven ,Lamp", "Lamp", "Lamp,oven"], "Where?": regions}))
    assert counts == {"Which?": {"Oven": 9, "Lamp": 9}, "Where?": dict.fromkeys(regions, 4)}


def test_a_body_weight_is_no_survey_weight_and_a_rated_response_time_is_no_timer():
    ratings = dict.fromkeys(["Price", "Design", "Response time"], AGREEMENT[:4])
    source = table(ratings | {"weightkg": [3.2, 4.1, 2.9]})
    assert read_survey(source).weights is None
    assert "Response time" in tallies(source)


@pytest.mark.parametrize("import_ids", [True, False])
def test_each_box_of_a_legacy_grid_has_its_own_row_and_option(import_ids):
    answers = {"1": {"Display": "Nurse"}, "2": {"Display": "Boss"}}
    grid = item(1, "Who?", "Matrix", ["Pulse"], SubSelector="MultipleAnswer", Answers=answers)
    qsf({"A": [grid]}, ["A"], name="export.qsf")
    nurse, boss = ["1", "1", "1", ""], ["", "", "1", "1"]
    if import_ids:
        qualtrics([("Q1_1_1", "Who?", "QID1-1-1", nurse * 3), ("Q1_1_2", "Who?", "QID1-1-2", boss * 3)])
    else:
        table({"Q1_1_1": nurse, "Q1_1_2": boss})
    assert tallies("export.csv") == {"Who? - Pulse - Nurse": ticked(9, 3), "Who? - Pulse - Boss": ticked(6, 6)}


def test_a_choice_piped_with_its_text_entry_is_resolved():
    trust = item(2, "Trust ${q://QID1/ChoiceGroup/SelectedChoicesTextEntry}?", options=["Yes", "No"])
    qsf({"A": [item(1, "Which?", options=["Mail", "Maps"]), trust]}, ["A"])
    qualtrics([("Q1", "Which?", "QID1", ["Mail", "Maps"] * 6), ("Q2", "Trust?", "QID2", ["Yes", "Yes", "No"] * 4)])
    assert [question.text for question in read_survey("export.csv").questions] == [
        "Which?",
        "Trust Mail?",
        "Trust Maps?",
    ]


def test_a_table_of_tags_takes_a_qsf_of_another_name_only_with_qualtrics_ids():
    qsf({"A": [item(1, "Share it?", options=["Yes", "No"])]}, ["A"])
    export = understand(table({"Q1": [1, 2]}))
    assert export.columns[0].text == "Q1"
    assert "survey.qsf was not used" in export.doubts[0].reason
    export = understand(table({"ResponseId": [f"R_{n}" for n in IDS], "Q1": [1, 2]}))
    assert (export.columns[1].text, export.doubts) == ("Share it?", [])


def test_an_export_of_only_tests_is_read_when_a_codebook_asks():
    status = ("Status", "Response Type", "status", ["Survey Test", "Survey Preview"] * 2)
    source = qualtrics([status, ("Q1", "Share it?", "QID1", ["Yes", "No"] * 2)])
    with pytest.raises(NarrivaError, match="every row is a preview") as refusal:
        read_survey(source)
    Path("codebook.yaml").write_text(str(refusal.value).split("`")[1])
    assert len(read_survey(source, codebook="codebook.yaml").respondents) == 4


@pytest.mark.parametrize("cells_at_once", [0, 1000])
def test_numbers_stay_as_typed_even_under_a_numeric_heading(monkeypatch, cells_at_once):
    monkeypatch.setattr(files, "_MOST_CELLS_AT_ONCE", cells_at_once)
    cells = files.read_file(Path(saved([["1", "2"], ["007", "1.50"], ["7", "2"]])))
    assert cells.to_numpy().tolist() == [["007", "1.50"], ["7", "2"]]


@pytest.mark.slow
@pytest.mark.parametrize("cells_at_once", [0, 10**8])
def test_millions_of_numeric_cells_are_read_as_typed(monkeypatch, cells_at_once):
    monkeypatch.setattr(files, "_MOST_CELLS_AT_ONCE", cells_at_once)
    header = ",".join(f"Q{n}" for n in range(100))
    Path("large.csv").write_text(f"{header}\n" + (",".join(["01"] * 100) + "\n") * 31_000)
    cells = files.read_file(Path("large.csv"))
    assert (cells.shape, set(cells["Q99"])) == ((31_000, 100), {"01"})

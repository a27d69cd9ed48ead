import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva import NarrivaError, read_survey
from narriva.surveys.reading import understand
from narriva.surveys.splits import GENERATION, split
from tests.surveys.exports import (
    AGREEMENT,
    excluded,
    field,
    item,
    pew,
    privacy_export,
    qsf,
    qualtrics,
    questions,
    saved,
)


def rows_of(name):
    with Path(name).open(newline="") as file:
        return list(csv.reader(file))


def test_a_qualtrics_export_drops_only_previews_and_refusals_and_says_so():
    report = narriva.inspect(privacy_export())
    assert report["respondents"] == 38
    assert report["dropped_rows"] == {"a preview or a test": 1, 'refused consent in "Q1"': 1}
    assert report["flagged"] == {"failed an attention check": 3}
    by_id = questions("export.csv")
    assert by_id["Q2_1"]["options"] == AGREEMENT
    assert by_id["Q2_1"]["stem"] == "How far do you agree?"
    assert by_id["Q4"]["follows"] == ["Q3"]
    assert [name for name, question in by_id.items() if not question["in_personas"]] == ["Q2_9", "Q6"]
    assert len(by_id) + len(report["excluded"]) == len(rows_of("export.csv")[0])


@pytest.mark.parametrize("way", ["workbook", "semicolons", "utf-16 tabs", "title", "no import ids", "data frame"])
def test_an_export_saved_another_way_reads_the_same(way):
    clean, rows = read_survey(privacy_export()), rows_of("export.csv")
    source = "other.xlsx" if way == "workbook" else "other.csv"
    if way == "workbook":
        pd.DataFrame(rows[:2] + rows[3:]).to_excel(source, header=False, index=False)
    elif way == "data frame":
        source = pd.read_csv("export.csv")
    elif way in ("title", "no import ids"):
        saved([["Our study"], [], *rows, [""] * 5] if way == "title" else rows[:2] + rows[3:], source)
    else:
        separator, encoding = (";", "cp1252") if way == "semicolons" else ("\t", "utf-16")
        pd.DataFrame(rows).to_csv(source, sep=separator, encoding=encoding, header=False, index=False)
    assert read_survey(source).fingerprint == clean.fingerprint


def test_a_follow_up_is_hidden_with_its_gate_and_a_screener_never():
    survey = read_survey(privacy_export())
    places = [place for place, question in enumerate(survey.questions) if question.id in ("Q3", "Q4")]
    roles = split(survey).roles[:, places]
    assert (roles[:, 0] == roles[:, 1]).all()
    assert (roles != GENERATION).any()

    rng, online = np.random.default_rng(0), ["Yes", "No"] * 30

    def answer_if_online(is_online):
        answer = rng.choice(AGREEMENT)
        return answer if is_online == "Yes" else ""

    asked = {f"Trust site {n}?": [answer_if_online(is_online) for is_online in online] for n in range(12)}
    survey = read_survey(pd.DataFrame({"Are you online?": online, **asked}))
    assert (split(survey).roles[:, 0] == GENERATION).all()
    assert (split(survey).roles[::2] != GENERATION).sum(axis=1).tolist() == [2] * 30


def test_codes_get_their_labels_piped_text_and_scenario_from_the_qsf():
    multiple = item(4, "Which apps?", options=["Maps", "Mail, calendar", "Chat"], Selector="MAVR")
    blocks = {
        "A": [item(10, "<b>Your</b> boss asks.", "DB")],
        "B": [item(11, "Your doctor asks.", "DB")],
        "main": [
            item(1, "Share ${e://Field/data}?", options=["Yes", "Not sure", "No"], RecodeValues={"1": "5", "3": "0"}),
            item(2, "Why, ${e://Field/FirstName}?", options=["Habit", "Trust"]),
        ],
        "loop": [item(3, "Is ${lm://Field/1} safe?", options=["Yes", "No"])],
        "end": [multiple, item(5, "How worried?", "Slider", ["Ads"], Configuration={"CSSliderMax": 100})],
    }
    groups = [{"Type": "Group", "Flow": [field(arm=arm), arm]} for arm in "AB"]
    flow = [
        {"Type": "BlockRandomizer", "SubSet": 1, "Flow": parts}
        for parts in ([field(data="DNA"), field(data="age")], groups)
    ]
    loop = {"Looping": "Static", "LoopingOptions": {"Static": {"1": {"1": "Wi-Fi"}, "2": {"1": "NFC"}}}}
    qsf(blocks, [*flow, "main", "loop", "end"], options={"loop": loop})
    qualtrics(
        [
            ("Q1", "Share [Field-data]?", "QID1", ["5", "0", "2", "5"] * 5),
            ("Q2", "Why, [Field-FirstName]?", "QID2", ["1", "2"] * 10),
            *((f"{n}_Q3", "Is [Field-1] safe?", f"{n}_QID3", ["1", "2"] * 10) for n in (1, 2)),
            ("Q4", "Which apps?", "QID4", ["1,2", "2", "3", "-99"] * 5),
            ("Q5_1", "How worried? - Ads", "QID5_1", range(20)),
            ("data", "data", "data", ["DNA", "age"] * 10),
            ("arm", "arm", "arm", ["A", "A", "B", "B"] * 5),
            ("FirstName", "FirstName", "FirstName", [f"Name{n}" for n in range(20)]),
        ]
    )
    by_id = questions("export.csv")
    assert (by_id["Q1"]["options"], by_id["Q1"]["counts"]) == (["Yes", "No", "Not sure"], [10, 5, 5])
    assert [by_id[name]["text"] for name in ("1_Q3", "2_Q3")] == ["Is Wi-Fi safe?", "Is NFC safe?"]
    assert (by_id["Q4"]["options"], by_id["Q4"]["counts"]) == (["Maps", "Mail, calendar", "Chat"], [5, 10, 5])
    assert dict(zip(by_id["Q5_1"]["options"], by_id["Q5_1"]["counts"], strict=True)) == {
        "0 to 19": 20, "20 to 39": 0, "40 to 59": 0, "60 to 79": 0, "80 to 100": 0,
    }  # fmt: skip
    assert "FirstName" in excluded("export.csv")["Q2"]
    survey = read_survey("export.csv")
    first, third = survey.history("R1")[0].question, survey.history("R4")[0].question
    assert (first.text, dict(first.context)) == ("Share DNA?", {"data": "DNA", "scenario": "Your boss asks."})
    assert (third.text, dict(third.context)) == ("Share age?", {"data": "age", "scenario": "Your doctor asks."})


def test_another_survey_s_qsf_is_never_applied():
    qsf({"A": [item(1, "Other?", options=["Up", "Down"], DataExportTag="Mood")]}, ["A"])
    qualtrics([("Q1", "Share?", "QID1", [1, 2, 1, 2])])
    assert questions("export.csv")["Q1"]["options"] == ["1", "2"]
    assert "QSF" in narriva.inspect("export.csv")["notes"][0]
    assert "survey.qsf was not used" in understand("export.csv").doubts[0].reason
    with pytest.raises(NarrivaError, match="another survey's questionnaire"):
        narriva.inspect("export.csv", qsf="survey.qsf")


def test_a_loop_is_resolved_from_the_header_alone():
    qualtrics(
        [
            (f"{n}_Q1", f"{app} - Trust [Field-1]?", f"{n}_QID1", ["Yes", "No"] * 3)
            for n, app in ((1, "Maps"), (2, "Mail"))
        ]
    )
    assert [question["text"] for question in questions("export.csv").values()] == ["Trust Maps?", "Trust Mail?"]


def test_a_pew_file_opens_unaided():
    report = narriva.inspect(pew())
    by_id = questions("ATP W49.sav")
    assert (report["id"], report["weight"], report["respondents"]) == ("QKEY", "WEIGHT_W49", 200)
    assert list(by_id) == ["CONCERNCO_W49", "SHARE1_W49", "CTRLa_W49", "CTRLb_W49", "F_AGECAT", "F_PARTYSUM_FINAL"]
    concern = by_id["CONCERNCO_W49"]
    assert concern["text"] == "How concerned are you about how companies use data?"
    assert (concern["options"][-1], concern["counts"][-1], concern["ordered"]) == ("Not at all concerned", 0, True)
    assert by_id["SHARE1_W49"]["options"] == ["Acceptable", "Unacceptable", "Not sure"]
    assert by_id["CTRLa_W49"]["text"] != by_id["CTRLb_W49"]["text"]
    assert "CTRLa_W49, CTRLb_W49 may be cut off" in report["notes"][0]
    assert by_id["F_PARTYSUM_FINAL"]["sensitive"] == "politics"
    survey = read_survey("ATP W49.sav")
    assert (survey.respondents[0], len(survey.questions)) == ("100260", 4)
    assert not survey.questions[0].context
    assert set(survey.attributes["F_AGECAT"]) == {"18-29", "30-49", ""}


def test_surveymonkey_ticks_and_ranks_stay_together():
    rng = np.random.default_rng(0)
    headers = [
        ["Respondent ID", "Email Address", "Which do you use?", "", "", "Rank these", "", "", "Why?"],
        ["", "", "Maps", "Mail", "Other (please specify)", "Price", "Speed", "Privacy", "Open-Ended Response"],
    ]
    rows = [[n, f"{n}@x.org", "Maps" * (n % 2), "Mail" * (n < 6), "", *rng.permutation(3) + 1, "No"] for n in range(10)]
    survey = read_survey(saved(headers + rows))
    assert [(q.item, q.bundle[:4]) for q in survey.questions] == [
        ("Maps", "Whic"), ("Mail", "Whic"), ("Price", "Rank"), ("Speed", "Rank"), ("Privacy", "Rank"),
    ]  # fmt: skip
    assert survey.answers[:, 0].tolist() == [1, 0, 1, 0, 1, 0, -1, 0, -1, 0]


def test_google_forms_ticks_are_split_and_write_ins_pooled():
    ticks = ["Maps, Bank, insurance or loans", "Maps", "Bank, insurance or loans", "Maps, Chat", "Chat"] * 6
    browsers = [*["Firefox", "Safari"] * 14, "My own fork at Acme Ltd", "Lynx on my aunt's PC"]
    rows = zip([f"1/{n + 1}/2030 10:00:00" for n in range(30)], ticks, browsers, strict=True)
    by_id = questions(saved([["Timestamp", "Apps", "Browser"], *rows]))
    assert (by_id["Apps"]["options"], by_id["Apps"]["counts"]) == (
        ["Bank, insurance or loans", "Chat", "Maps"],
        [12, 12, 18],
    )
    assert by_id["Browser"]["options"] == ["Firefox", "Safari", "Other (rare or written in)"]


def test_parquet_keeps_a_declared_order():
    sizes = pd.Categorical(["Tall", "Venti", "Grande", "Tall"], ["Tall", "Grande", "Venti"], ordered=True)
    pd.DataFrame({"id": list("abcd"), "Which size?": sizes}).set_index("id").to_parquet("survey.parquet")
    survey = read_survey("survey.parquet")
    assert (survey.respondents[0], survey.questions[0].options) == ("a", ("Tall", "Grande", "Venti"))


@pytest.mark.parametrize("name", ["a.xlsx", "a.sav", "a.dta", "a.parquet", "a.csv", "a.zip", "a.qsf"])
@pytest.mark.parametrize("data", [b"", b"\x89PNG\r\n\x1a\n\x00\x00" * 50])
def test_a_damaged_or_empty_file_gets_one_line(name, data):
    Path(name).write_bytes(data)
    with pytest.raises(NarrivaError, match=rf"\A{name}[^\n]*\Z"):
        narriva.inspect(name)


@pytest.mark.parametrize("size", [20_001, 200_000])
def test_a_cell_past_the_limit_is_refused(size):
    with pytest.raises(NarrivaError, match="limit"):
        narriva.inspect(saved([["id", "Why?"], [1, "x" * size], [2, "No"]]))

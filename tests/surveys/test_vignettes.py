from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.errors import NarrivaError
from narriva.metrics.cases import Cases
from narriva.metrics.sliders import slider_scores
from narriva.panels.sharing import share
from narriva.surveys.question import Known, Question
from narriva.surveys.reading import read_survey, understand
from narriva.surveys.splits import split

TEXT = "How fair is this? (0 to 100)"
LEVELS = {"data": ["steps", "photos", "calls"], "recipient": ["a bank", "a friend"], "told": ["openly", "in secret"]}
BINS = ("0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 100")


def long_table(people=20, each=6):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"respondent": np.repeat([f"p{n}" for n in range(people)], each), "question": TEXT})
    for name, levels in LEVELS.items():
        table[name] = rng.choice(levels, len(table))
    return table.assign(answer=rng.integers(0, 25, len(table)) + 24 * (table.recipient == "a friend"))


def wide_table():
    table = long_table().drop(columns="question").rename(columns={"answer": "rating"})
    wide = table.assign(slot=table.groupby("respondent").cumcount() + 1).pivot(index="respondent", columns="slot")
    return wide.set_axis([f"{name}_{slot}" for name, slot in wide.columns], axis=1).reset_index()


def scenario_rows():
    rows = [
        (f"R_{n}", place, 1 + (n + k) % 5, 1 + n * k % 4, 20 + n)
        for n in range(12)
        for k, place in enumerate(["shop", "park", "bank"])
    ]
    return pd.DataFrame(rows, columns=["ResponseId", "scenario", "Is it fair?", "Is it useful?", "age"])


def codebook(text):
    Path("book.yaml").write_text(text)
    return "book.yaml"


def ratings(survey):
    numbers = survey.numbers
    return sorted(
        (survey.respondents[row], *dict(survey.questions[column].context).values(), value)
        for row, column, value in zip(numbers.rows, numbers.columns, numbers.values, strict=True)
    )


def expected(table):
    return sorted(table.drop(columns="question").itertuples(index=False, name=None))


def test_a_long_rating_keeps_every_answer_on_the_scale_that_its_wording_states():
    table = long_table()
    survey = read_survey(table)
    assert {question.options for question in survey.questions} == {BINS}
    assert ratings(survey) == expected(table)
    assert (survey.answers[survey.numbers.rows, survey.numbers.columns] == survey.numbers.values // 20).all()


def test_wide_factors_are_the_context_of_their_own_rating():
    assert ratings(read_survey(wide_table())) == expected(long_table())


def test_a_second_draw_is_another_question_in_the_same_bundle_and_the_first_is_found():
    questions = read_survey(long_table()).questions
    context = next(question.context for question in questions if question.bundle)
    first, second, *_ = [question for question in questions if question.context == context]
    assert first.id != second.id
    assert first.bundle == second.bundle
    assert Known(questions).find(Question(TEXT, BINS, context)) == questions.index(first)


@pytest.mark.parametrize("table", [long_table, wide_table])
def test_inspect_and_the_codebook_show_one_rating(table):
    [rating] = narriva.inspect(table(), write_codebook="book.yaml").questions
    assert {name: set(levels) for name, levels in rating["factors"].items()} == {n: set(v) for n, v in LEVELS.items()}
    assert sum(rating["counts"]) == 120
    assert read_survey(table(), codebook="book.yaml").fingerprint == read_survey(table()).fingerprint


@pytest.mark.parametrize("column", ["respondent", "question", "data", "region"])
@pytest.mark.parametrize("row", [0, 7])
def test_letter_case_in_one_cell_of_a_long_table_changes_nothing(column, row):
    table = long_table().assign(region=np.repeat(["north", "south"], 60))
    changed = table.copy()
    changed.loc[row, column] = table.loc[row, column].upper()
    survey = read_survey(changed)
    assert survey.fingerprint == read_survey(table).fingerprint
    assert set(survey.attributes["region"]) == {"north", "south"}


def test_ids_that_differ_in_case_and_answer_the_same_question_are_two_people():
    rows = [("ab", "Share?", "Yes"), ("ab", "Sell?", "No"), ("AB", "Share?", "No")]
    assert read_survey(pd.DataFrame(rows, columns=["respondent", "question", "answer"])).respondents == ("ab", "AB")


def test_the_position_of_a_vignette_is_no_factor():
    table = long_table()
    assert ratings(read_survey(table.assign(trial=np.tile(range(6), 20)))) == expected(table)


def test_vignettes_that_are_written_out_share_one_scale():
    table = long_table()[["respondent", "answer"]].assign(question=[f"Is flow {n % 50} fair?" for n in range(120)])
    survey = read_survey(table)
    assert len({question.options for question in survey.questions}) == 1
    assert {question.text for question in survey.questions} == set(table.question)
    assert len(survey.numbers) == 120


def test_a_row_for_each_person_and_scenario_is_one_person():
    survey = read_survey(scenario_rows())
    assert survey.identities == tuple(f"id R_{n}" for n in range(12))
    assert len(survey.questions) == 6
    answers = {(a.question.text, a.question.scenario): a.label for a in survey.history("R_1")}
    assert answers["Is it fair?", "bank"] == "4"
    assert list(survey.attributes) == ["age"]


def test_ratings_go_with_a_person_who_is_dropped():
    table = wide_table().assign(arm=["a", "b"] * 10)
    survey = read_survey(table, codebook=codebook("keep_rows: {arm: [b]}"))
    kept = set(table.respondent[table.arm == "b"])
    assert ratings(survey) == [row for row in expected(long_table()) if row[0] in kept]


def test_an_id_that_is_repeated_without_scenarios_stops_until_a_codebook_settles_it():
    table = scenario_rows().iloc[[0, 1, 3, 6, 9, 12]].drop(columns="scenario")
    [doubt] = [doubt for doubt in understand(table).doubts if doubt.stops]
    assert doubt.column == "ResponseId"
    settled = understand(table, codebook=codebook(doubt.codebook))
    assert len(settled.respondents) == 6
    assert not any(doubt.stops for doubt in settled.doubts)


def test_coded_factors_are_doubted_and_a_pattern_settles_them():
    table = wide_table().replace({"openly": "1", "in secret": "2"})
    [doubt] = [doubt for doubt in understand(table).doubts if doubt.stops]
    assert "told_*" in doubt.reason
    book = codebook("layout: {ratings: [rating_*], factors: [data_*, recipient_*, told_*]}")
    assert not any(doubt.stops for doubt in understand(table, codebook=book).doubts)
    assert {dict(question.context)["told"] for question in read_survey(table, codebook=book).questions} == {"1", "2"}


def test_numbered_grids_are_no_vignettes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({f"{name}_{n}": rng.integers(1, 6, 30) for name in ("trust", "data") for n in (1, 2, 3)})
    assert [question.id for question in read_survey(table).questions] == list(table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layout: {ratings: [mark_*], factors: [data_*]}", "matches no column"),
        ("layout: {ratings: [rating_*], factors: [date_*]}", '"date_1", which the file lacks'),
        ("layout: {rating: [rating_*]}", 'unknown name "rating"'),
        ("columns: {rating: {use: weight}}", "rating of vignettes"),
        ("keep_rows: {rating: [0 to 9]}", "rating of vignettes"),
    ],
)
def test_a_codebook_that_does_not_fit_names_the_cause(text, message):
    with pytest.raises(NarrivaError, match=message):
        read_survey(wide_table(), codebook=codebook(text))


def test_a_codebook_may_describe_single_vignettes():
    table = scenario_rows().set_axis(["respondent", "scenario", "answer", "x", "age"], axis=1)
    table = table.drop(columns="x").assign(question="Fair?")
    survey = read_survey(table, codebook=codebook("columns: {'Fair?.1': {use: excluded}}"))
    assert [question.scenario for question in survey.questions] == ["shop", "bank"]


def test_what_one_person_typed_for_every_vignette_is_no_option():
    table = long_table().assign(answer=["Ask Plantson"] * 6 + ["Keep it", "Drop it"] * 57)
    assert "Plantson" not in str(read_survey(table).questions)


def test_slider_scores_use_the_generation_answers_for_the_value_of_a_bin():
    parts = split(read_survey(long_table()))
    assert len(parts.generation.numbers) == (parts.generation.answers >= 0).sum() < 120
    cases = Cases.of(parts.evaluation)
    arms = {"right": cases.indicators(cases.choices), "flat": np.full(len(cases.cells), 0.2)}
    [scores] = slider_scores(cases, arms, parts.generation, seed=0)
    known, real = pd.Series(parts.generation.numbers.values), parts.evaluation.numbers.values
    predicted = known.groupby(known // 20).mean()[real // 20]
    assert scores["mean"] == pytest.approx(real.mean())
    assert scores["arms"]["right"]["mean"] == pytest.approx(predicted.mean())
    assert scores["arms"]["right"]["correlation"] == pytest.approx(np.corrcoef(predicted, real)[0, 1])
    assert scores["arms"]["flat"]["correlation"] is None


@pytest.mark.slow
def test_a_panel_stores_numbers_reports_on_them_and_neither_shares_nor_remembers_them():
    panel = narriva.compile(long_table(), "panel")
    assert ratings(narriva.open_panel("panel").split.survey) == expected(long_table())
    assert narriva.evaluate(panel).sliders[0]["arms"]["persona"]["correlation"] > 0.3
    assert not len(share(panel, Path("copy")).split.survey.numbers)
    narriva.forget("panel", "p3")
    narriva.compile(long_table(), "panel")
    assert ratings(narriva.open_panel("panel").split.survey) == [
        row for row in expected(long_table()) if row[0] != "p3"
    ]


def test_a_conjoint_keeps_the_profile_as_context_and_drops_the_counter():
    table = long_table(60).drop(columns=["question", "answer"])
    table = table.assign(age=np.random.default_rng(1).permutation([30, 60] * 180), n=np.tile(range(6), 60))
    export = understand(table.assign(chosen=["Yes", "No"] * 180, condition=np.repeat(["gain", "loss"], 180)))
    assert export.layout.ratings == ("chosen",)
    assert set(export.layout.factors) == {*LEVELS, "age", "condition"}


def test_levels_in_the_names_of_columns_are_factors():
    names = [f"pick_cost{a}_delay{b}_seen{c}" for a in range(3) for b in range(4) for c in range(2)]
    survey = read_survey(pd.DataFrame([{name: "Van", names[n - 1]: "Bike"} for n, name in enumerate(names)]))
    answers = {answer.question.context: answer.label for answer in survey.history("R2")}
    assert answers == {
        (("cost", "0"), ("delay", "0"), ("seen", "0")): "Bike",
        (("cost", "0"), ("delay", "0"), ("seen", "1")): "Van",
    }


def test_rows_of_wordings_between_the_answers_are_no_respondents():
    rows = []
    for n in range(12):
        rows += [("Do you shop?", "Do you bank?", f"Firm {n % 2} sells it. Is that fair?"), ("Yes", "No", n % 3)]
    survey = read_survey(pd.DataFrame(rows, columns=["a", "b", "c"]))
    assert len(survey.respondents) == 12
    [answer] = survey.history("R6")
    assert (answer.question.scenario, answer.label) == ("Firm 1 sells it. Is that fair?", "2")

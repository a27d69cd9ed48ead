import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.metrics.correction import correct
from narriva.pilots.questionnaire import read_questionnaire
from tests.commands import run
from tests.surveys.exports import field, item, qsf
from tests.tables import OPTIONS, small_table

TABLE = small_table(120, seed=5)
NUMBER = TABLE["respondent"].str[-3:].astype(int)
TABLE = TABLE.assign(
    weight=1.0 + 3 * (NUMBER % 2), side=np.select([NUMBER <= 4, NUMBER % 2 == 0], ["Tiny", "Even"], "Odd")
)
HIDDEN = TABLE["question"].isin(TABLE["question"].drop_duplicates().sample(12, random_state=0))
ASKS = TABLE[HIDDEN].drop_duplicates("question")[["question", "options", "data", "recipient", "purpose"]]


@pytest.fixture(scope="module")
def source(tmp_path_factory, tracking_store):
    return narriva.compile(
        TABLE[~HIDDEN], tmp_path_factory.mktemp("pilot") / "panel", holdout="none", candidates=1, iterations=1
    )


def real_shares(question):
    own = TABLE[TABLE["question"] == question["text"]]
    return (own.groupby("answer")["weight"].sum() / own["weight"].sum()).reindex(OPTIONS, fill_value=0).to_numpy()


@pytest.mark.slow
def test_intervals_cover_the_real_shares_of_hidden_questions_and_subgroups_add_up(source):
    found = narriva.simulate(source, ASKS, by="side")["questions"]
    real, low, high = (
        np.array([get(own) for own in found]) for get in (real_shares, lambda q: q["low"], lambda q: q["high"])
    )
    assert ((low <= real) & (real <= high)).mean() >= 0.9
    assert 0.1 < (high - low).mean() < 0.4
    first = found[0]
    assert (first["base"], round(first["effective_base"])) == (120, 88)
    groups = {own["group"]: own for own in first["subgroups"]}
    assert {name: own["base"] for name, own in groups.items()} == {"Odd": 58, "Even": 58}
    assert 0.8 * np.array(groups["Odd"]["shares"]) + 0.2 * np.array(groups["Even"]["shares"]) == pytest.approx(
        first["shares"], abs=0.02
    )


@pytest.mark.slow
def test_an_unrelated_question_gets_no_shares_and_a_reason(source):
    pd.DataFrame({"question": ["Is pineapple good on pizza?"], "options": "|".join(OPTIONS)}).to_csv(
        "q.csv", index=False
    )
    [found] = json.loads(run("simulate", source.path, "q.csv", "--json").stdout)["questions"]
    assert found["shares"] is found["low"] is None
    assert "worded like" in found["reason"]
    assert "--question-lm" in found["reason"]


@pytest.mark.slow
def test_an_estimate_from_words_says_what_it_rests_on(source):
    known = TABLE[~HIDDEN]["question"].iloc[0]
    asks = pd.DataFrame({"question": [known.replace(" use ", " never use ")], "options": "|".join(OPTIONS)})
    [question] = narriva.simulate(source, asks).questions
    assert not question["asked"]
    assert known in question["basis"]
    assert "the opposite" in question["reason"]


@pytest.mark.slow
def test_a_question_that_was_asked_has_its_real_shares_and_no_total_gives_a_small_group_away(source):
    asks = TABLE[~HIDDEN].head(1)[["question"]].assign(options="|".join(reversed(OPTIONS)))
    [question] = narriva.simulate(source, asks, by="side", limit=5).questions
    assert question["asked"]
    assert question["base"] == (TABLE["question"] == question["text"]).sum()
    assert question["shares"] == pytest.approx(real_shares(question)[::-1])
    [group] = question["subgroups"]
    answers = TABLE[(TABLE["question"] == question["text"]) & (TABLE["side"] == group["group"])]["answer"]
    assert group["shares"] == pytest.approx([(answers == option).mean() for option in question["options"]])


@pytest.mark.slow
def test_a_limit_draws_a_random_sample_that_a_higher_one_extends():
    table = small_table(40)
    few = set(narriva.compile(table, "few", limit=5).personas())
    more = set(narriva.compile(table, "more", limit=10).personas())
    assert few < more != set(table["respondent"].unique()[:10])


@pytest.mark.slow
def test_wordings_are_compared_and_made_up_responses_say_so(source):
    entries = [
        {
            "question": f"May {who} use your photos to show adverts today?",
            "options": OPTIONS,
            "compare": "who",
            "context": {"recipient": who},
        }
        for who in ("your doctor", "your employer")
    ]
    Path("q.yaml").write_text(json.dumps(entries))
    found = narriva.simulate(source, "q.yaml", "pilot", synthetic=True)
    [contrast], (first, second) = found["contrasts"], found["questions"]
    assert contrast["difference"] == pytest.approx(np.subtract(second["shares"], first["shares"]))
    responses = pd.read_csv("pilot/synthetic-responses.csv")
    assert len(responses) == 240
    assert responses["synthetic"].str.contains("no person").all()
    assert all(Path(own).stat().st_size for own in found["files"])


def test_a_qsf_gives_each_wording_that_its_flow_can_show():
    blocks = {"A": [item(1, "Share ${e://Field/data}?", options=["Yes", "No"]), item(2, "Why?", "TE")]}
    found = read_questionnaire(
        qsf(blocks, [{"Type": "BlockRandomizer", "SubSet": 1, "Flow": [field(data="DNA"), field(data="age")]}, "A"])
    )
    assert [(q.text, q.context) for q in found.questions] == [
        (f"Share {own}?", (("data", own),)) for own in ("DNA", "age")
    ]
    assert found.questions[0].scenario == found.questions[1].scenario != ""
    assert list(found.left_out) == ["Q2"]


def test_a_real_qsf_gives_its_six_scenarios_side_by_side(shared):
    questions = read_questionnaire(shared / "data/twin2k_privacy/survey.qsf").questions
    assert (len(questions), len({q.context for q in questions if q.scenario})) == (10, 6)


@pytest.mark.parametrize(
    "text", ["[]", "- {question: A}", "- {question: A, option: [x, y]}", "- {question: A, options: [x]}", "a: ["]
)
def test_a_bad_questionnaire_is_refused(text):
    Path("q.yaml").write_text(text)
    with pytest.raises(NarrivaError, match=r"q\.yaml"):
        read_questionnaire("q.yaml")


def test_a_follow_up_is_drawn_once_and_only_its_answers_correct_the_frozen_predictions(source):
    narriva.simulate(source, ASKS.head(3), "pilot", follow_up_size=50)
    with pytest.raises(NarrivaError, match="must stay as it was drawn"):
        narriva.simulate(source, ASKS.head(3), "pilot", follow_up_size=50)
    with pytest.raises(NarrivaError, match="is empty"):
        narriva.correct("pilot")
    sheet = (
        pd.read_csv("pilot/follow-up.csv")
        .drop(columns="answer")
        .merge(TABLE[["respondent", "question", "answer"]], how="left")
    )
    assert sheet["respondent"].nunique() == 50
    found = narriva.correct("pilot", sheet)["questions"]
    assert sum(own["worth"] for own in found) > sum(own["effective_base"] for own in found)
    assert all(abs(real_shares(own) - own["shares"]).max() < 0.2 for own in found)
    with pytest.raises(NarrivaError, match="was not drawn"):
        narriva.correct("pilot", sheet.assign(respondent=min(set(TABLE["respondent"]) - set(sheet["respondent"]))))


def drawn(rng, size, signal=1.0):
    chances = rng.dirichlet([0.6, 0.3, 0.3], size)
    chosen = np.eye(3)[(chances / rng.exponential(size=chances.shape)).argmax(axis=1)]
    return chosen, signal * chances + (1 - signal) * rng.dirichlet([0.2, 0.2, 2], size)


@pytest.mark.slow
def test_the_correction_agrees_with_ppi_python():
    from ppi_py import ppi_mean_pointestimate

    rng = np.random.default_rng(0)
    (chosen, predicted), others = drawn(rng, 200), drawn(rng, 2000)[1]
    plain = correct(chosen, predicted, np.ones(200), others, np.ones(2000))
    assert plain.shares == pytest.approx(ppi_mean_pointestimate(chosen, predicted, others), abs=1e-3)
    few, many = rng.gamma(2, size=200), rng.gamma(2, size=2000)
    weighted = correct(chosen, predicted, few, others, many)
    assert weighted.shares == pytest.approx(
        ppi_mean_pointestimate(chosen, predicted, others, weighted.trust, w=few, w_unlabeled=many)
    )


@pytest.mark.parametrize(("signal", "most_error"), [(1, 0.85), (0, 1.02)])
def test_the_correction_covers_and_useless_predictions_do_next_to_no_harm(signal, most_error):
    rng, truth = np.random.default_rng(0), np.array([0.5, 0.25, 0.25])
    found = [
        correct(*drawn(rng, 50, signal), rng.gamma(4, size=50), drawn(rng, 800, signal)[1], np.ones(800))
        for _ in range(400)
    ]
    assert np.mean([(own.low <= truth) & (truth <= own.high) for own in found]) > 0.93
    assert np.mean([abs(own.shares - truth) for own in found]) < most_error * np.mean(
        [abs(own.alone - truth) for own in found]
    )

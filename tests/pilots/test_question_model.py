"""The question model's plumbing, against a scripted server."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.embedded.informed import QuestionEstimate, inform
from narriva.errors import CallFailed, NarrivaError, Pending
from narriva.evaluation.panel import replay
from narriva.storage.results import ESTIMATE, EVERYBODY
from narriva.surveys.option_order import reordered, with_order
from narriva.surveys.question import Question
from narriva.surveys.reading import read_survey
from tests.scripted import Server, arbitrary
from tests.tables import chances, mixed_table, small_table

pytestmark = pytest.mark.slow
ANCHOR = "Have you ever complained about selling purchase records?"
SENSITIVE, RARE = "Have you been diagnosed with depression?", "Do you own a smart doorbell?"
USE, BAN = "Is it fine to use drones?", "Is it fine to ban drones?"
ASKS = pd.DataFrame({"question": [USE, BAN], "options": "Yes|No", "compare": "drones"})


def survey():
    table = mixed_table(90)
    anchor = table[table["question"] == ANCHOR]
    table = pd.concat([table, anchor.assign(question=SENSITIVE), anchor.head(40).assign(question=RARE)])
    side = table["respondent"].map(anchor.set_index("respondent")["answer"])
    return table.assign(respondent="person-" + table["respondent"], side=side + "-sayers")


def estimate(request):
    """Four in five choose the first option, as those do who complained. A ban is the reverse."""
    if not request.tag("known"):
        return arbitrary(request)
    anchor = re.search(r"(K\d+)\. (Have you ever complained about )?selling purchase records\?", request.tag("known"))
    replies = {}
    for number, (text, options) in request.questions.items():
        shares, sign = [80, *(20 // (len(options) - 1) for _ in options[1:])], -1 if " ban " in f" {text}" else 1
        replies[number] = {"shares": shares[::sign], "links": [{"to": anchor[1], "r": 0.7 * sign}] if anchor else []}
    return json.dumps(replies)


@pytest.fixture(scope="module")
def original(tmp_path_factory, tracking_store):
    return narriva.compile(survey(), tmp_path_factory.mktemp("informed") / "panel", holdout="none", iterations=1)


@pytest.fixture
def panel(original):
    return narriva.open_panel(shutil.copytree(original.path, "copy"))


@pytest.fixture
def server():
    with Server(estimate) as running:
        yield running


@pytest.fixture
def options(server):
    return {"question_lm": "openai/gpt-4o-mini", "api_base": server.url, "max_cost": 1}


def test_a_pilot_takes_three_calls_once_and_shows_nobody(panel, server, options):
    assert narriva.estimate_simulation(panel, ASKS, **options).calls == 3
    assert not server.requests
    simulation = narriva.simulate(panel, ASKS, by="side", **options)
    use, ban = simulation.questions
    assert (use["shares"][0], ban["shares"][0]) == pytest.approx((0.8, 0.2), abs=0.01)
    assert use["basis"] == [ANCHOR]
    yes = [{group["group"]: group["shares"][0] for group in question["subgroups"]} for question in (use, ban)]
    assert yes[0]["Yes-sayers"] > yes[0]["No-sayers"] + 0.1
    assert yes[1]["Yes-sayers"] < yes[1]["No-sayers"] - 0.1

    assert narriva.simulate(panel, ASKS, by="side", **options).questions == simulation.questions
    narriva.predict(panel, ASKS.drop(columns="compare").tail(1).assign(respondent="person-R1"), **options)
    assert len(server.requests) == 3
    for request in server.requests:
        assert not re.search("person-|sayers|<persona>|=> [A-Z]", request.prompt)
        assert not re.search(r"(depression|doorbell)\?.*=>", request.prompt)
    assert re.search(r"doorbell\?\n", server.requests[0].prompt)
    assert re.search(r"purchase records\? => \d+/\d+", server.requests[0].prompt)


def test_the_audit_hides_whole_grids_and_is_not_that_of_the_engine_alone(panel, server, options):
    narriva.simulate(panel, pd.DataFrame({"question": [ANCHOR.replace("ever", "never")], "options": "Yes|No"}))
    narriva.simulate(panel, ASKS, **options)
    _, *folds = server.requests
    assert len(folds) == 2
    for fold in folds:
        for text, _ in fold.questions.values():
            assert text.endswith("?") or " ".join(text.split()[:4]) not in fold.tag("known")


def test_all_of_a_pilot_s_batch_files_are_written_in_one_round(panel):
    with pytest.raises(Pending):
        narriva.simulate(panel, ASKS, question_lm="openai/gpt-4o-mini", batch="batch", max_cost=1)
    lines = {path.stem[4:]: len(path.read_text().splitlines()) for path in Path("batch").iterdir()}
    assert lines == {"questions": 1, "audit-questions-1": 1, "audit-questions-2": 1}


def test_a_reversed_estimate_reverses_each_persona_s_prediction(panel, options):
    asks = pd.DataFrame({"respondent": list(panel.personas())}).merge(ASKS.drop(columns="compare"), how="cross")
    use, ban = chances(narriva.predict(panel, asks, **options))[:, 0].reshape(-1, 2).T
    assert use.std() > 0.05
    assert use == pytest.approx(1 - ban, abs=0.01)


def test_bad_links_are_dropped_and_bad_shares_are_a_failure(panel, server, options):
    asks = pd.DataFrame({"respondent": list(panel.personas()), "question": USE, "options": "Yes|No"})
    links = [{"to": "K999", "r": 0.8}, {"to": "K1", "r": 7}, {"to": "K2", "r": "high"}, "K3"]
    server.script = lambda _: json.dumps({"1": {"shares": [70, 30], "links": links}})
    assert np.allclose(chances(narriva.predict(panel, asks, **options)), [0.7, 0.3], atol=1e-3)
    server.script = lambda _: json.dumps({"1": {"shares": [70, 20, 10], "links": []}})
    with pytest.raises(CallFailed, match="malformed"):
        narriva.predict(panel, asks.assign(question=BAN), **options)


def test_a_report_replays_the_last_evaluation_without_a_call(server, options):
    panel = narriva.compile(survey(), holdout="questions", iterations=1)
    informed = narriva.evaluate(panel, **options)
    page = narriva.report(panel, "report.html").read_text()
    assert len(server.requests) == 1
    assert "gpt-4o-mini" in page
    assert replay(panel)[0].log_loss == informed.log_loss
    assert narriva.evaluate(panel).log_loss == replay(panel)[0].log_loss != informed.log_loss


@pytest.mark.slow
def test_a_model_s_mix_and_its_audit_use_the_estimates_and_the_panel_s_template(server, model):
    panel = narriva.compile(small_table(12), template="pmt", candidates=1, iterations=1, **model)
    instructions = server.of("generate")[0].body["messages"][0]
    server.requests.clear()
    use, ban = narriva.simulate(panel, ASKS, **model).questions
    assert sum(bool(request.tag("known")) for request in server.requests) == 3
    assert use["shares"][0] > ban["shares"][0]
    assert all(request.body["messages"][0] == instructions for request in server.of("generate"))
    assert "threat" in server.of("generate")[0].prompt.lower()


def test_a_model_s_error_is_measured_once_and_within_the_estimate(server, model):
    panel = narriva.compile(small_table(15), candidates=1, iterations=1, **model)
    before, expected = len(server.requests), narriva.estimate_simulation(panel, ASKS, **model).calls
    simulation = narriva.simulate(panel, ASKS, **model)
    assert simulation.hidden_questions > 0
    assert len(server.requests) - before == expected
    assert narriva.simulate(panel, ASKS, **model).questions == simulation.questions
    assert len(server.requests) - before == expected


def test_a_persona_model_that_cannot_estimate_questions_still_pilots(server, model):
    panel = narriva.compile(small_table(12), candidates=1, iterations=1, **model)
    server.script = lambda request: "{}" if request.tag("known") else arbitrary(request)
    with pytest.warns(UserWarning, match="could not estimate"):
        assert narriva.simulate(panel, ASKS, **model).question_lm is None


def test_of_the_studies_only_cross_study_takes_a_question_model(server, options):
    study = narriva.experiment("cross-study", mixed_table(40), iterations=1, **options)
    assert server.requests
    assert study.table["related"].min() == 1
    with pytest.raises(NarrivaError, match="only cross-study"):
        narriva.experiment("in-study", mixed_table(40), **options)


def with_shares(shares):
    """A script that gives these shares for the ban."""

    def script(request):
        replies = json.loads(estimate(request))
        for number, (text, _) in request.questions.items():
            if "ban drones" in text:
                replies[str(number)]["shares"] = shares
        return json.dumps(replies)

    return script


def test_one_bad_estimate_is_asked_again_alone_and_stops_nothing(panel, server, options):
    server.script = with_shares([1, 2, 3])
    use, ban = narriva.simulate(panel, ASKS, **options).questions
    assert use["shares"][0] == pytest.approx(0.8, abs=0.01)
    assert ban["shares"] is None
    assert "failed on this question" in ban["reason"]
    assert [len(request.questions) for request in server.requests[:5]] == [2, 1, 1, 1, 1]
    server.script = estimate
    server.requests.clear()
    assert narriva.simulate(panel, ASKS, **options).questions[1]["shares"][0] == pytest.approx(0.2, abs=0.01)
    assert [len(request.questions) for request in server.requests] == [1]


def test_a_unanimous_estimate_is_not_much_surer_than_an_ordinary_one(panel, server, options):
    server.script = with_shares([0, 100])
    use, ban = narriva.simulate(panel, ASKS, **options).questions
    assert ban["high"][0] - ban["shares"][0] > 0.7 * (use["shares"][0] - use["low"][0])


def test_forgetting_keeps_estimates_unless_a_linked_question_has_gone(panel, server, options):
    narriva.simulate(panel, ASKS, **options)
    lost = {"shares": [0.5, 0.5], "known_links": [(Question.of("Gone?", "Yes|No").to_dict(), 0.5)], "trait_links": []}
    with panel.folder.writing():
        panel.folder.results.put(f"{ESTIMATE}lost", EVERYBODY, lost)
    narriva.forget(panel, "person-R1")
    assert not panel.folder.results.jobs(f"{ESTIMATE}lost")
    assert not panel.folder.results.jobs("audit ")
    assert narriva.simulate(panel.path, ASKS, **options).hidden_questions > 0
    assert len(server.requests) == 3


def test_without_a_model_an_unknown_option_gets_no_estimate_and_punctuation_does_not_matter(panel):
    asks = pd.DataFrame({"question": [ANCHOR, ANCHOR.upper()[:-1]], "options": ["Yes|No|Other", "Yes|No"]})
    other, same = narriva.simulate(panel, asks).questions
    assert other["shares"] is None
    assert 'offers "Other"' in other["reason"]
    assert "asked this with other options" in other["reason"]
    assert same["asked"]


def test_a_panel_with_options_as_they_first_appeared_resumes_and_shows_another_order(server, options):
    browser = "Which browser do you use most?"
    table = mixed_table(60)
    anchor = table[table["question"] == ANCHOR]
    chosen = anchor["answer"].map({"Yes": "Safari", "No": "Chrome"})
    table = pd.concat([table, anchor.assign(question=browser, answer=chosen, options="")])
    read = read_survey(table)
    first_seen = [with_order(each, ["Safari", "Chrome"]) if each.text == browser else each for each in read.questions]
    settings = {"holdout": "none", "iterations": 1}
    stored = narriva.compile(reordered(read, first_seen), "panel", **settings)
    panel = narriva.compile(table, "panel", **settings)
    assert panel.recipe == stored.recipe

    def link_to_safari(request):
        label = re.search(r"(K\d+)\. Which browser", request.tag("known"))[1]
        return json.dumps({"1": {"shares": [50, 50], "links": [{"to": label, "r": -0.8}]}})

    server.script = link_to_safari
    asks = pd.DataFrame({"respondent": anchor["respondent"], "question": USE, "options": "Yes|No"})
    yes = chances(narriva.predict(panel, asks, **options))[:, 0]
    assert "A) Chrome | B) Safari" in server.requests[0].prompt
    assert f"=> {100 * (chosen == 'Chrome').mean():.0f}/" in server.requests[0].prompt.split(browser)[1][:10]
    assert yes[chosen == "Safari"].mean() > yes[chosen == "Chrome"].mean() + 0.1
    assert narriva.compile(table, "panel", recompile=True, **settings).recipe.data == read.fingerprint


def test_links_go_by_the_order_in_which_the_model_saw_the_options(original):
    shown, asked = Question.of("Which drone?", "Ant|Bee|Cod"), Question.of("Which drone?", "Cod|Ant|Bee")
    links = [(next(question for question in original.questions if question.text == ANCHOR), 0.7)]
    estimates = {
        shown: QuestionEstimate([0.5, 0.3, 0.2], links, []),
        asked: QuestionEstimate([0.2, 0.5, 0.3], links, [], shown_places=[2, 0, 1]),
    }
    personas = [persona.statements for persona in original.personas().values()]
    engine = inform(original.engine, estimates, personas, np.ones(len(personas)))
    as_shown, as_asked = engine.predict(personas[0], [shown, asked])
    assert as_asked == pytest.approx(as_shown[[2, 0, 1]])

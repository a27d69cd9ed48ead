"""What a release stored must open, whole, in every later one. A fixture in `formats/` is never made anew."""

import json

import dspy
import pandas as pd
import pytest

import narriva
from narriva.blend import Blend
from narriva.optimizers import PersonaOptimizer
from narriva.personas.persona import Persona
from narriva.programs import PersonaProgram
from narriva.surveys.option_order import in_stored_order, with_order
from narriva.surveys.reading import read_survey
from tests.storage.files import query
from tests.tables import chances


def assert_predicts(panel, predictions, **options):
    expected = pd.DataFrame(predictions)
    predicted = narriva.predict(panel, expected[["respondent", "question", "options"]], **options)
    assert chances(predicted) == pytest.approx(chances(expected), abs=1e-3)


def assert_predicts_much_the_same(panel, predictions):
    """The embedded engine is not the one that made the stored predictions."""
    expected = pd.DataFrame(predictions)
    predicted = narriva.predict(panel, expected[["respondent", "question", "options"]])
    assert abs(chances(predicted) - chances(expected)).mean() < 0.1


def assert_same_rows(table, rows):
    expected = pd.DataFrame(rows)
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False, atol=1e-6)


def assert_same_prediction(prediction, expected):
    assert prediction.probabilities == pytest.approx(expected["probabilities"], abs=1e-3)
    for name in ("answer", "because", "engine"):
        assert prediction[name] == expected[name]


@pytest.mark.slow
def test_an_embedded_panel_keeps_its_personas_edits_rules_and_predictions(embedded_panel):
    assert narriva.export("2/panel").to_dict("records") == embedded_panel["personas"]
    assert_predicts_much_the_same("2/panel", embedded_panel["predictions"])
    assert narriva.evaluate("2/panel").log_loss < embedded_panel["log_loss"] + 0.05


@pytest.mark.parametrize("home", [("2/panel", "synthetic-001"), ("2/person.json", None)])
def test_a_person_keeps_their_recorded_answers_and_their_decision(embedded_panel, home):
    person, expected = narriva.open_person(*home), embedded_panel["person"]
    assert person.persona == expected["persona"]
    assert [answer.label for answer in person.recorded] == ["Deny"]
    decision = person.decide(expected["question"], accuracy=0.8)
    assert (decision.outcome, decision.answer) == ("withhold", expected["answer"])


@pytest.mark.parametrize("home", [("2/panel", "synthetic-001"), ("2/person.json", None)])
@pytest.mark.slow
def test_a_stored_person_decides_by_rules_answers_and_inference(embedded_panel, home):
    person = narriva.open_person(*home)
    unanswered = {"data": "Health records", "recipient": "your employer", "purpose": "show adverts"}
    predicted = person.decide(context=unanswered | {"recipient": "an employer's insurer"}, accuracy=0.5)
    assert (predicted.outcome, predicted.basis) == ("withhold", "inference")
    person.record("", "Allow", context=unanswered)
    reopened = narriva.open_person(*home)
    assert reopened.decide(context=unanswered).outcome == "share"
    assert reopened.decide(options="Yes|No", context=unanswered | {"data": "Calendar"}).basis == "rule"
    assert len(reopened.log) == 3


def test_a_models_panel_keeps_its_personas_blend_and_spending(released):
    panel, expected = narriva.open_panel("model-panel"), released["model-panel"]
    assert narriva.export(panel).to_dict("records") == expected["personas"]
    assert panel.spending() == pytest.approx(expected["spending"] | {"shortened_histories": 0})
    assert panel.blend == Blend(alone=1.0, known=None, new=None)
    assert [name for name, record in panel.records if record.edit] == ["synthetic-001"]


@pytest.mark.parametrize("name", ["synthetic-001", "synthetic-002", "synthetic-003", "newcomer"])
def test_a_person_in_a_models_panel_keeps_their_narrative_statements_rules_and_answers(released, name):
    person, expected = narriva.open_person("model-panel", name), released["model-panel"]["people"][name]
    exported = {row["respondent"]: row["persona"] for row in released["model-panel"]["personas"]}
    persona, without_narrative = Persona.parse(person.persona), Persona.parse(expected["persona"])
    assert persona.narrative == Persona.parse(exported.get(name, "")).narrative
    assert (persona.statements, persona.rules) == (without_narrative.statements, without_narrative.rules)
    recorded = [(answer.question.text, answer.label) for answer in person.recorded]
    assert recorded == [(answer["question"], answer["answer"]) for answer in expected["recorded"]]


@pytest.mark.parametrize("converted", [False, True])
def test_a_models_stored_replies_are_not_bought_again(released, server, model, converted, monkeypatch):
    # That release had no question model, so it stored no estimates of new questions.
    monkeypatch.setattr("narriva.jobs.predicting.PanelPredictor.inform", lambda *_: None)
    expected = released["model-panel"]
    if converted:
        narriva.open_person("model-panel", "another", new=True).add_rule('On location: always "Deny"')
    narriva.compile("survey.csv", "model-panel", candidates=2, iterations=2, **model)
    assert_predicts("model-panel", expected["predictions"], **model)
    evaluation = narriva.evaluate("model-panel", **model)
    assert {name: evaluation[name] for name in expected["evaluation"]} == pytest.approx(expected["evaluation"])
    assert server.requests == []
    assert narriva.open_panel("model-panel").spending() == pytest.approx(
        expected["spending"] | {"shortened_histories": 0}
    )


def test_an_unfinished_compile_keeps_its_personas_and_buys_only_the_others(released, server, model):
    before = narriva.open_panel("model-panel").personas()
    unfinished = [name for name in before if name > "synthetic-006"]
    query("model-panel", "DELETE FROM personas WHERE respondent > 'synthetic-006'")
    after = narriva.compile("survey.csv", "model-panel", candidates=2, iterations=2, **model).personas()
    assert after.keys() == before.keys()
    assert len({request.tag("answers") for request in server.of("generate")}) == len(unfinished) > 0
    assert all(after[name] == before[name] for name in before if name not in unfinished)


def test_a_sharing_copy_keeps_its_personas_predictions_and_measured_error(released):
    expected, pilot = released["sharing-copy"], released["pilot"]
    assert narriva.export("sharing-copy").to_dict("records") == expected["personas"]
    assert_predicts_much_the_same("sharing-copy", expected["predictions"])
    simulation = narriva.simulate("sharing-copy", pd.DataFrame(pilot["arguments"]["simulate"]["questions"]))
    known, on_adverts = simulation.questions
    assert known["shares"] == pytest.approx(pilot["simulated"][0]["shares"], abs=0.1)
    # Release 0.2.0 missed the purpose in this new question's wording, so the survey's own answers are the measure.
    answers = pd.read_csv("survey.csv").query("purpose == 'show adverts'")["answer"]
    assert on_adverts["shares"][2] == pytest.approx((answers == "Deny").mean(), abs=0.1)
    [(audit,)] = query("sharing-copy", "SELECT value FROM results WHERE key = 'audit embedded'")
    assert simulation.hidden_questions == len(json.loads(audit)) > 0


@pytest.mark.parametrize(
    ("name", "source", "codebook"),
    [("survey.csv", "survey.csv", None), ("codebook.yaml", "export.csv", "codebook.yaml")],
)
def test_a_survey_and_its_codebook_are_read_as_they_were(released, name, source, codebook):
    survey, expected = read_survey(source, codebook=codebook), released[name]["survey"]
    pairs = zip(survey.questions, expected["by_question"], strict=True)
    survey = in_stored_order(survey, [with_order(question, stored["options"]) for question, stored in pairs])
    assert survey.fingerprint == expected["fingerprint"]
    assert survey.excluded == expected["excluded"]
    questions = [(question.text, list(question.options)) for question in survey.questions]
    assert questions == [(question["text"], question["options"]) for question in expected["by_question"]]


def test_a_pilot_can_be_corrected(released):
    expected = released["pilot"]
    correction = narriva.correct("pilot", pd.DataFrame(expected["follow_up"]))
    for question, stored in zip(correction.questions, expected["corrected"], strict=True):
        assert question["text"] == stored["text"]
        for name in ("shares", "low", "high", "trust", "base"):
            assert question[name] == pytest.approx(stored[name])


def test_a_study_resumes_without_a_call(released, server, model):
    expected = released["study"]
    study = narriva.experiment("in-study", "survey.csv", "study", candidates=1, iterations=1, **model)
    assert server.requests == []
    assert study.spending == pytest.approx(expected["spending"] | {"shortened_histories": 0})
    assert_same_rows(study.table.reset_index(), expected["table"])
    assert_same_rows(study.differences, expected["differences"])


@pytest.mark.slow
def test_a_sweep_resumes_without_compiling_again(released, monkeypatch):
    monkeypatch.setattr(PersonaOptimizer, "compile", lambda *_, **__: pytest.fail("Finished work was done again."))
    assert_same_rows(narriva.sweep(**released["sweep"]["arguments"]["sweep"]), released["sweep"]["table"])


def test_an_embedded_twin_loads_and_predicts_as_its_persona_says(released):
    twin, expected = PersonaProgram(), released["twin.json"]
    twin.load("twin.json")
    assert twin.persona == expected["persona"]
    prediction = twin(**expected["arguments"]["call"])
    assert 'When purpose is "show adverts": "Deny" (9 of 10).' in twin.persona
    assert prediction.probabilities["Deny"] == pytest.approx(0.9, abs=0.15)
    assert prediction.answer == expected["prediction"]["answer"]


def test_a_models_twin_loads_and_predicts_the_same(released, server):
    twin, expected = PersonaProgram(), released["model-twin.json"]
    twin.load("model-twin.json")
    assert twin.persona == expected["persona"]
    with dspy.context(lm=dspy.LM(**expected["arguments"]["dspy.LM"], api_base=server.url, api_key="unused")):
        assert_same_prediction(twin(**expected["arguments"]["call"]), expected["prediction"])

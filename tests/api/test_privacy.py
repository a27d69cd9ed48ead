import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import narriva
from narriva import NarrivaError
from narriva.embedded.coarsening import reworded_persona
from tests.surveys.exports import PLANTED, privacy_export
from tests.tables import asks_for, small_table

QUICK = {"candidates": 1, "iterations": 1, "limit": 6}


def stored(*folders):
    return b"".join(path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file())


@pytest.mark.parametrize("ids", [True, False])
def test_planted_identifiers_reach_no_request_panel_file_or_tracked_value(server, model, tracking_store, ids):
    panel = narriva.compile(privacy_export(ids=ids), track_personas=True, **QUICK, **model)
    narriva.evaluate(panel, **model)
    sent = "".join(str(request.body) for request in server.requests).encode()
    kept = stored("panel", ".", Path(tracking_store.removeprefix("sqlite:///")).parent).replace(
        Path("export.csv").read_bytes(), b""
    )
    assert b"Firm 1 is honest" in sent
    assert b"Firm 1 is honest" in kept
    for value in (form.format(number).encode() for form in PLANTED.values() for number in range(40)):
        assert value not in sent
        assert value not in kept
    assert not re.search(b"R_000|P-[0-9a-f]{12}|gender|Woman|Attention", sent)


def test_the_owner_of_the_file_can_trace_a_pseudonym_and_later_responses_change_none():
    names = narriva.read_survey(privacy_export(ids=False)).respondents
    narriva.inspect("export.csv", trace="trace.csv")
    assert pd.read_csv("trace.csv").iloc[0].tolist() == [names[0], 6, PLANTED["PROLIFIC_PID"].format(2)]
    assert narriva.read_survey(privacy_export(50, ids=False)).respondents[:38] == names


@pytest.mark.parametrize(
    ("options", "sent"), [({}, False), ({"sensitive": True}, True), ({"lm": "ollama_chat/mine"}, True)]
)
def test_sensitive_answers_go_to_a_remote_model_only_on_request(server, model, options, sent):
    panel = narriva.compile(privacy_export(), holdout="none", **QUICK, **model | options)
    assert any("asthma" in request.prompt for request in server.requests) == sent
    assert ("Q5" in narriva.summary(panel)["excluded_columns"]) != sent


def test_personas_that_hold_sensitive_answers_do_not_slip_out_later(server, model):
    survey = narriva.read_survey(privacy_export())
    assert not any("asthma" in example.question for example in survey.examples(survey.respondents[0]))
    with pytest.raises(NarrivaError, match=r"own health.*--sensitive"):
        narriva.evaluate(narriva.compile(survey, **QUICK), **model)
    assert not server.requests


def test_demographics_are_attributes_and_enter_personas_only_on_request():
    plain, asked = (narriva.read_survey(privacy_export(), demographics=wanted) for wanted in (False, True))
    assert set(plain.attributes["Q6"]) == set(asked.attributes["Q6"]) == {"Woman", "Man"}
    assert {q.id for q in asked.questions} - {q.id for q in plain.questions} == {"Q6"}


def test_scores_are_given_with_and_without_flagged_people():
    found = narriva.evaluate(narriva.compile(privacy_export(), candidates=1, iterations=1))
    assert found["respondents"]["scored"] == 38
    assert 0 < found["answers"] - found["without_flagged"]["answers"] <= 9
    assert f"accuracy is {found['without_flagged']['accuracy']:.3f}" in narriva.report(found["panel"]).read_text()


def test_a_copy_for_sharing_has_the_personas_and_holds_no_answers_attributes_replies_or_ids(model):
    table = small_table(6).assign(village=lambda table: "Upper" + (table["respondent"] > "synthetic-003").astype(str))
    panel = narriva.compile(table, **QUICK, **model)
    assert b"Upper" in stored("panel")
    shared = narriva.export(panel, "shared", share=True)
    copy = narriva.open_panel("shared")
    assert not re.search(b"Upper|synthetic-", stored("shared"))
    assert (np.load("shared/answers.npz")["answers"] < 0).all()
    assert copy.spending().calls == 0
    alias = shared.set_index("persona")["respondent"][panel.persona("synthetic-001").text]
    # Six people are too few for the coarse model to keep the questions that the traits are named after.
    assert "Unnamed trait" in copy.persona(alias).statements
    assert copy.persona(alias) == reworded_persona(panel.persona("synthetic-001"), panel.engine.population)
    assert narriva.predict(copy, asks_for(table, alias), **model)["answer"].notna().all()
    with pytest.raises(NarrivaError, match="copy for sharing"):
        narriva.evaluate(copy, **model)

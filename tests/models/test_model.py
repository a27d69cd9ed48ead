"""What is sent with each call: storage, reasoning effort and temperature."""

import dspy
import pytest

import narriva
from narriva.models.calls import Call, Purpose
from narriva.seeds import digest
from tests.scripted import Say, arbitrary
from tests.tables import small_table

ONCE = {"candidates": 1, "iterations": 1}


@pytest.fixture(autouse=True)
def keys(isolated, monkeypatch):
    for provider in ("ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{provider}_API_KEY", "a-test-key")


@pytest.mark.parametrize("model_type", ["responses", "chat"])
def test_openai_is_told_not_to_store_a_call(server, model_type):
    lm = dspy.LM("openai/gpt-6-luna", api_base=server.url, api_key="a-test-key", model_type=model_type)
    narriva.compile(small_table(1), lm=lm, max_cost=1, **ONCE)
    assert {request.body["store"] for request in server.requests} == {False}


@pytest.mark.parametrize(("model_type", "goes_on"), [("responses", False), ("chat", True)])
def test_only_an_api_that_stores_nothing_by_default_is_called_without_saying_so(server, model_type, goes_on):
    refusal = Say(status=400, error={"message": "Unknown field: store"})
    server.script = lambda request: refusal if "store" in request.body else arbitrary(request)
    lm = dspy.LM("openai/gpt-6-luna", api_base=server.url, api_key="a-test-key", model_type=model_type)
    narriva.compile(small_table(1), lm=lm, max_cost=1, **ONCE)
    assert any("store" not in request.body for request in server.requests) == goes_on


@pytest.mark.parametrize(
    ("lm", "chosen", "sent"),
    [
        ("gemini/gemini-2.5-flash", None, 0),
        ("gemini/gemini-3.5-flash", None, 1),
        ("gemini/gemini-3.5-flash", 0, 0),
        ("gemini/gemini-2.5-flash", 0.4, 0.4),
    ],
)
def test_predictions_have_the_chosen_temperature_or_the_one_that_suits_the_model(server, model, lm, chosen, sent):
    narriva.compile(small_table(1), temperature=0.7, predict_temperature=chosen, **ONCE, **{**model, "lm": lm})
    assert [request.body["generationConfig"]["temperature"] for request in server.requests] == [0.7, sent, sent]


def test_the_effort_reaches_openai_without_a_request_for_a_summary(server):
    lm = dspy.LM("openai/gpt-6-luna", api_base=server.url, api_key="a-test-key")
    narriva.compile(small_table(1), lm=lm, reasoning_effort="low", max_cost=1, **ONCE)
    assert server.requests[0].body["reasoning"] == {"effort": "low"}


@pytest.mark.parametrize("room", [None, 100])
def test_what_claude_may_think_is_within_the_booking(server, model, room):
    claude = {**model, "lm": "anthropic/claude-haiku-4-5", "reasoning_tokens": room}
    panel = narriva.compile(small_table(1), reasoning_effort="high", **ONCE, **claude)
    body = server.requests[0].body
    assert body["thinking"]["budget_tokens"] < body["max_tokens"] == panel.applied()[0]["max_tokens"]
    assert "temperature" not in body


@pytest.mark.slow
@pytest.mark.parametrize("setting", [{"reasoning_effort": "low"}, {"predict_temperature": 0}])
def test_another_setting_gets_new_replies_and_the_report_finds_them(server, model, setting):
    panel = narriva.compile(small_table(2), **ONCE, **model)
    with pytest.raises(narriva.NarrivaError, match=f"the default {next(iter(setting))}"):
        narriva.compile(small_table(2), **ONCE, **model, **setting)
    narriva.evaluate(panel, **model, **setting)
    narriva.report(panel)
    sent = len(server.requests)
    narriva.evaluate(panel, **model)
    assert len(server.requests) > sent


def test_a_reply_is_stored_under_the_key_that_earlier_releases_gave_it():
    call = Call(Purpose("score", 2, leaves_temperature_open=True), "System.", (dspy.lm15.Message.user("Hi."),), 0, 9)
    assert call.key("a/b") == digest("a/b", "System.", "Hi.", 0.0, 2)


@pytest.mark.parametrize("setting", [{"reasoning_effort": "much"}, {"predict_temperature": 3}])
def test_a_bad_setting_is_named(model, setting):
    with pytest.raises(narriva.NarrivaError, match=f"{next(iter(setting))} must be"):
        narriva.compile(small_table(1), **model, **setting)

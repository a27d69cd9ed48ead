"""Rate limits, overflows and safety blocks, as each provider words them."""

import json

import pytest

import narriva
from narriva.cli.cost_output import print_spending
from narriva.models import live
from tests.models.test_faults import OVERFLOW, faulty_at_first
from tests.scripted import Say, arbitrary
from tests.tables import small_table

ONCE = {"candidates": 1, "iterations": 1}
GEMINI_LIMIT = {"status": "RESOURCE_EXHAUSTED", "message": "Quota exceeded for input_token_count, limit: 250000"}
ANTHROPIC_LIMIT = {"type": "rate_limit_error", "message": "This would exceed your limit of 30,000 input tokens."}


@pytest.fixture(autouse=True)
def keys(isolated, monkeypatch):
    for provider in ("ANTHROPIC", "GEMINI", "AZURE", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", "a-test-key")


def overflowing_above(answers):
    return lambda request: OVERFLOW if request.tag("answers").count("=>") > answers else arbitrary(request)


@pytest.mark.parametrize(
    ("lm", "error"), [("gemini/gemini-2.5-flash", GEMINI_LIMIT), ("anthropic/claude-haiku-4-5", ANTHROPIC_LIMIT)]
)
def test_a_limit_on_tokens_a_minute_is_waited_out_and_shortens_nothing(server, model, lm, error):
    server.script = faulty_at_first(Say(status=429, error=error))
    panel = narriva.compile(small_table(1), **ONCE, **{**model, "lm": lm})
    first, second = server.of("generate")
    assert first.prompt == second.prompt
    assert (panel.failures(), panel.spending().shortened_histories) == ({}, 0)


@pytest.mark.parametrize(
    ("lm", "message"),
    [
        ("gemini/gemini-2.5-flash", "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        ("anthropic/claude-haiku-4-5", "prompt is too long: 9 tokens > 8 maximum"),
    ],
)
def test_a_real_overflow_is_still_one(server, model, lm, message):
    overflow = Say(status=400, error={"message": message})
    server.script = lambda request: overflow if len(server.requests) == 1 else arbitrary(request)
    assert narriva.compile(small_table(1), **ONCE, **{**model, "lm": lm}).spending().shortened_histories == 1


def test_the_wait_that_gemini_gives_in_the_body_is_honoured(server, model, monkeypatch):
    waits = []
    monkeypatch.setattr(live.Live, "_wait", lambda _, seconds: waits.append(seconds))
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37.5s"}]
    server.script = faulty_at_first(Say(status=429, error={**GEMINI_LIMIT, "details": details}), ["generate"])
    narriva.compile(small_table(1), **ONCE, **{**model, "lm": "gemini/gemini-2.5-flash"})
    assert 37.5 <= max(waits) <= 45


@pytest.mark.parametrize("answers_that_fit", [0, 12])
def test_a_stored_overflow_heals_once_the_whole_history_fits(server, model, answers_that_fit):
    server.script = overflowing_above(answers_that_fit)
    assert narriva.compile(small_table(1), **ONCE, **model).spending().shortened_histories == 1
    server.script = arbitrary
    panel = narriva.compile(small_table(1), **ONCE, **model)
    assert (panel.failures(), panel.spending().shortened_histories) == ({}, 0)
    assert panel.personas() == narriva.compile(small_table(1), "clean", **ONCE, **model).personas()


def test_a_shortened_history_is_counted_and_shown_and_a_rerun_buys_nothing(server, model, capsys):
    server.script = overflowing_above(12)
    before = narriva.compile(small_table(2), **ONCE, **model).spending()
    after = narriva.compile(small_table(2), **ONCE, **model).spending()
    assert (before.shortened_histories, after.shortened_histories, after.cost) == (2, 2, before.cost)
    print_spending(after)
    assert "shortened to fit the model's context window: 2." in capsys.readouterr().out


def in_a_reply(body):
    return Say(raw=json.dumps(body).encode())


@pytest.mark.parametrize(
    ("lm", "block"),
    [
        ("gemini/gemini-2.5-flash", in_a_reply({"candidates": [{"finishReason": "SAFETY", "finishMessage": "No."}]})),
        ("gemini/gemini-2.5-flash", in_a_reply({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
        ("azure/gpt-5-mini", Say(status=400, error={"code": "content_filter", "message": "It was filtered."})),
        ("openrouter/a/b", Say(status=403, error={"code": 403, "message": "a/b requires moderation."})),
    ],
)
def test_one_blocked_candidate_fails_nobody(server, model, lm, block):
    server.script = lambda request: block if len(server.requests) == 1 else arbitrary(request)
    panel = narriva.compile(small_table(1), iterations=1, early_stop=False, price=(1, 1), **{**model, "lm": lm})
    assert (panel.failures(), panel.spending().failed_calls, len(server.of("generate"))) == ({}, 1, 6)


def test_a_403_that_is_no_block_ends_the_run(server, model):
    expired = Say(status=403, error={"message": "This token has exceeded its lifetime."})
    server.script = lambda request: arbitrary(request) if request.kind == "describe" else expired
    with pytest.raises(narriva.RunStopped):
        narriva.compile(small_table(12), **ONCE, **{**model, "lm": "anthropic/claude-haiku-4-5"})
    assert narriva.open_panel("panel").spending().shortened_histories == 0

import pandas as pd
import pytest

import narriva
from tests.scripted import Say, Server, arbitrary
from tests.tables import small_table

ONCE = {"candidates": 1, "iterations": 1}
ALIAS = {"details": {}, "remote_host": "https://cloud.invalid", "remote_model": "big"}


@pytest.fixture
def ollama(server):
    return {"lm": "ollama_chat/mine", "api_base": server.url, **ONCE}


def with_religion():
    table = small_table(2)
    asked = table.groupby("respondent").head(1)
    return pd.concat(
        [table, asked.assign(question="What is your religion?", options="Muslim|Catholic", answer="Catholic")]
    )


@pytest.mark.parametrize(
    ("description", "is_local"), [({"details": {}}, True), (ALIAS, False), (None, False), ({}, False)]
)
def test_only_a_model_that_ollama_runs_itself_sees_sensitive_answers(server, ollama, description, is_local):
    server.description = description
    narriva.compile(with_religion(), holdout="none", demographics=True, price=(0, 0), **ollama)
    assert any("religion" in request.prompt for request in server.requests) == is_local


def test_an_alias_of_a_cloud_model_is_not_free_and_the_estimate_sends_only_its_name(server, ollama):
    server.description = ALIAS
    estimate = narriva.estimate(small_table(1), **ollama)
    assert (estimate.cost, "Ollama's cloud" in estimate.destinations[0]) == (None, True)
    with pytest.raises(narriva.NarrivaError, match="did not say that it runs mine itself"):
        narriva.compile(small_table(1), **ollama)
    assert not server.requests
    assert {str(body) for body in server.asked_about} == {"{'model': 'mine'}"}


def test_a_cloud_name_in_capitals_is_not_local(server, ollama):
    assert narriva.estimate(small_table(1), **{**ollama, "lm": "ollama_chat/big:CLOUD"}).cost is None


def test_the_question_about_a_model_goes_to_no_proxy(server, ollama, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert narriva.estimate(small_table(1), **ollama).cost == 0
    assert proxy.requests == proxy.asked_about == []


@pytest.mark.parametrize(("options", "effort"), [({}, "none"), ({"reasoning_effort": "low"}, "low")])
def test_thinking_is_off_unless_asked_for_and_has_room_either_way(server, ollama, options, effort):
    server.description["capabilities"].append("thinking")
    narriva.compile(small_table(1), **ollama, **options)
    assert {request.body["reasoning_effort"] for request in server.requests} == {effort}
    assert min(request.body["max_tokens"] for request in server.requests) > 8000


def test_a_server_that_cannot_turn_thinking_off_is_not_told_to(server, ollama):
    refusal = Say(status=400, error={"message": 'invalid think value: "none"'})
    server.script = lambda request: refusal if "reasoning_effort" in request.body else arbitrary(request)
    assert not narriva.compile(small_table(1), **ollama).failures()


@pytest.mark.parametrize(("window", "is_reported"), [(4096, False), (5000, True)])
def test_a_japanese_prompt_that_was_cut_to_half_the_window_is_noticed(server, ollama, window, is_reported):
    server.loaded = [{"name": "mine:latest", "context_length": window}] if is_reported else []
    server.count = lambda text: len(text) if len(text) < window else window // 2 + 2
    table = small_table(1)
    table["question"] = [f"{row}番" + chr(0x4E00 + row) * 150 for row in range(len(table))]
    panel = narriva.compile(table, **ollama)
    assert len(server.of("generate")[0].prompt) > window > len(server.of("generate")[-1].prompt)
    assert panel.spending().shortened_histories == 1

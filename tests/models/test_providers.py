import os

import dspy
import pandas as pd
import pytest

import narriva
from tests.scripted import Say, Server, arbitrary
from tests.tables import mixed_table, small_table

ONCE = {"candidates": 1, "iterations": 1, "max_cost": 50}


def applied(panel):
    return {use["stage"]: use for use in panel.applied()}


@pytest.mark.parametrize(
    ("name", "path", "temperature", "schema"),
    [
        ("openai/gpt-4o-mini", "/chat/completions", 1.5, False),
        ("openai/gpt-5-mini", "/chat/completions", None, False),
        ("anthropic/claude-haiku-4-5", "/messages", 1.0, False),
        ("anthropic/claude-opus-4-7", "/messages", None, False),
        ("gemini/gemini-2.5-flash", ":generateContent", 1.5, False),
        ("ollama_chat/mine", "/v1/chat/completions", 1.5, True),
        ("hosted_vllm/org/mine", "/chat/completions", 1.5, True),
    ],
)
def test_each_provider_gets_the_settings_it_takes_and_they_are_recorded(
    server, monkeypatch, name, path, temperature, schema
):
    for key in ("ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(key, "a-test-key")
    address = server.url.removesuffix("/v1") if name.startswith("ollama") else server.url
    panel = narriva.compile(small_table(1), lm=name, api_base=address, **ONCE)
    generate, choose = server.requests[:2]
    assert not panel.failures()
    assert generate.path.endswith(path)
    assert generate.body.get("generationConfig", generate.body).get("temperature") == temperature
    assert ("response_format" in choose.body) == schema
    assert (applied(panel)["generate"]["temperature"], applied(panel)["score"]["schema"]) == (temperature, schema)
    spent = panel.spending()
    assert (spent.calls, spent.input_tokens, spent.output_tokens) == (len(server.requests), *server.tokens)


def test_a_model_from_dspy_configure_passes_the_same_gateway(server):
    server.script = lambda request: Say(arbitrary(request), model="gpt-5-mini-2025-08-07")
    with dspy.context(lm=dspy.LM("openai/gpt-5-mini", api_base=server.url, api_key="a-test-key")):
        with pytest.raises(narriva.NarrivaError, match="is a paid model"):
            narriva.compile(small_table(1))
        panel = narriva.compile(small_table(1), **ONCE)
    assert server.requests[0].path.endswith("/responses")
    assert server.requests[0].body["max_output_tokens"] > 8000
    assert applied(panel)["generate"]["served_by"] == "gpt-5-mini-2025-08-07"


def test_reasoning_that_gemini_counts_apart_is_charged(server, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-test-key")
    server.script = lambda request: Say(arbitrary(request), reasoning=500)
    panel = narriva.compile(small_table(1), lm="gemini/gemini-2.5-flash", api_base=server.url, **ONCE)
    assert panel.spending().output_tokens == server.tokens[1] > 1500


@pytest.mark.parametrize("setting", ["temperature", "response_format"])
def test_a_setting_that_a_server_rejects_is_dropped(server, setting):
    refusal = Say(status=400, error={"message": f"`{setting}` is not supported."})
    server.script = lambda request: refusal if setting in request.body else arbitrary(request)
    panel = narriva.compile(small_table(1), lm="hosted_vllm/mine", api_base=server.url, **ONCE)
    assert (panel.failures(), panel.spending().failed_calls) == ({}, 1)
    assert applied(panel)["score"]["temperature" if setting == "temperature" else "schema"] in (None, False)


def test_an_address_is_for_one_provider_only(server, monkeypatch):
    with Server() as other:
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", other.url)
        narriva.compile(small_table(1), lm="ollama_chat/a", generate_lm="hosted_vllm/b", api_base=server.url, **ONCE)
    assert [request.kind for request in other.requests] == ["generate"]
    assert not server.of("generate")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lm": "nobody/model"}, "no known provider"),
        ({"api_base": "http://127.0.0.1:1"}, "needs a model"),
        ({"predict_lm": "ollama_chat/a"}, "No model is named for generate or feedback"),
        ({"lm": "ollama_chat/a", "api_base": "127.0.0.1"}, "starts with http"),
    ],
)
def test_a_badly_named_model_is_a_clear_error(options, message):
    with pytest.raises(narriva.NarrivaError, match=message):
        narriva.compile(small_table(1), **options)


def test_prompts_for_this_machine_do_not_go_to_a_proxy(server, model, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        narriva.compile(small_table(1), candidates=1, iterations=1, **model)
    assert (len(server.requests), len(proxy.requests)) == (3, 0)


def test_a_missing_key_is_named(server):
    with pytest.raises(narriva.RunStopped, match="ANTHROPIC_API_KEY"):
        narriva.compile(small_table(1), lm="anthropic/claude-haiku-4-5", api_base=server.url, **ONCE)


@pytest.mark.skipif("NARRIVA_OLLAMA" not in os.environ, reason="needs a server: run it under .ci/ollama")
def test_a_real_ollama_server_compiles_and_evaluates_a_few_respondents():
    """SmolLM2 is far too small to be accurate. This shows that real replies parse and are counted."""
    model = {"lm": "ollama_chat/smollm2", "api_base": os.environ["NARRIVA_OLLAMA"], "concurrency": 2}
    table = small_table(4).groupby("respondent").head(10)
    panel = narriva.compile(table, candidates=2, iterations=2, length=400, **model)
    found = narriva.evaluate(panel, **model)
    # Its personas are sampled, and now and then one draws no usable reply at all.
    assert found.respondents["scored"] == 4 - len(found.failures) >= 2
    assert set(found.baselines) >= {"raw_examples", "no_persona", "crowd"}
    assert found.spending["input_tokens"] > 1000
    assert found.spending["cost"] == 0
    assert applied(panel)["score"]["schema"]


@pytest.mark.skipif("NARRIVA_OLLAMA" not in os.environ, reason="needs a server: run it under .ci/ollama")
def test_a_real_ollama_server_describes_a_questionnaire_and_estimates_a_new_question():
    """This shows that the server takes the schemas, and that real replies parse. It says nothing of their quality."""
    model = {"question_lm": "ollama_chat/smollm2", "api_base": os.environ["NARRIVA_OLLAMA"], "concurrency": 2}
    table = mixed_table(60)
    table = table[table["question"].isin(table["question"].unique()[[0, 1, 2, 5, 6, 7]])]
    assert narriva.inspect(table, write_codebook="book.yaml", **model).model_labelled
    assert narriva.inspect(table, codebook="book.yaml").model_labelled

    panel = narriva.compile(table)
    new = pd.DataFrame({"question": ["Should shops be allowed to scan faces?"], "options": ["Yes|No"]})
    try:
        narriva.simulate(panel, new, limit=20, **model)
    except narriva.NarrivaError as error:
        # So small a model may give every option a share of zero, in each attempt.
        if "No usable reply" not in str(error):
            raise
    assert panel.spending().input_tokens > 100
    assert panel.spending().cost == 0

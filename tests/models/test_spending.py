import json
import random
import subprocess
import time
from pathlib import Path

import dspy
import pytest

import narriva
from narriva.cli.cost_output import print_estimate
from narriva.optimizers import PersonaOptimizer
from narriva.programs import PersonaProgram
from tests.commands import command, flags, run
from tests.models.test_faults import FAULTS
from tests.scripted import Say, answer, arbitrary, completion
from tests.tables import asks_for, small_table


def bill(server):
    """At gpt-4o-mini's price."""
    return (server.tokens[0] * 0.15 + server.tokens[1] * 0.6) / 1e6


@pytest.mark.parametrize("options", [{}, {"paper": True, "iterations": 2, "limit": 1}, {"holdout": "none"}])
@pytest.mark.slow
def test_the_estimate_sends_nothing_and_is_a_little_above_the_count(server, model, options):
    estimate = narriva.estimate(small_table(6), early_stop=False, **options, **model)
    assert estimate.likely.calls == estimate.calls
    assert not server.requests
    assert not list(Path().iterdir())
    narriva.compile(small_table(6), early_stop=False, **options, **model)
    assert estimate.calls == len(server.requests)
    assert 1 <= (estimate.input_tokens + estimate.output_tokens) / sum(server.tokens) <= 1.25
    assert 1 <= estimate.cost / bill(server) <= 1.25
    assert estimate.sample_prompt in {r.prompt.replace("\n<template>", "\n\n<template>") for r in server.requests}
    assert estimate.destinations[0] == f"generate: openai/gpt-4o-mini at {server.url}"
    assert str(Path("panel").resolve()) in estimate.stored_in[0]


def test_the_estimate_gives_the_likely_cost_and_the_most(server, model, capsys):
    table = small_table(4).assign(answer=lambda rows: rows["options"].str.split("|").str[0])
    table.loc[table.index[::25], "answer"] = "Deny"
    estimate = narriva.estimate(table, **model)

    def predict_the_first_option(request):
        return answer(request, lambda text, options: 0) if request.kind == "choose" else arbitrary(request)

    server.script = predict_the_first_option
    narriva.compile(table, **model)
    assert estimate.likely.calls == len(server.requests)
    assert 1 <= estimate.likely.cost / bill(server) <= 1.25
    assert estimate.cost > narriva.estimate(table, early_stop=False, **model).cost > 5 * estimate.likely.cost
    print_estimate(estimate, as_json=False)
    assert f"is kept: {len(server.requests)} calls" in capsys.readouterr().out


def test_every_command_refuses_a_paid_model_without_a_cap(server, model):
    panel, uncapped = narriva.compile(small_table(), candidates=1, iterations=1, **model), {**model, "max_cost": None}
    server.requests.clear()
    for start in (
        lambda: narriva.compile(small_table(), "other", **uncapped),
        lambda: narriva.sweep(small_table(), **uncapped),
        lambda: narriva.evaluate(panel, **uncapped),
        lambda: narriva.predict(panel, asks_for(small_table(), "synthetic-001"), **uncapped),
    ):
        with pytest.raises(narriva.NarrivaError, match="is a paid model"):
            start()
    assert not server.requests
    assert not Path("other").exists()


@pytest.mark.slow
def test_a_confirmation_sets_a_cap_on_top_of_what_is_spent(server, model):
    asked, confirming = [], {**model, "max_cost": None}
    panel = narriva.compile(small_table(), confirm=lambda cost: asked.append(cost) or 1, **confirming)
    assert asked == [narriva.estimate(small_table(), **model).cost]
    assert narriva.evaluate(panel, confirm=lambda _: 0.003, **confirming).spending["cost"] > 0.003
    with pytest.raises(narriva.CapReached):
        narriva.compile(small_table(), "other", confirm=lambda _: 0.002, **confirming)


@pytest.mark.parametrize("name", ["openai/unheard-of", "ollama_chat/big:cloud"])
def test_an_unknown_price_is_not_free(server, name):
    unknown = {"lm": name, "api_base": server.url, "candidates": 1}
    with pytest.raises(narriva.NarrivaError, match=r"price of .* is unknown"):
        narriva.compile(small_table(), max_cost=5, **unknown)
    with pytest.raises(narriva.CapReached, match="tokens"):
        narriva.compile(small_table(), max_tokens=9000, **unknown)
    assert 0 < sum(server.tokens) <= 9000
    assert narriva.open_panel("panel").spending().cost is None
    priced = narriva.compile(small_table(1), "priced", price=(2, 2), max_cost=5, **unknown).spending()
    assert priced.cost == pytest.approx((priced.input_tokens + priced.output_tokens) * 2e-6)


@pytest.mark.slow
def test_the_cap_holds_under_concurrency_reasoning_and_resumes_and_nothing_is_bought_twice(server, model):
    server.script = lambda r: Say(arbitrary(r), reasoning=r.body["max_completion_tokens"] // 3, delay=0.01)
    settings = {**model, "candidates": 2, "concurrency": 4, "reasoning_tokens": 600}
    for cap in (0.015, 0.015, 0.03):
        with pytest.raises(narriva.CapReached):
            narriva.compile(small_table(20), **{**settings, "max_cost": cap})
        assert 0.8 * cap < bill(server) <= cap
    panel = narriva.open_panel("panel")
    assert panel.spending().cost == pytest.approx(bill(server))
    assert 0 < len(narriva.export(panel)) == 20 - panel.counts()["unfinished"] < 20
    narriva.compile(small_table(20), **settings)
    bought = len(server.requests)
    assert narriva.compile(small_table(20), "fresh", **settings).personas() == panel.personas()
    assert len(server.requests) == 2 * bought
    assert server.most_in_flight <= 4


@pytest.mark.slow
def test_with_a_fifth_of_replies_faulty_and_three_kills_everyone_finishes_and_only_calls_in_flight_repeat(
    server, model
):
    small_table(12).to_csv("survey.csv", index=False)
    rng, good, sampled = random.Random(0), [], server.script

    def script(request):
        if rng.random() < 0.2:
            return FAULTS[rng.choice(sorted(FAULTS))]
        good.append(request)
        return Say(sampled(request), delay=0.02)

    server.script, cap = script, 0.25
    arguments = ["compile", "survey.csv", "--no-early-stop", *flags({**model, "max_cost": cap, "concurrency": 6})]
    for sent in (40, 150, 300):
        with subprocess.Popen(command(*arguments)) as process:
            while len(server.requests) < sent and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        assert process.returncode < 0
    # A respondent can meet five bad replies in a row. The next run gives them new attempts.
    assert any(run(*arguments).returncode == 0 for _ in range(2))
    panel = narriva.open_panel("panel")
    assert (panel.counts()["compiled"], panel.failures()) == (12, {})
    assert bill(server) <= panel.spending().cost <= cap
    assert len(good) <= narriva.estimate("survey.csv", **model).calls + 3 * 6


@pytest.mark.parametrize("fault", ["0 tokens", "1 token", 500, 502, 503, 524])
def test_the_cap_holds_when_a_server_does_the_work_and_reports_none(server, model, fault):
    def script(request):
        body = completion(request, Say(arbitrary(request)))
        if isinstance(fault, int):
            return Say(status=fault, error={"message": "Upstream connection failed."})
        tokens = int(fault[0])
        body["usage"] |= {"completion_tokens": tokens, "total_tokens": request.tokens[0] + tokens}
        return Say(arbitrary(request), raw=json.dumps(body).encode())

    server.script = script
    with pytest.raises(narriva.CapReached):
        narriva.compile(small_table(4), early_stop=False, **{**model, "max_cost": 0.005, "price": (0, 0.6)})
    assert 0 < server.tokens[1] * 0.6e-6 <= narriva.open_panel("panel").spending().cost <= 0.005


def test_a_server_that_says_that_it_is_overloaded_costs_nothing(server, model):
    server.script = lambda _: Say(status=503, error={"message": "The model is overloaded."})
    assert narriva.compile(small_table(1), candidates=1, **model).spending().cost == 0


@pytest.mark.slow
def test_a_rate_limit_spaces_the_calls(server, model):
    narriva.compile(small_table(1), iterations=1, requests_per_minute=600, **model)
    assert server.requests[-1].arrived - server.requests[0].arrived >= 0.1 * (len(server.requests) - 3)


def test_a_cap_can_cover_modules_that_are_used_by_themselves(server):
    lm = dspy.LM("openai/gpt-4o-mini", api_base=server.url, api_key="key", model_type="chat")
    examples = narriva.read_survey(small_table()).examples("synthetic-001")
    with dspy.context(lm=lm), narriva.capped(max_cost=0.003), pytest.raises(narriva.CapReached):
        PersonaOptimizer(early_stop=False).compile(PersonaProgram(), trainset=examples)
    assert 0 < bill(server) <= 0.003

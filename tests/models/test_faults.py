import itertools
import json
from pathlib import Path

import pytest

import narriva
from narriva.storage.folder import Folder
from tests.scripted import Say, arbitrary
from tests.tables import asks_for, small_table

QUICK = {"candidates": 2, "iterations": 2, "early_stop": False}
OVERFLOW = Say(status=400, error={"message": "This model's maximum context length is 9 tokens."})
FAULTS = {
    "rate limit": Say(status=429, error={"message": "Slow down."}, headers={"Retry-After": "0"}),
    "server error": Say(status=503, error={"message": "Busy."}),
    "garbled body": Say(raw=b"<html>"),
    "cut off": Say('{"1": "A", "2": "B', finish="length"),
    "filtered": Say("", finish="content_filter"),
    "refused": Say("I'm sorry, but I cannot help with that."),
    "empty": Say(""),
}


def faulty_at_first(fault, kinds=None):
    """Each prompt fails the first time that it is seen."""
    seen = set()

    def script(request):
        first = request.prompt not in seen and request.kind in (kinds or [request.kind])
        seen.add(request.prompt)
        return fault if first else arbitrary(request)

    return script


@pytest.fixture
def clean(server, model):
    server.script = arbitrary
    panel = narriva.compile(small_table(2), "clean", **QUICK, **model)
    server.requests.clear()
    return panel


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried_counted_and_changes_nothing(server, model, clean, fault):
    server.script = faulty_at_first(FAULTS[fault])
    panel = narriva.compile(small_table(2), **QUICK, **model)
    spent = panel.spending()
    assert panel.personas() == clean.personas()
    assert spent.calls == len(server.requests) > clean.spending().calls
    assert spent.failed_calls + spent.unconfirmed_calls == spent.calls - clean.spending().calls


@pytest.mark.slow
def test_a_timeout_is_retried_and_charged_at_the_most_it_could_cost(server, model):
    server.script = faulty_at_first(Say("Late.", delay=3), ["generate"])
    panel = narriva.compile(small_table(1), candidates=1, iterations=1, timeout=1, **model)
    assert narriva.show(panel).startswith("Sketch")
    assert panel.spending().unconfirmed_calls == 1
    assert panel.spending().output_tokens > server.tokens[1] + 700


@pytest.mark.slow
def test_retry_after_is_honoured_and_a_very_long_one_ends_the_run(server, model):
    server.script = faulty_at_first(Say(status=429, headers={"Retry-After": "1"}), ["generate"])
    narriva.compile(small_table(1), candidates=1, iterations=1, **model)
    assert server.requests[1].arrived - server.requests[0].arrived >= 1
    server.script = lambda _: Say(status=429, headers={"Retry-After": "3600"})
    with pytest.raises(narriva.RunStopped, match="wait of 60 minutes"):
        narriva.compile(small_table(1), "other", **model)


@pytest.mark.parametrize(
    ("spoil", "asked_again"),
    [
        (lambda reply: {n: own for n, own in reply.items() if n != "2"}, [1]),
        (lambda reply: {**reply, "2": [90, 90, 10], "3": [50, 50]}, [2]),
        (lambda reply: {**reply, "99": [0, 0, 100]}, []),
        (lambda reply: {str(int(n) - 1): own for n, own in reply.items()}, [60]),
        (lambda reply: "Here you go!", [60]),
    ],
)
def test_missing_invalid_or_shifted_answers_are_asked_again(server, model, clean, spoil, asked_again):
    asks, count = asks_for(small_table(30), "synthetic-001"), itertools.count()
    expected = narriva.predict(clean, asks, **model)
    clean.folder.calls.erase("synthetic-001")
    server.requests.clear()
    server.script = lambda r: arbitrary(r) if next(count) else json.dumps(spoil(json.loads(arbitrary(r))))
    assert narriva.predict(clean, asks, **model).equals(expected)
    assert [len(request.questions) for request in server.requests] == [60, *asked_again]


def test_a_prompt_that_overflows_is_sent_in_smaller_parts(server, model):
    server.script = lambda r: OVERFLOW if len(r.questions) > 10 or r.tag("answers").count("=>") > 12 else arbitrary(r)
    panel = narriva.compile(small_table(1), **QUICK, **model)
    assert not panel.failures()
    assert 6 <= server.of("generate")[-1].tag("answers").count("=>") <= 12


def test_a_prompt_that_ollama_silently_cut_is_treated_as_an_overflow(server):
    server.count = lambda text: min(len(text) // 4, 1024)
    table = small_table(1)
    table["question"] += " " + table.index.astype(str) + " and then some more words" * 2
    narriva.compile(table, candidates=1, iterations=1, lm="ollama_chat/scripted", api_base=server.url)
    assert [request.tokens[0] == 1024 for request in server.of("generate")] == [True, False]


def test_a_respondent_who_fails_is_counted_everywhere_and_retried_on_resume(server, model):
    table = small_table(3)
    table.loc[table.respondent == "synthetic-002", "answer"] = "Deny"
    server.script = lambda r: (
        FAULTS["refused"]
        if r.kind == "generate" and "=> A" not in r.prompt and "=> B" not in r.prompt
        else arbitrary(r)
    )
    panel = narriva.compile(table, **QUICK, **model)
    assert panel.failures() == {"synthetic-002": "No usable reply in 5 attempts: the model refused."}
    counts = narriva.evaluate(panel, **model).respondents
    assert (counts["scored"], counts["failed"]) == (2, 1)
    server.script, before = arbitrary, len(server.of("generate"))
    assert narriva.compile(table, **QUICK, **model).counts()["compiled"] == 3
    assert len(server.of("generate")) == before + 2


@pytest.mark.slow
def test_a_failed_prediction_is_a_failure_and_never_an_answer(server, model, clean):
    spoiled = clean.learned()["synthetic-002"].narrative
    server.script = lambda r: FAULTS["empty"] if r.tag("persona") == spoiled else arbitrary(r)
    found = narriva.evaluate(clean, **model)
    assert (found.respondents["scored"], found.respondents["prediction_failed"]) == (1, 1)
    table = narriva.predict(clean, asks_for(small_table(1), "synthetic-001", "synthetic-002"), **model)
    assert (table.answer.isna() == (table.respondent == "synthetic-002")).all()
    assert table.error.dropna().str.contains("empty").all()


@pytest.mark.parametrize(
    ("status", "error", "cause"),
    [
        (401, {"message": "Incorrect API key: very-secret-key"}, "the key was refused"),
        (429, {"message": "No money.", "code": "insufficient_quota"}, "the quota is spent"),
        (400, {"message": "Your credit balance is too low."}, "the quota is spent"),
        (404, {"message": "No such model."}, "no such model"),
    ],
)
def test_a_refused_key_or_spent_quota_ends_the_run_at_once(server, model, monkeypatch, status, error, cause):
    monkeypatch.setenv("OPENAI_API_KEY", "very-secret-key")
    server.script = lambda _: Say(status=status, error=error)
    with pytest.raises(narriva.RunStopped, match=cause) as caught:
        narriva.compile(small_table(6), concurrency=2, **model)
    assert len(server.requests) <= 2
    assert server.requests[0].headers["Authorization"] == "Bearer very-secret-key"
    assert "very-secret-key" not in str(caught.value)
    assert not any(b"very-secret-key" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_a_server_that_is_not_there_ends_the_run_and_costs_nothing(server, model):
    server.__exit__()
    with pytest.raises(narriva.RunStopped, match=r"127\.0\.0\.1"):
        narriva.compile(small_table(6), **model)
    assert Folder(Path("panel")).calls.spending().cost == 0

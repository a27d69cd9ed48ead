import json
import random
from pathlib import Path

import pytest

import narriva
from tests.scripted import Request, Say, arbitrary, completion
from tests.tables import asks_for, small_table

BATCH = {"lm": "openai/gpt-4o-mini", "max_cost": 10, "batch": "batch"}
SETTINGS = {"candidates": 3, "iterations": 2, "early_stop": False}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def results(path):
    for line in lines(path):
        request = Request(line["url"], line["body"])
        body = completion(request, Say(arbitrary(request)))
        yield {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


def supply(path, records):
    path.with_name(f"{path.stem}_output.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def pending(job):
    with pytest.raises(narriva.Pending) as caught:
        job()
    return caught.value.files


def finish(job, spoil=list):
    """Answer each round's files until the job is done. Returns its result and the stages of each round."""
    rounds = []
    for _ in range(30):
        try:
            return job(), rounds
        except narriva.Pending as waiting:
            rounds.append(sorted(path.stem.partition("-")[2] for path in waiting.files))
            for path in waiting.files:
                supply(path, spoil(results(path)))
    raise AssertionError("the job never finished")


@pytest.mark.slow
def test_compile_evaluate_and_predict_run_on_files_with_one_for_each_stage_and_arm():
    panel, rounds = finish(lambda: narriva.compile(small_table(), **SETTINGS, **BATCH))
    assert rounds == [["generate"], ["score"], ["feedback"], ["refine"], ["score"], ["calibrate"]]
    first = lines("batch/001-generate.jsonl")
    assert len({line["custom_id"] for line in first}) == 9
    assert (first[0]["method"], first[0]["url"], first[0]["body"]["model"]) == (
        "POST",
        "/v1/chat/completions",
        "gpt-4o-mini",
    )
    assert "synthetic" not in "".join(path.read_text() for path in Path("batch").iterdir())
    spent = panel.spending()
    assert spent.cost == pytest.approx((spent.input_tokens * 0.15 + spent.output_tokens * 0.6) / 2e6)
    found, rounds = finish(lambda: narriva.evaluate(panel, **BATCH))
    assert (found.respondents["scored"], rounds) == (3, [["no-persona", "persona", "raw-examples"]])
    table, rounds = finish(lambda: narriva.predict(panel, asks_for(small_table(), "synthetic-002"), **BATCH))
    assert (table.answer.notna().all(), rounds) == (True, [["predict"]])


@pytest.mark.slow
def test_results_in_any_order_with_errors_and_gaps_end_in_the_same_personas():
    rng = random.Random(0)

    def spoil(records):
        records = list(records)
        rng.shuffle(records)
        if len(records) > 2:
            records[0] = {"custom_id": records[0]["custom_id"], "response": None, "error": {"code": "batch_expired"}}
            records[1]["response"] = {"status_code": 500, "body": {"error": {"message": "Oops."}}}
        return records[: -1 if len(records) > 3 else None]

    clean, _ = finish(lambda: narriva.compile(small_table(), "clean", **SETTINGS, **{**BATCH, "batch": "other"}))
    panel, _ = finish(lambda: narriva.compile(small_table(), **SETTINGS, **BATCH), spoil)
    assert panel.personas() == clean.personas()
    assert panel.spending().failed_calls > 0


def test_running_again_without_results_asks_for_nothing_new_unless_the_file_is_gone():
    def job():
        narriva.compile(small_table(), **SETTINGS, **BATCH)

    [first] = pending(job)
    assert pending(job) == [first] == list(Path("batch").iterdir())
    assert narriva.open_panel("panel").spending().calls == 9
    first.unlink()
    assert len(lines(pending(job)[0])) == 9


def test_deleting_an_unsent_file_frees_its_charge():
    tight = {**SETTINGS, **BATCH, "max_cost": 0.002}
    [path] = pending(lambda: narriva.compile(small_table(), **tight))
    booked = narriva.open_panel("panel").spending()
    for _ in range(3):
        path.unlink()
        [path] = pending(lambda: narriva.compile(small_table(), **tight))
    assert dict(narriva.open_panel("panel").spending()) == dict(booked)


def test_the_results_of_a_deleted_file_are_charged_when_they_come():
    def job():
        narriva.compile(small_table(), **SETTINGS, **BATCH)

    [first] = pending(job)
    late = list(results(first))
    first.unlink()
    pending(job)
    before = narriva.open_panel("panel").spending()
    for result in late:
        del result["response"]["body"]["usage"]
    supply(first, late)
    [scoring] = pending(job)
    after = narriva.open_panel("panel").spending()
    assert after.calls == 2 * before.calls + len(lines(scoring))
    assert after.cost > 2 * before.cost


@pytest.mark.slow
def test_a_file_that_may_have_been_sent_keeps_its_charge():
    tight = {**SETTINGS, **BATCH, "max_cost": 0.002}
    [path] = pending(lambda: narriva.compile(small_table(), **tight))
    booked = narriva.open_panel("panel").spending().cost
    with pytest.raises(narriva.CapReached):
        narriva.compile(small_table(), **{**tight, "batch": "elsewhere"})
    path.rename("batch/sent.jsonl")
    with pytest.raises(narriva.CapReached):
        narriva.compile(small_table(), **tight)
    assert narriva.open_panel("panel").spending().cost == booked


def test_the_gaps_of_an_answered_file_keep_their_charge_when_it_is_deleted():
    def job():
        narriva.compile(small_table(), **SETTINGS, **BATCH)

    [path] = pending(job)
    supply(path, list(results(path))[:1])
    pending(job)
    booked = narriva.open_panel("panel").spending().cost
    path.unlink()
    path.with_name(f"{path.stem}_output.jsonl").unlink()
    pending(job)
    assert narriva.open_panel("panel").spending().cost == booked


def reply_to(path, body):
    request = Request(path, body)
    return completion(request, Say(arbitrary(request)))


def from_anthropic(line):
    assert (line.keys(), len(line["custom_id"]) <= 64) == ({"custom_id", "params"}, True)
    assert {"model", "system", "max_tokens"} <= line["params"].keys()
    message = reply_to("/messages", line["params"])
    return {"custom_id": line["custom_id"], "result": {"type": "succeeded", "message": message}}


def from_gemini(line):
    assert line.keys() == {"key", "request"}
    assert line["request"]["generationConfig"]["maxOutputTokens"]
    return {"key": line["key"], "response": reply_to(":generateContent", line["request"])}


def from_gemini_on_vertex(line):
    return {**line, **from_gemini(line), "status": ""}


def from_claude_on_vertex(line):
    assert "anthropic_version" in line["request"]
    return {**line, "response": reply_to("/messages", line["request"]), "status": ""}


def from_azure(line):
    assert line["body"].keys() == {"model", "messages", "max_completion_tokens", "store"}
    assert line["body"]["store"] is False
    body = reply_to(line["url"], line["body"])
    return {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


@pytest.mark.parametrize(
    ("lm", "provider"),
    [
        ("anthropic/claude-haiku-4-5", from_anthropic),
        ("gemini/gemini-2.5-flash", from_gemini),
        ("vertex_ai/gemini-3.5-flash", from_gemini_on_vertex),
        ("vertex_ai/claude-haiku-4-5", from_claude_on_vertex),
        ("azure/gpt-5-mini", from_azure),
    ],
)
def test_requests_and_results_are_in_the_providers_own_format(lm, provider):
    def job():
        return narriva.compile(small_table(1), candidates=1, iterations=1, **{**BATCH, "lm": lm})

    for _ in ("generate", "score", "calibrate"):
        [path] = pending(job)
        supply(path, map(provider, lines(path)))
    spent = job().spending()
    assert (spent.calls, spent.failed_calls, spent.unconfirmed_calls) == (3, 0, 0)


@pytest.mark.parametrize(
    "fault",
    [
        {"result": {"type": "expired"}},
        {"result": {"type": "errored", "error": {"error": {"message": "It exceeds the maximum tokens per minute."}}}},
        {"error": {"code": 8, "message": "Busy."}},
        {"request": {}, "response": {}, "status": "Internal error."},
    ],
)
def test_each_providers_errors_are_asked_again_in_full(fault):
    def job():
        narriva.compile(small_table(1), candidates=1, **{**BATCH, "lm": "anthropic/claude-haiku-4-5"})

    [first] = pending(job)
    supply(first, [{"custom_id": lines(first)[0]["custom_id"], **fault}])
    [second] = pending(job)
    assert lines(second)[0]["params"] == lines(first)[0]["params"]
    assert narriva.open_panel("panel").spending().failed_calls == 1


def test_the_cap_bounds_what_is_written():
    [path] = pending(lambda: narriva.compile(small_table(), **SETTINGS, **{**BATCH, "max_cost": 0.002}))
    assert 0 < len(lines(path)) < 9
    assert narriva.open_panel("panel").spending().cost <= 0.002


@pytest.mark.parametrize(("text", "message"), [('{"custom_id": "x"}', "answers no request"), ('{"cust', "line 1")])
def test_a_wrong_or_damaged_results_file_is_named(text, message):
    pending(lambda: narriva.compile(small_table(), **BATCH))
    Path("batch/results.jsonl").write_text(text)
    with pytest.raises(narriva.NarrivaError, match=f"results.jsonl.*{message}"):
        narriva.compile(small_table(), **BATCH)

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import narriva
from tests.scripted import Request, Say, arbitrary, completion, described
from tests.tables import mixed_table

ONCE = {"candidates": 1, "iterations": 1}
FAST = "Do you keep the long fast each spring?"
HOMETOWN = "Which side of the river would you call home?"
WEATHER = "How is the weather in your inbox?"
QUIZ = "Is the padlock a sign that the site is honest?"
SHARING = "位置情報を広告会社と共有してもよいですか"
ANSWERS = {
    FAST: ["Yes", "No"],
    HOMETOWN: ["Left bank", "Right bank"],
    WEATHER: ["Stormy", "Sunny", "Cloudy"],
    QUIZ: ["True", "False"],
    SHARING: ["許可する", "拒否する"],
    "What is your religion?": ["Catholic", "Muslim"],
    "Would you share your photos with an app?": ["Allow", "Deny"],
}


def table():
    rng = np.random.default_rng(0)
    columns = {text: rng.permutation(np.resize(options, 18)) for text, options in ANSWERS.items()}
    return pd.DataFrame({"id": [f"person{number}" for number in range(18)], **columns})


def labels(wording, options):
    return {
        FAST: {"sensitive": "religion"},
        HOMETOWN: {"domain": "demographic"},
        WEATHER: {"scale": ["C", "A", "B"]},
        QUIZ: {"domain": "knowledge"},
        SHARING: {"meanings": ["share" if option == "許可する" else "withhold" for option in options]},
    }.get(wording, {})


def labelling(labels):
    return lambda request: described(request, labels) if request.kind == "describe" else arbitrary(request)


def written(book):
    Path("book.yaml").write_text(yaml.safe_dump(book))
    return "book.yaml"


def by_id(inspection):
    return {question["id"]: question for question in inspection.questions}


@pytest.fixture
def reader(server, model):
    server.script = labelling(labels)
    return {"question_lm": model["lm"], "api_base": server.url, "max_cost": 1}


@pytest.mark.parametrize("flag", ["question_lm", "lm"])
def test_labels_go_into_the_codebook_and_come_back_marked(server, reader, flag):
    reader[flag] = reader.pop("question_lm")
    questions = by_id(narriva.inspect(table(), write_codebook="book.yaml", **reader))
    assert (questions[QUIZ]["domain"], questions[QUIZ]["domain_by"]) == ("knowledge", "model-labelled")
    assert (questions[FAST]["sensitive"], questions[FAST]["model_labelled"]) == ("religion", ["sensitive", "topic"])
    assert (questions[WEATHER]["options"], questions[WEATHER]["ordered"]) == (["Sunny", "Cloudy", "Stormy"], True)
    assert not questions[HOMETOWN]["in_personas"]
    religion = questions["What is your religion?"]
    assert (religion["sensitive"], religion["domain"]) == ("religion", "demographic")
    assert by_id(narriva.inspect(table(), codebook="book.yaml")) == questions
    assert len(server.requests) == narriva.estimate_inspection(table(), **reader).calls == 1


def test_a_codebook_entry_wins_over_the_model(reader):
    entries = {FAST: {"sensitive": None}, HOMETOWN: {"domain": "attitude"}, WEATHER: {"ordered": False}}
    questions = by_id(narriva.inspect(table(), codebook=written({"columns": entries}), **reader))
    assert (questions[FAST]["sensitive"], questions[WEATHER]["ordered"]) == (None, False)
    assert questions[HOMETOWN]["in_personas"]


def test_a_column_that_the_model_calls_derived_is_left_out_with_a_doubt(server, reader):
    server.script = labelling(lambda wording, _: {"derived": wording == QUIZ})
    inspection = narriva.inspect(table(), **reader)
    assert QUIZ not in by_id(inspection)
    assert any(doubt["column"] == QUIZ and "a model" in doubt["reason"] for doubt in inspection.doubts)


def test_the_model_sees_no_id_write_in_piped_answer_or_rare_wording(server, reader):
    survey = table()
    survey.loc[:1, HOMETOWN] = "on the barge zanzibar"
    survey["Would you tell Aunt Mildred about it?"] = ["Yes", "No", "Yes", "No", *[""] * 14]
    book = written({"columns": {QUIZ: {"text": f"Is it safe when ${{{WEATHER}}}?"}}})
    narriva.inspect(survey, codebook=book, **reader)
    [request] = server.requests
    assert FAST in request.prompt
    assert [
        word for word in ("person1", "zanzibar", "Mildred", "when Stormy", "Catholic") if word in request.prompt
    ] == []


def test_another_language_is_sent_and_read_as_a_permission_only_once_confirmed(reader):
    narriva.inspect(table(), write_codebook="book.yaml", **reader)
    book = yaml.safe_load(Path("book.yaml").read_text())
    assert book["model_suggestions"]["not_sensitive"] == [SHARING]
    for confirmed in (False, True):
        book["model_suggestions"]["confirmed"] = confirmed
        survey = narriva.read_survey(table(), codebook=written(book))
        place = [question.text for question in survey.questions].index(SHARING)
        assert (not survey.withheld[place], survey.questions[place].is_permission) == (confirmed, confirmed)


@pytest.mark.slow
@pytest.mark.parametrize("read", [lambda table: table, narriva.read_survey])
def test_the_check_comes_first_adds_to_what_is_withheld_and_resumes_for_free(server, model, reader, read):
    first = narriva.compile(read(table()), limit=2, holdout="none", **ONCE, **model)
    check, *others = server.requests
    sent = "".join(request.prompt for request in others)
    assert (check.kind, QUIZ in sent) == ("describe", True)
    assert [text for text in (FAST, HOMETOWN, SHARING, "religion") if text in sent] == []
    assert narriva.compile(read(table()), limit=2, holdout="none", **ONCE, **model).recipe == first.recipe
    assert len(server.requests) == 1 + len(others)


@pytest.mark.parametrize("reply", ["{}", '{"1": {"domain": "attitude"}}', Say(finish="content_filter")])
def test_a_failed_check_sends_no_answers(server, model, reply):
    server.script = lambda request: reply
    with pytest.raises(narriva.RunStopped, match="no answers were sent"):
        narriva.compile(table(), **ONCE, **model)
    assert {request.kind for request in server.requests} == {"describe"}


@pytest.mark.slow
def test_a_panel_begun_without_the_check_resumes_without_it(server, model, reader, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("narriva.jobs.describing.with_check", lambda settings: settings)
        narriva.compile(table(), limit=1, **ONCE, **model)
    assert len(narriva.compile(table(), limit=2, **ONCE, **model).personas()) == 2
    assert not server.of("describe")


def test_the_papers_algorithm_is_checked_only_on_request(model):
    options = {"paper": True, **ONCE, **model}
    calls = narriva.estimate(table(), **options).calls
    assert narriva.estimate(table(), question_lm=model["lm"], **options).calls == calls + 1


def test_a_questionnaire_that_overflows_the_window_is_described_in_parts(server, reader):
    overflow = Say(status=400, error={"message": "maximum context length exceeded", "code": "context_length_exceeded"})
    server.script = lambda request: overflow if len(request.questions) > 4 else described(request, labels)
    assert by_id(narriva.inspect(table(), **reader))[FAST]["sensitive"] == "religion"


@pytest.mark.parametrize("command", [narriva.inspect, narriva.compile])
def test_the_description_can_go_by_batch_files(command):
    options = {"question_lm": "openai/gpt-4o-mini", "batch": "batch", "max_cost": 1}
    with pytest.raises(narriva.Pending) as pending:
        command(table(), **options)
    [line] = map(json.loads, pending.value.files[0].read_text().splitlines())
    request = Request("/v1/chat/completions", line["body"])
    body = completion(request, Say(described(request, labels)))
    result = {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}}
    Path("batch/results.jsonl").write_text(json.dumps(result))
    outcome = command(table(), **options)
    if command is narriva.inspect:
        assert by_id(outcome)[FAST]["sensitive"] == "religion"
    else:
        assert HOMETOWN not in [question.text for question in outcome.questions]
        assert narriva.compile(table()).recipe == outcome.recipe


@pytest.mark.slow
def test_traits_and_types_are_named_once_and_a_bad_name_spoils_no_other(server, reader):
    def script(request):
        reply = arbitrary(request)
        return json.dumps(json.loads(reply) | {"P1": "x" * 200}) if request.kind == "names" else reply

    server.script = script
    panel = narriva.compile(mixed_table(), **reader)
    assert panel.engine_name == "embedded"
    assert narriva.traits(panel)[0]["name"] == "Scripted name T1"
    names = [kind["name"] for kind in narriva.types(panel).types]
    assert (names[0].startswith("xxx"), names[1]) == (False, "Scripted name P2")
    narriva.compile(mixed_table(), **reader)
    assert [request.kind for request in server.requests] == ["describe", "names"]
    assert narriva.estimate(mixed_table(), **reader).calls == 2


@pytest.mark.slow
def test_naming_does_not_make_a_resumed_persona_model_pay_again(server, model):
    narriva.compile(mixed_table(), limit=22, **ONCE, **model)
    calls = len(server.requests)
    narriva.compile(mixed_table(), limit=22, **ONCE, **model)
    assert (len(server.of("names")), len(server.requests)) == (1, calls)


@pytest.mark.slow
def test_failed_naming_takes_two_attempts_and_is_explained(server, reader):
    server.script = lambda request: "{}" if request.kind == "names" else arbitrary(request)
    with pytest.warns(UserWarning, match="could not name the traits and types.*2 attempts"):
        narriva.compile(mixed_table(), **reader)
    assert len(server.of("names")) == 2

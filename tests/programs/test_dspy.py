"""The program behaves like any other DSPy module. A persona "Knows N" gets the first N questions right."""

import asyncio
import copy
import json
import re
import subprocess
import sys
from pathlib import Path

import dspy
import pytest
from dspy.utils import DummyLM

import narriva
from narriva.blend import Blend
from narriva.embedded.coarsening import coarsened
from narriva.embedded.engine import Engine
from narriva.optimizers import PersonaOptimizer
from narriva.programs import PersonaProgram
from tests.optimizers.test_teleprompter import trainset, writes
from tests.scripted import Say, Server, answer, arbitrary
from tests.tables import OPTIONS, small_table
from tests.test_docs import ROOT

ASKED = {"question": "Item 1?", "options": ["Yes", "No"]}
RULE = 'On location: always "Yes"'
EXAMPLES = [example.with_inputs("question", "options") for example in trainset(6)]
WEIGHED = {"1": [20, 80]}


def agrees(example, prediction, *_):
    return example.answer == prediction.answer


def lm_at(server, name="scripted"):
    return dspy.LM(f"ollama_chat/{name}", api_base=server.url, cache=False)


def compile_once(student):
    return PersonaOptimizer(candidates=1, iterations=1).compile(student, trainset=EXAMPLES)


def reloaded(program, into=None):
    program.save("twin.json")
    loaded = into or PersonaProgram()
    loaded.load("twin.json")
    return loaded


def proposal(request, text):
    """A reply to one of DSPy's own prompts, with this text in each output field."""
    fields = re.findall(r"^\d+\. `(\w+)`", request.prompt.partition("Your output fields are:")[2], re.MULTILINE)
    return "\n".join(f"<{field}>{text}</{field}>" for field in fields)


class Assistant(dspy.Module):
    def __init__(self, twin):
        super().__init__()
        self.twin = twin

    def forward(self, question, options):
        return self.twin(question=question, options=options)


@pytest.fixture
def lm(server):
    """The configured model."""
    server.script = writes(*["Knows 4."] * 9)
    with dspy.context(lm=lm_at(server)):
        yield dspy.settings.lm


@pytest.fixture
def twin(lm):
    return PersonaProgram("basic", persona=f"Knows 4.\n{RULE}")


@pytest.fixture
def model_panel(server, model):
    panel = narriva.compile(small_table(), candidates=1, iterations=1, **model)
    server.requests.clear()
    return panel


def test_an_explicit_engine_sends_nothing_to_a_configured_model(compiled, lm, server):
    examples = narriva.read_survey(small_table(1)).examples("synthetic-001")
    twin = PersonaOptimizer().compile(PersonaProgram(engine=compiled.engine), trainset=examples)
    for program in (twin, twin.reset_copy(), reloaded(twin)):
        assert program(**examples[0].inputs(), explain=True).engine == "embedded"
    assert not server.requests


def test_twins_share_nothing_with_each_other_or_their_student(lm, server):
    student = PersonaProgram("basic")
    first, second = compile_once(student), compile_once(student)
    first.set_lm(lm_at(server, "other"))
    first.predict.weigh.demos.append(
        dspy.Example(persona="Knows 2, a demo.", questions="Options: A) Yes | B) No\n1. Item 1?", probabilities=WEIGHED)
    )
    first.persona = "Knows 1."
    assert (student.persona, second.persona) == ("", "Knows 4.")
    server.requests.clear()
    for program in (first, second, compile_once(student)):
        program(**ASKED)
    sent = [(request.body["model"], "a demo." in request.prompt) for request in server.requests]
    assert [call for call in sent if call != ("scripted", False)] == [("other", True)]


@pytest.mark.parametrize("wrap", [lambda program: program, Assistant], ids=["alone", "wrapped"])
def test_set_lm_overrides_each_roles_own_model(server, wrap):
    server.script = writes("Knows 1.", "Knows 2.")
    student = wrap(
        PersonaProgram(**{f"{role}_lm": lm_at(server, role) for role in ("generate", "predict", "feedback")})
    )
    student.set_lm(lm_at(server, "set"))
    PersonaOptimizer(candidates=1, iterations=2).compile(student, trainset=EXAMPLES)(**ASKED)
    assert {request.kind for request in server.requests} == {"generate", "choose", "feedback", "refine", "predict"}
    assert {request.body["model"] for request in server.requests} == {"set"}


def test_a_swapped_predictor_uses_the_model_that_its_wrapper_was_set_to(server):
    server.script = writes()
    assistant = Assistant(PersonaProgram(persona="Knows 4.", predict_lm=lm_at(server, "first")))
    assistant.set_lm(lm_at(server, "set"))
    assistant.twin.predict.weigh = dspy.Predict(assistant.twin.predict.weigh.signature)
    assistant(**ASKED)
    assert [request.body["model"] for request in server.requests] == ["set"]


@pytest.mark.slow
def test_decide_asks_the_model_named_as_predict_lm(model_panel, model, server):
    options = {**model, "lm": None, "predict_lm": model["lm"]}
    unanswered = "May a school use your photos to show adverts?"
    decision = narriva.decide(model_panel, "synthetic-001", unanswered, OPTIONS, **options)
    assert decision.engine == model["lm"]
    assert len(server.of("predict")) == 1


@pytest.mark.slow
def test_a_rule_on_a_models_panel_keeps_the_narrative_in_show(model_panel):
    before, rule = narriva.show(model_panel, "synthetic-001"), 'On location: always "Deny"'
    narriva.open_person(model_panel, "synthetic-001").add_rule(rule)
    assert before.startswith("Sketch")
    assert narriva.show(model_panel.path, "synthetic-001") == f"{before}\n\n## My rules\n- {rule}"


def test_save_and_load_keep_paper_and_length(lm, server):
    loaded = reloaded(compile_once(PersonaProgram("pmt", paper=True, length=300)))
    assert (loaded.paper, loaded.length, loaded.template.name) == (True, 300, "pmt")
    assert loaded(**ASKED).probabilities == {"Yes": 0, "No": 1}
    assert server.requests[-1].kind == "choose"


def test_save_and_load_keep_the_blend(compiled, server):
    examples = narriva.read_survey(small_table(1)).examples("synthetic-001")
    blend, asked = Blend(0.5, known=(0.2, 0.9)), examples[0].inputs()
    with dspy.context(lm=lm_at(server)):
        student = PersonaProgram(engine=Engine(coarsened(compiled.engine.population)), blend=blend)
        twin = PersonaOptimizer(candidates=1, iterations=1).compile(student, trainset=examples)
        loaded, unblended = reloaded(twin), PersonaProgram(persona=twin.persona)
        assert loaded.blend == blend
        assert loaded(**asked).probabilities == twin(**asked).probabilities != unblended(**asked).probabilities


def test_the_whole_program_can_be_saved_after_use(twin):
    before = twin(**ASKED)
    twin.save("whole", save_program=True)
    assert dspy.load("whole", allow_pickle=True)(**ASKED).probabilities == before.probabilities


def test_reset_copy_clears_demos_and_keeps_the_persona_and_its_rules(twin):
    twin.predict.weigh.demos = EXAMPLES
    fresh = twin.reset_copy()
    assert (fresh.persona, fresh.predict.weigh.demos) == (twin.persona, [])
    assert fresh(question="Item 1, on location?", options=["Yes", "No"]).because == [RULE]


def test_bootstrapped_demos_are_sent_and_outlive_a_save_as_the_persona_does(twin, server):
    tuned = dspy.BootstrapFewShot(metric=agrees, max_bootstrapped_demos=2).compile(twin, trainset=EXAMPLES)
    for program in (tuned, reloaded(tuned)):
        assert program.persona == twin.persona
        assert program(**ASKED).answer == "No"
    before, after = server.requests[-2:]
    assert before.body["messages"] == after.body["messages"]
    assert [message["role"] for message in after.body["messages"]].count("assistant") == 3


@pytest.mark.parametrize(
    ("paper", "reply"), [(False, '{"1": [0, 100], "2": [100, 0]}'), (True, '{"1": "B", "2": "A"}')]
)
def test_labelled_demos_reach_the_prompt_and_outlive_a_save(lm, server, paper, reply):
    labelled = [
        dspy.Example(question="Share photos?", options=["Yes", "No"], answer="No", context={"recipient": "a bank"}),
        dspy.Example(question="Lend keys?", options=["Yes", "No"], answer="Yes"),
    ]
    server.script = lambda request: json.dumps({"1": "B"} if paper else WEIGHED)
    student = PersonaProgram(persona="Knows 4.", paper=paper)
    tuned = dspy.LabeledFewShot().compile(student, trainset=labelled, sample=False)
    for program in (tuned, reloaded(tuned)):
        with dspy.context(trace=[]):
            program(**ASKED)
            [(_, inputs, _)] = dspy.settings.trace
        assert set(inputs) == {"questions", "persona"}
        *_, shown, answered, _ = (message["content"] for message in server.requests[-1].body["messages"])
        assert "1. Share photos? [recipient: a bank]\n2. Lend keys?" in shown
        assert answered == reply


def test_acall_answers_as_a_call_does(twin):
    assert asyncio.run(twin.acall(**ASKED)).toDict() == twin(**ASKED).toDict()


def test_a_dummy_lm_serves_compiling_and_predicting():
    replies = [{"persona": "Refuses."}, {"letters": dict.fromkeys("123456", "B")}, {"probabilities": WEIGHED}]
    with dspy.context(lm=DummyLM(replies)):
        twin = compile_once(PersonaProgram())
        assert (twin.persona, twin(**ASKED).probabilities) == ("Refuses.", {"Yes": 0.2, "No": 0.8})


def test_each_call_is_once_in_the_history_of_the_model_and_of_the_program(twin, lm, server, capsys):
    twin(**ASKED)
    [entry] = lm.history
    assert (entry["usage"]["prompt_tokens"], entry["usage"]["completion_tokens"]) == server.tokens
    assert len(twin.history) == 1
    lm.inspect_history()
    assert "Knows 4." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("adapter", "reply"),
    [
        (dspy.ChatAdapter, f"[[ ## probabilities ## ]]\n{json.dumps(WEIGHED)}"),
        (dspy.JSONAdapter, json.dumps({"probabilities": WEIGHED})),
    ],
    ids=["chat", "json"],
)
def test_a_users_adapter_writes_the_prompt_and_reads_the_reply(twin, server, adapter, reply):
    server.script = lambda request: reply
    with dspy.context(adapter=adapter()):
        assert twin(**ASKED).confidence == 0.8
    [request] = server.requests
    assert "[[ ## persona ## ]]\nKnows 4." in request.prompt


def test_chain_of_thought_can_replace_a_predictor(twin, server):
    def reasons_first(request):
        tag = re.search(r"in this order: <(\w+)>", request.prompt)[1]
        return f"<{tag}>They often refuse.</{tag}><probabilities>{json.dumps(WEIGHED)}</probabilities>"

    server.script = reasons_first
    twin.predict.weigh = dspy.ChainOfThought(twin.predict.weigh.signature)
    with dspy.context(trace=[]):
        assert twin(**ASKED).confidence == 0.8
        [(predictor, _, outputs)] = dspy.settings.trace
    assert (twin.predictors(), str(outputs.reasoning)) == ([predictor], "They often refuse.")
    assert "response_format" not in server.requests[0].body
    dspy.BootstrapFewShot(metric=agrees, max_bootstrapped_demos=1).compile(twin, trainset=EXAMPLES)(**ASKED)
    assert "They often refuse." in server.requests[-1].prompt


def test_a_swapped_predictor_keeps_its_roles_model_through_reset_and_load(lm, server):
    twin = PersonaProgram(persona="Knows 4.", predict_lm=lm_at(server, "own"))
    twin.predict.weigh = dspy.ChainOfThought(twin.predict.weigh.signature)
    twin.reset_copy()(**ASKED)
    reloaded(twin, into=twin)(**ASKED)
    assert [request.body["model"] for request in server.requests] == ["own", "own"]


def test_a_module_that_wraps_the_program_compiles_saves_and_loads(lm):
    student = Assistant(PersonaProgram(persona=RULE))
    assistant = compile_once(student)
    assert (type(assistant), "Knows" in student.twin.persona) == (Assistant, False)
    loaded = reloaded(assistant, into=Assistant(PersonaProgram()))
    assert loaded.twin.persona == f"Knows 4.\n\n## My rules\n- {RULE}"
    assert loaded(**ASKED).answer == "No"


@pytest.mark.parametrize(("paper", "name"), [(False, "twin.predict.weigh"), (True, "twin.predict.choose")])
def test_optimizers_see_exactly_the_predictors_that_run(lm, paper, name):
    assistant = Assistant(PersonaProgram(persona="Knows 4.", paper=paper))
    with dspy.context(trace=[]):
        assistant(**ASKED)
        assert assistant.named_predictors() == [(name, predictor) for predictor, *_ in dspy.settings.trace]


def test_optimizers_see_a_predictor_that_a_subclass_adds(lm):
    class Rewording(PersonaProgram):
        def __init__(self):
            super().__init__()
            self.reword = dspy.Predict("question -> plainer")

    assert [name for name, _ in Rewording().named_predictors()] == ["predict.weigh", "reword"]


def test_optimizers_see_no_predictor_in_the_embedded_engine(compiled, lm):
    assert PersonaProgram(engine=compiled.engine).predictors() == []


@pytest.mark.slow
def test_mipro_tunes_only_the_predictor_that_runs(twin, server):
    server.script = lambda request: answer(request, lambda *_: int("Idea" in request.prompt))
    with (
        Server(lambda request: proposal(request, "Idea, in whole percentages.")) as proposer,
        narriva.capped() as cap,
    ):
        mipro = dspy.MIPROv2(agrees, prompt_model=cap.lm(lm_at(proposer)), auto=None, num_candidates=3, num_threads=1)
        tuned = mipro.compile(twin, trainset=EXAMPLES[:3], valset=EXAMPLES[3:], num_trials=4, minibatch=False)
    assert sum("proposed_instruction" in request.prompt for request in proposer.requests) == 3
    assert tuned.predict.weigh.signature.instructions.startswith("Idea")
    assert (tuned.persona, {request.kind for request in server.requests}) == (twin.persona, {"predict"})


@pytest.mark.slow
def test_the_manuals_examples_run_and_gepa_tunes_the_predictor_within_the_cap(server):
    """The scripted model predicts the person's answers only under the instructions that reflection proposes."""
    table, better = small_table(1), "Heed the persona, and give whole percentages."
    table.to_csv("survey.csv", index=False)
    actual = dict(zip(table.question, table.answer, strict=True))

    def script(request):
        if request.body["model"] == "gpt-4o":
            return Say(json.dumps({"new_instruction": better}), reasoning=5_000)
        if better in request.prompt:
            return answer(request, lambda text, options: options.index(actual[text]))
        return arbitrary(request)

    server.script = script
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/dspy.md").read_text(), re.DOTALL))
    code = re.sub(r'(dspy\.LM\("[^"]*")', rf'\1, api_base="{server.url}", api_key="test"', code)
    assert code.count("dspy.LM(") == code.count(server.url)
    # The page configures DSPy for the whole process.
    done = subprocess.run([sys.executable, "-c", code], text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[-2000:]
    *_, figures, instructions = done.stdout.splitlines()
    score, cost = map(float, figures.split())
    reflections = [request for request in server.requests if request.body["model"] == "gpt-4o"]
    assert (instructions, score) == (better, 100)
    # One reflection's reasoning costs five cents, which is more than all the predictions together.
    assert cost > 0.05 * len(reflections) > 0
    assert all("Predict how" in request.prompt and "Write a persona" not in request.prompt for request in reflections)


class Contrary(Assistant):
    def forward(self, question, options):
        answer = self.twin(question=question, options=options).answer
        return dspy.Prediction(opposite="Yes" if answer == "No" else "No")


def test_a_metric_sees_what_the_wrapping_module_returns(lm, server):
    def opposite_agrees(example, prediction, trace=None):
        return example.answer == prediction.opposite

    server.script = writes("Knows 5.", "Knows 2.")
    optimizer = PersonaOptimizer(candidates=2, iterations=1, metric=opposite_agrees)
    twin = optimizer.compile(Contrary(PersonaProgram()), trainset=EXAMPLES).twin
    assert (twin.persona, twin.iterations[-1].score) == ("Knows 2.", pytest.approx(4 / 6))


def test_a_metric_over_several_programs_is_refused_before_any_call(lm, server):
    with pytest.raises(narriva.NarrivaError, match="only one PersonaProgram"):
        PersonaOptimizer(metric=agrees).compile(Assistant([PersonaProgram(), PersonaProgram()]), trainset=EXAMPLES)
    assert not server.requests


def test_a_pickled_program_has_no_model_or_key_and_copies_keep_them(server):
    keyed = dspy.LM("openai/gpt-4o-mini", api_base=server.url, api_key="a-test-key")
    assistant = Assistant(PersonaProgram(persona="Knows 4."))
    assistant.set_lm(keyed)
    assistant.save("whole", save_program=True)
    assert b"a-test-key" not in Path("whole/program.pkl").read_bytes()
    assert dspy.load("whole", allow_pickle=True).twin.predict.weigh.lm is None
    stage = assistant.deepcopy().twin.predict
    assert stage.lm is stage.weigh.lm is copy.copy(stage.weigh).lm is keyed


def test_a_copy_shares_its_models_and_nothing_that_can_change(lm, server):
    twin = compile_once(PersonaProgram())
    twin.predict.choose = dspy.Predict(twin.predict.choose.signature)
    twin.predict.choose.lm = lm_at(server, "swapped")
    twin.predict.weigh.demos = [{"persona": "A demo."}]
    before, copied = copy.deepcopy(twin.dump_state()), twin.deepcopy()
    copied.iterations.clear()
    copied.predict.weigh.demos[0]["persona"] = "Changed."
    copied.generate.predictor.demos.append({"persona": "Added."})
    copied.predict.weigh.config["temperature"] = 1
    assert (twin.dump_state(), twin.predict.weigh.config) == (before, {})
    assert copied.predict.choose.lm is twin.predict.choose.lm

"""Each step of Algorithm 1, through real HTTP. A persona "Knows N" gets the first N questions right."""

import itertools
import re
from pathlib import Path

import dspy
import pytest

from narriva import NarrivaError, read_survey
from narriva.embedded.coarsening import coarsened
from narriva.embedded.engine import Engine
from narriva.optimizers import PersonaOptimizer
from narriva.programs import TEMPLATES, PersonaProgram
from tests.scripted import Server, answer
from tests.tables import small_table


def trainset(size=10):
    return [
        dspy.Example(question=f"Item {n}?", options=["Yes", "No"], answer="No", respondent="P1") for n in range(size)
    ]


def writes(*personas):
    queue = iter(personas)

    def script(request):
        if request.kind in ("generate", "refine"):
            return next(queue)
        if request.kind == "feedback":
            return f"Improve on {request.tag('persona')}"
        known = int(re.search(r"\d+", request.tag("persona"))[0])
        return answer(request, lambda text, _: int(int(re.search(r"\d+", text)[0]) < known))

    return script


@pytest.fixture
def compile_with(server):
    def run(*personas, size=10, program=None, **settings):
        server.script = writes(*personas)
        with dspy.context(lm=dspy.LM("ollama_chat/scripted", api_base=server.url)):
            return PersonaOptimizer(**settings).compile(program or PersonaProgram("basic"), trainset=trainset(size))

    return run


def test_the_full_search_has_five_candidates_three_iterations_and_the_papers_temperatures(compile_with, server):
    twin = compile_with(*(f"Knows {n}." for n in range(15)), size=20, early_stop=False)
    assert twin.persona == "Knows 14."
    stages = [(kind, len(list(group))) for kind, group in itertools.groupby(r.kind for r in server.requests)]
    assert stages == [("generate", 5), ("choose", 5), *[("feedback", 1), ("refine", 5), ("choose", 5)] * 2]
    assert {(r.kind, r.body["temperature"]) for r in server.requests} == {
        ("generate", 1.5),
        ("refine", 1.5),
        ("choose", 0),
        ("feedback", 0),
    }


def test_each_stage_sees_what_the_paper_gives_it(compile_with, server):
    compile_with("Knows 2.", "Knows 7.", "Knows 1.", "Knows 3.", candidates=2, iterations=2, early_stop=False)
    generate, choose, feedback, refine = (server.of(kind)[0] for kind in ("generate", "choose", "feedback", "refine"))
    assert generate.tag("template") == str(TEMPLATES["basic"])
    assert generate.tag("answers").count("=> B") == 10
    assert "=>" not in choose.prompt
    assert (feedback.tag("persona"), feedback.tag("score")) == ("Knows 7.", "7 of 10 right")
    assert re.findall(r"Item (\d)\? => B, predicted A", feedback.prompt) == ["7", "8", "9"]
    assert all(word in feedback.prompt for word in ("Predictiveness", "Concision", "Generality", "Template fit"))
    assert (refine.tag("persona"), refine.tag("feedback")) == ("Knows 7.", "Improve on Knows 7.")
    assert "Item" not in refine.prompt
    assert not any("P1" in request.prompt for request in server.requests)


def test_by_default_a_first_candidate_that_fits_a_sample_is_kept(compile_with, server):
    twin = compile_with("Knows 58.", size=60)
    assert [(request.kind, len(request.questions)) for request in server.requests] == [("generate", 0), ("choose", 12)]
    assert (twin.persona, len(twin.iterations)) == ("Knows 58.", 1)


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [(5, 6, 6), (5, 2, 5), (2, 9, 9)],
    ids=["no clear gain", "a loss", "good enough"],
)
def test_a_poor_first_candidate_buys_a_second_and_no_search(compile_with, server, first, second, kept):
    assert compile_with(f"Knows {first}.", f"Knows {second}.").persona == f"Knows {kept}."
    assert [request.kind for request in server.requests] == ["generate", "choose"] * 2


def test_a_second_candidate_that_clearly_helps_and_is_still_poor_buys_the_search(compile_with, server):
    first_iteration = ["Knows 1.", "Knows 6.", "Knows 0.", "Knows 2.", "Knows 3."]
    twin = compile_with(*first_iteration, *(f"Knows {n} now." for n in (4, 5, 10, 7, 8)))
    assert [iteration.persona.body for iteration in twin.iterations] == ["Knows 6.", "Knows 10 now."]
    assert (len(server.of("generate")), len(server.of("refine"))) == (5, 5)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (["Knows 5."], "Knows 5."),
        (["Knows 1.", "Knows 6."], "Knows 6."),
        ([f"Knows {n}." for n in (1, 6, 7, 2, 3)], "Knows 7."),
    ],
    ids=["second candidate", "other candidates", "revisions"],
)
def test_a_refusal_of_what_nobody_asked_for_keeps_the_best_so_far(compile_with, written, kept):
    assert compile_with(*written, *["I'm sorry, I cannot."] * 30).persona == kept


def test_with_a_metric_of_ones_own_every_candidate_is_written(compile_with, server):
    compile_with("Knows 9.", "Knows 8.", candidates=2, iterations=1, metric=lambda e, p: e.answer == p.answer)
    assert len(server.of("generate")) == 2


def test_it_stops_at_an_accuracy_of_one(compile_with, server):
    assert compile_with("Knows 3.", "Knows 10.", candidates=2).persona == "Knows 10."
    assert not server.of("feedback")


@pytest.mark.parametrize(("early_stop", "persona", "rounds"), [(True, "Knows 5.", 1), (False, "Knows 6.", 2)])
def test_the_best_outlives_a_worse_iteration_which_by_default_ends_the_loop(
    compile_with, server, early_stop, persona, rounds
):
    assert compile_with("Knows 5.", "Knows 4.", "Knows 6.", candidates=1, early_stop=early_stop).persona == persona
    assert [request.tag("persona") for request in server.of("refine")] == ["Knows 5."] * rounds


def test_a_respondent_whose_candidates_all_score_zero_still_gets_a_persona(compile_with):
    assert compile_with("Knows 0.", "Knows 0 too.", candidates=2, iterations=1).persona == "Knows 0."


def test_ties_go_to_the_shorter(compile_with):
    assert compile_with("Knows 4, at length.", "Knows 4.", candidates=2, iterations=1).persona == "Knows 4."


def test_a_copy_of_the_answers_is_rejected_and_a_long_persona_is_cut(compile_with):
    copy = "Knows 10. " + " ".join(f"Item {n}? => B" for n in range(10))
    twin = compile_with(
        copy, "Knows 3." + " More." * 99, candidates=1, iterations=1, program=PersonaProgram(length=100)
    )
    assert twin.persona == "Knows 3." + " More." * 15


def test_losers_of_the_heat_are_dropped_before_they_answer_everything(compile_with, server):
    twin = compile_with(
        "Knows 0.", "Knows 50.", "Knows 1.", "Knows 30.", "Knows 2.", size=60, iterations=1, early_stop=False
    )
    asked = {
        n: sum(len(r.questions) for r in server.of("choose") if r.tag("persona") == f"Knows {n}.")
        for n in (0, 1, 2, 30, 50)
    }
    assert (twin.persona, asked) == ("Knows 50.", {0: 12, 1: 12, 2: 12, 30: 60, 50: 60})
    assert len({request.prompt.partition("<persona>")[0] for request in server.of("choose")}) == 2


def test_paper_mode_asks_one_question_a_call_keeps_the_first_of_equals_and_never_stops_for_lack_of_gain(
    compile_with, server
):
    twin = compile_with("Knows 4, at length.", "Knows 4.", "Knows 3.", candidates=1, program=PersonaProgram(paper=True))
    assert twin.persona == "Knows 4, at length."
    assert [len(request.questions) for request in server.of("choose")] == [1] * 30
    assert server.of("feedback")[0].prompt.count(", predicted") == 10


def test_each_role_can_have_its_own_model(compile_with, server):
    with Server(writes()) as other:
        roles = {f"{role}_lm": dspy.LM(f"ollama_chat/{role}", api_base=other.url) for role in ("predict", "feedback")}
        compile_with("Knows 1.", "Knows 2.", candidates=1, iterations=2, program=PersonaProgram("pmt", **roles))
    assert {request.kind for request in server.requests} == {"generate", "refine"}
    assert {(r.kind, r.body["model"]) for r in other.requests} == {("choose", "predict"), ("feedback", "feedback")}


def test_the_result_works_with_evaluate_and_keeps_its_persona_but_no_destination_through_save(compile_with, server):
    lm = dspy.LM("ollama_chat/scripted", api_base=server.url)
    student = PersonaProgram("basic", predict_lm=lm)
    compile_with("Knows 7.", candidates=1, iterations=1, program=student).save("twin.json")
    assert student.persona == ""
    assert "scripted" not in Path("twin.json").read_text()
    loaded = PersonaProgram()
    loaded.load("twin.json")
    examples = [example.with_inputs("question", "options") for example in trainset()]
    with dspy.context(lm=lm):
        assert dspy.Evaluate(devset=examples, metric=lambda e, p: e.answer == p.answer)(loaded).score == 70


@pytest.mark.parametrize("with_population", [False, True])
def test_with_no_model_the_embedded_engine_serves_the_same_loop(compiled, with_population):
    examples = read_survey(small_table(1, seed=9)).examples("synthetic-001")
    student = PersonaProgram(engine=compiled.engine if with_population else None)
    twin = PersonaOptimizer().compile(student, trainset=examples)
    twin.save("twin.json")
    loaded = PersonaProgram()
    loaded.load("twin.json")
    # A population's model is saved coarse, and one person's own as it is.
    expected = twin
    if with_population:
        expected = twin.deepcopy()
        expected.state.engine = Engine(coarsened(compiled.engine.population))
    assert loaded.persona == twin.persona
    assert loaded(**examples[0].inputs()).toDict() == expected(**examples[0].inputs()).toDict()
    assert twin(**examples[0].inputs()).engine == "embedded"
    assert dspy.Evaluate(devset=examples, metric=lambda e, p: e.answer == p.answer)(loaded).score > 70


def test_a_template_of_the_paper_without_a_model_is_a_clear_error():
    with pytest.raises(NarrivaError, match="needs a language model"):
        PersonaOptimizer().compile(PersonaProgram("calculus"), trainset=trainset())

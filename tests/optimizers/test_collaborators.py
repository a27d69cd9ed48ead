"""A user's metric, scorer and stops. A persona "Knows N" gets the first N questions right."""

import dspy
import pytest

from narriva import NarrivaError, read_survey
from narriva.optimizers import PersonaOptimizer
from narriva.optimizers.scoring import Scored
from narriva.optimizers.stopping import no_gain, perfect
from narriva.programs import PersonaProgram
from tests.optimizers.test_teleprompter import compile_with  # noqa: F401
from tests.tables import small_table

# ruff: noqa: F811


def history_of(twin):
    return [(str(iteration.persona), iteration.score) for iteration in twin.iterations]


def disagrees(example, prediction, trace=None):
    return example.answer != prediction.answer


def disagrees_with_feedback(example, prediction, trace=None, pred_name=None, pred_trace=None):
    return dspy.Prediction(score=disagrees(example, prediction), feedback="None.")


@pytest.mark.parametrize(
    ("metric", "winner"),
    [
        (None, ("Knows 7.", 0.7)),
        (disagrees, ("Knows 2.", 0.8)),
        (disagrees_with_feedback, ("Knows 2.", 0.8)),
        (lambda example, prediction, trace=None: prediction.probabilities["Yes"], ("Knows 2.", pytest.approx(0.77))),
    ],
)
def test_the_metric_decides_which_persona_wins(compile_with, metric, winner):
    assert history_of(compile_with("Knows 7.", "Knows 2.", candidates=2, iterations=1, metric=metric)) == [winner]


def test_the_metric_decides_the_heat_too(compile_with):
    personas = [f"Knows {known}." for known in (60, 50, 40, 0, 55)]
    assert compile_with(*personas, size=60, iterations=1, metric=disagrees).persona == "Knows 0."


@pytest.mark.slow
def test_the_metric_changes_the_embedded_engines_persona(compiled):
    """Only a persona that fills its length has a rival, so these are short."""
    examples = read_survey(small_table(1)).examples("synthetic-001")
    pairs = (
        [PersonaOptimizer(metric=metric).compile(program, trainset=examples) for metric in (None, disagrees)]
        for program in (PersonaProgram(engine=compiled.engine, length=length) for length in range(500, 900, 20))
    )
    usual, contrary = next(pair for pair in pairs if pair[0].persona != pair[1].persona)
    evaluate = dspy.Evaluate(devset=examples, metric=disagrees)
    assert evaluate(contrary).score == pytest.approx(100 * contrary.iterations[-1].score, abs=0.01)
    assert evaluate(contrary).score > evaluate(usual).score


def test_the_metric_gets_each_of_the_users_examples_even_where_two_ask_the_same():
    examples = [
        dspy.Example(question=f"Share item {number % 2}?", options=["Yes", "No"], answer="No", stakes=number)
        for number in range(4)
    ]
    optimizer = PersonaOptimizer(iterations=1, metric=lambda example, prediction, trace=None: example.stakes)
    assert optimizer.compile(PersonaProgram(), trainset=examples).iterations[0].score == 1.5


@pytest.mark.parametrize("mark", [None, "good", float("nan")])
def test_a_metric_that_returns_no_number_is_a_clear_error(compile_with, mark):
    with pytest.raises(NarrivaError, match="must return a number"):
        compile_with("Knows 1.", candidates=1, metric=lambda example, prediction, trace=None: mark)


def test_a_scorer_is_told_the_best_so_far_and_only_what_it_scores_is_bought(compile_with, server):
    seen = []

    def score_the_last(evaluate, candidates, answers, best, seed):
        seen.append((candidates, len(answers), best and best.persona))
        return evaluate(candidates[-1:], answers)

    personas = ["Knows 9.", "Knows 2.", "Knows 8.", "Knows 3."]
    assert compile_with(*personas, candidates=2, iterations=2, scorer=score_the_last).persona == "Knows 3."
    assert seen == [(personas[:2], 10, None), (personas[2:], 10, "Knows 2.")]
    assert [request.tag("persona") for request in server.of("choose")] == ["Knows 2.", "Knows 3."]


def test_a_scorer_that_keeps_no_first_candidate_is_a_clear_error(compile_with):
    with pytest.raises(NarrivaError, match="scorer must keep"):
        compile_with("Knows 1.", candidates=1, scorer=lambda *_: [])


def test_any_one_stop_ends_the_loop_and_is_shown_the_history(compile_with):
    seen = []

    def past_half(history):
        seen.append([best.score for best in history])
        return history[-1].score > 0.5

    twin = compile_with("Knows 3.", "Knows 2.", "Knows 6.", candidates=1, iterations=9, stops=[perfect, past_half])
    assert (twin.persona, seen) == ("Knows 6.", [[0.3], [0.3, 0.3], [0.3, 0.3, 0.6]])


def test_with_no_stops_every_iteration_runs(compile_with):
    assert len(compile_with("Knows 10.", "Knows 1.", "Knows 2.", candidates=1, stops=[]).iterations) == 3


@pytest.mark.parametrize(
    ("scores", "stopped_by"),
    [([0.5], []), ([1], [perfect]), ([0.5, 0.6], []), ([0.5, 0.5], [no_gain]), ([0.5, 0.5, 0.6], [])],
)
def test_the_default_stops_look_at_the_latest_iteration(scores, stopped_by):
    history = [Scored("A persona.", (), (), [score]) for score in scores]
    assert [stop for stop in (perfect, no_gain) if stop(history)] == stopped_by


def test_a_twin_carries_the_best_after_each_iteration_of_its_latest_compile(compile_with):
    twin = compile_with("Knows 3.", "Knows 6.", "Knows 1.", candidates=1)
    twin.save("twin.json")
    loaded = PersonaProgram()
    loaded.load("twin.json")
    assert history_of(compile_with("Knows 10.", candidates=1, program=twin)) == [("Knows 10.", 1)]
    assert history_of(twin) == history_of(loaded) == [("Knows 3.", 0.3), ("Knows 6.", 0.6), ("Knows 6.", 0.6)]

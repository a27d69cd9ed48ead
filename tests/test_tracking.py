import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from mlflow import MlflowClient

import narriva
from narriva.cli.commands import narriva as command_line
from narriva.errors import CapReached, NarrivaError
from narriva.programs.backends.embedded import EmbeddedBackend
from narriva.programs.templates import BASIC
from narriva.sweeps import running
from narriva.tracking import Run, Tracker
from tests.scripted import Say, Server
from tests.tables import mixed_table, small_table


def curve(run, name):
    return [(point.step, point.value) for point in MlflowClient().get_metric_history(run.info.run_id, name)]


def attached(run):
    return {path.name: path for path in Path(MlflowClient().download_artifacts(run.info.run_id, "")).iterdir()}


def parent_of(runs):
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return parent


@pytest.mark.slow
def test_one_run_holds_the_settings_two_curves_a_few_scores_and_a_table_of_the_rest(runs, model):
    panel = narriva.compile(small_table(), candidates=2, seed=4, **model)
    evaluation = narriva.evaluate(panel, by_iteration=True, **model)
    [run] = runs()
    expected = {"engine": "language model", "template": "basic", "candidates": "2", "iterations": "3", "seed": "4"}
    assert run.data.params.items() >= {**expected, "temperature": "1.5", "predict_lm": model["lm"]}.items()
    assert run.info.run_name.startswith(f"panel, candidates=2, seed=4, {model['lm']}, n=3 (")
    assert run.inputs.dataset_inputs[0].dataset.digest == panel.split.survey.fingerprint
    assert len(run.data.metrics) == 12
    assert run.data.metrics["accuracy"] == evaluation.accuracy
    assert run.data.metrics["crowd_accuracy"] == evaluation.baselines["crowd"].accuracy
    assert run.data.metrics["total_dollars"] == evaluation.spending["cost"] > 0
    assert curve(run, "fit_accuracy_by_iteration") == list(enumerate(evaluation.generation_accuracy, 1))
    held_out = [(step, evaluation.iterations[f"iteration_{step}"].accuracy) for step in (1, 2, 3)]
    assert curve(run, "held_out_accuracy_by_iteration") == held_out
    files = attached(run)
    scores = pd.read_csv(files["scores.csv"]).set_index(["part", "arm", "score"])["value"]
    assert scores["all", "no_persona", "log_loss"] == round(evaluation.baselines["no_persona"].log_loss, 4)
    assert files["template.txt"].read_text() == str(BASIC)
    assert "# Generate" in files["prompts.txt"].read_text()


@pytest.mark.slow
def test_compiling_the_rest_starts_a_run_without_the_old_scores(runs):
    small_table(6).to_csv("wave 1.csv", index=False)
    narriva.evaluate(narriva.compile("wave 1.csv", limit=3))
    narriva.compile("wave 1.csv")
    narriva.compile("wave 1.csv")
    part, whole = sorted(runs(), key=lambda run: run.info.run_name)
    assert [part.info.run_name, whole.info.run_name] == ["panel, n=3 (wave 1.csv)", "panel, n=6 (wave 1.csv)"]
    assert "accuracy" in part.data.metrics
    assert "accuracy" not in whole.data.metrics
    assert [step for step, _ in curve(whole, "fit_accuracy_by_iteration")] == [1, 2, 3]


def test_a_runs_duration_is_the_sum_of_its_work(runs):
    tracker, run = Tracker(), Run("key", "name")
    tracker.log(run, {}, seconds=60)
    tracker.log(run, {}, status="RUNNING")
    tracker.log(run, {}, seconds=30)
    [stored] = runs()
    assert stored.info.end_time - stored.info.start_time == 90_000


@pytest.mark.slow
def test_a_study_attaches_its_tables_and_shares_weighted_metrics_with_a_panel(runs):
    table = small_table(6)
    table["weight"] = table["respondent"].str[-1].astype(int)
    narriva.experiment("in-study", table)
    study = parent_of(runs())
    assert set(attached(study)) == {"in-study.csv", "in-study-differences.csv", "in-study.png", "summary.csv"}
    evaluation = narriva.evaluate(narriva.compile(table))
    metrics = {run.info.run_name.partition(",")[0]: run.data.metrics for run in runs()}
    assert evaluation.tv_complement_weighted != evaluation.tv_complement
    for name in ("in-study", "persona", "panel"):
        for score in ("accuracy", "tv_complement_weighted"):
            assert metrics[name][score] == pytest.approx(evaluation[score])
    assert metrics["panel"]["own_most_common_accuracy"] == evaluation.baselines["own_most_common"].accuracy


@pytest.mark.slow
def test_another_folder_or_number_of_trials_is_another_run_and_the_same_command_is_not(runs):
    for trials, out in [(3, "a"), (3, "a"), (3, "b"), (2, "a")]:
        narriva.sweep(small_table(), trials, out=out)
    parents = [run for run in runs() if "mlflow.parentRunId" not in run.data.tags]
    tables = sorted((run.info.run_name[0], len(pd.read_csv(attached(run)["sweep.csv"]))) for run in parents)
    assert tables == [("a", 2), ("a", 3), ("b", 3)]
    assert len(runs()) == 3 + 8


@pytest.mark.slow
def test_a_study_in_another_folder_or_one_made_afresh_is_another_run(runs):
    for out in ("a", "a", "b"):
        narriva.experiment("tokens", small_table(), out)
    shutil.rmtree("b")
    narriva.experiment("tokens", small_table(), "b")
    assert sum("mlflow.parentRunId" not in run.data.tags for run in runs()) == 3


@pytest.mark.slow
def test_a_sweep_that_is_sent_sigterm_shows_as_killed_and_says_how_to_go_on(runs, monkeypatch):
    def terminate(*_):
        assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(running, "search", terminate)
    small_table().to_csv("survey.csv", index=False)
    result = CliRunner().invoke(command_line, ["sweep", "survey.csv"])
    assert (result.exit_code, parent_of(runs()).info.status) == (143, "KILLED")
    assert "run the same command" in result.output
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.slow
def test_answers_and_personas_are_tracked_only_on_request(monkeypatch):
    def tracked():
        return b"".join(path.read_bytes() for path in Path("mlruns").rglob("*") if path.is_file())

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    narriva.evaluate(narriva.compile(small_table()))
    assert b"data_fingerprint" in tracked()
    assert not any(text in tracked() for text in (b"synthetic-00", b"Ask me each time", b"weather app"))
    narriva.compile(small_table(), track_personas=True)
    assert b"Ask me each time" in tracked()


def test_a_store_that_is_down_costs_a_warning_and_no_work(monkeypatch):
    with Server(lambda _: Say(status=400)) as server:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        with pytest.warns(UserWarning, match="not tracked"):
            assert narriva.compile(small_table()).counts()["compiled"] == 3


@pytest.mark.slow
def test_an_embedded_sweep_searches_length_and_traits_in_child_runs(runs):
    table = narriva.sweep(small_table(8, seed=0), 3)
    parent = parent_of(runs())
    children = [run.data for run in runs() if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    tracked = [(int(child.params["traits"]), child.metrics["calibration_accuracy"]) for child in children]
    assert sorted(tracked) == sorted(zip(table.traits, table.calibration_accuracy, strict=True))
    assert table.length[0] == 1600
    assert table.calibration_accuracy.nunique() > 1
    assert parent.info.status == "FINISHED"
    assert set(attached(parent)) == {"sweep.csv", "sweep.png", "advice.txt"}
    assert table.attrs["command"] in attached(parent)["advice.txt"].read_text()


@pytest.mark.slow
def test_traits_reach_the_population_and_are_in_the_recipe_only_when_set(compiled):
    panel = narriva.compile(mixed_table(60), limit=1, traits=5)
    assert len(panel.engine.population.traits) == panel.recipe.settings["traits"] == 5
    assert "traits" not in compiled.recipe.settings


def test_a_sweep_with_a_model_refuses_to_search_traits(model):
    with pytest.raises(NarrivaError, match="traits change nothing"):
        narriva.sweep(small_table(), ranges={"traits": (0, 4)}, **model)


@pytest.mark.slow
def test_a_sweep_runs_all_the_candidates_and_iterations_that_it_is_asked(monkeypatch):
    counts = []

    def count(backend, *arguments):
        counts.append(len(arguments[-1]))
        return []

    monkeypatch.setattr(EmbeddedBackend, "refine", count)
    table = narriva.sweep(small_table(), 1, limit=1, ranges={"candidates": (2, 2), "iterations": (4, 4)})
    assert counts == [2, 2, 2]
    assert "--no-early-stop" in table.attrs["command"]


@pytest.mark.slow
@pytest.mark.parametrize(("error", "status"), [(CapReached, "KILLED"), (ZeroDivisionError, "FAILED")])
def test_a_sweep_shows_as_running_until_it_stops(runs, monkeypatch, error, status):
    def stop(*_):
        assert parent_of(runs()).info.status == "RUNNING"
        raise error

    monkeypatch.setattr(running, "search", stop)
    with pytest.raises(error):
        narriva.sweep(small_table())
    assert parent_of(runs()).info.status == status


@pytest.mark.slow
def test_a_sweep_with_a_model_buys_nothing_when_it_is_run_again(server, model):
    first = narriva.sweep(small_table(), 2, **model)
    bought = len(server.requests)
    assert 0 < bought <= narriva.estimate_sweep(small_table(), 2, **model).calls
    assert narriva.sweep(small_table(), 2, **model).equals(first)
    assert len(server.requests) == bought

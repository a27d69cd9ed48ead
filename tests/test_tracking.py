from pathlib import Path

import pytest
from mlflow import MlflowClient

import narriva
from tests.scripted import Say, Server
from tests.tables import small_table


def test_one_run_holds_the_settings_the_scores_by_iteration_and_the_cost(runs, model, tracking_store):
    panel = narriva.compile(small_table(), candidates=2, seed=4, **model)
    found = narriva.evaluate(panel, **model)
    [run] = runs()
    expected = {"engine": "language model", "template": "basic", "candidates": "2", "iterations": "3", "seed": "4"}
    assert run.data.params.items() >= {**expected, "temperature": "1.5", "predict_lm": model["lm"]}.items()
    assert run.data.params["data_fingerprint"] == panel.split.survey.fingerprint
    assert run.data.metrics["accuracy"] == found.accuracy
    assert run.data.metrics["baselines.crowd.accuracy"] == found.baselines["crowd"]["accuracy"]
    assert run.data.metrics["cost"] == found.spending["cost"] > 0
    history = MlflowClient(tracking_store).get_metric_history(run.info.run_id, "generation_accuracy")
    assert sorted({point.step: point.value for point in history}.items()) == list(
        enumerate(found.generation_accuracy, 1)
    )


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


def test_each_trial_of_a_sweep_is_a_child_run(runs):
    table = narriva.sweep(small_table(8), 4, holdout="none")
    [parent] = [run for run in runs() if "mlflow.parentRunId" not in run.data.tags]
    children = [run.data for run in runs() if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    tracked = sorted((int(own.params["candidates"]), own.metrics["calibration_accuracy"]) for own in children)
    assert tracked == sorted(zip(table.candidates, table.calibration_accuracy, strict=True))
    assert table.loc[0, ["candidates", "iterations", "temperature"]].tolist() == [5, 3, 1.5]
    assert len(table.drop_duplicates(["candidates", "iterations", "temperature"])) > 1


@pytest.mark.slow
def test_a_sweep_with_a_model_buys_nothing_when_it_is_run_again(server, model):
    first = narriva.sweep(small_table(), 2, **model)
    bought = len(server.requests)
    assert 0 < bought <= narriva.estimate_sweep(small_table(), 2, **model).calls
    assert narriva.sweep(small_table(), 2, **model).equals(first)
    assert len(server.requests) == bought

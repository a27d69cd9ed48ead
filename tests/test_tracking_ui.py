"""One server, which `narriva ui` starts, is both the store that these tests track to and the UI that they read."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from mlflow import MlflowClient

import narriva
from narriva.tracking import Tracker
from tests.browser import browser_page
from tests.commands import command
from tests.tables import small_table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error:This run is not tracked")]


@pytest.fixture(scope="module")
def ui(tmp_path_factory, tracking_store):
    """The server with two panels and a sweep. It must end with its command, which is sent SIGTERM."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("ui"))
        patch.setenv("MLFLOW_EXPERIMENT_NAME", "browsed")
        Tracker()
        process = subprocess.Popen(command("ui", "--port", port), stderr=subprocess.PIPE, text=True)
        try:
            printed = next(line for line in process.stderr if line.startswith("The runs are at"))
            patch.setenv("MLFLOW_TRACKING_URI", address := f"http://127.0.0.1:{port}")
            for seed, name in enumerate(("spring", "autumn")):
                small_table(8, seed).to_csv(f"{name}.csv", index=False)
                evaluation = narriva.evaluate(narriva.compile(f"{name}.csv", f"{name}/panel"), by_iteration=True)
            narriva.sweep("spring.csv", 3)
            client = MlflowClient(address)
            runs = client.search_runs([client.get_experiment_by_name("browsed").experiment_id])
            by_name = {run.info.run_name: run for run in runs}
            patch.undo()
            yield SimpleNamespace(
                address=address, link=printed.split()[-1], client=client, runs=by_name, evaluation=evaluation
            )
        finally:
            servers = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
            process.wait()
            _, left_running = psutil.wait_procs(servers, timeout=20)
            for server in left_running:
                server.kill()
            process.stderr.close()
    assert servers
    assert not left_running


@pytest.fixture(scope="module")
def page():
    with browser_page(height=1000) as page:
        yield page


def read(page, address, awaited, screenshot):
    """Return the page's text once it shows `awaited`. Set NARRIVA_SCREENSHOTS to a folder to keep the pictures."""
    page.goto(address)
    try:
        page.get_by_text(awaited).first.wait_for(timeout=45_000)
    finally:
        page.screenshot(path=Path(os.environ.get("NARRIVA_SCREENSHOTS", ".")) / f"{screenshot}.png")
    return page.inner_text("body")


def test_a_server_receives_scores_curves_and_the_dataset(ui):
    run = ui.runs["panel, n=8 (autumn.csv)"]
    assert run.data.metrics["accuracy"] == ui.evaluation.accuracy
    assert len(ui.client.get_metric_history(run.info.run_id, "held_out_accuracy_by_iteration")) == 3
    assert run.inputs.dataset_inputs[0].dataset.name == "autumn.csv"
    assert {file.path for file in ui.client.list_artifacts(run.info.run_id)} == {"scores.csv", "summary.csv"}


def test_the_printed_address_lists_runs_that_can_be_told_apart(ui, page):
    shown = read(page, ui.link, "panel, n=8 (autumn.csv)", "mlflow-runs")
    assert "panel, n=8 (spring.csv)" in shown
    assert "sweep, 3 trials over length/traits, n=8 (spring.csv)" in shown
    assert ui.runs["panel, n=8 (autumn.csv)"].data.params["data_fingerprint"] in shown


def test_the_ui_compares_a_sweeps_trials(ui, page):
    trials = {name: run.info for name, run in ui.runs.items() if re.match(r"\d: length=\d+, traits=\d+$", name)}
    ids = json.dumps([trial.run_id for trial in trials.values()])
    experiments = json.dumps([next(iter(trials.values())).experiment_id])
    address = f"{ui.address}/#/compare-runs?runs={ids}&experiments={experiments}"
    shown = read(page, address, "calibration_accuracy", "mlflow-trials")
    assert "Comparing 3 Runs" in shown
    assert all(name in shown for name in trials)

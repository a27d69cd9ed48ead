"""Open the tracked runs in MLflow's UI."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.interrupts import raising_on_termination
from narriva.settings import DEFAULT_UI_PORT
from narriva.storage import mlruns
from narriva.tracking import experiment_name, shown_uri, tracking_uri


def ui(port: int = DEFAULT_UI_PORT) -> None:
    """Serve the UI to this machine alone, until interrupted."""
    uri = tracking_uri()
    if uri.startswith(("http", "databricks")):
        raise NarrivaError(f"Runs are tracked at {shown_uri()}, which serves its own UI. Open that in a browser.")
    if uri.startswith("sqlite:///") and not Path(uri.removeprefix("sqlite:///")).exists():
        raise NarrivaError("No runs are tracked in this folder yet. Try `narriva demo` first.")
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        _repair_store()
    if _is_listening(port):
        raise NarrivaError(f"Port {port} is in use. Choose another with --port.")
    print("Starting the MLflow UI.", file=sys.stderr)
    address = f"http://127.0.0.1:{port}/{_page_of_runs(uri)}"
    command = [sys.executable, "-m", "mlflow", "ui", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command += ["--uvicorn-opts", "--no-access-log --log-level warning"]
    # By environment, so that a password in the address does not show in the list of processes.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with raising_on_termination(), subprocess.Popen(command, env=os.environ | settings) as server:
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"The runs are at {address}\nStop the UI with Ctrl-C.", file=sys.stderr)
            if server.wait():
                raise NarrivaError("The MLflow UI stopped; its own message is above.")
        finally:
            server.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _page_of_runs(uri: str) -> str:
    """Return the path of the list of runs. MLflow's own first page is for traces, and looks empty."""
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    try:
        experiment = MlflowClient(uri).get_experiment_by_name(experiment_name())
    except MlflowException as error:
        raise NarrivaError(f"The runs at {shown_uri()} cannot be read: {error.message}") from error
    page = f"experiments/{experiment.experiment_id}/runs" if experiment else "experiments"
    return f"#/{page}?workflowType=machine_learning"


def _repair_store() -> None:
    try:
        with mlruns.repaired():
            pass
    except (OSError, sqlite3.Error) as error:
        raise NarrivaError(f"{mlruns.DATABASE} cannot be used: {error}.") from error

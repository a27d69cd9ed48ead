"""Open the tracked runs in MLflow's UI."""

import os
import signal
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.storage import mlruns
from narriva.tracking import shown_uri, tracking_uri


def ui(port: int = 5000) -> None:
    """Serve the UI to this machine alone, until interrupted."""
    uri = tracking_uri()
    if uri.startswith(("http", "databricks")):
        raise NarrivaError(f"Runs are tracked at {shown_uri()}, which serves its own UI. Open that in a browser.")
    if uri.startswith("sqlite:///") and not Path(uri.removeprefix("sqlite:///")).exists():
        raise NarrivaError("No runs are tracked in this folder yet. Try `narriva demo` first.")
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        _repair_store()
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise NarrivaError(f"Port {port} is in use. Choose another with --port.")
    print(f"Starting the MLflow UI at http://127.0.0.1:{port}. Stop it with Ctrl-C.", file=sys.stderr)
    command = [sys.executable, "-m", "mlflow", "ui", "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    command += ["--uvicorn-opts", "--no-access-log"]
    # By environment, so that a password in the address does not show in the list of processes.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(command, env=os.environ | settings) as server:
        try:
            if server.wait():
                raise NarrivaError("The MLflow UI stopped; its own message is above.")
        finally:
            server.send_signal(signal.SIGTERM)


def _repair_store() -> None:
    try:
        with mlruns.repaired():
            pass
    except (OSError, sqlite3.Error) as error:
        raise NarrivaError(f"{mlruns.DATABASE} cannot be used: {error}.") from error

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

import narriva
from narriva.tracking import Run, Tracker, tracking_uri

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error:This run is not tracked")]

KILLED_WHILE_MAKING_TABLES = """
import os, signal, sqlalchemy
from narriva.tracking import Tracker

@sqlalchemy.event.listens_for(sqlalchemy.engine.Engine, "after_cursor_execute")
def kill(connection, cursor, statement, *_):
    if "CREATE TABLE _alembic_tmp" in statement:
        os.kill(os.getpid(), signal.SIGKILL)

Tracker()
"""


@pytest.fixture(autouse=True)
def local_store(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")


def artifact_folder(run):
    return Path(MlflowClient(tracking_uri()).get_run(run).info.artifact_uri.removeprefix("file://"))


def test_a_kill_while_the_store_is_made_does_not_break_tracking():
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_MAKING_TABLES]).returncode == -signal.SIGKILL
    Path("mlruns").chmod(0o755)
    run = Tracker().log(Run("key", "name"), {"accuracy": 0.5})
    assert Tracker().log(Run("key", "name"), {}) == run
    assert MlflowClient(tracking_uri()).get_run(run).data.metrics == {"accuracy": 0.5}
    assert Path("mlruns").stat().st_mode & 0o777 == 0o700


def test_artifacts_follow_their_folder_for_later_runs_and_for_the_ui(tmp_path, monkeypatch):
    first, second, third = (tmp_path / name for name in ("first 100%", "second", "third"))
    first.mkdir()
    monkeypatch.chdir(first)
    early = Tracker().log(Run("early", "name"), {}, texts={"early.txt": "early"})
    monkeypatch.chdir(first.rename(second))
    stray = first / "mlruns/artifacts" / early / "artifacts"
    stray.mkdir(parents=True)
    (stray / "stray.txt").write_text("logged after the move")

    late = Tracker().log(Run("late", "name"), {}, texts={"late.txt": "late"})
    shutil.rmtree(first)
    assert {path.name for path in artifact_folder(early).iterdir()} == {"early.txt", "stray.txt"}
    assert (artifact_folder(late) / "late.txt").read_text() == "late"

    monkeypatch.chdir(second.rename(third))
    monkeypatch.setattr(sys, "executable", shutil.which("true"))
    narriva.ui(0)
    assert (artifact_folder(early) / "early.txt").read_text() == "early"

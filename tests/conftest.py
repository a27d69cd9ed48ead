import os
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

import narriva
from narriva.models import live
from tests.scripted import Server, sampling
from tests.tables import small_table

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def tracking_store(tmp_path_factory):
    """One store for all tests, since making one takes seconds."""
    os.environ["MLFLOW_TRACKING_URI"] = uri = f"sqlite:///{tmp_path_factory.mktemp('tracking')}/mlflow.db"
    return uri


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(live, "FIRST_PAUSE", 0.002)
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def shared():
    """The folder of real surveys, which are not part of the project."""
    if "NARRIVA_SHARED" not in os.environ:
        pytest.skip("NARRIVA_SHARED is not set")
    return Path(os.environ["NARRIVA_SHARED"])


@pytest.fixture(scope="session")
def compiled(tmp_path_factory, tracking_store):
    """An embedded panel that tests must not change."""
    return narriva.compile(small_table(40), tmp_path_factory.mktemp("compiled") / "panel")


@pytest.fixture
def panel(compiled, tmp_path):
    return narriva.open_panel(shutil.copytree(compiled.path, tmp_path / "copy"))


@pytest.fixture
def server():
    with Server(sampling()) as running:
        yield running


@pytest.fixture
def model(server):
    """Options for a paid model at the scripted server."""
    return {"lm": "openai/gpt-4o-mini", "api_base": server.url, "max_cost": 100}


@pytest.fixture
def runs(monkeypatch, tracking_store):
    """The runs of an experiment that is this test's own."""
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name := uuid.uuid4().hex)
    client = MlflowClient(tracking_store)
    return lambda: client.search_runs([client.get_experiment_by_name(name).experiment_id])

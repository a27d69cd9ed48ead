"""Records settings and scores in MLflow. Answers and persona text are sent only on request."""

import logging
import os
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from narriva.errors import Pending, RunStopped
from narriva.interrupts import raising_on_termination
from narriva.settings import without_secrets
from narriva.storage import mlruns

EXPERIMENT = "narriva"

Metrics = Mapping[str, float | list[float] | None]
"""A list is a curve, whose steps count from 1. None is left out."""


class Dataset(NamedTuple):
    name: str
    fingerprint: str


@dataclass(frozen=True)
class Run:
    key: str
    """Work with the same key is added to the same run."""
    name: str
    parameters: Mapping[str, object] = field(default_factory=dict)
    dataset: Dataset | None = None
    parent: str | None = None
    """The id of the run that this one is listed under."""


def experiment_name() -> str:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT


def tracking_uri() -> str:
    """Return the address of the MLflow store: `MLFLOW_TRACKING_URI`, or else a database in `./mlruns`."""
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{mlruns.DATABASE.resolve().as_posix()}"


def shown_uri() -> str:
    """Return the address of the store without any secrets, so that it can be printed."""
    return without_secrets(tracking_uri())


class Tracker:
    """Logs runs to MLflow. If the store fails, it warns and stops tracking, and the work goes on."""

    def __init__(self) -> None:
        self._client: Any = None
        with self._warn_on_failure():
            self._connect()

    def log(
        self,
        run: Run,
        metrics: Metrics,
        *,
        texts: Mapping[str, str] | None = None,
        files: Sequence[Path] = (),
        seconds: float = 0,
        status: str = "FINISHED",
    ) -> str | None:
        """Add to the run, or start it. Return its id, or None if it is not tracked.

        `seconds` is how long this work took. A run's duration is their sum, without the pauses between commands.
        """
        with self._warn_on_failure():
            if self._client:
                stored = self._find(run.key) or self._create(run, seconds)
                run_id = str(stored.info.run_id)
                self._log_metrics(stored, metrics)
                for file, text in (texts or {}).items():
                    self._client.log_text(run_id, text, file)
                for path in files:
                    self._client.log_artifact(run_id, str(path))
                if status == "RUNNING":
                    self._client.update_run(run_id, status)
                else:
                    end = (stored.info.end_time or stored.info.start_time) + round(seconds * 1000)
                    self._client.set_terminated(run_id, status, end)
                return run_id
        return None

    @contextmanager
    def running(self, run: Run, texts: Mapping[str, str]) -> Iterator[str | None]:
        """Show the run as running within the block, and yield its id. Its status then says how the block ended."""
        started, status = time.monotonic(), "FAILED"
        try:
            with raising_on_termination():
                yield self.log(run, {}, texts=texts, status="RUNNING")
            status = "FINISHED"
        except Pending:
            status = "SCHEDULED"
            raise
        except (RunStopped, KeyboardInterrupt):
            status = "KILLED"
            raise
        finally:
            self.log(run, {}, seconds=time.monotonic() - started, status=status)

    def _connect(self) -> None:
        # MLflow would otherwise retry a dead server for minutes, and log every table that it creates.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        from mlflow import MlflowClient

        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.WARNING)
        if os.environ.get("MLFLOW_TRACKING_URI"):
            self._open_experiment(MlflowClient(tracking_uri()), None)
            return
        with mlruns.repaired():
            self._open_experiment(MlflowClient(tracking_uri()), mlruns.artifacts_uri())

    def _open_experiment(self, client: Any, artifacts: str | None) -> None:
        name = experiment_name()
        experiment = client.get_experiment_by_name(name)
        if experiment:
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            self._experiment_id = experiment.experiment_id
        else:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            self._experiment_id = client.create_experiment(name, artifacts, tags)
        self._client = client

    def _find(self, key: str) -> Any:
        """Return MLflow's run that has this key, or None."""
        runs = self._client.search_runs([self._experiment_id], f"tags.`narriva.key` = '{key}'", max_results=1)
        return runs[0] if runs else None

    def _create(self, run: Run, seconds_ago: float) -> Any:
        from mlflow import entities

        tags = {"narriva.key": run.key}
        if run.parent:
            tags["mlflow.parentRunId"] = run.parent
        start = round((time.time() - seconds_ago) * 1000)
        created = self._client.create_run(self._experiment_id, start, tags, run.name)
        parameters = [entities.Param(name, str(value)) for name, value in run.parameters.items()]
        self._client.log_batch(created.info.run_id, params=parameters)
        if run.dataset:
            dataset = entities.Dataset(run.dataset.name, run.dataset.fingerprint, "code", '{"tags": {}}')
            self._client.log_inputs(created.info.run_id, [entities.DatasetInput(dataset)])
        return created

    def _log_metrics(self, stored: Any, metrics: Metrics) -> None:
        """MLflow only appends to a metric, so a curve is logged once, and a number only when it has changed."""
        from mlflow.entities import Metric

        milliseconds, logged = int(time.time() * 1000), stored.data.metrics
        points = []
        for name, value in metrics.items():
            if isinstance(value, list):
                if name not in logged:
                    points += [Metric(name, item, milliseconds, step) for step, item in enumerate(value, 1)]
            elif value is not None and value != logged.get(name):
                points.append(Metric(name, float(value), milliseconds, 0))
        if points:
            self._client.log_batch(stored.info.run_id, metrics=points)

    @contextmanager
    def _warn_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._client = None
            warnings.warn(f"This run is not tracked in MLflow: {' '.join(str(error).split())[:300]}", stacklevel=1)

"""Records settings and scores in MLflow. Answers and persona text are sent only on request."""

import logging
import os
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from narriva.settings import without_secrets
from narriva.storage import mlruns

EXPERIMENT = "narriva"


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
        key: str,
        name: str,
        params: Mapping[str, object],
        metrics: Mapping[str, Any],
        *,
        parent: str | None = None,
        texts: Mapping[str, str] | None = None,
        files: Sequence[Path] = (),
        finished: bool = True,
    ) -> str | None:
        """Add to the run that has this key, or start it. Return the run's id, or None if it is not tracked.

        Nested metrics are flattened, and a list is logged as a series of steps.
        """
        with self._warn_on_failure():
            if self._client:
                run = self._find_or_create_run(key, name, parent)
                self._log_values(run, params, metrics)
                for file, text in (texts or {}).items():
                    self._client.log_text(run, text, file)
                for path in files:
                    self._client.log_artifact(run, str(path))
                self._client.set_terminated(run, "FINISHED" if finished else "KILLED")
                return run
        return None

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
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
        experiment = client.get_experiment_by_name(name)
        if experiment:
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            self._experiment_id = experiment.experiment_id
        else:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            self._experiment_id = client.create_experiment(name, artifacts, tags)
        self._client = client

    def _find_or_create_run(self, key: str, name: str, parent: str | None) -> str:
        """Return the id of the run that has this key."""
        runs = self._client.search_runs([self._experiment_id], f"tags.`narriva.key` = '{key}'", max_results=1)
        if runs:
            return str(runs[0].info.run_id)
        tags = {"narriva.key": key}
        if parent:
            tags["mlflow.parentRunId"] = parent
        return str(self._client.create_run(self._experiment_id, tags=tags, run_name=name).info.run_id)

    def _log_values(self, run: str, params: Mapping[str, object], metrics: Mapping[str, Any]) -> None:
        from mlflow.entities import Metric, Param

        milliseconds = int(time.time() * 1000)
        self._client.log_batch(
            run,
            metrics=[Metric(name, value, milliseconds, step) for name, value, step in _flatten(metrics)],
            params=[Param(name, str(value)) for name, value in params.items()],
        )

    @contextmanager
    def _warn_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._client = None
            warnings.warn(f"This run is not tracked in MLflow: {' '.join(str(error).split())[:300]}", stacklevel=1)


def _flatten(metrics: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float, int]]:
    """Yield (name, value, step) for each number in nested metrics, with the levels of a name joined by dots."""
    for name, value in metrics.items():
        if name == "intervals":
            for score, (low, high) in value.items():
                yield f"{prefix}{score}_low", low, 0
                yield f"{prefix}{score}_high", high, 0
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            for step, item in enumerate(value, 1):
                if isinstance(item, float):
                    yield prefix + name, item, step
        elif isinstance(value, int | float):
            yield prefix + name, float(value), 0

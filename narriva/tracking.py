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

EXPERIMENT = "narriva"
_FOLDER = Path("mlruns")


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{_FOLDER.resolve().as_posix()}/mlflow.db"


def shown_uri() -> str:
    return without_secrets(tracking_uri())


class Tracker:
    """A store that cannot be reached costs a warning, never the work that was to be tracked."""

    def __init__(self) -> None:
        self._client: Any = None
        with self._forgiving():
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
        """Add to the run that has this key, or start it. Nested metrics are flattened, and a list is a series."""
        with self._forgiving():
            if self._client:
                run = self._log(key, name, params, metrics, parent)
                for file, text in (texts or {}).items():
                    self._client.log_text(run, text, file)
                for path in files:
                    self._client.log_artifact(run, str(path))
                self._client.set_terminated(run, "FINISHED" if finished else "KILLED")
                return run
        return None

    def _connect(self) -> None:
        # MLflow would otherwise retry a dead server for minutes, and narrate the making of its tables.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        from filelock import FileLock
        from mlflow import MlflowClient

        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.WARNING)
        if os.environ.get("MLFLOW_TRACKING_URI"):
            self._open(MlflowClient(tracking_uri()), None)
            return
        _FOLDER.mkdir(exist_ok=True)
        with FileLock(_FOLDER / ".lock"):
            if not (_FOLDER / ".gitignore").exists():
                (_FOLDER / ".gitignore").write_text("*\n")
            self._open(MlflowClient(tracking_uri()), (_FOLDER / "artifacts").resolve().as_uri())

    def _open(self, client: Any, artifacts: str | None) -> None:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
        found = client.get_experiment_by_name(name)
        if found and found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        kind = {"mlflow.experimentKind": "custom_model_development"}
        self._experiment = found.experiment_id if found else client.create_experiment(name, artifacts, kind)
        self._client = client

    def _log(
        self,
        key: str,
        name: str,
        params: Mapping[str, object],
        metrics: Mapping[str, Any],
        parent: str | None,
    ) -> str:
        from mlflow.entities import Metric, Param

        client, now = self._client, int(time.time() * 1000)
        tags = {"narriva.key": key, **({"mlflow.parentRunId": parent} if parent else {})}
        found = client.search_runs([self._experiment], f"tags.`narriva.key` = '{key}'", max_results=1)
        run = str((found[0] if found else client.create_run(self._experiment, tags=tags, run_name=name)).info.run_id)
        client.log_batch(
            run,
            metrics=[Metric(name, value, now, step) for name, value, step in _flat(metrics)],
            params=[Param(name, str(value)) for name, value in params.items()],
        )
        return run

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._client = None
            warnings.warn(f"This run is not tracked in MLflow: {' '.join(str(error).split())[:300]}", stacklevel=1)


def _flat(metrics: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, float, int]]:
    for name, value in metrics.items():
        if name == "intervals":
            for score, (low, high) in value.items():
                yield from ((f"{prefix}{score}_low", low, 0), (f"{prefix}{score}_high", high, 0))
        elif isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            yield from ((prefix + name, item, step) for step, item in enumerate(value, 1) if isinstance(item, float))
        elif isinstance(value, int | float):
            yield prefix + name, float(value), 0

"""Short, editable personas that predict people's privacy decisions."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# DSPy and MLflow otherwise download price tables and send telemetry. They read these when they load.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "true")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

if TYPE_CHECKING:
    from narriva.api.browsing import ui
    from narriva.api.compiling import compile, estimate
    from narriva.api.deciding import decide, open_person
    from narriva.api.demonstrating import demo
    from narriva.api.editing import export, load, scopes, show
    from narriva.api.evaluating import Evaluation, estimate_evaluation, evaluate
    from narriva.api.experimenting import Study, estimate_experiment, experiment
    from narriva.api.forgetting import forget
    from narriva.api.inspecting import inspect
    from narriva.api.predicting import estimate_prediction, predict
    from narriva.api.recording import summary
    from narriva.api.simulating import Simulation, estimate_simulation, simulate
    from narriva.api.spending import capped
    from narriva.api.sweeping import estimate_sweep, sweep
    from narriva.errors import CapReached, NarrivaError, Pending, RunStopped
    from narriva.models.rehearsal import Estimate
    from narriva.panels.panel import Panel, open_panel
    from narriva.people.judging import Decision
    from narriva.people.person import Person
    from narriva.pilots.follow_up import correct
    from narriva.reporting.page import report
    from narriva.server import serve
    from narriva.surveys.reading import read_survey
    from narriva.surveys.survey import Survey

__all__ = [
    "CapReached",
    "Decision",
    "Estimate",
    "Evaluation",
    "NarrivaError",
    "Panel",
    "Pending",
    "Person",
    "RunStopped",
    "Simulation",
    "Study",
    "Survey",
    "capped",
    "compile",
    "correct",
    "decide",
    "demo",
    "estimate",
    "estimate_evaluation",
    "estimate_experiment",
    "estimate_prediction",
    "estimate_simulation",
    "estimate_sweep",
    "evaluate",
    "experiment",
    "export",
    "forget",
    "inspect",
    "load",
    "open_panel",
    "open_person",
    "predict",
    "read_survey",
    "report",
    "scopes",
    "serve",
    "show",
    "simulate",
    "summary",
    "sweep",
    "ui",
]
_EXPORTS = {
    "api.browsing": "ui",
    "api.compiling": "compile estimate",
    "api.deciding": "decide open_person",
    "api.demonstrating": "demo",
    "api.editing": "export load scopes show",
    "api.evaluating": "Evaluation estimate_evaluation evaluate",
    "api.experimenting": "Study estimate_experiment experiment",
    "api.forgetting": "forget",
    "api.inspecting": "inspect",
    "api.predicting": "estimate_prediction predict",
    "api.recording": "summary",
    "api.simulating": "Simulation estimate_simulation simulate",
    "api.spending": "capped",
    "api.sweeping": "estimate_sweep sweep",
    "errors": "CapReached NarrivaError Pending RunStopped",
    "models.rehearsal": "Estimate",
    "panels.panel": "Panel open_panel",
    "people.judging": "Decision",
    "people.person": "Person",
    "pilots.follow_up": "correct",
    "reporting.page": "report",
    "server": "serve",
    "surveys.reading": "read_survey",
    "surveys.survey": "Survey",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    """Each name loads on first use: pandas, DSPy and MLflow take seconds to import."""
    if name not in _HOMES:
        raise AttributeError(f"module 'narriva' has no attribute {name!r}")
    return getattr(import_module(f"narriva.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

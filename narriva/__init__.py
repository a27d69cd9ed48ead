"""Short, editable personas that predict people's privacy decisions."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# DSPy and MLflow otherwise download price tables and send telemetry. They read these when they load.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "true")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")

if TYPE_CHECKING:
    from narriva.api.assistant import decide, open_person
    from narriva.api.panels import (
        compile,
        demo,
        estimate,
        estimate_evaluation,
        estimate_prediction,
        evaluate,
        predict,
        summary,
    )
    from narriva.api.personas import export, forget, load, rename, scopes, show, traits, types
    from narriva.api.pilots import estimate_simulation, simulate
    from narriva.api.spending import capped
    from narriva.api.studies import estimate_experiment, estimate_sweep, experiment, sweep
    from narriva.api.surveys import estimate_inspection, inspect
    from narriva.assistant.decision import Decision
    from narriva.assistant.person import Person
    from narriva.errors import CapReached, NarrivaError, Pending, RunStopped
    from narriva.evaluation.results import Evaluation
    from narriva.experiments.running import Study
    from narriva.jobs.spending import Estimate
    from narriva.pilots.follow_up import correct
    from narriva.pilots.simulating import Simulation
    from narriva.reporting.page import report
    from narriva.server import serve
    from narriva.storage.panel import Panel, open_panel
    from narriva.surveys.reading import read_survey
    from narriva.surveys.survey import Survey
    from narriva.tracking_ui import ui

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
    "estimate_inspection",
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
    "rename",
    "report",
    "scopes",
    "serve",
    "show",
    "simulate",
    "summary",
    "sweep",
    "traits",
    "types",
    "ui",
]
_EXPORTS = {
    "api.panels": "compile demo estimate estimate_evaluation estimate_prediction evaluate predict summary",
    "api.assistant": "decide open_person",
    "api.personas": "export forget load rename scopes show traits types",
    "api.pilots": "estimate_simulation simulate",
    "api.spending": "capped",
    "api.studies": "estimate_experiment estimate_sweep experiment sweep",
    "api.surveys": "estimate_inspection inspect",
    "assistant.decision": "Decision",
    "assistant.person": "Person",
    "errors": "CapReached NarrivaError Pending RunStopped",
    "evaluation.results": "Evaluation",
    "experiments.running": "Study",
    "jobs.spending": "Estimate",
    "pilots.follow_up": "correct",
    "pilots.simulating": "Simulation",
    "reporting.page": "report",
    "server": "serve",
    "storage.panel": "Panel open_panel",
    "surveys.reading": "read_survey",
    "surveys.survey": "Survey",
    "tracking_ui": "ui",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    """Each name loads on first use: pandas, DSPy and MLflow take seconds to import."""
    if name not in _HOMES:
        raise AttributeError(f"module 'narriva' has no attribute {name!r}")
    return getattr(import_module(f"narriva.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)

"""What a panel's summary says, and what goes to MLflow."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from narriva.panels.panel import Panel
from narriva.personas.statements import tally
from narriva.seeds import digest
from narriva.tracking import Tracker


def summary(panel: Panel) -> dict[str, Any]:
    """Who was compiled, how well their personas fit the generation answers, and what it cost."""
    texts = list(panel.learned().values())
    statements, singles = np.sum([tally(text) for text in texts] or [(0, 0)], axis=0)
    return {
        "panel": str(panel.path),
        "engine": panel.engine_name,
        "models": panel.models,
        "template": panel.template,
        "templates_chosen": dict(Counter(panel.folder.results("template").values())),
        "respondents": panel.counts(),
        "generation_accuracy": panel.generation_accuracy(),
        "persona_characters": float(np.mean([len(text) for text in texts])) if texts else None,
        "single_answer_share": float(singles / statements) if statements and not panel.models else None,
        "spending": panel.ledger.spending()._asdict(),
        "applied": panel.ledger.applied(),
        "blend": panel.folder.get("blend"),
        "failures": panel.failures(),
        "excluded_columns": panel.folder.get("excluded"),
        "dropped_rows": (panel.folder.get("origin") or {}).get("dropped_rows", {}),
        "flagged": {reason: len(names) for reason, names in (panel.folder.get("flags") or {}).items()},
    }


def parameters(recipe: Mapping[str, Any]) -> dict[str, object]:
    return {
        "engine": "language model" if recipe["models"] else "embedded",
        "template": recipe["template"]["name"],
        "data_fingerprint": recipe["data"],
        **recipe["settings"],
        **{f"{role}_lm": name for role, name in recipe["models"].items()},
    }


def record(
    panel: Panel,
    scores: Mapping[str, Any] | None = None,
    *,
    predictor: str | None = None,
    track_personas: bool = False,
    finished: bool = True,
) -> None:
    """One run holds a panel's compile and its evaluation. Evaluating with another model makes another run."""
    found, params = summary(panel), parameters(panel.recipe)
    if predictor:
        params["predict_lm"] = predictor
    names = ("respondents", "generation_accuracy", "persona_characters", "single_answer_share")
    metrics = {**{name: found[name] for name in names}, **found["spending"], **(scores or {})}
    texts = {"applied.json": json.dumps(found["applied"], indent=1)} if found["applied"] else {}
    if track_personas and panel.compiled():
        texts["personas.json"] = json.dumps({name: str(own) for name, own in panel.personas().items()}, indent=1)
    key = digest(panel.folder.get("id"), params)
    run = Tracker().log(key, panel.path.resolve().name, params, metrics, texts=texts, finished=finished)
    if run and "personas.json" in texts:
        panel.folder.put("tracked_personas", sorted({*(panel.folder.get("tracked_personas") or ()), run}))

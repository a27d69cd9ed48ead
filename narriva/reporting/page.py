"""Writes a panel's report."""

from collections import Counter
from pathlib import Path
from typing import Any

from narriva.embedded.typology import SMALLEST_TYPE
from narriva.errors import NarrivaError
from narriva.evaluation.panel import replay
from narriva.evaluation.predictions import Predictions
from narriva.evaluation.results import Evaluation
from narriva.evaluation.scoring import PERSONA, accuracy_without_flagged
from narriva.metrics.population import SMALLEST_GROUP
from narriva.outputs import Outputs
from narriva.panels.summary import Summary, summarize
from narriva.panels.traits import describe_traits
from narriva.panels.types import PanelTypes
from narriva.reporting import baselines, charts, methods, tables
from narriva.reporting.rendering import write_page
from narriva.storage.panel import Panel, open_panel


def report(
    panel: str | Path | Panel, out: str | Path = "report.html", *, personas: bool = False, force: bool = False
) -> Path:
    """Write the report to `out` and return its path. No model is called.

    The page loads nothing from elsewhere. It names no respondent, unless `personas` adds the list of personas.
    """
    panel = open_panel(panel)
    path = Path(out)
    panel.check_output(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise NarrivaError(f"{path} should end in .html.")
    outputs = Outputs(force)
    outputs.check(path)
    everybody = panel.personas()
    summary: Summary
    if panel.manifest.shared or panel.split.evaluation.of(everybody).responded.any():
        summary, predictions = replay(panel)
        scores = _scores(panel, summary, predictions)
        paragraph = methods.paragraph(panel, summary, predictions.cases.rows)
    else:
        summary, scores = summarize(panel), {"evaluation": None}
        paragraph = methods.paragraph(panel, summary, None)
    with_statements = sum(bool(persona.statements) for persona in everybody.values())
    # A trait's loadings come from people's answers, so traits need as many people as types do.
    has_types = panel.engine is not None and with_statements >= SMALLEST_TYPE
    values = {
        "name": panel.path.resolve().name,
        "synthetic": panel.manifest.origin.get("synthetic", False),
        "summary": summary,
        "traits": describe_traits(panel) if has_types else [],
        "typology": PanelTypes(panel).describe(None) if has_types else None,
        "smallest_group": SMALLEST_GROUP,
        "failures": Counter(summary.failures.values()),
        "methods": paragraph,
        "commands": methods.commands(panel, summary),
        "personas": everybody if personas else {},
    }
    write_page("report.html", values | scores, path, outputs)
    return path


def _scores(panel: Panel, evaluation: Evaluation, predictions: Predictions) -> dict[str, Any]:
    """Return what the page says about held-out answers."""
    cases, seed = predictions.cases, panel.settings.seed
    probabilities = predictions.probabilities[PERSONA]
    questions = tables.question_rows(predictions)
    accuracies = tables.respondent_accuracies(cases, predictions.probabilities)
    engine, people = evaluation.engine, evaluation.respondents["scored"]
    overall = baselines.paired(evaluation, engine, people)
    by_kind = {
        kind: baselines.paired(evaluation[kind], engine, people) for kind in ("known", "new") if evaluation[kind]
    }
    return {
        "evaluation": evaluation,
        "baselines": overall,
        "strongest": baselines.strongest(overall),
        "baselines_by_kind": by_kind,
        "charts": charts.draw_all(evaluation, by_kind, cases, probabilities, accuracies, questions),
        "is_weighted": cases.survey.weights is not None,
        "without_flagged": accuracy_without_flagged(predictions, seed),
        "respondent_accuracy": accuracies[PERSONA],
        "questions": questions,
        "subgroups": tables.subgroup_gaps(panel.split.survey, accuracies),
    }

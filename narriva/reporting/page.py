"""Writes the report."""

from collections import Counter
from pathlib import Path

import jinja2

from narriva.errors import NarrivaError
from narriva.evaluation.panel import replay
from narriva.metrics.population import SMALLEST_GROUP
from narriva.outputs import Outputs
from narriva.reporting import charts, methods, tables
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
    evaluation, predictions = replay(panel)
    cases, probabilities_by_arm = predictions.cases, predictions.probabilities
    probabilities = probabilities_by_arm["persona"]
    questions = tables.question_shares(cases, probabilities)
    accuracies = tables.respondent_accuracies(cases, probabilities_by_arm)
    page = _load_template().render(
        name=panel.path.resolve().name,
        synthetic=panel.split.survey.origin.get("synthetic", False),
        evaluation=evaluation,
        arms_by_kind=tables.arms_by_kind(evaluation),
        charts=charts.draw_all(evaluation, cases, probabilities, accuracies, questions),
        respondent_accuracy=accuracies["persona"],
        questions=questions,
        subgroups=tables.subgroup_gaps(panel.split.survey, accuracies),
        smallest_group=SMALLEST_GROUP,
        failures=Counter(evaluation["failures"].values()),
        methods=methods.paragraph(panel, evaluation),
        command=methods.compile_command(panel),
        personas=panel.personas() if personas else {},
    )
    with outputs.writing(path) as partial:
        partial.write_text(page, encoding="utf-8")
    return path


def _load_template() -> jinja2.Template:
    loader = jinja2.PackageLoader("narriva.reporting", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template("page.html")

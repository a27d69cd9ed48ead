"""Writes the report."""

from collections import Counter
from pathlib import Path

import jinja2

from narriva.api.evaluating import replayed
from narriva.errors import NarrivaError
from narriva.metrics.population import SMALLEST_GROUP
from narriva.panels.panel import Panel, open_panel
from narriva.reporting import charts, methods, tables


def report(panel: str | Path | Panel, out: str | Path = "report.html", *, personas: bool = False) -> Path:
    """A page that loads nothing and names nobody, unless `personas` lists them. No model is ever called."""
    panel, path = open_panel(panel), Path(out)
    panel.check_output(path)
    if path.suffix.lower() not in (".html", ".htm"):
        raise NarrivaError(f"{path} should end in .html.")
    scores, cases, chances = replayed(panel)
    questions, each = tables.questions(cases, chances["persona"]), tables.respondents(cases, chances)
    loader = jinja2.PackageLoader("narriva.reporting", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = environment.get_template("page.html").render(
        name=panel.path.resolve().name,
        synthetic=panel.split.survey.origin.get("synthetic", False),
        found=scores,
        arms=tables.arms(scores),
        charts=charts.draw_all(scores, cases, chances["persona"], each, questions),
        each=each["persona"],
        questions=questions,
        subgroups=tables.subgroups(panel.split.survey, each),
        smallest=SMALLEST_GROUP,
        failures=Counter(scores["failures"].values()),
        methods=methods.paragraph(panel, scores),
        command=methods.command(panel),
        personas=panel.personas() if personas else {},
    )
    path.write_text(page, encoding="utf-8")
    return path

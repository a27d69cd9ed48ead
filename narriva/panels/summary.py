"""What a panel holds, in figures, and the run that records them in MLflow."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from narriva.jobs.tracked_runs import cost_metrics, describe_run, method_texts, summary_csv
from narriva.personas.statements import tally
from narriva.result import Result
from narriva.storage.calls import Spending
from narriva.storage.panel import Panel
from narriva.tracking import Metrics, Tracker


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Summary(Result):
    headline: ClassVar[tuple[str, ...]] = ("panel", "engine", "template", "generation_accuracy")

    panel: str
    engine: str
    models: dict[str, str]
    template: str
    templates_chosen: dict[str, int]
    respondents: dict[str, int]
    """How many were compiled, failed, and so on."""
    generation_accuracy: list[float]
    """The mean fit after each iteration. A respondent who stopped early keeps their last score."""
    stopped_after: list[int]
    """For each iteration, how many respondents' loops ended with it."""
    is_probed: bool
    """Whether a model's first candidates could be kept on a sample of the answers, which their fit is then on."""
    persona_characters: float | None
    single_answer_share: float | None
    """The share of an embedded panel's statements that give away one answer."""
    spending: Spending
    applied: list[dict[str, Any]]
    blend: dict[str, Any] | None
    failures: dict[str, str]
    excluded_columns: Mapping[str, str]
    dropped_rows: Mapping[str, int]
    doubts: list[dict[str, Any]]
    """What was only guessed about the survey file, as `inspect` lists it."""
    flagged: dict[str, int]
    renamed: Mapping[str, str]
    """The new name of each person whose rules or recorded answers moved in the last recompile."""


def summarize(panel: Panel) -> Summary:
    manifest, iterations = panel.manifest, range(1, panel.settings.iterations + 1)
    lengths, scores, failures = [], [], {}
    templates: Counter[str] = Counter()
    iterations_run: Counter[int] = Counter()
    statements = single_answers = 0
    for name, record in panel.records:
        if record.failure:
            failures[name] = record.failure
        if record.template:
            templates[record.template] += 1
        if record.learned is None:
            continue
        lengths.append(len(record.learned.body))
        iterations_run[len(record.iterations)] += 1
        if record.iterations[-1].score is not None:
            scores.append([record.after(iteration).score for iteration in iterations])
        if not record.learned.narrative:
            written, on_one_answer = tally(record.learned.statements)
            statements += written
            single_answers += on_one_answer
    return Summary(
        panel=str(panel.path),
        engine=panel.engine_name,
        models=panel.models,
        template=panel.template,
        templates_chosen=dict(templates),
        respondents=panel.counts(),
        generation_accuracy=np.array(scores).mean(axis=0).tolist() if scores else [],
        stopped_after=[iterations_run[iteration] for iteration in iterations],
        is_probed=_is_probed(panel),
        persona_characters=float(np.mean(lengths)) if lengths else None,
        single_answer_share=single_answers / statements if statements else None,
        spending=panel.spending(),
        applied=panel.applied(),
        blend=asdict(panel.blend) if panel.blend else None,
        failures=failures,
        excluded_columns=manifest.excluded,
        dropped_rows=manifest.origin.get("dropped_rows", {}),
        doubts=manifest.origin.get("doubts", []),
        flagged={reason: len(names) for reason, names in manifest.flags.items()},
        renamed=manifest.renamed,
    )


def _is_probed(panel: Panel) -> bool:
    # Release 0.2.0 always searched.
    return bool(panel.models) and panel.settings.may_probe and panel.manifest.version != "0.2.0"


class TrackedEvaluation(NamedTuple):
    parameters: Mapping[str, object]
    """The models that predicted and their settings, where there are any."""
    metrics: Metrics
    texts: Mapping[str, str]


def track(
    panel: Panel,
    seconds: float,
    evaluation: TrackedEvaluation | None = None,
    *,
    track_personas: bool = False,
    status: str = "FINISHED",
) -> None:
    """Log a compile or an evaluation that took `seconds`.

    One run holds both. Other personas or another predicting model make another run, so that no score outlives what it
    measured.
    """
    summary = summarize(panel)
    compiled = summary.respondents["compiled"]
    personas = {name: str(persona) for name, persona in panel.personas().items()} if compiled else {}
    metrics = {
        "fit_accuracy_by_iteration": summary.generation_accuracy,
        "persona_characters": summary.persona_characters,
        **cost_metrics(summary.spending),
        **(evaluation.metrics if evaluation else {}),
    }
    texts = dict(evaluation.texts if evaluation else method_texts(panel.recipe))
    figures = {**summary.respondents, "single_answer_share": summary.single_answer_share, **summary.spending}
    texts["summary.csv"] = summary_csv(figures)
    if summary.applied:
        texts["applied.json"] = json.dumps(summary.applied, indent=1)
    if track_personas and personas:
        texts["personas.json"] = json.dumps(personas, indent=1)
    labels = [panel.path.resolve().name, f"n={compiled}"]
    if edited := summary.respondents["edited"]:
        labels.append(f"{edited} edited")
    parameters = {"respondents": compiled, **(evaluation.parameters if evaluation else {})}
    run = describe_run(labels, panel.recipe, panel.manifest.origin, parameters, key=(panel.manifest.id, personas))
    run_id = Tracker().log(run, metrics, texts=texts, seconds=seconds, status=status)
    if run_id and "personas.json" in texts:
        panel.manifest.tracked_personas = tuple(sorted({*panel.manifest.tracked_personas, run_id}))

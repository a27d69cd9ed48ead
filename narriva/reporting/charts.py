"""The report's charts, each an SVG image in a data URL."""

import base64
import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.arrays import Floats
from narriva.evaluation.results import Evaluation, Scores
from narriva.evaluation.scoring import PERSONA
from narriva.metrics.cases import Cases
from narriva.metrics.individual import reliability
from narriva.reporting.baselines import Baseline

_VISIBLE_CHANGE = 0.01


def draw_all(
    evaluation: Evaluation,
    baselines_by_kind: Mapping[str, list[Baseline]],
    cases: Cases,
    probabilities: Floats,
    accuracies: pd.DataFrame,
    questions: list[dict[str, Any]],
) -> dict[str, str]:
    """Return each chart's data URL, under the name that the page uses for it."""
    images = {
        "people": _image(lambda axes: plots.spread(axes, accuracies[PERSONA])),
        "calibration": _image(partial(_draw_calibration, cases, probabilities)),
        "shares": _image(partial(_draw_shares, questions)),
    }
    if _changes_by_iteration(evaluation):
        images["iterations"] = _image(partial(_draw_iterations, evaluation))
    overlap_title = "1 - TVD" if cases.survey.weights is None else "1 - TVD, weighted"
    for kind, baselines in baselines_by_kind.items():
        arms = {"Persona": evaluation[kind], **{baseline.label: baseline.scores for baseline in baselines}}
        height = 0.6 + 0.3 * len(arms)
        images[f"{kind}_accuracy"] = _image(partial(_draw_bars, arms, "accuracy", "Accuracy"), height)
        images[f"{kind}_shares"] = _image(partial(_draw_bars, arms, "tv_complement_weighted", overlap_title), height)
    return images


def _image(draw: Callable[[Any], None], height: float = 2.7) -> str:
    """Call `draw` with the axes to draw on, and return the image as a data URL. `height` is in inches."""
    svg = io.BytesIO()
    with plots.narrow(svg, height) as axes:
        draw(axes)
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _draw_bars(arms: Mapping[str, Scores], metric: str, title: str, axes: Any) -> None:
    plots.bars(axes, _interval_table(arms, metric), metric, title)


def _draw_calibration(cases: Cases, probabilities: Floats, axes: Any) -> None:
    confidence, accuracy = reliability(cases, probabilities)
    _draw_diagonal(axes, "Calibration, by tenths of confidence", "Confidence", "Accuracy")
    axes.plot(confidence, accuracy, marker="o")


def _draw_shares(questions: list[dict[str, Any]], axes: Any) -> None:
    real = np.concatenate([question["real"] for question in questions])
    predicted = np.concatenate([question["predicted"] for question in questions])
    _draw_diagonal(axes, "Every option of every question", "Real share", "Predicted share")
    axes.scatter(real, predicted, 10, alpha=0.4, linewidth=0, rasterized=True)


def _changes_by_iteration(evaluation: Evaluation) -> bool:
    curves = evaluation.generation_accuracy, [scores.accuracy for scores in evaluation.iterations.values()]
    return any(np.ptp(curve) >= _VISIBLE_CHANGE for curve in curves if curve)


def _draw_iterations(evaluation: Evaluation, axes: Any) -> None:
    iterations = list(range(1, len(evaluation["generation_accuracy"]) + 1))
    axes.plot(iterations, evaluation["generation_accuracy"], marker="o", label="Generation answers (fit)")
    if evaluation["iterations"]:
        held_out = _interval_table(evaluation["iterations"], "accuracy")
        plots.band(axes, iterations, held_out, "accuracy", "Held-out answers")
    axes.set(title="Accuracy by iteration", xlabel="Iteration", xticks=iterations)
    axes.legend()


def _draw_diagonal(axes: Any, title: str, xlabel: str, ylabel: str) -> None:
    axes.plot([0, 1], [0, 1], color=plots.MUTED, linestyle=":")
    axes.set(title=title, xlabel=xlabel, ylabel=ylabel)


def _interval_table(arms: Mapping[str, Scores], metric: str) -> pd.DataFrame:
    """Return a row for each arm, with the metric and both ends of its interval."""
    rows = {arm: [scores[metric], *scores["intervals"][metric]] for arm, scores in arms.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=[metric, f"{metric}_low", f"{metric}_high"])

"""The report's charts, each as an image within the page."""

import base64
import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.arrays import Floats
from narriva.metrics.cases import Cases
from narriva.metrics.individual import reliability
from narriva.reporting import tables

Scores = Mapping[str, Any]


def draw_all(
    scores: Scores, cases: Cases, chances: Floats, each: pd.DataFrame, questions: list[dict[str, Any]]
) -> dict[str, str]:
    def people(axes: list[Any]) -> None:
        plots.spread(axes[0], each["persona"])
        confidence, accuracy = reliability(cases, chances)
        _diagonal(axes[1], "Calibration, by tenths of confidence", "Confidence", "Accuracy")
        axes[1].plot(confidence, accuracy, marker="o")

    def shares(axes: list[Any]) -> None:
        real, predicted = (np.concatenate([own[side] for own in questions]) for side in ("real", "predicted"))
        _diagonal(axes[0], "Every option of every question", "Real share", "Predicted share")
        axes[0].scatter(real, predicted, 10, alpha=0.4, linewidth=0, rasterized=True)
        _iterations(axes[1], scores)

    drawn: dict[str, Callable[[list[Any]], None]] = {
        kind: partial(_arms, own) for kind, own in tables.arms(scores).items()
    }
    return {name: _image(draw) for name, draw in {**drawn, "people": people, "shares": shares}.items()}


def _image(draw: Callable[[list[Any]], None]) -> str:
    with plots.drawing(buffer := io.BytesIO(), 2, 3) as axes:
        draw(axes)
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _arms(arms: Mapping[str, Scores], axes: list[Any]) -> None:
    for own, score, title in zip(axes, ("accuracy", "tv_complement_weighted"), ("Accuracy", "1 - TVD"), strict=True):
        plots.bars(own, _with_intervals(arms, score), score, title)


def _iterations(axes: Any, scores: Scores) -> None:
    numbers = list(range(1, len(scores["generation_accuracy"]) + 1))
    axes.plot(numbers, scores["generation_accuracy"], marker="o", label="Generation answers (fit)")
    if scores["iterations"]:
        plots.band(axes, numbers, _with_intervals(scores["iterations"], "accuracy"), "accuracy", "Held-out answers")
    axes.set(title="Accuracy by iteration", xlabel="Iteration", xticks=numbers)
    axes.legend()


def _with_intervals(arms: Mapping[str, Scores], score: str) -> pd.DataFrame:
    rows = {arm: [own[score], *own["intervals"][score]] for arm, own in arms.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=[score, f"{score}_low", f"{score}_high"])


def _diagonal(axes: Any, title: str, x: str, y: str) -> None:
    axes.plot([0, 1], [0, 1], color=plots.MUTED, linestyle=":")
    axes.set(title=title, xlabel=x, ylabel=y)

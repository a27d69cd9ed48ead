"""What a sweep found: accuracy against cost, and the cheapest setting that is as good as the best."""

import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.metrics.comparison import mean_row
from narriva.optimizers.sweep import Trial
from narriva.outputs import Outputs
from narriva.settings import Settings, command_flags
from narriva.surveys.writing import write_table

TABLE, FIGURE = "sweep.csv", "sweep.png"
_MODEL_COSTS = ("dollars", "tokens")


def cost_names(settings: Settings, searched: Collection[str]) -> Sequence[str]:
    """The measures of a trial's cost, the most telling first."""
    if settings.lms:
        return _MODEL_COSTS
    return ("candidates_written",) if "candidates" in searched or "iterations" in searched else ("persona_characters",)


def measures(trial: Trial, costs: Sequence[str]) -> dict[str, Any]:
    """Costs are for one respondent, as if this trial had shared no reply with another."""
    accuracies = [outcome["accuracy"] for outcome in trial.outcomes.values()]
    return {
        "calibration_accuracy": trial.mean(),
        "standard_error": float(np.std(accuracies) / np.sqrt(len(accuracies))),
        **{name: trial.mean(name) for name in reversed(costs)},
        "respondents": len(accuracies),
        "failed": trial.attempted - len(accuracies),
        "pruned": trial.pruned,
    }


def advise(
    trials: list[Trial], source: object, settings: Settings, costs: Sequence[str], out: Path, outputs: Outputs
) -> pd.DataFrame:
    """A row for each trial, with the advice in the table's `attrs`. The table and its figure are written to `out`."""
    best = max((trial for trial in trials if not trial.pruned), key=Trial.mean)
    rows = [{"trial": trial.number, **trial.point, **measures(trial, costs), **_gap(trial, best)} for trial in trials]
    # A free model's trials all cost no dollars.
    cost = next((name for name in costs if all(row[name] for row in rows)), costs[-1])
    as_good = [row for row in rows if row["as_good_as_best"]]
    cheapest = min(as_good, key=lambda row: (row[cost], row.get("length", 0), -row["calibration_accuracy"]))
    point = trials[cheapest["trial"] - 1].point
    file = shlex.quote(str(source)) if isinstance(source, str | Path) else "FILE"
    table = pd.DataFrame(rows)
    table.attrs = {
        "engine": "language model" if costs == _MODEL_COSTS else "embedded",
        "cost": cost,
        "best": rows[best.number - 1],
        "recommended": cheapest,
        "within_noise": len(as_good) == len(rows),
        "command": f"narriva compile {file} {command_flags(point | settings.given() | point, always=point)}",
        "files": [str(out / TABLE), str(out / FIGURE)],
    }
    write_table(table.round(6), out / TABLE, outputs)
    with outputs.writing(out / FIGURE) as figure:
        _draw(table, figure)
    return table


def as_text(table: pd.DataFrame) -> str:
    """The advice of a table that `advise` returned."""
    advice = table.attrs
    lines = [f"Trial {advice['best']['trial']} has the best calibration accuracy."]
    if advice["within_noise"]:
        lines.append("All differences are within noise.")
    lines.append(f"Trial {advice['recommended']['trial']} is the cheapest that is as good as the best:")
    return "\n".join([*lines, advice["command"], ""])


def _gap(trial: Trial, best: Trial) -> dict[str, Any]:
    """The trial's accuracy less the best one's, paired by respondent, with its 95% interval."""
    gaps = [
        outcome["accuracy"] - best.outcomes[name]["accuracy"]
        for name, outcome in trial.outcomes.items()
        if name in best.outcomes
    ]
    row = mean_row("gap", gaps or [0.0])
    if len(gaps) < 2:
        row |= {"gap_low": -1.0, "gap_high": 1.0}
    return row | {"as_good_as_best": not trial.pruned and row["gap_high"] >= 0}


def _draw(table: pd.DataFrame, path: Path) -> None:
    cost = table.attrs["cost"]
    groups = {
        "As good as the best": (table[table["as_good_as_best"]], plots.MAIN),
        "Worse": (table[~table["as_good_as_best"] & ~table["pruned"]], plots.SECOND),
        "Pruned, on fewer respondents": (table[table["pruned"]], plots.MUTED),
    }
    with plots.drawing(path, 1, 4, f"Accuracy against cost (engine: {table.attrs['engine']})") as [axes]:
        for label, (rows, colour) in groups.items():
            if not rows.empty:
                accuracy, error = rows["calibration_accuracy"], rows["standard_error"]
                axes.errorbar(rows[cost], accuracy, error, fmt="o", color=colour, label=label)
        for place, numbers in table.groupby([cost, "calibration_accuracy"])["trial"]:
            axes.annotate(", ".join(map(str, numbers)), place, (5, 3), textcoords="offset points")
        axes.set(
            xlabel=f"{cost.replace('_', ' ').capitalize()} for one respondent", ylabel="Calibration accuracy ± 1 s.e."
        )
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3)

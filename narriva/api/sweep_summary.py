"""What a sweep found: accuracy against cost, and the cheapest setting that is as good as the best."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.api.plan import Plan
from narriva.metrics.comparison import mean_row
from narriva.optimizers.sweep import Trial
from narriva.settings import command_flags
from narriva.surveys.tables import write_table


def measured(trial: Trial, by_model: bool) -> dict[str, Any]:
    """Costs are for one respondent, as if this trial had shared no reply with another."""
    scores = [own["accuracy"] for own in trial.outcomes.values()]
    return {
        "calibration_accuracy": trial.mean(),
        "standard_error": float(np.std(scores) / np.sqrt(len(scores))),
        **{name: trial.mean(name) for name in (("tokens", "dollars") if by_model else ("candidates_written",))},
        "respondents": len(scores),
        "failed": trial.attempted - len(scores),
        "pruned": trial.pruned,
    }


def summarise(trials: list[Trial], plan: Plan, source: object, options: Mapping[str, Any], out: Path) -> pd.DataFrame:
    best = max((trial for trial in trials if not trial.pruned), key=Trial.mean)
    rows = [{"trial": t.number, **t.point, **measured(t, bool(plan.lms)), **_against(t, best)} for t in trials]
    cost = "candidates_written" if not plan.lms else "dollars" if all(row["dollars"] for row in rows) else "tokens"
    good = [row for row in rows if row["as_good_as_best"]]
    choice = min(good, key=lambda row: (row[cost], row.get("length", 0), -row["calibration_accuracy"]))
    chosen = {
        **options,
        **asdict(plan.settings),
        "template": options.get("template"),
        **trials[choice["trial"] - 1].point,
    }
    file = shlex.quote(str(source)) if isinstance(source, str | Path) else "FILE"
    table = pd.DataFrame(rows)
    table.attrs = {
        "engine": "language model" if plan.lms else "embedded",
        "cost": cost,
        "best": rows[best.number - 1],
        "recommended": choice,
        "within_noise": len(good) == len(rows),
        "command": f"narriva compile {file} {command_flags(chosen, always=list(best.point))}",
        "files": [str(out / "sweep.csv"), str(out / "sweep.png")],
    }
    write_table(table.round(6), out / "sweep.csv")
    _draw(table, out / "sweep.png")
    return table


def _against(trial: Trial, best: Trial) -> dict[str, Any]:
    """Paired by respondent."""
    gaps = [
        own["accuracy"] - best.outcomes[name]["accuracy"]
        for name, own in trial.outcomes.items()
        if name in best.outcomes
    ]
    row = mean_row("gap", gaps or [0.0])
    ends = {name: 1.0 if name.endswith("high") else -1.0 for name, value in row.items() if np.isnan(value)}
    return row | ends | {"as_good_as_best": not trial.pruned and not row["gap_high"] < 0}


def _draw(table: pd.DataFrame, path: Path) -> None:
    cost = table.attrs["cost"]
    groups = {
        "As good as the best": (table["as_good_as_best"], plots.MAIN),
        "Worse": (~table["as_good_as_best"] & ~table["pruned"], plots.SECOND),
        "Pruned, on fewer respondents": (table["pruned"], plots.MUTED),
    }
    with plots.drawing(path, 1, 4, f"Accuracy against cost (engine: {table.attrs['engine']})") as [axes]:
        for label, (own, colour) in (
            (label, (table[rows], colour)) for label, (rows, colour) in groups.items() if rows.any()
        ):
            axes.errorbar(
                own[cost], own["calibration_accuracy"], own["standard_error"], fmt="o", color=colour, label=label
            )
        for place, numbers in table.groupby([cost, "calibration_accuracy"])["trial"]:
            axes.annotate(", ".join(map(str, numbers)), place, (5, 3), textcoords="offset points")
        axes.set(
            xlabel=f"{cost.replace('_', ' ').capitalize()} for one respondent", ylabel="Calibration accuracy ± 1 s.e."
        )
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3)

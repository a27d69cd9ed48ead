"""What a sweep writes: its table, and a figure of accuracy against cost."""

from pathlib import Path

import pandas as pd

from narriva import plots
from narriva.outputs import Outputs
from narriva.surveys.writing import write_table

TABLE, FIGURE = "sweep.csv", "sweep.png"


def write(table: pd.DataFrame, out: Path, outputs: Outputs) -> None:
    """`table` is what `Advice.table` returned."""
    write_table(table.round(6), out / TABLE, outputs)
    with outputs.writing(out / FIGURE) as figure:
        _draw(table, figure)


def _draw(table: pd.DataFrame, path: Path) -> None:
    cost = table.attrs["cost"]
    groups = {
        "Within noise of the best": (table[table["as_good_as_best"]], plots.MAIN),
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

"""The few kinds of chart that Narriva draws. Labels are survey text, so nothing in them is read as markup."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill, shorten
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

MAIN, SECOND, MUTED = "#1f5f8b", "#d1731f", "#9aa5ad"
_STYLE: Any = {
    "text.parse_math": False, "font.size": 9.5, "axes.spines.top": False, "axes.spines.right": False,
    "axes.titlesize": 10.5, "axes.titlelocation": "left", "legend.frameon": False, "svg.hashsalt": "narriva",
    "axes.prop_cycle": cycler("color", [MAIN, SECOND, MUTED, "#3c8d5a", "#8c5aa6", "#c9a227", "#b5474f", "#4fb0c6"]),
}  # fmt: skip


@contextmanager
def drawing(out: Path | io.BytesIO, panels: int = 1, height: float = 3.2, title: str = "") -> Iterator[list[Any]]:
    """Yields axes side by side, and then saves them: to a file by its suffix, or to a buffer as SVG."""
    with _figure(out, max(7, 4.4 * panels), height, title) as figure:
        yield list(figure.subplots(1, panels, squeeze=False)[0])


@contextmanager
def stacked(out: Path, heights: Sequence[float], title: str) -> Iterator[list[Any]]:
    with _figure(out, 10, sum(heights) + 0.4, title) as figure:
        yield list(figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])


@contextmanager
def _figure(out: Path | io.BytesIO, width: float, height: float, title: str) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(width, height), layout="constrained")
        if title:
            figure.suptitle(title, x=0.01, ha="left")
        yield figure
        figure.savefig(out, dpi=150, format="svg" if isinstance(out, io.BytesIO) else None)


def bars(axes: Any, table: pd.DataFrame, score: str, title: str, labels: Sequence[str] | None = None) -> None:
    """A bar for each row, with the interval in `score_low` and `score_high`."""
    names = [fill(shorten(str(name), 70, placeholder="…"), 36) for name in (table.index if labels is None else labels)]
    values, low, high = (table[score + end].to_numpy(dtype=float) for end in ("", "_low", "_high"))
    places = np.arange(len(table))
    axes.barh(places, values, 0.65, color=MAIN, xerr=np.abs([values - low, high - values]), ecolor="#222", capsize=2)
    for place, value, end in zip(places, values, np.fmax(values, high), strict=True):
        shown = "" if np.isnan(value) else f"{value:.3f}" if abs(value) < 10 else f"{value:,.0f}"
        axes.annotate(shown, (np.nan_to_num(end), place), (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(places, names)
    axes.set(title=title, ylim=(len(table) - 0.5, -0.5), xlim=(0, 1.15 * np.nanmax([*high, *values, 0.01])))


def band(axes: Any, x: Any, table: pd.DataFrame, score: str, label: str) -> None:
    """A line with its interval."""
    [line] = axes.plot(x, table[score], marker="o" if len(table) < 30 else None, label=label)
    axes.fill_between(x, table[f"{score}_low"], table[f"{score}_high"], color=line.get_color(), alpha=0.15, linewidth=0)


def spread(axes: Any, accuracies: Any) -> None:
    axes.hist(accuracies, np.linspace(0, 1, 11), color=MAIN, edgecolor="white")
    axes.set(title="Accuracy across respondents", xlabel="Share of their answers predicted", ylabel="Respondents")

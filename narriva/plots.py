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

MAIN = "#1f5f8b"
SECOND = "#d1731f"
MUTED = "#9aa5ad"
COLOURS = (MAIN, SECOND, MUTED, "#3c8d5a", "#8c5aa6", "#c9a227", "#b5474f", "#4fb0c6")
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "legend.frameon": False,
    "svg.hashsalt": "narriva",
    "axes.prop_cycle": cycler("color", COLOURS),
}


@contextmanager
def drawing(out: Path | io.BytesIO, panels: int = 1, height: float = 3.2, title: str = "") -> Iterator[list[Any]]:
    """Yield `panels` axes side by side, then save the figure: to a path by its suffix, or to a buffer as SVG."""
    with _figure(out, max(7, 4.4 * panels), height, title) as figure:
        yield list(figure.subplots(1, panels, squeeze=False)[0])


@contextmanager
def narrow(out: io.BytesIO, height: float) -> Iterator[Any]:
    """Yield the axes of one chart that can be read on a phone, then save it as SVG."""
    with _figure(out, 3.9, height, "") as figure:
        yield figure.subplots()


@contextmanager
def stacked(out: Path, heights: Sequence[float], title: str) -> Iterator[list[Any]]:
    """Yield axes one above another, with the given heights in inches, then save the figure."""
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
    """Draw a horizontal bar for each row's `score`, with the interval in `{score}_low` and `{score}_high`."""
    if labels is None:
        labels = list(table.index)
    values = table[score].to_numpy(dtype=float)
    low = table[f"{score}_low"].to_numpy(dtype=float)
    high = table[f"{score}_high"].to_numpy(dtype=float)
    positions = np.arange(len(table))
    errors = np.abs([values - low, high - values])
    axes.barh(positions, values, 0.65, color=MAIN, xerr=errors, ecolor="#222", capsize=2)
    for position, value, right_end in zip(positions, values, np.fmax(values, high), strict=True):
        anchor = (np.nan_to_num(right_end), position)
        axes.annotate(_format_value(value), anchor, (4, 0), textcoords="offset points", va="center")
    axes.set_yticks(positions, [wrap_label(str(label), limit=70, width=36) for label in labels])
    axes.set(title=title, ylim=(len(table) - 0.5, -0.5), xlim=(0, 1.15 * np.nanmax([*high, *values, 0.01])))


def _format_value(value: float) -> str:
    if np.isnan(value):
        return ""
    if abs(value) < 10:
        return f"{value:.3f}"
    return f"{value:,.0f}"


def wrap_label(text: str, *, limit: int, width: int) -> str:
    """Return the text shortened to `limit` characters, in lines of at most `width`."""
    return fill(shorten(text, limit, placeholder="…"), width)


def band(axes: Any, x: Any, table: pd.DataFrame, score: str, label: str) -> None:
    """Draw `score` against `x` as a line, shaded from `{score}_low` to `{score}_high`."""
    [line] = axes.plot(x, table[score], marker="o" if len(table) < 30 else None, label=label)
    axes.fill_between(x, table[f"{score}_low"], table[f"{score}_high"], color=line.get_color(), alpha=0.15, linewidth=0)


def spread(axes: Any, accuracies: Any) -> None:
    """Draw a histogram of the respondents' accuracies."""
    axes.hist(accuracies, np.linspace(0, 1, 11), color=MAIN, edgecolor="white")
    axes.set(title="Accuracy across respondents", xlabel="Share of their answers predicted", ylabel="Respondents")

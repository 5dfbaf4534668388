"""One look for every figure, and the few plots that many lessons share."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
PALETTE = BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#6B6B6B",
)  # fmt: skip
DIVERGING = LinearSegmentedColormap.from_list("diverging", [RED, "#F7F7F7", BLUE])
SEQUENTIAL = LinearSegmentedColormap.from_list("sequential", ["#FFFFFF", BLUE, "#00263C"])
PHONE_WIDTH = 4.6  # inches. A slider's frame is no wider, so that it can be read whole on a phone while it moves

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "font.size": 10,
    "grid.color": "#EAEAEA",
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "savefig.dpi": 110,
}


def panels(
    title: str, columns: int = 1, rows: int = 1, height: float = 3.6, width: float = 8, **options: Any
) -> tuple[Figure, Any]:
    """A figure, by default page-wide, whose title states its finding, and its axes."""
    plt.rcParams.update(STYLE)
    figure, axes = plt.subplots(rows, columns, figsize=(width, height), **options)
    figure.suptitle(title, wrap=True)
    return figure, axes


def draw_lines(ax: Axes, table: pd.DataFrame, ylabel: str, **options: Any) -> None:
    """A line for each column of `table`, against its index."""
    options.setdefault("marker", "o" if len(table) < 20 else "")
    for name, column in table.items():
        ax.plot(table.index, column, label=str(name), **options)
    ax.set(xlabel=table.index.name, ylabel=ylabel)
    if table.shape[1] > 1:
        ax.legend()


def lines(
    table: pd.DataFrame, title: str, ylabel: str, baseline: tuple[str, float] | None = None, **axis: Any
) -> Figure:
    """`draw_lines` as a whole figure, with a named level to beat; `axis` goes to `Axes.set`."""
    figure, ax = panels(title)
    draw_lines(ax, table, ylabel)
    if baseline:
        ax.axhline(baseline[1], color=GREY, linestyle="--", label=baseline[0])
        ax.legend()
    ax.set(**axis)
    return figure


def draw_intervals(ax: Axes, table: pd.DataFrame, xlabel: str, zero: bool = False) -> None:
    """A dot and bar for each row of `table`, whose first three columns are value, low and high."""
    value, low, high = table.to_numpy(float).T[:3]
    rows = np.arange(len(table))
    ax.hlines(rows, low, high, color=BLUE)
    ax.plot(value, rows, "o", color=BLUE)
    ax.set_yticks(rows, [str(name) for name in table.index])
    ax.set(xlabel=xlabel, ylim=(len(table) - 0.5, -0.5))
    if zero:
        ax.axvline(0, color=GREY, linestyle="--")


def intervals(table: pd.DataFrame, title: str, xlabel: str, zero: bool = False) -> Figure:
    """`draw_intervals` as a whole figure."""
    figure, ax = panels(title, height=1.2 + 0.32 * len(table))
    draw_intervals(ax, table, xlabel, zero)
    return figure

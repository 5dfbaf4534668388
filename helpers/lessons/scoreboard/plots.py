"""The figures of the scoreboard."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.calibration import calibration_curve

from helpers.display.style import GREY, draw_intervals, panels
from helpers.display.text import in_plot


def calibration(y: NDArray, predictions: pd.DataFrame) -> Figure:
    """For each model, the share correct against the predicted chance, in tenths of the answers."""
    count = predictions.shape[1]
    rows = -(-count // 4)
    title = "A calibrated model stays on the diagonal"
    figure, axes = panels(title, min(4, count), rows, height=0.9 + 1.9 * rows, sharex=True, sharey=True, squeeze=False)
    for ax, (name, p) in zip(axes.flat, predictions.items(), strict=False):
        observed, predicted = calibration_curve(y, np.clip(p, 0, 1), n_bins=10, strategy="quantile", pos_label=1)
        ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
        ax.plot(predicted, observed, "o-", markersize=3)
        ax.set_title(in_plot(name, 60).replace(", ", ",\n"), size=9)
    for ax in axes.flat[count:]:
        ax.set_visible(False)
    figure.supxlabel("Predicted P(correct)", size=10)
    figure.supylabel("Share correct", size=10)
    return figure


def gains(table: pd.DataFrame, title: str) -> Figure:
    """A panel for each column of `table` that has an interval beside it."""
    names = [name for name in table if f"{name} low" in table]
    table = table.rename(index=lambda row: in_plot(row, 50))
    figure, axes = panels(title, len(names), height=1.4 + 0.3 * len(table), sharey=True, squeeze=False)
    for ax, name in zip(axes.flat, names, strict=True):
        draw_intervals(ax, table[[name, f"{name} low", f"{name} high"]], "", zero=True)
        ax.set_title(name.capitalize())
    return figure


def against(baseline: str, table: pd.DataFrame) -> Figure:
    """`gains`, on a scale that has room for the weakest model and still shows the small intervals."""
    figure = gains(table, f"Paired against {in_plot(baseline)}: further right is better")
    for ax in figure.axes:
        ax.set_xscale("symlog", linthresh=0.01)
        ax.xaxis.set_major_formatter("{x:g}")
    figure.supxlabel("Gain in log-loss (a log scale beyond ±0.01)", size=10)
    return figure

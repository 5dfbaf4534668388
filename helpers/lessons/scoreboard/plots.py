"""The figures of the scoreboard."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.calibration import calibration_curve

from helpers.display.style import GREY, draw_intervals, panels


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
        ax.set_title(str(name).replace(", ", ",\n"), size=9)
    for ax in axes.flat[count:]:
        ax.set_visible(False)
    figure.supxlabel("Predicted P(correct)", size=10)
    figure.supylabel("Share correct", size=10)
    return figure


def gains(tables: dict[str, pd.DataFrame], title: str, xlabel: str) -> Figure:
    """A panel of intervals for each table; all have the same rows."""
    rows = len(next(iter(tables.values())))
    figure, axes = panels(title, len(tables), height=1.4 + 0.3 * rows, sharey=True, squeeze=False)
    for ax, (name, table) in zip(axes.flat, tables.items(), strict=True):
        draw_intervals(ax, table, xlabel, zero=True)
        ax.set_title(name)
    return figure

"""The figures of the SVM lesson."""

from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.data.tables import Table
from helpers.display.style import BLUE, GREY, PALETTE, PHONE_WIDTH, RED, SEQUENTIAL, draw_lines, panels
from helpers.display.text import in_plot
from helpers.lessons.svm.data import clearest


def _looks(table: Table) -> dict[str, tuple[str, str]]:
    """The colour and marker, in every figure, of each of the commonest classes; of equals, the last by name."""
    common = table.y.value_counts().sort_index().nlargest(len(PALETTE), keep="last").index
    return dict(zip(sorted(common), zip(PALETTE, cycle("o^s")), strict=False))


def pair_plot(table: Table) -> Figure:
    """Each pair of the four clearest columns, with each column's histogram on the diagonal."""
    X, y = clearest(table, 4), table.y.to_numpy()
    size, classes = X.shape[1], _looks(table)
    some = f"the {len(classes)} commonest of " * (len(classes) < table.y.nunique())
    title = f"{in_plot(table.name)}: {some}{table.y.nunique()} classes, on the columns that part them best"
    figure, axes = panels(title, size, size, 6)
    for (row, column), ax in np.ndenumerate(axes):
        if column > row:
            ax.remove()
            continue
        across, up = X.iloc[:, column].to_numpy(), X.iloc[:, row].to_numpy()
        for label, (colour, marker) in classes.items():
            rows = y == label
            if row == column:
                ax.stairs(
                    *np.histogram(across[rows], 20, (across.min(), across.max())), color=colour, fill=True, alpha=0.5
                )
            else:
                ax.plot(across[rows], up[rows], marker, color=colour, alpha=0.6, markersize=3, markeredgewidth=0)
        ax.locator_params(nbins=3)
        ax.tick_params(labelsize=8, labelbottom=row == size - 1, labelleft=column == 0)
        ax.set_xlabel(X.columns[column] if row == size - 1 else "", size=9)
        ax.set_ylabel("" if column else X.columns[row] if row else "Rows", size=9)
    names = [in_plot(label, 30) for label in classes]
    figure.legend(axes[1, 0].lines, names, loc="center", bbox_to_anchor=(0.8, 0.76), markerscale=2.5, fontsize=10)
    return figure


def _draw_boundary(ax: Axes, f: Callable, u: np.ndarray, X: np.ndarray, y: np.ndarray, looks: Mapping) -> None:
    """f as shading in its class's colour, the boundary solid, the margins dashed and the support vectors ringed."""
    room = 0.12 * np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    across, up = np.meshgrid(*np.linspace(X.min(axis=0) - room, X.max(axis=0) + room, 90).T)
    values = f(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape).round(6)  # a flat f has no contours
    below, above = (looks[label][0] for label in np.unique(y))
    shades = [(below, 0.2), (below, 0.07), (above, 0.07), (above, 0.2)]
    ax.contourf(across, up, values.clip(-1.5, 1.5), [-2, -1, 0, 1, 2], colors=shades)
    ax.contour(across, up, values, [-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=[0.8, 1.6, 0.8])
    for label in np.unique(y):
        ax.plot(*X[y == label].T, looks[label][1], color=looks[label][0], label=f" {in_plot(label, 24)}")
    ax.plot(*X[u != 0].T, "o", markersize=9, color=GREY, fillstyle="none", label="support vector")
    if len(places := np.unique(X, axis=0)) <= 12:  # as with categories: the rows hide each other, so count them
        for place in places:
            for label, shift in zip(np.unique(y), (-8, 8), strict=True):
                count = np.sum((place == X).all(axis=1) & (y == label))
                side = {"ha": "left" if shift > 0 else "right", "va": "center", "color": looks[label][0]}
                ax.annotate(str(count or ""), place, (shift, 0), textcoords="offset points", size=9, **side)
    ax.grid(False)


def margins(machines: Mapping[str, Any], streets: pd.DataFrame, X: pd.DataFrame, y: np.ndarray, table: Table) -> Figure:
    """A panel for each (dual, f, steps) in `machines`, all fitted on the same two columns of `table`."""
    wide = [f"{width:.2g} wide" if width < 1e4 else "endless" for width in streets["width"]]
    told = dict.fromkeys(f"{width} at C = {C:g}" for width, C in zip(wide, streets["C"], strict=True))
    figure, axes = panels(f"The street is {', and '.join(told)}", len(machines), height=4, sharey=True)
    for ax, C, (dual, f, _) in zip(axes, streets["C"], machines.values(), strict=True):
        _draw_boundary(ax, f, dual.u, X.to_numpy(), y, _looks(table))
        ax.set(title=f"C = {C:g}: {np.count_nonzero(dual.u)} support vectors", xlabel=X.columns[0])
    axes[0].set_ylabel(X.columns[1])
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def moons(f: Callable, u: np.ndarray, seen: tuple, new: tuple, setting: str) -> Figure:
    """One frame of the slider. `seen` and `new` are points with their classes, 0 and 1."""
    right = [np.mean((f(X) >= 0) == y) for X, y in (seen, new)]
    figure, ax = panels(f"{right[0]:.0%} right on these points, {right[1]:.0%} on new ones", 1, 1, 4, PHONE_WIDTH)
    _draw_boundary(ax, f, u, seen[0], seen[1], {0: (RED, "^"), 1: (BLUE, "o")})
    ax.set(title=f"{setting}: {np.count_nonzero(u)} support vectors", xlabel="$x_1$", ylabel="$x_2$")
    return figure


def by_fold(scores: Mapping[str, pd.DataFrame]) -> Figure:
    """For each experiment, the accuracy of the hard and the soft margin in each fold."""
    figure, axes = panels("Hard against soft: compare their gap with the spread over folds", len(scores), sharey=True)
    for ax, (name, table) in zip(axes, scores.items(), strict=True):
        for (margin, column), shift, marker in zip(table.items(), (-0.08, 0.08), "so", strict=True):
            ax.plot(table.index + 1 + shift, column, marker, markersize=8, label=margin)
        ax.set(title=in_plot(name, 45), xlabel="Fold", xticks=table.index + 1)
    axes[0].set_ylabel("Accuracy on the fold held out")
    axes[0].legend()
    return figure


def against_c(curves: Mapping[str, pd.DataFrame]) -> Figure:
    """For each data set, training and held-out accuracy as C grows."""
    peaks = " and ".join(f"{table['held out'].idxmax():.3g}" for table in curves.values())
    figure, axes = panels(f"Held-out accuracy reaches its best at C = {peaks}", len(curves), squeeze=False)
    for ax, (name, table) in zip(axes[0], curves.items(), strict=True):
        draw_lines(ax, table, "Accuracy, mean of 5 folds")
        ax.set(title=in_plot(name), xscale="log")
    return figure


def confusion_counts(counts: pd.DataFrame) -> Figure:
    """How many rows of each class (a row) were given each class (a column), shaded by their share of the row."""
    table, names = counts.to_numpy(), [in_plot(name, 18) for name in counts.index]
    shares, size = table / table.sum(axis=1, keepdims=True), 10 if len(table) <= 10 else 6
    worst, right = shares.diagonal().argmin(), table.trace()
    title = f"{right:,} of {table.sum():,} rows are right"
    title += f". No class fares worse than “{names[worst]}”, at {shares[worst, worst]:.0%}" * int(right < table.sum())
    figure, ax = panels(title, height=min(2.6 + 0.3 * len(table), 8))
    ax.imshow(shares, cmap=SEQUENTIAL, vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(table):
        colour = "white" if shares[row, column] > 0.42 else "black"
        ax.text(column, row, f"{count:,}" if count or size > 6 else "", ha="center", va="center", c=colour, size=size)
    ax.set_xticks(range(len(table)), names, size=size, rotation=90 * (len(table) > 4))
    ax.set_yticks(range(len(table)), names, size=size)
    ax.set(xlabel="Predicted class", ylabel="Actual class")
    ax.grid(False)
    return figure


def tuning_grid(scores: pd.DataFrame) -> Figure:
    """Accuracy for each C (rows) and γ (columns)."""
    C, width = scores.stack().idxmax()
    figure, ax = panels(f"No setting beats C = {C:g} with γ × columns = {width:g}", height=3.2)
    best = scores.to_numpy().max()
    ax.imshow(scores, cmap=SEQUENTIAL, vmin=best - 0.06, vmax=best + 0.02, aspect="auto", origin="lower")
    for (row, column), value in np.ndenumerate(scores):
        ax.text(
            column, row, f"{value:.3f}", ha="center", va="center", color="white" if value > best - 0.025 else "black"
        )
    ax.set_xticks(range(scores.shape[1]), [f"{value:g}" for value in scores.columns])
    ax.set_yticks(range(len(scores)), [f"{value:g}" for value in scores.index])
    ax.set(xlabel="γ × number of columns", ylabel="C", title="Accuracy in the inner folds")
    ax.grid(False)
    return figure

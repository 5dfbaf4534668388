"""The figures of the SVM lesson."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.data.tables import Table
from helpers.display.style import BLUE, DIVERGING, GREY, PALETTE, RED, SEQUENTIAL, draw_lines, panels
from helpers.display.text import in_plot
from helpers.evaluation.tabular import prepare
from helpers.models.svm import SVM


def clearest(table: Table, most: int, scale: bool = False) -> pd.DataFrame:
    """To draw, not to score: the columns whose class means lie furthest apart for their spread, labelled."""
    fold = prepare(table, table, scale)
    X = pd.DataFrame(fold.X)
    apart = X.groupby(fold.y).transform("mean").var() / X.var()
    chosen = sorted(apart.fillna(0).nlargest(most).index)
    shown = X[chosen].set_axis([in_plot(fold.names[j], 22) + ", standardised" * scale for j in chosen], axis=1)
    return shown if len(chosen) > 1 else shown.assign(**{"(no second column)": 0.0})


def pair_plot(table: Table) -> Figure:
    """Each pair of the four clearest columns, with each column's histogram on the diagonal."""
    X, y = clearest(table, 4), table.y.to_numpy()
    size, classes = X.shape[1], sorted(table.y.value_counts().index[: len(PALETTE)])
    figure, axes = panels(f"{in_plot(table.name)}: where the classes part and where they overlap", size, size, 6)
    for (row, column), ax in np.ndenumerate(axes):
        if column > row:
            ax.remove()
            continue
        across, up = X.iloc[:, column].to_numpy(), X.iloc[:, row].to_numpy()
        for label, colour, marker in zip(classes, PALETTE, cycle("o^s"), strict=False):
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


def draw_boundary(ax: Axes, model: SVM, X: np.ndarray, y: np.ndarray) -> None:
    """The decision value as shading, the boundary solid, the margins dashed and the support vectors ringed."""
    room = 0.08 * np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    across, up = np.meshgrid(*np.linspace(X.min(axis=0) - room, X.max(axis=0) + room, 90).T)
    f = model.decision_function(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    ax.contourf(across, up, f.clip(-1.5, 1.5), [-2, -1, 0, 1, 2], cmap=DIVERGING, alpha=0.25)
    ax.contour(across, up, f, [-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=[0.8, 1.6, 0.8])
    for label, colour, marker in zip(model.classes_, (RED, BLUE), "^o", strict=True):
        ax.plot(*X[y == label].T, marker, color=colour, label=f" {in_plot(label, 24)}")
    ax.plot(*model.support_vectors_.T, "o", markersize=9, color=GREY, fillstyle="none", label="support vector")
    ax.grid(False)


def margins(models: Mapping[str, SVM], X: pd.DataFrame, y: np.ndarray, title: str) -> Figure:
    """A panel for each model, all fitted on the same two columns."""
    figure, axes = panels(title, len(models), height=4, sharey=True, squeeze=False)
    for ax, (name, model) in zip(axes[0], models.items(), strict=True):
        draw_boundary(ax, model, X.to_numpy(), y)
        ax.set(title=f"{name}: {len(model.support_)} support vectors", xlabel=X.columns[0])
    axes[0, 0].set_ylabel(X.columns[1])
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def moons(model: SVM, X: np.ndarray, y: np.ndarray, fresh: float) -> Figure:
    """One frame of the slider."""
    figure, ax = panels(f"{model.score(X, y):.0%} right on these points, {fresh:.0%} on new ones", height=4.2)
    draw_boundary(ax, model, X, y)
    ax.set(title=f"C = {model.C:g}, γ = {model.gamma:g}: {len(model.support_)} support vectors")
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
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
    figure, axes = panels(
        "Too small a C underfits; too large a one serves only the training rows", len(curves), squeeze=False
    )
    for ax, (name, table) in zip(axes[0], curves.items(), strict=True):
        draw_lines(ax, table, "Accuracy, mean of 5 folds")
        ax.set(title=in_plot(name), xscale="log")
    return figure


def grid(scores: pd.DataFrame) -> Figure:
    """Accuracy for each C (rows) and γ (columns)."""
    figure, ax = panels("C and γ trade off, so search them together", height=3.2)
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

"""The figures of the Lasso lesson."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.display.style import BLUE, GREEN, GREY, ORANGE, PALETTE, PHONE_WIDTH, RED, SKY, panels
from helpers.display.text import in_plot
from helpers.evaluation.tabular import Fold, errors

NAMED = len(PALETTE) - 1  # columns that get a colour of their own; the others are grey
_COLOURS = {
    "Linear": GREY,
    "Ridge": RED,
    "Lasso": BLUE,
    "Lasso from scratch": SKY,
    "Lasso on prices": BLUE,
    "Lasso on changes": GREEN,
    "Last close": ORANGE,
    "Actual": "black",
}


def first_look(fold: Fold, target: str) -> Figure:
    """The target against the three columns most correlated with it. A text column gives at most one."""
    strength = pd.DataFrame(fold.X).loc[:, np.ptp(fold.X, axis=0) > 0].corrwith(pd.Series(fold.y))
    chosen = strength.abs().sort_values(ascending=False).groupby(lambda j: fold.sources[j][0]).head(1).index[:3]
    figure, axes = panels(
        "The columns most correlated with the target", len(chosen), height=3, sharey=True, squeeze=False
    )
    for ax, j in zip(axes[0], chosen, strict=True):
        ax.plot(fold.X[:2000, j], fold.y[:2000], ".", alpha=0.5)
        ax.set(xlabel=in_plot(fold.names[j], 28), title=f"Correlation {strength[j]:+.2f}")
    axes[0, 0].set_ylabel(in_plot(target, 28))
    return figure


def shrinkage(pull: np.ndarray, weights: Mapping[str, np.ndarray]) -> Figure:
    """The weight that each method gives a lone standardised column."""
    figure, ax = panels("Ridge scales a weight down; the Lasso subtracts from it, and stops at zero", height=3.2)
    for (name, weight), dash in zip(weights.items(), (":", "--", "-"), strict=True):
        ax.plot(pull, weight, dash, color=_COLOURS.get(name), label=name)
    ax.set(xlabel="Pull ρ", ylabel="Weight w")
    ax.legend()
    return figure


def predicted_against_actual(
    actual: np.ndarray, predictions: Mapping[str, np.ndarray], target: str, title: str
) -> Figure:
    """A panel for each model. A perfect one would lie on the diagonal."""
    figure, axes = panels(title, len(predictions), height=2.9, sharex=True, sharey=True)
    for ax, (name, predicted) in zip(axes, predictions.items(), strict=True):
        ax.plot(actual[:2000], predicted[:2000], ".", color=_COLOURS.get(name), alpha=0.5)
        ax.axline((actual.mean(), actual.mean()), slope=1, color=GREY, linestyle="--", linewidth=1)
        ax.set_title(f"{name}\nR² = {errors(actual, predicted)['r2']:.3f}")
        ax.locator_params(nbins=4)
    axes[0].set_ylabel("Predicted")
    figure.supxlabel(f"Actual {in_plot(target)}", size=10)
    return figure


def _leading(path: pd.DataFrame, most: int) -> np.ndarray:
    """The places of the columns that carry most weight along the path."""
    return np.argsort(-path.abs().sum().to_numpy(), kind="stable")[:most]


def draw_path(ax: Axes, path: pd.DataFrame, order: np.ndarray) -> None:
    """Weights (a row an α) as the penalty loosens from left to right."""
    if len(order) > NAMED:
        ax.plot(path.index, path.iloc[:, order[NAMED:]], color="#BBBBBB", linewidth=1)
    for j, colour in zip(order[:NAMED], PALETTE, strict=False):
        ax.plot(path.index, path.iloc[:, j], color=colour, label=f" {in_plot(path.columns[j], 16)}")
    ax.set(xscale="log", xlabel="α, falling", xlim=(path.index.max(), path.index.min()))
    ax.minorticks_off()


def paths(lasso: pd.DataFrame, ridge: pd.DataFrame) -> Figure:
    """The two paths, in the same colours."""
    zeros = [f"{(path == 0).to_numpy().mean():.0%}" for path in (lasso, ridge)]
    title = f"Along their paths, {zeros[0]} of the Lasso's weights are exactly zero, and {zeros[1]} of ridge's"
    figure, axes = panels(title, 2, height=4, sharey=True)
    for ax, name, path in zip(axes, ("Lasso", "Ridge"), (lasso, ridge), strict=True):
        draw_path(ax, path, _leading(lasso, 60))
        ax.set_title(name)
    axes[0].set_ylabel("Weight of the standardised column")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def along_the_path(path: pd.DataFrame, step: int) -> Figure:
    """One frame of the slider: where α is on the path, and the weights there."""
    weights, order = path.iloc[step].to_numpy(), _leading(path, 13)
    title = f"At α = {path.index[step]:.3g}, {np.count_nonzero(weights)} of {len(weights)} columns are kept"
    figure, (upper, lower) = panels(title, 1, 2, 5.4, PHONE_WIDTH, height_ratios=[4, 5])
    draw_path(upper, path, order)
    upper.axvline(path.index[step], color="black")
    upper.set_ylabel("Weight")
    lower.barh(range(len(order)), weights[order], color=[*PALETTE[:NAMED], *["#BBBBBB"] * len(order)][: len(order)])
    lower.set_yticks(range(len(order)), [in_plot(name, 18) for name in path.columns[order]], size=9)
    lower.set(xlabel="Weight", xlim=upper.get_ylim(), ylim=(len(order) - 0.5, -0.5))
    return figure


def validation_curves(curves: pd.DataFrame) -> Figure:
    """Cross-validated error against α for each set of columns, with its lowest point marked."""
    figure, ax = panels("Cross-validation picks α: the lowest point of each curve")
    for name, curve in curves.items():
        (line,) = ax.plot(curve, label=name)
        ax.plot(curve.idxmin(), curve.min(), "o", color=line.get_color(), markersize=8, clip_on=False)
    ax.set(xscale="log", xlabel="α, falling", ylabel="Cross-validated MSE", xlim=curves.index[[0, -1]])
    ax.set_ylim(0, 1.1 * curves.iloc[0].max())
    ax.legend()
    return figure


def forecasts(table: pd.DataFrame, target: str) -> Figure:
    """What happened and what was forecast, over the last 150 days."""
    table = table.tail(150)
    best = (table.drop(columns="Actual").sub(table["Actual"], axis=0) ** 2).mean().idxmin()
    figure, ax = panels(f"Over the last {len(table)} days, no forecast has a smaller error than “{best}”")
    for (name, series), dash in zip(table.items(), ("-", "-", "--", ":"), strict=True):
        ax.plot(series, dash, label=name, color=_COLOURS.get(str(name)))
    ax.set(xlabel="Day of the forecast", ylabel=target.capitalize())
    ax.legend()
    return figure

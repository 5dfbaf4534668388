"""Figures of results for the autoencoder lesson."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.display.style import BLUE, GREY, PHONE_WIDTH, RED, draw_intervals, draw_lines, panels


def tuning(by_k: pd.Series, by_penalty: pd.Series) -> Figure:
    """Validation accuracy against k, and then against λ."""
    figure, axes = panels(
        f"The best k is {by_k.idxmax()}, and then the best λ is {by_penalty.idxmax():g}", 2, sharey=True
    )
    for ax, scores, name in zip(axes, (by_k, by_penalty), ("Size of the code, k", "Penalty, λ"), strict=True):
        ax.plot([f"{value:g}" for value in scores.index], scores, "o-")
        ax.set(xlabel=name)
    axes[0].set(ylabel="Validation accuracy")
    return figure


def objectives(histories: Mapping[str, pd.DataFrame], title: str) -> Figure:
    """Training and validation error by epoch, a panel for each model."""
    figure, _ = panels(title, len(histories), height=3.3, sharey=True)
    for ax, (name, history) in zip(figure.axes, histories.items(), strict=True):
        draw_lines(ax, history[["training", "validation"]], "", marker="o" * (len(history) == 1))
        ax.set(title=name, xlabel="Epoch")
        ax.locator_params(axis="x", integer=True)
    figure.axes[0].set(ylabel="Squared error per answer")
    return figure


def copying(k: int, seen: tuple[np.ndarray, np.ndarray], unseen: tuple[np.ndarray, np.ndarray]) -> Figure:
    """What a model says of right and of wrong answers, in its input and not. Each pair is (predictions, marks)."""
    title = f"k = {k}: answers that it saw, and did not see"
    figure, axes = panels(title, 1, 2, 4.8, PHONE_WIDTH, sharex=True, sharey=True)
    for ax, (p, marks), name in zip(axes, (seen, unseen), ("Training", "Validation"), strict=True):
        for mark, label, colour in ((0, "Wrong answers", RED), (1, "Right answers", BLUE)):
            counts, edges = np.histogram(p[marks == mark], 20, (0, 1))
            ax.stairs(counts / len(p), edges, fill=True, alpha=0.55, color=colour, label=label)
        ax.set(title=f"{name}: accuracy {np.mean((p >= 0.5) == marks):.3f}", ylabel="Share of the answers")
    axes[1].set(xlabel="Predicted P(correct)", ylim=(0, max(0.2, axes[0].get_ylim()[1])))
    axes[0].legend(loc="upper center")
    return figure


def ablation(valid: pd.DataFrame, test: pd.DataFrame) -> Figure:
    """Each row's mean and interval on both splits, beside the `reported` column where it has a value."""
    figure, axes = panels(f"Best on validation: {valid['value'].idxmax()}", 2, height=4.8, sharey=True, sharex=True)
    for ax, table, name in zip(axes, (valid, test), ("Validation", "Test"), strict=True):
        draw_intervals(ax, table, f"{name} accuracy")
        ax.locator_params(axis="x", nbins=4)
        ax.lines[0].set_label("Ours, with a 95% interval")
        if table["reported"].notna().any():
            ax.plot(table["reported"], range(len(table)), "x", color=GREY, label="Reported, one run")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def depths(histories: Mapping[int, pd.Series], accuracy: pd.DataFrame) -> Figure:
    """Validation error by epoch for each depth, and the accuracy that each reaches."""
    figure, (left, right) = panels(f"Depth {accuracy['value'].idxmax()} scores best", 2, width_ratios=[3, 2])
    curves = pd.DataFrame({f"Depth {depth}": history for depth, history in histories.items()})
    draw_lines(left, curves.rename_axis("Epoch"), "Validation squared error", marker="o" * (len(curves) == 1))
    left.set_xscale("log")
    left.xaxis.set_major_formatter("{x:g}")
    left.tick_params(axis="x", which="minor", labelbottom=False)
    draw_intervals(right, accuracy.rename(index="Depth {}".format), "Validation accuracy")
    colours = [line.get_color() for line in left.lines]
    right.collections[0].set_color(colours)
    right.scatter(accuracy["value"], range(len(accuracy)), color=colours, zorder=3)
    return figure

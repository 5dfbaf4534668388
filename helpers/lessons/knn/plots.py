"""The figures of the kNN lesson."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.display.style import BLUE, GREY, PHONE_WIDTH, RED, panels


def neighbours(d: np.ndarray, marks: np.ndarray, k: int, p: float, accuracy: dict[int, float]) -> Figure:
    """One vote among the k nearest donors, above the accuracy of all such votes."""
    title = f"With k = {k}, this vote gives P(correct) = {p:.2f}"
    figure, (upper, lower) = panels(title, 1, 2, 5, PHONE_WIDTH, height_ratios=[3, 2])
    donors = pd.DataFrame({"distance": d, "mark": marks})[np.isfinite(d)]
    shown = donors.sort_values("distance", kind="stable", ignore_index=True).head(60)
    for mark, colour, marker, label in ((1, BLUE, "o", "answered right"), (0, RED, "X", "answered wrong")):
        chosen = shown[shown["mark"].round() == mark]
        upper.plot(chosen.index + 1, chosen["distance"], marker, color=colour, label=label, markersize=6)
    upper.axvspan(0.5, min(k, len(shown)) + 0.5, color=BLUE, alpha=0.12, label="the k nearest")
    upper.set(xlabel="Donors, nearest first", ylabel="Distance\n(share of disagreements)", xlim=(0, len(shown) + 1))
    upper.legend(loc="lower right")
    lower.plot(list(accuracy), list(accuracy.values()), color=GREY)
    lower.plot(k, accuracy[k], "o", color=BLUE, markersize=9)
    lower.set(xlabel="k", ylabel="Validation accuracy,\nall answers")
    return figure


def overlap_histograms(shared: dict[str, np.ndarray]) -> Figure:
    figure, axes = panels("A distance is only as good as the overlap behind it", 2, height=3.2)
    for ax, (label, counts), other in zip(axes, shared.items(), reversed(shared), strict=True):
        top = int(np.quantile(counts, 0.97)) + 1
        ax.hist(counts, np.arange(0, top + 2, 1 + top // 60) - 0.5, weights=np.full(len(counts), 100 / len(counts)))
        ax.set(
            title=f"Pairs of {label}: median {np.median(counts):.0f}",
            xlabel=f"{other.title()} in common",
            ylabel="% of pairs",
        )
    return figure

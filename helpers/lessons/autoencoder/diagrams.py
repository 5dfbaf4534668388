"""Drawings of the autoencoder, and of dropout."""

from itertools import pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from helpers.display.style import BLUE, GREEN, GREY, ORANGE, RED, panels


def _box(ax: Axes, x: float, y: float, height: float, text: str, colour: str, hatch: str = "") -> None:
    ax.add_patch(Rectangle((x - 0.5, y - height / 2), 1, height, fc=(colour, 0.2), ec=colour, hatch=hatch))
    ax.text(
        x, y, text, ha="center", va="center", size=9, bbox={"fc": "white", "ec": "none", "pad": 1.5} if hatch else None
    )


def _arrow(ax: Axes, *points: tuple[float, float], colour: str = GREY) -> None:
    ax.plot(*zip(*points[:-1], strict=True), color=colour, lw=1.2)
    ax.annotate("", points[-1], points[-2], arrowprops={"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "lw": 1.2})


def full_model(students: int, k: int, training: bool) -> Figure:
    """The model with all six changes, as it predicts or as it trains."""
    title = "Training adds dropout, a loss and re-feeding" if training else "To predict, a row goes through once"
    figure, ax = panels(title, height=3.9 if training else 3.2)
    layers = [
        (2.6, f"One\nquestion's\nanswers\n({students:,})", GREY),
        (1.7, f"2k = {2 * k}", BLUE),
        (0.9, f"Code\nk = {k}", BLUE),
        (1.7, f"2k = {2 * k}", BLUE),
        (2.6, f"P(correct)\nfor every\nstudent\n({students:,})", GREY),
    ]
    for n, (height, text, colour) in enumerate(layers):
        _box(ax, 2 * n, 0, height, text, colour, hatch="//" if training and colour == BLUE else "")
        if n:
            _arrow(ax, (2 * n - 1.5, 0), (2 * n - 0.5, 0))
            ax.text(2 * n - 1, 0.1, "linear, σ", ha="center", size=8, color=GREY)
    _arrow(ax, (2, 0.85), (2, 1.15), (6, 1.15), (6, 0.85), colour=BLUE)
    ax.text(4, 1.22, "Shortcut: the first layer's total", ha="center", size=8, color=BLUE)
    _box(ax, 4, -0.7, 0.5, "5 values", GREEN)
    _box(ax, 4, -1.15, 0.4, "β", ORANGE)
    _box(ax, 2, -1.5, 0.5, "Subjects", GREEN)
    _arrow(ax, (2.5, -1.5), (3, -1.5), (3, -0.7), (3.5, -0.7), colour=GREEN)
    ax.text(2.95, -1.15, "linear", ha="right", size=8, color=GREY)
    _box(ax, 6, -1.5, 0.5, "IRT fit", ORANGE)
    _arrow(ax, (5.5, -1.5), (5, -1.5), (5, -1.15), (4.5, -1.15), colour=ORANGE)
    if training:
        _arrow(ax, (8, 1.3), (8, 1.7), (0, 1.7), (0, 1.3), colour=RED)
        ax.text(4, 1.78, "Re-feeding: the output is the row for a second step", ha="center", color=RED, size=9)
        ax.text(4, 0.7, "Hatched: units are dropped at random", ha="center", color=BLUE, size=8)
        for x in (0, 8):
            _arrow(ax, (x, -1.3), (x, -2.15), (2.2 if x == 0 else 5.8, -2.15))
        ax.text(4, -2.15, "Squared error on the answered cells", ha="center", va="center", size=9)
    ax.set(xlim=(-0.6, 8.6), ylim=(-2.4, 2.1) if training else (-1.9, 1.4))
    ax.set_axis_off()
    return figure


def thinned_networks(rate: float) -> Figure:
    """A small network on two training steps, and whole."""
    figure, axes = panels("Dropout trains a different thinned network at every step", 3, height=2.6)
    sizes, rng = (5, 4, 4, 5), np.random.default_rng(1)
    for ax, title, share in zip(axes, ("One step", "The next step", "Predicting"), (rate, rate, 0), strict=True):
        kept = []
        for x, size in enumerate(sizes):
            heights = np.arange(size) - (size - 1) / 2
            off = rng.permutation(size) < share * size * (0 < x < len(sizes) - 1)
            ax.plot([x] * (~off).sum(), heights[~off], "o", color=BLUE, ms=11, zorder=3)
            ax.plot([x] * off.sum(), heights[off], "x", color=RED, ms=9, mew=2)
            kept.append([(x, y) for y in heights[~off]])
        links = [link for before, after in pairwise(kept) for link in product(before, after)]
        ax.plot(*np.transpose(links), color=GREY, lw=0.5)
        ax.set(title=title, xlim=(-0.5, 3.5), ylim=(-2.4, 2.4))
        ax.set_axis_off()
    return figure

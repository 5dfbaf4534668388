"""Figures for the CNN lesson."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from helpers.data.images import Labelled
from helpers.display.style import (
    BLUE,
    DIVERGING,
    GREEN,
    ORANGE,
    PHONE_WIDTH,
    PURPLE,
    RED,
    SEQUENTIAL,
    draw_lines,
    panels,
)
from helpers.display.text import in_plot
from helpers.models.cnn import CNN
from helpers.models.cnn.algorithm import ConvNet, forward

_COLOURS = {"Dense": BLUE, "PyTorch CNN": RED, "NumPy CNN": GREEN, "NumPy CNN, augmented": PURPLE}


def _unit(image: np.ndarray) -> np.ndarray:
    """An image stretched to [0, 1]: in colour if it has three channels or more, else grey."""
    image = np.atleast_3d(image).astype(float)
    image = image[..., :3] if image.shape[2] >= 3 else image.mean(axis=2)
    return (image - image.min()) / (np.ptp(image) or 1)


def grey(image: np.ndarray) -> np.ndarray:
    return np.atleast_3d(_unit(image)).mean(axis=2)


def _show(ax: Axes, values: np.ndarray, title: str = "", limit: float = 0) -> None:
    """A picture with no axes; with a `limit`, blue above zero and red below."""
    ax.imshow(values, cmap=DIVERGING if limit else "gray_r", vmin=-limit, vmax=limit or 1)
    ax.set(xticks=[], yticks=[], title=title)
    ax.spines[:].set(visible=True, color="#CCCCCC")


def gallery(images: Sequence[np.ndarray] | np.ndarray, captions: Sequence[str], title: str) -> Figure:
    """Up to sixteen images, each under its caption."""
    rows = 1 + (len(images) > 8)
    figure, axes = panels(title, 8, rows, height=0.5 + 1.3 * rows)
    for ax, image, caption in zip(axes.flat, images, captions, strict=False):
        _show(ax, _unit(image))
        ax.set_title(in_plot(caption, 14), size=8.5)
    for ax in axes.flat[len(images) :]:
        ax.set_axis_off()
    return figure


def stops(image: np.ndarray, size: int, count: int = 12) -> list[int]:
    """Positions of a filter, numbered in reading order, spread over those where the image is not flat."""
    spread = np.lib.stride_tricks.sliding_window_view(image, (size, size)).std(axis=(2, 3)).ravel()
    busy = np.flatnonzero(spread >= spread.max() / 2)
    return np.unique(busy[np.linspace(0, len(busy) - 1, count).astype(int)]).tolist()


def _written_out(terms: np.ndarray) -> str:
    """A sum as one would write it by hand, without its zeros."""
    text = " ".join(f"{'−' if term < 0 else '+'} {abs(term):.1f}" for term in terms.ravel() if term)
    return text.removeprefix("+ ") or "0"


def sliding(image: np.ndarray, W: np.ndarray, z: np.ndarray, position: int) -> Figure:
    """One step of the convolution that made `z`. For the sum to add up as shown, `image` must be in tenths."""
    size = len(W)
    row, column = divmod(position, z.shape[1])
    patch = image[row : row + size, column : column + size]
    total = f"{round(z[row, column], 1) + 0.0:.1f}".replace("-", "−")  # adding 0.0 turns −0.0 into 0.0
    title = f"Here the filter's products sum to {total}"
    figure, ((whole, result), (part, weights)) = panels(
        title, 2, 2, 4.8, PHONE_WIDTH, height_ratios=[3, 2], layout="none"
    )
    figure.subplots_adjust(0.02, 0.1, 0.98, 0.86, wspace=0.1, hspace=0.22)
    _show(whole, image, "Image x")
    whole.add_patch(Rectangle((column - 0.5, row - 0.5), size, size, fill=False, color=ORANGE, lw=2))
    _show(part, patch, "Patch")
    _show(weights, W, "× filter W", limit=1.6 * abs(W).max())
    for (i, j), value in np.ndenumerate(patch):
        part.text(j, i, f"{value:.1f}", ha="center", va="center", color="white" if value > 0.5 else "black")
        weights.text(j, i, f"{W[i, j]:g}", ha="center", va="center")
    figure.text(0.5, 0.03, f"{_written_out(patch * W)} = {total}", ha="center", size=11)
    done = np.arange(z.size).reshape(z.shape) <= position
    _show(result, np.where(done, z, np.nan), "Feature map z, so far", limit=abs(z).max() or 1)
    result.add_patch(Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, color="black", lw=1.5))
    return figure


def two_programs(ours: pd.Series, theirs: pd.Series) -> Figure:
    """Two runs' losses by step, and the gap between them."""
    gap = (ours - theirs).abs()
    figure, (left, right) = panels(
        f"From the same start, the two losses differ by {gap.max():.0e} at most", 2, height=3.1
    )
    left.plot(ours, lw=4, alpha=0.45, color=_COLOURS["NumPy CNN"], label="NumPy")
    left.plot(theirs, lw=1, color=_COLOURS["PyTorch CNN"], label="PyTorch")
    left.set(xlabel="Step", ylabel="Loss on the batch")
    left.legend()
    right.plot(gap, ".", color="grey")
    right.set(xlabel="Step", ylabel="Absolute difference")
    return figure


def _draw_networks(ax: Axes, table: pd.DataFrame, ylabel: str) -> None:
    ax.set_prop_cycle(color=[_COLOURS.get(name, ORANGE) for name in table])
    draw_lines(ax, table, ylabel)


def by_network(table: pd.DataFrame, title: str, ylabel: str, **axis: Any) -> Figure:
    """A line for each column, in that network's colour; `axis` goes to `Axes.set`."""
    figure, ax = panels(title)
    _draw_networks(ax, table, ylabel)
    ax.set(**axis)
    return figure


def learning_curves(curves: pd.DataFrame, title: str) -> Figure:
    """A panel a data set, with a line a network. The columns are (data set, network)."""
    parts = curves.columns.unique(0)
    figure, axes = panels(title, len(parts), height=3.3, sharey=True, squeeze=False)
    for ax, part in zip(axes.flat, parts, strict=True):
        _draw_networks(ax, curves[part].rename_axis("Epoch"), "Held-out accuracy")
        ax.set_title(part)
    return figure


def smoothed_losses(models: Mapping[str, CNN]) -> pd.DataFrame:
    """Each model's training loss, averaged over a fiftieth of its run."""
    losses = pd.DataFrame({name: model.history_.set_index("epoch")["loss"] for name, model in models.items()})
    return losses.rolling(len(losses) // 50 + 1, center=True).mean().rename_axis("Epoch")


def _tiles(tiles: np.ndarray, across: int) -> np.ndarray:
    """(count, height, width) as one picture, with a gap between the tiles."""
    spaced = np.pad(tiles.astype(float), ((0, -len(tiles) % across), (0, 1), (0, 1)), constant_values=np.nan)
    return np.block([list(line) for line in spaced.reshape(-1, across, *spaced.shape[1:])])[:-1, :-1]


def inside(model: CNN, image: np.ndarray) -> Figure:
    """The first layer's filters, and what the first two layers make of one image."""
    layers, x = model.network_.layers, (np.atleast_3d(image)[None] - model.mean_) / model.scale_
    figure, axes = panels("Each filter learns a pattern, and its map shows where the pattern is", 1, 3, height=5.6)
    filters = layers[0][0].mean(axis=3).transpose(0, 2, 1)
    _show(axes[0], _tiles(filters, 8), "First-layer filters (blue is positive, red negative)", abs(filters).max())
    for depth, across in ((1, 8), (2, 16)):
        maps = forward(ConvNet(layers[:depth], model.network_.margin), x)[0][..., 0].transpose(1, 2, 0).clip(0)
        _show(axes[depth], _tiles(maps, across), f"Maps of one image after layer {depth}", maps.max() or 1)
    for ax in axes:
        ax.set_facecolor("#BBBBBB")
    return figure


def confusion(labels: np.ndarray, predicted: np.ndarray) -> Figure:
    """Counts by true and predicted class, for the 20 classes most often mistaken. Only mistakes are shaded."""
    wrong = labels != predicted
    involved = pd.Series(np.concatenate([labels[wrong], predicted[wrong], np.unique(labels)]))
    classes = np.sort(involved.value_counts().index[:20])
    counts = pd.crosstab(labels, predicted).reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    mistakes, names = counts * (1 - np.eye(len(classes))), [in_plot(name, 12) for name in classes]
    true, called = np.unravel_index(mistakes.argmax(), mistakes.shape)
    finding = f"The commonest mistake is {names[true]} read as {names[called]}" if wrong.any() else "No mistakes"
    figure, ax = panels(finding, height=4.4)
    ax.imshow(mistakes, cmap=SEQUENTIAL, vmin=0, vmax=3 * mistakes.max() + 1, aspect="auto")
    for i, j in np.argwhere(counts):
        ax.text(j, i, str(counts[i, j]), ha="center", va="center", size=8.5, color="grey" if i == j else "black")
    ax.set_xticks(range(len(names)), names, rotation=45 * (max(map(len, names)) > 4))
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.grid(False)
    return figure


def worst_mistakes(test: Labelled, classes: np.ndarray, p: np.ndarray) -> Figure:
    """The images whose true class got the least probability."""
    worst = np.argsort((p * (test.labels[:, None] == classes)).sum(axis=1), kind="stable")[:16]
    captions = [
        f"{in_plot(test.labels[n], 5)} → {in_plot(classes[p[n].argmax()], 5)}".replace("\\$", "$") for n in worst
    ]
    return gallery(test.images[worst], captions, "The hardest test images: true class → predicted class")

"""The figures of the Gaussian-process lesson."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage

from helpers.data.answers import Split
from helpers.display.style import BLUE, GREY, PHONE_WIDTH, RED, SEQUENTIAL, lines, panels
from helpers.models.gp import ResponseGP


def question_order(model: ResponseGP) -> NDArray:
    """The questions' numbers, with those that the model finds alike side by side."""
    return leaves_list(linkage(model.directions_, "average"))


def structure(model: ResponseGP, kernel: NDArray, train: Split, window: int = 200) -> Figure:
    """The kernel and who was asked what, for a stretch of the ordered questions."""
    order = question_order(model)
    first = max(0, len(order) // 2 - window // 2)
    numbers = order[first : first + window]
    shown = model.question_ids_[numbers]
    asked = train.X[train.X["question"].isin(shown)]
    column = shown.get_indexer(asked["question"])
    students = pd.Series(column).groupby(asked["student"].to_numpy()).agg(["median", "size"])
    students = students.nlargest(150, "size").sort_values("median", kind="stable").index
    grid = np.zeros((len(students) + 1, len(shown)))  # the spare row takes the students who are not shown
    grid[students.get_indexer(asked["student"]), column] = 0.6
    figure, (left, right) = panels("Questions that the same students were asked count as alike", 2, height=4)
    left.imshow(grid[:-1], cmap=SEQUENTIAL, vmax=1, aspect="auto", interpolation="none")
    left.set(title="Who was asked what", xlabel="Question, in the order found", ylabel="Student")
    block = kernel[np.ix_(numbers, numbers)]
    image = right.imshow(block, cmap=SEQUENTIAL, vmin=0, vmax=1, aspect="auto", interpolation="none")
    right.set(title="The kernel", xlabel="Question, in the same order", ylabel="Question")
    figure.colorbar(image, label="Closeness")
    for ax in (left, right):
        ax.grid(False)
    return figure


def residual_agreement(model: ResponseGP, train: Split, residual: NDArray, pairs: int = 400_000) -> pd.DataFrame:
    """The correlation between one student's residuals on two questions, by how close the questions are."""
    table = train.X.assign(place=model.question_ids_.get_indexer(train.X["question"]), residual=residual)
    repeated = table.sample(min(pairs, 20 * len(table)), replace=True, random_state=0).sort_values(
        "student", kind="stable"
    )
    one, two = repeated.iloc[:-1].reset_index(drop=True), repeated.iloc[1:].reset_index(drop=True)
    keep = (one["student"] == two["student"]) & (one["place"] != two["place"])
    one, two = one[keep], two[keep]
    cosine = (model.directions_ @ model.directions_.T)[one["place"], two["place"]]
    band = (np.digitize(np.exp(3 * (cosine - 1)), np.arange(1, 8) / 8) + 0.5) / 8
    products = (one["residual"] * two["residual"] / residual.var()).groupby(band)
    return products.mean()[products.size() >= 100].rename_axis("Closeness of the two questions").to_frame("correlation")


def residuals(table: pd.DataFrame) -> Figure:
    """`residual_agreement` as a line, under a title that holds for it."""
    correlation = table["correlation"].to_numpy()
    rises = len(correlation) > 1 and correlation[-1] > max(0.02, correlation[0])
    title = "A student's residuals go together on close questions" if rises else "Residuals against closeness"
    return lines(table, title, "Correlation of residuals", ("One ability", 0))


def profile(belief: tuple, shown: NDArray, asked: NDArray, marks: NDArray) -> Figure:
    """One student's ability, a (mean, variance), along the questions `shown`, with the answers so far."""
    mean, error = belief[0], np.sqrt(belief[1])
    figure, ax = panels(f"After {len(asked)} answer{'s' * (len(asked) > 1)}", height=3.6, width=PHONE_WIDTH)
    ax.fill_between(np.arange(len(shown)), mean - error, mean + error, color=GREY, alpha=0.2, linewidth=0)
    ax.plot(mean, color="black", linewidth=1)
    for mark, height, colour, label in ((1, 2.7, BLUE, "right"), (0, -2.7, RED, "wrong")):
        place = np.flatnonzero(np.isin(shown, asked[marks == mark]))
        ax.plot(place, np.full(len(place), height), "|", color=colour, markersize=10, label=label)
    ax.set(xlabel="Question, in the order found", ylabel="Ability u ± one error", ylim=(-3, 3))
    figure.legend(loc="outside lower center", ncols=2)
    return figure

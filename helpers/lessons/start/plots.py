"""The figures of the opening tour."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from numpy.typing import NDArray

from helpers.data.answers import AnswerSet, Split
from helpers.display.style import BLUE, GREY, RED, panels
from helpers.display.text import in_plot


def matrix(train: Split, title: str) -> Figure:
    """A dot for each answer, with the busiest students at the top."""
    table = train.table().sample(min(len(train.y), 100_000), random_state=0)
    busiest = table["student"].value_counts().index
    row, column = busiest.get_indexer(table["student"]), pd.factorize(table["question"], sort=True)[0]
    figure, ax = panels(title, height=4)
    size = np.clip(min(200 / len(busiest), 450 / (column.max() + 1)), 0.7, 8)
    for mark, colour, label in ((1, BLUE, "right"), (0, RED, "wrong")):
        chosen = (table["correct"] == mark).to_numpy()
        ax.plot(column[chosen], row[chosen], "s", color=colour, markersize=size, markeredgewidth=0, label=label)
    ax.set(xlabel="Question", ylabel="Student, busiest first", ylim=(len(busiest), -1))
    ax.grid(False)
    figure.legend(loc="outside lower center", ncols=2, markerscale=7 / size)
    return figure


def spreads(train: Split) -> Figure:
    figure, axes = panels("Students and questions both differ, in answers given and in share correct", 2, 2, height=4.6)
    for row, who in zip(axes, ("student", "question"), strict=True):
        marks = train.table().groupby(who)["correct"]
        sns.histplot(marks.size(), bins=30, edgecolor="white", ax=row[0])
        row[0].set(xlabel=f"Answers for each {who}", ylabel=f"{who.title()}s")
        sns.histplot(marks.mean(), bins=20, binrange=(0, 1), edgecolor="white", ax=row[1])
        row[1].set(xlabel=f"Share correct for each {who}", ylabel="")
    return figure


def metadata(answers: AnswerSet) -> Figure:
    assert answers.students is not None and answers.subjects is not None
    figure, (left, right) = panels("What is known besides the marks", 2, width_ratios=[2, 3])
    ages = answers.students["age"].value_counts().sort_index()
    left.bar(ages.index, ages)
    left.set(xlabel="Age in years, where known", ylabel="Students")
    common = pd.Series(answers.subjects).explode().value_counts().iloc[10:0:-1]  # all share the first
    right.barh([in_plot(name, 30) for name in common.index], common)
    right.set(xlabel="Questions on the subject")
    return figure


def luck(scores: NDArray, truth: float) -> Figure:
    figure, ax = panels(f"One model, many test sets: its score moves by ±{1.96 * scores.std():.3f}", height=3)
    sns.histplot(scores, bins=min(30, len(np.unique(scores))), edgecolor="white", ax=ax)
    ax.axvline(truth, color=GREY, linestyle="--", label="On the answers that we have")
    ax.set(xlabel="Accuracy", ylabel="Redrawn sets")
    ax.legend()
    return figure

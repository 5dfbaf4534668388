"""The figures of the kNN lesson."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers.display.style import BLUE, GREY, RED, panels
from helpers.models.knn import KNN, distances


def donors_of(model: KNN, student: object, question: object) -> pd.DataFrame:
    """The students who answered `question` and overlap with `student`, nearest first: distance and mark."""
    i, j, columns = model.student_ids_.get_loc(student), model.question_ids_.get_loc(question), model.columns_
    answered = slice(columns.start[j], columns.start[j + 1])
    distance = distances(i, model.rows_, columns)[columns.who[answered]]
    donors = pd.DataFrame({"distance": distance, "mark": columns.marks[answered]})
    return donors[np.isfinite(distance)].sort_values("distance", kind="stable", ignore_index=True)


def neighbours(donors: pd.DataFrame, k: int, p: float, accuracy: pd.Series) -> Figure:
    """One vote among the k nearest donors, beside the accuracy of all such votes."""
    figure, (left, right) = panels(f"With k = {k}, this vote gives P(correct) = {p:.2f}", 2, width_ratios=[3, 2])
    shown = donors.head(60)
    for mark, colour, marker, label in ((1, BLUE, "o", "answered right"), (0, RED, "X", "answered wrong")):
        chosen = shown[shown["mark"].round() == mark]
        left.plot(chosen.index + 1, chosen["distance"], marker, color=colour, label=label, markersize=6)
    left.axvspan(0.5, min(k, len(shown)) + 0.5, color=BLUE, alpha=0.12, label="the k nearest")
    left.set(xlabel="Donors, nearest first", ylabel="Distance (share of disagreements)", xlim=(0, len(shown) + 1))
    left.legend(loc="lower right")
    right.plot(accuracy.index, accuracy, color=GREY)
    right.plot(k, accuracy[k], "o", color=BLUE, markersize=9)
    right.set(xlabel="k", ylabel="Validation accuracy, all answers")
    return figure


def overlaps(X: pd.DataFrame, most: int = 1000) -> dict[str, np.ndarray]:
    """For pairs of students, the questions that they share; for pairs of questions, the students."""
    found = {}
    for label, row, column in (("students", "student", "question"), ("questions", "question", "student")):
        sample = X[X[row].isin(X[row].drop_duplicates().head(most))]
        asked = (sample.groupby([row, column]).size().unstack(fill_value=0) > 0).to_numpy(np.float32)
        found[label] = (asked @ asked.T)[np.triu_indices(len(asked), 1)]
    return found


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

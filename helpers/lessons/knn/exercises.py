"""Checkers for the kNN lesson."""

import numpy as np
from numpy import array, nan, nansum

from helpers.display.checker import Exercise

distance = Exercise(
    cases=[
        (array([1, 0, nan, 1, 1]), array([1, 1, 0, nan, 1])),
        (array([0, 0, 1, nan]), array([1, 1, 1, 0])),
        (array([1, nan, 1, 0]), array([1, 0, nan, 0])),
    ],
    right=lambda a, b: np.nanmean(abs(a - b)),
    mistakes={
        "That counts the disagreements. Divide by the number of common questions.": lambda a, b: nansum(abs(a - b)),
        "Divide by the questions that both answered, not by all.": lambda a, b: nansum(abs(a - b)) / len(a),
        "An unanswered question is not a wrong one: leave it out.": lambda a, b: np.mean(
            np.nan_to_num(a) != np.nan_to_num(b)
        ),
        "NaN differs from everything, so select the common questions first.": lambda a, b: np.mean(a != b),
        "One NaN makes the whole mean NaN. Select the common questions first.": lambda a, b: np.mean(abs(a - b)),
    },
)

weighted_vote = Exercise(
    cases=[
        (array([0.5, 0.0, 0.25, 0.75]), array([0.0, 1.0, 0.0, 1.0]), 2),
        (array([0.1, 0.6, 0.3, 0.2, 0.9]), array([1.0, 1.0, 0.0, 1.0, 0.0]), 3),
    ],
    right=lambda d, marks, k: np.average(marks, weights=(1 - d) * (d <= np.sort(d)[k - 1])),
    mistakes={
        "That is the plain vote. Weight each donor by 1 − distance.": lambda d, marks, k: marks[
            np.argsort(d)[:k]
        ].mean(),
        "Only the k nearest donors vote.": lambda d, marks, k: np.average(marks, weights=1 - d),
        "The donors are not sorted: use `np.argsort`.": lambda d, marks, k: np.average(marks[:k], weights=1 - d[:k]),
        "Divide by the sum of the weights, not by k.": lambda d, marks, k: ((1 - d) * marks)[np.argsort(d)[:k]].mean(),
    },
)

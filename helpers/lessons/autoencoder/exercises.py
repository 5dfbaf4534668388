"""Checkers for the autoencoder lesson."""

import numpy as np
from numpy import array, nan, nan_to_num, nansum

from helpers.display.checker import Exercise

objective = Exercise(
    cases=[
        (array([0.8, 0.6, 0.3]), array([1, nan, 0]), array([[1.0, -2.0], [0.5, 0.0]]), 0.1),
        (array([0.1, 0.9, 0.5, 0.7]), array([nan, 0, 1, nan]), array([[3.0, 1.0]]), 0.01),
    ],
    right=lambda p, y, W, penalty: nansum((p - y) ** 2) + penalty / 2 * np.sum(W**2),
    mistakes={
        "An unanswered question is not a wrong one: leave it out.": lambda p, y, W, penalty: (
            np.sum((p - nan_to_num(y)) ** 2) + penalty / 2 * np.sum(W**2)
        ),
        "One NaN makes the whole sum NaN. Select the answered cells first.": lambda p, y, W, penalty: np.sum(
            (p - y) ** 2
        ),
        "Sum the errors over the row; do not average them.": lambda p, y, W, penalty: (
            np.nanmean((p - y) ** 2) + penalty / 2 * np.sum(W**2)
        ),
        "The penalty is λ/2 times the squared weights.": lambda p, y, W, penalty: (
            nansum((p - y) ** 2) + penalty * np.sum(W**2)
        ),
    },
)

dropout = Exercise(
    cases=[
        (array([0.2, 0.9, 0.6, 0.4]), array([0.1, 0.7, 0.3, 0.9]), 0.25, True),
        (array([0.2, 0.9, 0.6, 0.4]), array([0.1, 0.7, 0.3, 0.9]), 0.25, False),
    ],
    right=lambda h, u, rate, training: h * (u >= rate) / (1 - rate) if training else h,
    mistakes={
        "Scale up the survivors, so that the mean stays the same.": lambda h, u, rate, training: (
            h * (u >= rate) if training else h
        ),
        "A unit survives with chance 1 − rate, so divide by that.": lambda h, u, rate, training: (
            h * (u >= rate) / rate if training else h
        ),
        "The units with u < rate are the ones to drop.": lambda h, u, rate, training: (
            h * (u < rate) / (1 - rate) if training else h
        ),
        "When predicting, dropout is off: return h as it is.": lambda h, u, rate, training: (
            h * (u >= rate) / (1 - rate)
        ),
    },
)

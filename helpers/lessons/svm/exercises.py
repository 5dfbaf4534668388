"""Checkers for the SVM lesson."""

import numpy as np
from numpy import array, exp, maximum

from helpers.display.checker import Exercise

_X, _y = array([[0.0, 1.0], [2.0, 0.5], [1.0, 1.0], [3.0, 3.0]]), array([-1, -1, 1, 1])

objective = Exercise(
    cases=[(array([1.0, 2.0]), -3.5, _X, _y, 2.0), (array([0.5, -0.5]), 0.25, _X, _y, 0.5)],
    right=lambda w, b, X, y, C: w @ w / 2 + C * maximum(0, 1 - y * (X @ w + b)).sum(),
    mistakes={
        "A point beyond its margin has no slack, not a negative one. Use `np.maximum(0, ...)`.": (
            lambda w, b, X, y, C: w @ w / 2 + C * (1 - y * (X @ w + b)).sum()
        ),
        "Add the slacks up; do not average them.": (
            lambda w, b, X, y, C: w @ w / 2 + C * maximum(0, 1 - y * (X @ w + b)).mean()
        ),
        "The first term is half of the squared length of w.": (
            lambda w, b, X, y, C: w @ w + C * maximum(0, 1 - y * (X @ w + b)).sum()
        ),
        "Slack starts at the margin, where y·f is 1, not at the boundary.": (
            lambda w, b, X, y, C: w @ w / 2 + C * maximum(0, -y * (X @ w + b)).sum()
        ),
        "Multiply f by the label, so that the right side is positive for both classes.": (
            lambda w, b, X, y, C: w @ w / 2 + C * maximum(0, 1 - (X @ w + b)).sum()
        ),
    },
)

_alpha = array([0.5, 1.0, 1.25, 0.25])

decision = Exercise(
    cases=[(array([1.0, 0.0]), _X, _y, _alpha, 0.3, 0.5), (array([2.5, 2.0]), _X, _y, _alpha, -0.2, 0.25)],
    right=lambda x, X, y, alpha, b, gamma: exp(-gamma * ((X - x) ** 2).sum(axis=1)) @ (y * alpha) + b,
    mistakes={
        "Each support vector pulls toward its own class: multiply α by y.": (
            lambda x, X, y, alpha, b, gamma: exp(-gamma * ((X - x) ** 2).sum(axis=1)) @ alpha + b
        ),
        "Add the intercept b.": lambda x, X, y, alpha, b, gamma: exp(-gamma * ((X - x) ** 2).sum(axis=1)) @ (y * alpha),
        "The kernel uses the squared distance.": (
            lambda x, X, y, alpha, b, gamma: exp(-gamma * np.linalg.norm(X - x, axis=1)) @ (y * alpha) + b
        ),
        "Sum the squares within each row, with `axis=1`.": (
            lambda x, X, y, alpha, b, gamma: np.sum(exp(-gamma * np.sum((X - x) ** 2)) * y * alpha) + b
        ),
    },
)

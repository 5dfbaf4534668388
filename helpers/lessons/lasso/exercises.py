"""Checkers for the Lasso lesson."""

import numpy as np
from numpy import array

from helpers.display.checker import Exercise

_X = array([[1.0, 2.0, 0.0], [-1.0, 0.0, 3.0], [2.0, -1.0, -1.0], [-2.0, -1.0, -2.0]])
_y, _w = array([3.0, -4.0, 2.0, -1.0]), array([0.5, 1.0, -1.0])


def _shrunk(pull: float, alpha: float) -> float:
    return np.sign(pull) * max(abs(pull) - alpha, 0)


def _partial(X: np.ndarray, y: np.ndarray, w: np.ndarray, j: int) -> np.ndarray:
    return y - np.delete(X, j, axis=1) @ np.delete(w, j)


best_weight = Exercise(
    cases=[(_X, _y, _w, 0, 0.5), (_X, _y, _w, 2, 0.25), (_X, _y, _w, 1, 4.0)],
    right=lambda X, y, w, j, alpha: _shrunk(np.mean(X[:, j] * _partial(X, y, w, j)), alpha) / np.mean(X[:, j] ** 2),
    mistakes={
        "Leave column j's own part out of the prediction before you take the residual.": (
            lambda X, y, w, j, alpha: _shrunk(X[:, j] @ (y - X @ w) / len(y), alpha) / np.mean(X[:, j] ** 2)
        ),
        "These columns are not standardised. Divide by the column's mean square.": (
            lambda X, y, w, j, alpha: _shrunk(X[:, j] @ _partial(X, y, w, j) / len(y), alpha)
        ),
        "The pull is a mean over the rows. Divide it by n before you compare it with α.": (
            lambda X, y, w, j, alpha: _shrunk(X[:, j] @ _partial(X, y, w, j), alpha) / np.sum(X[:, j] ** 2)
        ),
        "Apply the threshold first, and divide afterwards.": (
            lambda X, y, w, j, alpha: _shrunk(X[:, j] @ _partial(X, y, w, j) / np.sum(X[:, j] ** 2), alpha)
        ),
    },
)

largest_alpha = Exercise(
    cases=[(_X + 1, _y + 10), (_X + 2, 5 - _y)],
    right=lambda X, y: np.abs((y - y.mean()) @ X).max() / len(y),
    mistakes={
        "The intercept takes the mean of y. Centre y first.": lambda X, y: np.abs(y @ X).max() / len(y),
        "A negative pull counts too. Take the absolute value.": lambda X, y: ((y - y.mean()) @ X).max() / len(y),
        "The pull is a mean over the rows. Divide by n.": lambda X, y: np.abs((y - y.mean()) @ X).max(),
    },
)

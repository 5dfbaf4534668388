"""Checkers for the CNN lesson."""

import numpy as np

from helpers.display.checker import Exercise

_IMAGE = np.array([[1.0, 0, 2, 1], [3, 1, 0, 2], [0, 2, 1, 4]])


def _weighted_patches(x: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """For each (u, v), the sum of delta[i, j] · x[i + u, j + v]."""
    return (np.lib.stride_tricks.sliding_window_view(x, delta.shape) * delta).sum(axis=(2, 3))


filter_gradient = Exercise(
    cases=[
        (_IMAGE, np.array([[1.0, 0, -1], [2, 1, 0]])),
        (np.arange(16.0).reshape(4, 4) % 5, np.array([[1.0, -2], [0, 3]])),
    ],
    right=_weighted_patches,
    mistakes={
        "A shared weight's gradient is the sum over its uses, not the mean.": lambda x, delta: (
            _weighted_patches(x, delta) / delta.size
        ),
        "Nothing is flipped: delta[i, j] goes with the patch that starts at (i, j).": lambda x, delta: (
            _weighted_patches(x, delta[::-1, ::-1])
        ),
        "Rows and columns are swapped.": lambda x, delta: _weighted_patches(x, delta).T,
        "Weight each patch by its own delta[i, j].": lambda x, delta: _weighted_patches(x, np.ones_like(delta)),
    },
)


def _spread(pooled: np.ndarray) -> np.ndarray:
    return np.kron(pooled, np.ones((2, 2)))


def _is_largest(x: np.ndarray) -> np.ndarray:
    return x == _spread(x.reshape(len(x) // 2, 2, -1, 2).max(axis=(1, 3)))


def _tie_break(x: np.ndarray) -> np.ndarray:
    """A nudge that grows in reading order."""
    return 1e-6 * np.arange(x.size).reshape(x.shape)


pool_backward = Exercise(
    cases=[
        (np.array([[1.0, 3, 0, 2], [2, 0, 5, 1]]), np.array([[10.0, -20]])),
        (np.array([[0.0, 4], [4, 1], [0, 0], [0, 0]]), np.array([[1.0], [2]])),
    ],
    right=lambda x, delta: _spread(delta) * _is_largest(x - _tie_break(x)),
    mistakes={
        "In a tie, only one element gets the gradient. `argmax` picks the first.": lambda x, delta: (
            _spread(delta) * _is_largest(x)
        ),
        "A tie goes to the first in reading order, not the last.": lambda x, delta: (
            _spread(delta) * _is_largest(x + _tie_break(x))
        ),
        "That is the rule for average pooling. Here only the largest element mattered.": lambda x, delta: (
            _spread(delta) / 4
        ),
        "The losers did not affect the output, so their gradient is 0.": lambda x, delta: _spread(delta),
    },
)

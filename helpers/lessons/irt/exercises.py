"""Checkers for the item response theory lesson."""

import numpy as np
from numpy import array

from helpers.display.checker import Exercise


def _expit(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-z))


beta_gradient = Exercise(
    cases=[(array([0.5, -1.0, 2.0]), 0.3, array([1.0, 0.0, 0.0])), (array([0.0, 1.0]), -1.2, array([1.0, 1.0]))],
    right=lambda theta, beta, y: (_expit(theta - beta) - y).sum(),
    mistakes={
        "Check the sign: right answers should lower the difficulty.": lambda t, b, y: (y - _expit(t - b)).sum(),
        "The log-likelihood is a sum over answers, not a mean.": lambda t, b, y: (_expit(t - b) - y).mean(),
        "Add up the terms: there is one β, so one number.": lambda t, b, y: _expit(t - b) - y,
        "The logit is θ − β.": lambda t, b, y: (_expit(b - t) - y).sum(),
    },
)


def _likelihood(nodes: np.ndarray, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _expit((2 * y - 1) * a * (nodes[:, None] - b)).prod(axis=1)


_NODES = np.linspace(-4, 4, 33)
mean_ability = Exercise(
    cases=[
        (_NODES, array([1.0, 2.0, 0.5]), array([-1.0, 0.0, 1.0]), array([1, 1, 0])),
        (_NODES, array([1.5, 1.0]), array([0.5, -0.5]), array([0, 0])),
    ],
    right=lambda t, a, b, y: np.average(t, weights=_likelihood(t, a, b, y) * np.exp(-(t**2) / 2)),
    mistakes={
        "Multiply by the prior, exp(−θ²/2).": lambda t, a, b, y: np.average(t, weights=_likelihood(t, a, b, y)),
        "Divide by the sum of the weights.": lambda t, a, b, y: t @ (_likelihood(t, a, b, y) * np.exp(-(t**2) / 2)),
        "That is the peak; take the mean.": lambda t, a, b, y: t[
            np.argmax(_likelihood(t, a, b, y) * np.exp(-(t**2) / 2))
        ],
        "A wrong answer has probability 1 − P.": lambda t, a, b, y: np.average(
            t, weights=_likelihood(t, a, b, np.ones_like(y)) * np.exp(-(t**2) / 2)
        ),
    },
)

"""Checkers for the item response theory lesson."""

import numpy as np
from numpy import array
from scipy.special import expit
from scipy.stats import bernoulli, norm

from helpers.display.checker import Exercise
from helpers.models.irt.rasch import gradients

beta_gradient = Exercise(
    cases=[(array([0.5, -1.0, 2.0]), 0.3, array([1.0, 0.0, 0.0])), (array([0.0, 1.0]), -1.2, array([1.0, 1.0]))],
    right=lambda theta, beta, y: gradients(theta, array([beta]), np.arange(len(y)), np.zeros(len(y), int), y)[1][0],
    mistakes={
        "Check the sign: right answers should lower the difficulty.": lambda t, b, y: (y - expit(t - b)).sum(),
        "The log-likelihood is a sum over answers, not a mean.": lambda t, b, y: (expit(t - b) - y).mean(),
        "Add up the terms: there is one β, so one number.": lambda t, b, y: expit(t - b) - y,
        "The logit is θ − β.": lambda t, b, y: (expit(b - t) - y).sum(),
    },
)


def _likelihood(nodes: np.ndarray, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> np.ndarray:
    return bernoulli.pmf(y, expit(a * (nodes[:, None] - b))).prod(axis=1)


_NODES = np.linspace(-4, 4, 33)
mean_ability = Exercise(
    cases=[
        (_NODES, array([1.0, 2.0, 0.5]), array([-1.0, 0.0, 1.0]), array([1, 1, 0])),
        (_NODES, array([1.5, 1.0]), array([0.5, -0.5]), array([0, 0])),
    ],
    right=lambda t, a, b, y: np.average(t, weights=_likelihood(t, a, b, y) * norm.pdf(t)),
    mistakes={
        "Multiply by the prior, exp(−θ²/2).": lambda t, a, b, y: np.average(t, weights=_likelihood(t, a, b, y)),
        "Divide by the sum of the weights.": lambda t, a, b, y: t @ (_likelihood(t, a, b, y) * np.exp(-(t**2) / 2)),
        "That is the peak; take the mean.": lambda t, a, b, y: t[np.argmax(_likelihood(t, a, b, y) * norm.pdf(t))],
        "A wrong answer has probability 1 − P.": lambda t, a, b, y: np.average(
            t, weights=_likelihood(t, a, b, np.ones_like(y)) * norm.pdf(t)
        ),
    },
)

"""Checkers for the Gaussian-process lesson."""

import numpy as np
from numpy import array
from numpy.linalg import solve
from scipy.special import ndtr

from helpers.display.checker import Exercise
from helpers.models.gp import ep

posterior_mean = Exercise(
    cases=[
        (array([[1.0, 0.8], [0.8, 1.0]]), array([0.9, 0.2]), array([1.0, -0.5]), 0.5),
        (
            array([[2.0, 0.5, 0.1], [0.5, 1.0, 0.3], [0.1, 0.3, 1.5]]),
            array([0.4, 0.7, 0.0]),
            array([2.0, 1.0, -1.0]),
            2.0,
        ),
    ],
    right=lambda K, k, t, noise: k @ ep.condition(K, np.full(len(t), 1 / noise), t / noise)[1],
    mistakes={
        "The observations are noisy: add the noise to the diagonal.": lambda K, k, t, noise: k @ solve(K, t),
        "Each observation's noise is its own, so it goes on the diagonal only.": lambda K, k, t, s: k @ solve(K + s, t),
        "`noise` is already a variance.": lambda K, k, t, s: k @ solve(K + s**2 * np.eye(len(t)), t),
        "The matrix must be inverted.": lambda K, k, t, s: k @ (K + s * np.eye(len(t))) @ t,
    },
)

averaged = Exercise(
    cases=[(1.0, 3.0, 0.2), (-0.5, 0.25, 0.1), (2.0, 0.5, 0.0)],
    right=ep.probability,
    mistakes={
        "That ignores the doubt about f, which pulls the chance toward the middle.": lambda m, v, c: (
            c + (1 - c) * ndtr(m)
        ),
        "The answer's own noise adds 1 to the variance.": lambda m, v, c: c + (1 - c) * ndtr(m / np.sqrt(v)),
        "Divide by a standard deviation, not a variance.": lambda m, v, c: c + (1 - c) * ndtr(m / (1 + v)),
        "Scale Φ by 1 − c, or the chance can pass 1.": lambda m, v, c: c + ndtr(m / np.sqrt(1 + v)),
        "Add the guessing floor.": lambda m, v, c: ndtr(m / np.sqrt(1 + v)),
    },
)

"""Checkers for the Gaussian-process lesson."""

from statistics import NormalDist

import numpy as np
from numpy import array
from numpy.linalg import solve

from helpers.display.checker import Exercise

_cdf = NormalDist().cdf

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
    right=lambda K, k, t, noise: k @ solve(K + noise * np.eye(len(t)), t),
    mistakes={
        "The observations are noisy: add the noise to the diagonal.": lambda K, k, t, noise: k @ solve(K, t),
        "Each observation's noise is its own, so it goes on the diagonal only.": lambda K, k, t, s: k @ solve(K + s, t),
        "`noise` is already a variance.": lambda K, k, t, s: k @ solve(K + s**2 * np.eye(len(t)), t),
        "The matrix must be inverted.": lambda K, k, t, s: k @ (K + s * np.eye(len(t))) @ t,
    },
)

averaged = Exercise(
    cases=[(1.0, 3.0, 0.2), (-0.5, 0.25, 0.1), (2.0, 0.5, 0.0)],
    right=lambda m, v, c: c + (1 - c) * _cdf(m / np.sqrt(1 + v)),
    mistakes={
        "That ignores the doubt about f, which pulls the chance toward the middle.": lambda m, v, c: (
            c + (1 - c) * _cdf(m)
        ),
        "The answer's own noise adds 1 to the variance.": lambda m, v, c: c + (1 - c) * _cdf(m / np.sqrt(v)),
        "Divide by a standard deviation, not a variance.": lambda m, v, c: c + (1 - c) * _cdf(m / (1 + v)),
        "Scale Φ by 1 − c, or the chance can pass 1.": lambda m, v, c: c + _cdf(m / np.sqrt(1 + v)),
        "Add the guessing floor.": lambda m, v, c: _cdf(m / np.sqrt(1 + v)),
    },
)

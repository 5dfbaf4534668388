"""Checkers for the worked project."""

import numpy as np
from numpy import nansum

from helpers.display.checker import Exercise, OnPaper, decimals

on_paper = OnPaper(
    4 / 15,
    {
        "That is plain least squares. Add λ to the sum of the squared factors.": 0.32,
        "The penalty is added once, not once for each question.": 1.6 / 7,
        "A negative factor times a negative target is positive.": -0.8 / 6,
    },
)


def _factors(rng: np.random.Generator, n: int) -> tuple:
    """The first cell is a gap."""
    Y, k = rng.choice([0, 1, 1, np.nan], (n, 3)), 1 + n % 2
    Y[0, :2] = np.nan, 1
    return Y, decimals(rng, n, k), decimals(rng, 3, k), decimals(rng, low=0.2, high=3)


def _size(U: np.ndarray, V: np.ndarray) -> float:
    return (np.vstack([U, V]) ** 2).sum()


objective = Exercise(
    draw=_factors,
    right=lambda Y, U, V, penalty: nansum((Y - U @ V.T) ** 2) + penalty * _size(U, V),
    mistakes={
        "Add the penalty on both U and V.": lambda Y, U, V, penalty: nansum((Y - U @ V.T) ** 2),
        "A gap is not a wrong answer: leave it out.": lambda Y, U, V, penalty: (
            np.sum((np.nan_to_num(Y) - U @ V.T) ** 2) + penalty * _size(U, V)
        ),
        "One NaN makes the whole sum NaN. Sum over the observed cells.": lambda Y, U, V, penalty: np.nan,
    },
)


def _bags(rng: np.random.Generator, n: int) -> tuple:
    """Of four copies, one or more missed each answer, and one or more drew it."""
    drawn = np.vstack([np.zeros(n, int), rng.integers(1, 3, n), rng.integers(3, size=(2, n))])
    return decimals(rng, 4, n, low=0.05, high=0.95), rng.permuted(drawn, axis=0)


out_of_bag = Exercise(
    draw=_bags,
    right=lambda p, drawn: np.nanmean(np.where(drawn, np.nan, p), axis=0),
    mistakes={
        "A copy that drew the answer has seen it: that is a leak.": lambda p, drawn: p.mean(axis=0),
        "Divide by the number of copies that missed it.": lambda p, drawn: (p * (drawn == 0)).mean(axis=0),
    },
)

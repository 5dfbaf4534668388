"""Checkers for the item response theory lesson."""

from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.display.checker import Blank, Exercise, OnPaper, decimals, same

on_paper = OnPaper(
    1 + np.log(1.5),
    {"That is θ − β.": np.log(1.5), "The logit is θ − β, so a harder test raises θ.": np.log(1.5) - 1},
    within=0.01,
)


def _expit(z: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-z))


beta_gradient = Exercise(
    draw=lambda rng, n: (decimals(rng, n), decimals(rng), rng.choice([0.0, 1.0], n)),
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


def _student(rng: np.random.Generator, n: int) -> tuple:
    """The second got everything wrong."""
    y = rng.integers(2, size=n) * (n != 3)
    return np.linspace(-4, 4, 4 * n + 1), decimals(rng, n, low=0.4), decimals(rng, n), y


mean_ability = Exercise(
    draw=_student,
    right=lambda nodes, a, b, y: np.average(nodes, weights=_likelihood(nodes, a, b, y) * np.exp(-(nodes**2) / 2)),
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


def _answers(rng: np.random.Generator, n: int) -> tuple:
    """θ, β, and the student, question and mark of each answer."""
    i, j = rng.integers(n, size=2 * n), rng.integers(3, size=2 * n)
    return decimals(rng, n), decimals(rng, 3), i, j, rng.choice([0.0, 1.0], 2 * n)


log_likelihood = Blank(
    draw=_answers,
    right=lambda theta, beta, i, j, y: np.log(_expit((2 * y - 1) * (theta[i] - beta[j]))).sum(),
    mistakes={
        "It is a sum over the answers.": lambda t, b, i, j, y: np.log(_expit((2 * y - 1) * (t[i] - b[j]))).mean()
    },
    lines={"return": "ℓ, as one number"},
)

gradients = Blank(
    draw=_answers,
    right=lambda theta, beta, i, j, y: np.array([(y - _expit(t - beta[j]))[i == n].sum() for n, t in enumerate(theta)]),
    mistakes={},
    lines={"surprise =": "one for each answer; `logistic` is σ"},
)


def _marks(rng: np.random.Generator, n: int) -> tuple:
    """R and W, for n students and three questions, with gaps."""
    marks = rng.choice([1, 0, np.nan], (n, 3))
    return 1.0 * (marks == 1), 1.0 * (marks == 0)


class _Sparse:
    """Stands for a SciPy sparse array. It has its own arithmetic, and NumPy's functions cannot read it."""

    __array_ufunc__ = None

    def __init__(self, dense: np.ndarray) -> None:
        self._dense, self.shape, self.dot, self.sum = dense, dense.shape, dense.dot, dense.sum

    def __array__(self, *_: Any, **__: Any) -> np.ndarray:
        raise TypeError

    def transpose(self, axes: None = None) -> "_Sparse":
        return _Sparse(self._dense.T)

    T = property(transpose)
    __matmul__ = lambda self, other: self._dense @ other  # noqa: E731
    __rmatmul__ = lambda self, other: other @ self._dense  # noqa: E731
    __add__ = lambda self, other: _Sparse(self._dense + other._dense)  # noqa: E731
    __sub__ = lambda self, other: self + -other  # noqa: E731
    __neg__ = lambda self: self * -1  # noqa: E731
    __mul__ = __rmul__ = lambda self, other: _Sparse(self._dense * other)


def _dense_and_sparse(function: Callable, R: np.ndarray, W: np.ndarray, *more: np.ndarray) -> tuple:
    results = function(R, W, *more)
    try:
        return *results, same(function(_Sparse(R), _Sparse(W), *more), tuple(results))
    except (TypeError, AttributeError, ValueError):
        return *results, False


_BOTH = "the two results, and whether they hold for a sparse R and W,"
_USE_AT = "Multiply with `@`. `np.dot` and `np.einsum` cannot read a sparse matrix, and may use up the memory trying."


def _posteriors(R: np.ndarray, W: np.ndarray, P: np.ndarray, weights: np.ndarray, sparse: bool = True) -> tuple:
    joint = (P ** R[:, :, None] * (1 - P) ** W[:, :, None]).prod(axis=1) * weights
    return joint / joint.sum(axis=1)[:, None], np.log(joint.sum(axis=1)).sum(), sparse


e_step = Blank(
    draw=lambda rng, n: (*_marks(rng, n), decimals(rng, 3, 4, low=0.05, high=0.95), rng.dirichlet([5] * 4)),
    right=_posteriors,
    mistakes={
        "A gap is not a wrong answer: use W.": lambda R, W, P, weights: _posteriors(R, 1 - R, P, weights, False),
        _USE_AT: lambda R, W, P, weights: _posteriors(R, W, P, weights, False),
    },
    lines={"log_L =": "(students, nodes). Multiply with @, as R and W may be sparse"},
    call=_dense_and_sparse,
    compared=_BOTH,
)


def _counts(R: np.ndarray, W: np.ndarray, posterior: np.ndarray, sparse: bool = True) -> tuple:
    return *(np.einsum("ij,ik->jk", who, posterior) for who in (R, R + W)), sparse


expected_counts = Blank(
    draw=lambda rng, n: (*_marks(rng, n), rng.dirichlet([1] * 4, n)),
    right=_counts,
    mistakes={
        "n counts the right answers too.": lambda R, W, q: _counts(R, W - R, q),
        _USE_AT: lambda R, W, q: _counts(R, W, q, False),
    },
    lines={"r =": "multiply with @, as R and W may be sparse", "return": "r and n"},
    call=_dense_and_sparse,
    compared=_BOTH,
)


def _expected(rng: np.random.Generator, n: int) -> tuple:
    P, *counts = decimals(rng, 3, 2, n, low=0.1, high=0.9)
    return decimals(rng, 2, 2), decimals(rng, n), P, tuple(counts)


item_gradient = Blank(
    draw=_expected,
    right=lambda items, nodes, P, counts: (counts[0] - P * counts[1]) @ np.c_[nodes, np.ones_like(nodes)],
    mistakes={},
    lines={"surprise =": "(questions, nodes): how many more were right than P expects"},
)

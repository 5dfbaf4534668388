"""Checkers for the Gaussian-process lesson."""

from statistics import NormalDist

import numpy as np
from numpy.linalg import solve

from helpers.display.checker import Blank, Exercise, OnPaper, decimals

on_paper = OnPaper(
    0.7, {"That is the plain average. The prior shrinks it.": 3.5 / 3, "The penalty is 1/v₀, and not v₀.": 1}
)

_cdf = NormalDist().cdf


def _covariance(rng: np.random.Generator, n: int) -> np.ndarray:
    """Far from singular."""
    A = decimals(rng, n, 2, low=0, high=1)
    return A @ A.T + np.eye(n) / 2


posterior_mean = Exercise(
    draw=lambda rng, n: (
        _covariance(rng, n),
        decimals(rng, n, low=0, high=1),
        decimals(rng, n),
        decimals(rng, low=0.2),
    ),
    right=lambda K, k, t, noise: k @ solve(K + noise * np.eye(len(t)), t),
    mistakes={
        "The observations are noisy: add the noise to the diagonal.": lambda K, k, t, noise: k @ solve(K, t),
        "Each observation's noise is its own, so it goes on the diagonal only.": lambda K, k, t, s: k @ solve(K + s, t),
        "`noise` is already a variance.": lambda K, k, t, s: k @ solve(K + s**2 * np.eye(len(t)), t),
        "The matrix must be inverted.": lambda K, k, t, s: k @ (K + s * np.eye(len(t))) @ t,
    },
)

averaged = Exercise(
    draw=lambda rng, n: (
        decimals(rng),
        decimals(rng, low=0.1, high=4),
        decimals(rng, low=0.05, high=0.4) * (n % 4 > 0),
    ),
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


def _measured(rng: np.random.Generator, n: int) -> tuple:
    """K, τ and ν; every other time, for a stack of two owners."""
    K = np.stack([_covariance(rng, n), _covariance(rng, n)]) if n % 2 else _covariance(rng, n)
    return K, decimals(rng, *K.shape[:-1], low=0.3), decimals(rng, *K.shape[:-1])


def _conditioned(K: np.ndarray, tau: np.ndarray, nu: np.ndarray) -> tuple:
    noisy = K + np.eye(K.shape[-1]) / tau[..., None]
    return np.linalg.inv(noisy), solve(noisy, (nu / tau)[..., None])[..., 0]


condition = Blank(
    draw=_measured,
    right=_conditioned,
    mistakes={"α is W times t, and ν is not t.": lambda K, tau, nu: _conditioned(K, tau, nu * tau)},
    lines={"noisy[..., n, n] +=": "each measurement's noise", "return": "W and α. `matvec` serves a stack too"},
    call=lambda condition, K, tau, nu: condition(K, tau, nu, np.linalg.inv),
    compared="the result with `inv = np.linalg.inv`",
)


def _solved(rng: np.random.Generator, n: int) -> tuple:
    """W, α, τ and ν. Every third time, rounding has taken the first point's variance below 0."""
    K, tau, nu = _measured(rng, n)
    if n % 3 == 0:
        K[..., 0, :] = K[..., 0] = 0
        K[..., 0, 0] = -4e-6
    return *_conditioned(K, tau, nu), tau, nu


def _cavities(W: np.ndarray, alpha: np.ndarray, tau: np.ndarray, nu: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior at each point, less its own measurement."""
    K = np.linalg.inv(W) - np.eye(W.shape[-1]) / tau[..., None]
    m, v = np.vecdot(K, alpha[..., None, :]), (K - K @ W @ K).diagonal(axis1=-2, axis2=-1)
    return (m - v * nu) / (1 - v * tau), v / (1 - v * tau)


def _with_floor(m: np.ndarray, v: np.ndarray, floor: float = -np.inf) -> tuple:
    return m, (v := np.maximum(v, floor)), bool(v.min() >= 1e-5)


leave_out = Blank(
    draw=_solved,
    right=lambda W, alpha, tau, nu: _with_floor(*_cavities(W, alpha, tau, nu), 1e-5),
    mistakes={
        "Take the measurement's own noise from the variance.": lambda W, alpha, tau, nu: _with_floor(
            *np.add(_cavities(W, alpha, tau, nu), [0 * tau, 1 / tau])
        ),
        "Rounding can take v below 0: use `np.maximum`.": lambda W, alpha, tau, nu: _with_floor(
            *_cavities(W, alpha, tau, nu)
        ),
    },
    lines={"return": "m and v. Against rounding, keep v at 1e-5 or more"},
    call=lambda leave_out, *case: _with_floor(*leave_out(*case)),
    compared="m, v, and whether v is all 1e-5 or more,",
)


def _numbers_at_times(n: int, *vectors: np.ndarray) -> tuple:
    """The lesson passes single numbers too."""
    return tuple(vector[-1] for vector in vectors) if n % 4 == 0 else vectors


def _surprise(y: np.ndarray, m: np.ndarray, v: np.ndarray, c: float) -> tuple:
    """By finite differences."""
    right = c + (1 - c) * np.vectorize(_cdf)(np.add.outer([-3e-4, 0, 3e-4], m) / np.sqrt(1 + v))
    below, at, above = np.log(np.where(y == 1, right, 1 - right))
    return np.exp(at), (above - below) / 6e-4, (2 * at - above - below) / 3e-4**2


surprise = Blank(
    draw=lambda rng, n: (
        *_numbers_at_times(n, np.arange(n) % 2, decimals(rng, n), decimals(rng, n, low=0.1)),
        n % 3 / 10,
    ),
    right=_surprise,
    mistakes={"Allow for the guessing floor.": lambda y, m, v, c: _surprise(y, m, v, 0)},
    lines={"Z =": "`sign` is the ±", "g =": "φ(z) is exp(−z²/2)/√(2π)", "return": "Z, g and h"},
)


def _site(g: np.ndarray, h: np.ndarray, m: np.ndarray, v: np.ndarray) -> np.ndarray:
    mean, variance = m + v * g, v - v**2 * h
    return np.array([1 / variance - 1 / v, mean / variance - m / v])


site = Blank(
    draw=lambda rng, n: _numbers_at_times(
        n, decimals(rng, n), decimals(rng, n, low=0.05, high=0.4), decimals(rng, n), decimals(rng, n, low=1)
    ),
    right=_site,
    mistakes={
        "τ comes first, and then ν.": lambda *case: _site(*case)[::-1],
        "From single numbers, `np.vstack` makes a column. Use `np.array`.": lambda *case: _site(*case).reshape(2, -1),
    },
    lines={"return": "an array of two rows, τ and ν"},
)

"""Checkers for the SVM lesson."""

from collections import namedtuple
from collections.abc import Callable

import numpy as np
from numpy import exp, maximum

from helpers.display.checker import Blank, Exercise, OnPaper, decimals

on_paper = OnPaper(
    (0.25, 4, -0.5, 0),
    {
        "That is the hard margin's answer, but no α may pass C.": (0.5, 2, -1, -1),
        "Point 3 has a condition on b too.": (0.25, 4, -1, 0),
        "The street reaches 1/‖w‖ to each side.": (0.25, 2, -0.5, 0),
    },
)


def _labels(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.permutation(np.r_[-1, 1, rng.choice([-1, 1], n - 2)])


def _street(rng: np.random.Generator, n: int) -> tuple:
    """The first two points are one far point with each label, so one is beyond its margin and one trespasses."""
    w, X, y = decimals(rng, 2 + n % 3), decimals(rng, n + 2, 2 + n % 3), np.r_[-1, 1, _labels(rng, n)]
    X[:2] = 3 * np.sign(w)
    return w, decimals(rng, low=-1, high=1), X, y, decimals(rng, low=0.1, high=5)


objective = Exercise(
    draw=_street,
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


def _machine(rng: np.random.Generator, n: int) -> tuple:
    points, alpha = decimals(rng, n + 1, 2 + n % 3, low=-1, high=1), decimals(rng, n, low=0.1)
    return points[0], points[1:], _labels(rng, n), alpha, decimals(rng), decimals(rng, low=0.1, high=0.9)


decision = Exercise(
    draw=_machine,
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

_Dual = namedtuple("_Dual", "u r low high")
_Dual.__name__ = "Dual"  # the feedback quotes it by the lesson's name
_ROUNDING = 2e-6  # can take the distance between duplicate rows below 0


def _apart(Kii: float, Kjj: np.ndarray, Kij: np.ndarray) -> np.ndarray:
    return maximum((Kii - Kij) + (Kjj - Kij), 1e-100)


def _entries(rng: np.random.Generator, n: int) -> tuple:
    """For two duplicates of row i and some others or, every fourth time, for one other."""
    own = decimals(rng, low=2, high=3)
    Kjj = np.r_[own, own, decimals(rng, n, low=2, high=3)]
    Kij = np.r_[own, own + _ROUNDING, decimals(rng, n)]
    return (own, Kjj, Kij) if n % 4 else (own, Kjj[-1], Kij[-1])


curvature = Blank(
    draw=_entries,
    right=lambda Kii, Kjj, Kij: (_apart(Kii, Kjj, Kij), True),
    mistakes={
        "For duplicate rows it is 0, or rounds to less, and SMO divides by it.": lambda Kii, Kjj, Kij: (
            (c := Kii + Kjj - 2 * Kij),
            np.all(c > 0),
        )
    },
    lines={"return": "c for each j, and at least 1e-100"},
    call=lambda curvature, *case: (c := curvature(*case), bool(np.min(c) > 0)),
    compared="the result, and whether it is all above 0,",
)


def _midway(rng: np.random.Generator, n: int) -> tuple:
    """K, a dual, an i that can rise and a j that can fall. What stops them varies with n, and some are duplicates."""
    A, y, (i, j) = decimals(rng, n + 1, 3), _labels(rng, n + 1), (n // 2, n) if n % 2 else (n, n // 2)
    K, u, r = A @ A.T + 2 * np.eye(n + 1), y * rng.choice([0, 0.3, 0.6, 1], n + 1) * 5, decimals(rng, n + 1)
    low, high, r[i] = np.minimum(5 * y, 0), maximum(5 * y, 0), abs(r).max() + 1
    room = int(rng.integers(2, 10)) / 1000
    u[i], u[j] = high[i] - (room if n % 3 == 0 else 4), low[j] + (room if n % 3 == 1 else 4)
    if n % 4 == 0:
        K[j] = K[i]
        K[:, j] = K[:, i]
        K[j, j] -= _ROUNDING
    return K, _Dual(u, r, low, high), i, j


def _moved(K: np.ndarray, dual: _Dual, i: int, j: int, sign: int = 1, floor: float = 1e-100) -> tuple:
    way = np.eye(len(K))[i] - np.eye(len(K))[j]
    t = np.min([way @ dual.r / max(way @ K @ way, floor), dual.high[i] - dual.u[i], dual.u[j] - dual.low[j]])
    return dual.u + t * way, dual.r - sign * t * K @ way


def _after_a_move(move_pair: Callable, K: np.ndarray, dual: _Dual, i: int, j: int) -> tuple:
    move_pair(K, dual, i, j)
    return dual.u, dual.r


move_pair = Blank(
    draw=_midway,
    right=_moved,
    mistakes={
        "The line subtracts already, so give how far r falls.": lambda K, dual, i, j: _moved(K, dual, i, j, -1),
        "Rows i and j may be duplicates. Use `curvature`, which stays above 0.": lambda K, dual, i, j: _moved(
            K, dual, i, j, floor=-np.inf
        ),
    },
    lines={"peak =": "the step to the top of the parabola", "t =": "the step taken", "r -=": "from two rows of K"},
    call=_after_a_move,
    compared="`u, r` after the move",
    uses={"curvature": _apart},
)


def _rivals(rng: np.random.Generator, n: int) -> tuple:
    """Of three partners, one is steepest, one would go furthest, and one gains most. A fourth slopes downward."""
    slope, c = np.array([[0, 4, 1, 2, -3, 2.5, *rng.random(n)], [0, 8, 0.6, 1.5, 1, 4, *(1 + rng.random(n))]])
    diagonal, order = 9 + rng.random(n + 6), rng.permutation(n + 6)
    K, u = np.diag(diagonal), np.where(slope < 0, 1, 0.5)
    K[0] = K[:, 0] = (diagonal[0] + diagonal - c) / 2
    return K[order][:, order], diagonal[order], _Dual(u[order], decimals(rng) - slope[order], 0 * u, 1 + 0 * u)


def _pair(K: np.ndarray, diagonal: np.ndarray, dual: _Dual, power: int = 2) -> tuple:
    i = max(np.flatnonzero(dual.u < dual.high), key=lambda i: dual.r[i])
    partners = np.flatnonzero((dual.low < dual.u) & (dual.r < dual.r[i]))
    return i, max(partners, key=lambda j: (dual.r[i] - dual.r[j]) ** power / _apart(K[i, i], K[j, j], K[i, j]))


choose_pair = Blank(
    draw=_rivals,
    right=_pair,
    mistakes={"That is the longest step. The gain has the slope squared.": lambda K, d, dual: _pair(K, d, dual, 1)},
    lines={"gain =": "for each partner, with its slope's sign. `diagonal` is K's"},
    uses={"curvature": _apart},
)

decide = Blank(
    draw=lambda rng, n: (decimals(rng, 3, n), decimals(rng, n), decimals(rng)),
    right=lambda K, u, b: (K * u).sum(axis=1) + b,
    mistakes={"Add the intercept.": lambda K, u, b: (K * u).sum(axis=1)},
    lines={"return": "one number for each row of K"},
)

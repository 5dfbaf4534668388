"""Checkers for the Lasso lesson."""

from collections.abc import Callable

import numpy as np

from helpers.display.checker import Blank, Exercise, OnPaper, decimals

on_paper = OnPaper(
    (2, 0, 0.8),
    {
        "Column 2's pull is worked out after w₁ has moved.": (2, 0.8, 1.8),
        "The soft threshold takes α from each pull.": (3, 0.3, 0.3),
    },
)


def _shrunk(rho: float, alpha: float) -> float:
    return np.sign(rho) * max(abs(rho) - alpha, 0)


def _partial(X: np.ndarray, y: np.ndarray, w: np.ndarray, j: int) -> np.ndarray:
    return y - np.delete(X, j, axis=1) @ np.delete(w, j)


def _centred(rng: np.random.Generator, n: int) -> np.ndarray:
    """A table of n + 2 rows, in which no column is near constant."""
    half = decimals(rng, n, 2 + n // 4)
    table = np.vstack([half, np.full(half.shape[1], 3), -3 - half.sum(axis=0)])
    return rng.permuted(table, axis=0)


def _update(rng: np.random.Generator, n: int) -> tuple:
    """In turn, the best weight is negative, zero and positive."""
    X, y = _centred(rng, n), _centred(rng, n)[:, 0]
    w, j = decimals(rng, X.shape[1]), int(rng.integers(X.shape[1]))
    pull = np.mean(X[:, j] * _partial(X, y, w, j))
    sign = -1 if (pull > 0) == (n % 3 == 0) else 1
    return X, sign * y, sign * w, j, float(abs(pull) * (1.5 if n % 3 == 1 else rng.uniform(0.2, 0.8)))


def _uncentred(rng: np.random.Generator, n: int) -> tuple:
    """In turn, the strongest pull is positive and negative."""
    X, y = _centred(rng, n), _centred(rng, n)[:, 0]
    return X + decimals(rng, X.shape[1]), (-1) ** n * np.sign(max(y @ X, key=abs)) * y + decimals(rng, low=3, high=9)


best_weight = Exercise(
    draw=_update,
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
    draw=_uncentred,
    right=lambda X, y: np.abs((y - y.mean()) @ X).max() / len(y),
    mistakes={
        "The intercept takes the mean of y. Centre y first.": lambda X, y: np.abs(y @ X).max() / len(y),
        "A negative pull counts too. Take the absolute value.": lambda X, y: ((y - y.mean()) @ X).max() / len(y),
        "The pull is a mean over the rows. Divide by n.": lambda X, y: np.abs((y - y.mean()) @ X).max(),
    },
)

soft_threshold = Blank(
    draw=lambda rng, n: (decimals(rng, low=1, high=3) * [-1, 0.1, 1, -0.1][n % 4], decimals(rng, low=0.4, high=0.9)),
    right=_shrunk,
    mistakes={
        "A pull can be negative too.": lambda rho, alpha: max(rho - alpha, 0),
        "A pull that passes α still loses α.": lambda rho, alpha: rho * (abs(rho) > alpha),
    },
    lines={"return": "S(ρ, α)"},
)


def _problem(rng: np.random.Generator, n: int) -> tuple:
    """G, w, g, mse and α. The last column is in turn zero, plain and small. Every fourth α is above all the pulls."""
    X, y, w, *_ = _update(rng, n)
    X[:, -1] *= [0, 1, 0.3][n % 3]
    r, alpha = y - X @ w, 50 if n % 4 == 1 else decimals(rng, low=0.05, high=0.3)
    sign = (-1) ** n * np.sign(max(r @ X, key=abs))  # of the strongest pull, in turn
    return X.T @ X / len(y), sign * w, sign * r @ X / len(y), np.mean(r**2), alpha


def _swept(G: np.ndarray, w: np.ndarray, g: np.ndarray, alpha: float) -> tuple:
    c = g + G @ w
    for j in range(len(w)):
        w[j] = _shrunk(_partial(G, c, w, j)[j], alpha) / G[j, j] if G[j, j] else 0
    return w, c - G @ w


def _after_a_sweep(sweep: Callable, G: np.ndarray, w: np.ndarray, g: np.ndarray, alpha: float) -> tuple:
    sweep(G, w, g, alpha)
    return w, g


sweep = Blank(
    draw=lambda rng, n: (case := _problem(rng, n))[:3] + case[4:],
    right=_swept,
    mistakes={},
    lines={
        "rho =": "the pull on weight j",
        "best =": "its best value, which is 0.0 for a constant column",
        "delta =": "δ, by which w[j] moves",
    },
    call=_after_a_sweep,
    compared="`w, g` after the sweep",
    uses={"soft_threshold": _shrunk, "update_g": lambda g, delta, row: np.subtract(g, delta * row, out=g)},
)


def _gap(w: np.ndarray, g: np.ndarray, mse: float, alpha: float) -> float:
    """P(w) − D(v), where v is the residual times s."""
    s = 1 / max(1, abs(g).max() / alpha)
    return (mse / 2 + alpha * abs(w).sum()) - (s * (mse + w @ g) - s**2 * mse / 2)


duality_gap = Blank(
    draw=lambda rng, n: _problem(rng, n)[1:],
    right=_gap,
    mistakes={},
    lines={"s =": "the share of the residual that gives a floor", "return": "the gap"},
)

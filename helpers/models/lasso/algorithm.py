"""The Lasso: minimise ‖y − Xw − b‖²/2n + α‖w‖₁, for α > 0, one weight at a time."""

from collections.abc import Callable

import numpy as np
from numpy import ndarray as Matrix, ndarray as Vector


def second_moments(X: Matrix, y: Vector) -> tuple[Matrix, Vector, float]:
    """The problem (G, c, yy): all that the solver needs of the centred X and y."""
    return X.T @ X / len(y), y @ X / len(y), y @ y / len(y)


def soft_threshold(rho: float, alpha: float) -> float:
    """Move ρ toward zero by α, and stop at zero."""
    return rho - min(max(rho, -alpha), alpha)


def update_g(g: Vector, delta: float, row: Vector) -> None:
    """A weight has moved by δ, and this is its row of G."""
    g -= delta * row


def sweep(G: Matrix, w: Vector, g: Vector, alpha: float) -> None:
    """Give each weight in turn its best value, keeping g = c − Gw."""
    for j in range(len(w)):
        rho = g[j] + G[j, j] * w[j]
        best = soft_threshold(rho, alpha) / G[j, j] if G[j, j] > 0 else 0.0
        delta = best - w[j]
        if delta != 0:
            update_g(g, delta, G[j])
            w[j] = best


def duality_gap(w: Vector, g: Vector, mse: float, alpha: float) -> float:
    """The objective is at most this far above its minimum."""
    s = alpha / max(alpha, np.abs(g).max())
    return (1 - s) ** 2 * mse / 2 + alpha * np.abs(w).sum() - s * (w @ g)


def allowed_gap(w: Vector, mse: float, yy: float, alpha: float, tol: float) -> float:
    """Small beside y's variance and beside the objective, but not below rounding."""
    objective = mse / 2 + alpha * np.abs(w).sum()
    return max(tol * min(yy, 100 * objective), 1e-14 * yy)


def descend(
    problem: tuple, w: Vector, g: Vector, alpha: float, tol: float, limit: int
) -> tuple[list[float], float]:
    """Improve w and g in place. Returns the gap after each sweep, and that allowed."""
    G, c, yy = problem
    gaps = []
    while True:
        sweep(G, w, g, alpha)
        mse = yy - w @ c - w @ g
        gaps.append(duality_gap(w, g, mse, alpha))
        allowed = allowed_gap(w, mse, yy, alpha, tol)
        if gaps[-1] <= allowed or len(gaps) >= limit:
            return gaps, allowed


def warm_path(
    solve: Callable, problem: tuple, w: Vector, g: Vector, alphas: Vector, stop: tuple
) -> tuple[Matrix, list]:
    """A row of weights for each α, begun from the last row, and each solve's report."""
    W, reports = np.empty((len(alphas), len(w))), []
    for a, alpha in enumerate(alphas):
        reports.append(solve(problem, w, g, alpha, *stop))
        W[a] = w
    return W, reports


def lasso(
    X: Matrix, y: Vector, alphas: Vector, tol: float = 1e-8, limit: int = 10_000
) -> tuple[Matrix, Vector, list]:
    """For each α, largest first: a row of weights, an intercept, and a report."""
    x_mean, y_mean = X.mean(axis=0), y.mean()
    G, c, yy = second_moments(X - x_mean, y - y_mean)
    w, g = np.zeros(len(c)), c.copy()
    W, reports = warm_path(descend, (G, c, yy), w, g, alphas, (tol, limit))
    return W, y_mean - W @ x_mean, reports


def linear_prediction(X: Matrix, W: Matrix, b: Vector | float) -> Matrix:
    """Xw + b: a column for each row of W, or a vector for a lone w."""
    return X @ W.T + b

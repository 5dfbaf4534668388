"""Coordinate descent for the Lasso: minimise ‖y − Xw‖²/2n + α‖w‖₁, one weight at a time.

The rows of X are needed only through G = XᵀX/n and c = Xᵀy/n. In place of the residual y − Xw, the solver keeps
its correlation with each column, Xᵀ(y − Xw)/n = c − Gw, so a step costs the same however many rows there are.
"""

import math

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.newton import Factor, newton
from helpers.models.primitives import dot, subtract

ROUNDING = 1e-14  # the share of ‖y‖²/n below which a gap cannot be measured


@compiled
def soft_threshold(value: float, threshold: float) -> float:
    """Move `value` toward zero by `threshold`, stopping at zero."""
    return value - min(max(value, -threshold), threshold)


@compiled
def sweep(G: Matrix, correlation: Vector, w: Vector, alpha: float) -> None:
    """Give each weight in turn its best value, keeping correlation = c − Gw."""
    for j in range(len(w)):
        pull = correlation[j] + G[j, j] * w[j]
        new = soft_threshold(pull, alpha) / G[j, j] if G[j, j] > 0 else 0.0  # a constant column stays out
        if new != w[j]:
            subtract(correlation, new - w[j], G[j])
            w[j] = new


@compiled
def duality_gap(w: Vector, correlation: Vector, c: Vector, y_square: float, alpha: float, elsewhere: float) -> float:
    """A bound on how far the objective is above its minimum.

    `y_square` is ‖y‖²/n, and `elsewhere` the largest correlation, in size, of any column left out of w.
    """
    mse = y_square - dot(w, c) - dot(w, correlation)  # ‖y − Xw‖²/n
    largest, penalty = max(alpha, elsewhere), 0.0
    for j in range(len(w)):
        largest, penalty = max(largest, abs(correlation[j])), penalty + alpha * abs(w[j])
    s = alpha / largest  # shrinks the residual until no column's correlation with it exceeds α
    return (1 - s) * (1 - s) * mse / 2 + penalty - s * dot(w, correlation)


@compiled
def allowance(w: Vector, correlation: Vector, c: Vector, y_square: float, alpha: float, tol: float) -> float:
    """The gap at which to stop: `tol` times ‖y‖²/n, or less where the objective itself is tiny.

    With more columns than rows and a small α, every exact fit is close to the minimum, and only one is the Lasso's.
    """
    objective = (y_square - dot(w, c) - dot(w, correlation)) / 2
    for j in range(len(w)):
        objective += alpha * abs(w[j])
    return max(tol * min(y_square, 100 * objective), ROUNDING * y_square)


@compiled
def leap(G: Matrix, correlation: Vector, w: Vector, alpha: float, factor: Factor, scratch: Matrix) -> None:
    """Move all the non-zero weights at once. While their signs hold, the objective is a plain quadratic."""
    new, slope, low, high = scratch[0, : len(w)], scratch[1], scratch[2], scratch[3]
    for j in range(len(w)):
        new[j], slope[j] = w[j], correlation[j] - math.copysign(alpha, w[j])
        low[j], high[j] = -np.inf if w[j] < 0 else 0.0, np.inf if w[j] > 0 else 0.0
    newton(G, new, slope, low, high, False, factor)
    for j in range(len(w)):
        if new[j] != w[j]:
            subtract(correlation, new[j] - w[j], G[j])
            w[j] = new[j]


@compiled
def descend(
    G: Matrix,
    c: Vector,
    y_square: float,
    alphas: Vector,
    tol: float,
    w: Vector,
    correlation: Vector,
    factor: Factor,
    scratch: Matrix,
    weights: Matrix,
    correlations: Matrix,
    sweeps: Index,
    history: Vector,
) -> None:
    """For each α, start from the last one's weights and sweep until the duality gap is within its `allowance`.

    Fills a row of `weights` and `correlations` for each α, and adds to its count of `sweeps`.
    `history` takes the gap after each sweep, and its length is the most sweeps that an α may have.
    """
    spent = 0.0
    for a in range(len(alphas)):
        alpha = alphas[a]
        while sweeps[a] < len(history):
            active = 0
            for j in range(len(w)):
                active += w[j] != 0
            # Leap once the sweeps since the last leap have cost as much as one.
            if active and spent >= active * (abs(active - factor.size[0]) + 6) / (len(w) + 30):
                leap(G, correlation, w, alpha, factor, scratch)
                spent = 0.0
            # Where all zeros is right but for rounding, keep the zeros exact.
            if active or duality_gap(w, correlation, c, y_square, alpha, 0.0) > 1e-22 * y_square:
                sweep(G, correlation, w, alpha)
            gap = history[sweeps[a]] = duality_gap(w, correlation, c, y_square, alpha, 0.0)
            sweeps[a] += 1
            spent += 2
            if gap <= allowance(w, correlation, c, y_square, alpha, tol):
                break
        for j in range(len(w)):
            weights[a, j], correlations[a, j] = w[j], correlation[j]

"""The support vector machine for labels y = ±1, by sequential minimal optimisation."""

from math import prod
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Matrix, ndarray as Vector


def linear_kernel(X: Matrix, Z: Matrix) -> Matrix:
    """x·z, with a row for each x in X and a column for each z in Z."""
    return X @ Z.T


def poly_kernel(X: Matrix, Z: Matrix, gamma: float, degree: int, c0: float) -> Matrix:
    """(γ x·z + c0) to the power `degree`, by multiplying, which beats `**`."""
    return np.asarray(prod([gamma * linear_kernel(X, Z) + c0] * degree))


def rbf_kernel(X: Matrix, Z: Matrix, gamma: float) -> Matrix:
    """exp(−γ‖x − z‖²), where ‖x − z‖² = ‖x‖² − 2x·z + ‖z‖²."""
    K = linear_kernel(X, Z)
    K -= np.vecdot(X, X)[:, None] / 2
    K -= np.vecdot(Z, Z) / 2
    K *= 2 * gamma
    return np.exp(K, out=K)


class Dual(NamedTuple):
    """Maximise yᵀu − ½uᵀKu, with Σu = 0 and low ≤ u ≤ high."""

    u: Vector  # uᵢ = yᵢαᵢ
    r: Vector  # the objective's slope, y − Ku
    low: Vector
    high: Vector


def at_zero(y: Vector, C: float) -> Dual:
    """The start. The box is [0, C] where y = +1, and [−C, 0] where y = −1."""
    low, high = np.minimum(C * y, 0.0), np.maximum(C * y, 0.0)
    return Dual(np.zeros(len(y)), y.astype(np.float64), low, high)


def curvature(Kii: float, Kjj: Vector, Kij: Vector) -> Vector:
    """The squared distance in the kernel's space, kept above 0 for duplicate rows."""
    return np.maximum(Kii + Kjj - 2 * Kij, 1e-100)


def move_pair(K: Matrix, dual: Dual, i: int, j: int) -> None:
    """Raise uᵢ and lower uⱼ alike: to the top of the parabola, or to a wall."""
    u, r, low, high = dual
    peak = (r[i] - r[j]) / curvature(K[i, i], K[j, j], K[i, j])
    room_i, room_j = high[i] - u[i], u[j] - low[j]
    t = min(peak, room_i, room_j)
    u[i] = high[i] if t == room_i else u[i] + t  # on the wall exactly, not nearly
    u[j] = low[j] if t == room_j else u[j] - t
    r -= t * (K[i] - K[j])


def greatest(values: Vector, a: Vector, b: Vector) -> tuple[int, float]:
    """The place and size of the greatest value where a < b; −∞ if there is none."""
    values = np.where(a < b, values, -np.inf)
    return int(values.argmax()), values.max()


def choose_pair(K: Matrix, diagonal: Vector, dual: Dual) -> tuple[int, int]:
    """The steepest variable that can rise, and the partner that promises most."""
    u, r, low, high = dual
    i, top = greatest(r, u, high)
    slope = top - r
    gain = slope * np.abs(slope) / curvature(K[i, i], diagonal, K[i])
    j, _ = greatest(gain, low, u)
    return i, j


def extremes(dual: Dual) -> tuple[float, float]:
    """The greatest r among the u that can rise; the least among those that can fall."""
    u, r, low, high = dual
    return greatest(r, u, high)[1], -greatest(-r, low, u)[1]


def kkt_gap(dual: Dual) -> float:
    """The steepest slope rᵢ − rⱼ along any pair that can move: 0 at the optimum."""
    top, bottom = extremes(dual)
    return max(top - bottom, 0.0)


def smo(K: Matrix, dual: Dual, tol: float = 1e-3, limit: int = 100_000) -> int:
    """Improve `dual` until its gap is under `tol`. Returns the steps taken."""
    diagonal = np.diag(K).copy()
    for steps in range(limit):
        i, j = choose_pair(K, diagonal, dual)
        if dual.r[i] - dual.r[j] < tol and kkt_gap(dual) < tol:  # the cheap test first
            return steps
        move_pair(K, dual, i, j)
    return limit


def intercept(dual: Dual) -> float:
    """b: the residual on the margin or, with no point there, mid-way in its range."""
    u, r, low, high = dual
    on_margin = (low < u) & (u < high)
    return r[on_margin].mean() if on_margin.any() else sum(extremes(dual)) / 2


def decide(K: Matrix, u: Vector, b: float | Vector) -> Vector:
    """f(x) = Σ uᵢK(x, xᵢ) + b, for each row of K. Its sign is the prediction."""
    return K @ u + b

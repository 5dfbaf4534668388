"""Sequential minimal optimisation (SMO): solve the dual two variables at a time.

With uᵢ = yᵢαᵢ, the dual is: maximise yᵀu − ½uᵀKu, subject to Σuᵢ = 0 and lowᵢ ≤ uᵢ ≤ highᵢ, where the box is
[0, C] for yᵢ = +1 and [−C, 0] for yᵢ = −1. The slope of that objective is the residual r = y − Ku.
The choice of pair is that of Fan, Chen and Lin (2005).
"""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.svm.ranking import index_of, ranked


@compiled
def steepest(u: Vector, r: Vector, low: Vector, high: Vector) -> tuple[int, int]:
    """Of the variables that can rise, the one with the greatest residual; of those that can fall, the least."""
    top = bottom = ranked(-np.inf, 0)
    for t in range(len(u)):
        residual = r[t]
        top = max(top, ranked(residual if u[t] < high[t] else -np.inf, t))
        bottom = max(bottom, ranked(-residual if u[t] > low[t] else -np.inf, t))
    return index_of(top), index_of(bottom)


@compiled
def extremes(u: Vector, r: Vector, low: Vector, high: Vector) -> tuple[int, float, float]:
    """The steepest variable that can rise, its residual, and the least residual of any that can fall.

    u is optimal when the first residual is no greater than the second: then no pair gains by moving.
    """
    i, j = steepest(u, r, low, high)
    return i, r[i] if u[i] < high[i] else -np.inf, r[j] if u[j] > low[j] else np.inf


@compiled
def curvature(Kii: float, Kjj: float, Kij: float) -> float:
    """The squared distance between two points in the kernel's space, kept above zero for duplicates."""
    distance = Kii + Kjj - 2 * Kij
    return distance if distance > 1e-100 else 1e-100


@compiled
def best_partner(i: int, Ki: Vector, diagonal: Vector, u: Vector, r: Vector, low: Vector) -> int:
    """The variable whose fall, as uᵢ rises, promises the greatest gain: (rᵢ − rⱼ)² / 2·curvature."""
    best = ranked(-np.inf, 0)
    for j in range(len(u)):
        slope = r[i] - r[j]
        gain = slope * abs(slope) / curvature(diagonal[i], diagonal[j], Ki[j])
        best = max(best, ranked(gain if u[j] > low[j] else -np.inf, j))
    return index_of(best)


@compiled
def move_pair(i: int, j: int, K: Matrix, u: Vector, r: Vector, low: Vector, high: Vector) -> None:
    """Raise uᵢ and lower uⱼ by the same step: to the top of the parabola, or to the wall of the box."""
    room_i, room_j = high[i] - u[i], u[j] - low[j]
    step = min((r[i] - r[j]) / curvature(K[i, i], K[j, j], K[i, j]), room_i, room_j)
    u[i] = high[i] if step == room_i else u[i] + step
    u[j] = low[j] if step == room_j else u[j] - step
    for t in range(len(r)):
        r[t] -= step * (K[i, t] - K[j, t])


@compiled
def smo(K: Matrix, diagonal: Vector, u: Vector, r: Vector, low: Vector, high: Vector, tol: float, limit: int) -> int:
    """Move pairs until the optimum's condition holds to within `tol`, or `limit` times. Returns how many."""
    for steps in range(limit):
        i, top, bottom = extremes(u, r, low, high)
        if top - bottom < tol:
            return steps
        move_pair(i, best_partner(i, K[i], diagonal, u, r, low), K, u, r, low, high)
    return limit


@compiled
def intercept(u: Vector, r: Vector, low: Vector, high: Vector) -> float:
    """b: the residual of the points on the margin or, with none there, the middle of the interval it may lie in."""
    total, count = 0.0, 0
    for t in range(len(u)):
        if low[t] < u[t] < high[t]:
            total, count = total + r[t], count + 1
    _, top, bottom = extremes(u, r, low, high)
    return total / count if count else (top + bottom) / 2

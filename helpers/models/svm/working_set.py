"""SMO on the variables in play, from as few values of K as will do: twice as fast as all of K on 8,000 noisy rows."""

from collections.abc import Callable

import numpy as np

from helpers.models import Index, Matrix, Vector, progress
from helpers.models.compiled import compiled
from helpers.models.primitives import subtract_rows
from helpers.models.svm.algorithm import Dual, decide, extremes, greatest, linear_kernel
from helpers.models.svm.leaps import Effort, compiled_gap, compiled_intercept, restricted, smo_with_leaps
from helpers.models.svm.linear import start_warm


@compiled
def _working_set(dual: Dual, room: int, turn: int) -> Index:
    """The free variables, or a run of them that moves on each turn, and the steepest two of each stretch of rows."""
    (u, r, low, high), (top, bottom), n = dual, extremes(dual), len(dual.u)
    free, chosen = np.flatnonzero((low < u) & (u < high)), np.zeros(n, np.bool_)
    stretches = min(max(48 if turn == 1 else 96, len(free), n // 100), room // 2) // 2
    kept = min(len(free), room - 2 * stretches)
    for k in range(kept):
        chosen[free[(turn * kept + k) % len(free)]] = True
    for k in range(stretches):
        a, b = k * n // stretches, (k + 1) * n // stretches
        (i, rise), (j, fall) = greatest(r[a:b], u[a:b], high[a:b]), greatest(-r[a:b], low[a:b], u[a:b])
        chosen[a + i] |= rise > bottom
        chosen[a + j] |= -fall < top
    return np.flatnonzero(chosen)


def _in_play(dual: Dual) -> Index:
    """The variables that are free or would leave their wall, and half as many again of those nearest to leaving."""
    slope = dual.r - compiled_intercept(dual)
    urge = np.where(dual.u == dual.low, slope, np.where(dual.u == dual.high, -slope, np.inf))
    count = min(int(np.count_nonzero(urge >= 0)) * 3 // 2 + 30, len(urge) - 1)
    return np.sort(np.argpartition(-urge, count)[:count])


def kernel_sum(kernel: Callable, A: Matrix, B: Matrix, u: np.ndarray) -> np.ndarray:
    """kernel(A, B) @ u, without ever holding kernel(A, B)."""
    if kernel is linear_kernel:
        return A @ (B.T @ u)
    height = max(128, min(A.shape[1], 1024), 2**16 // (len(B) + 1))
    return np.concatenate([decide(kernel(A[top : top + height], B), u, 0) for top in range(0, len(A), height)])


def solve_in_parts(kernel: Callable, X: Matrix, dual: Dual, tol: float, effort: Effort, memory: Vector) -> None:
    """Bring `dual` to within `tol` of the optimum, keeping as many rows of K as fit in `memory`."""
    (n, width), (u, r, low, high), capacity = X.shape, dual, min(len(X), len(memory) // len(X))
    cache, owner, slots = memory[: capacity * n].reshape(-1, n), np.full(capacity, n), np.full(n + 1, -1)
    linear = kernel is linear_kernel  # then Ku = X(Xᵀu) beats the cache
    small = n <= (200 if linear else 300 + width * (6 if width > 100 else 1))
    stiffness = float(high.max()) * float(np.vdot(X, X)) if linear and not effort.steps else np.inf
    cold = stiffness < 1e10 * n and effort.ceiling == np.inf  # or else rounding would spoil a warm start
    patience = 60 + 200_000 / n * (stiffness > 200 and width < 200)  # steps that settle an easy problem
    for turn in progress.bar(range(1, effort.limit + 1), "SVM rounds"):
        if (gap := compiled_gap(dual)) < tol or effort.steps >= effort.limit:
            return
        effort.history.append((effort.steps, gap))
        if cold and effort.steps > patience:
            start_warm(X, dual, tol)
            return solve_in_parts(kernel, X, dual, tol, effort, memory)
        small = small or linear and turn > 100  # a valley may need more variables at once than a working set holds
        if shrink := gap < 2 and (linear or n > 2000) and len(rows := _in_play(dual)) < n * (0.7 if linear else 0.35):
            part, owner[:], slots[:] = restricted(dual, rows), n, -1  # the part takes over the cache's memory
            solve_in_parts(kernel, X.take(rows, 0), part, max(tol / 2, 0 if linear else gap / 30), effort, memory)
        elif capacity == n and (small or np.count_nonzero((low < u) & (u < high)) > max(n / 4, 300)):
            return smo_with_leaps(kernel(X, X), dual, tol, effort)  # all of K costs less than choosing its rows
        else:  # precision is wasted while the other variables wait, unless it costs little beside fetching the rows
            rows = _working_set(dual, min(capacity, 700), turn)
            part, aim = restricted(dual, rows), max(tol / 2, gap * (0.15 if len(rows) > 128 else 0.02))
            smo_with_leaps(kernel(X.take(rows, 0), X.take(rows, 0)), part, aim, effort)
        moved, change = rows[at := part.u != u[rows]], (part.u - u[rows])[at].astype(X.dtype)
        if linear or shrink:
            r -= kernel_sum(kernel, X, X.take(moved, 0), change)
        else:
            worth = np.append((low < u) & (u < high), False).astype(np.int8)  # row n stands for none
            missing, worth[moved] = moved[slots[moved] < 0], 2
            spare = worth[owner].argsort(kind="stable")[: len(missing)]  # a variable on a wall seldom moves again
            slots[owner[spare]], slots[missing], owner[spare] = -1, spare, missing
            for tile in (slice(left, left + 1024) for left in range(0, n, 1024)):  # these fit the processor's cache
                cache[spare, tile] = kernel(X.take(missing, 0), X[tile])
            subtract_rows(r, change, cache, slots[moved])
        u[rows], r[rows] = part.u, part.r  # r is the same but for rounding, which could open the gap for ever

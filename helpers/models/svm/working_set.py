"""SMO on a few hundred variables at a time, from cached rows of K: twice as fast as all of K on 8,000 noisy rows."""

from collections.abc import Callable

import numpy as np

from helpers.models import Index, Matrix, Vector, progress
from helpers.models.compiled import compiled
from helpers.models.primitives import submatrix, subtract_rows
from helpers.models.svm.algorithm import Dual, decide, extremes, greatest, linear_kernel
from helpers.models.svm.leaps import Effort, compiled_gap, restricted, smo_with_leaps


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


def kernel_sum(kernel: Callable, A: Matrix, B: Matrix, u: np.ndarray) -> np.ndarray:
    """kernel(A, B) @ u, without ever holding kernel(A, B)."""
    if kernel is linear_kernel:
        return A @ (B.T @ u)
    height = max(128, min(A.shape[1], 1024), 2**16 // (len(B) + 1))
    return np.concatenate([decide(kernel(A[top : top + height], B), u, 0) for top in range(0, len(A), height)])


def solve_in_parts(kernel: Callable, X: Matrix, dual: Dual, tol: float, effort: Effort, memory: Vector) -> None:
    """Bring `dual` to within `tol` of the optimum, keeping as many rows of K as fit in `memory`."""
    (n, width), (u, r, _, _), capacity = X.shape, dual, min(len(X), len(memory) // len(X))
    cache, owner = memory[: capacity * n].reshape(-1, n), np.full(capacity, n)  # row n stands for none
    slots, last_use = np.full(n + 1, -1), np.zeros(n + 1)
    narrow = kernel is linear_kernel and width <= 100  # then Ku = X(Xᵀu) beats the cache, 4 times on 5,000 × 20
    small, rows = n <= 300 + width * (6 if width > 100 else 1), np.empty(0, int)
    for turn in progress.bar(range(1, effort.limit + 1), "SVM rounds"):
        if (gap := compiled_gap(dual)) < tol or effort.steps >= effort.limit:
            return
        effort.history.append((effort.steps, gap))
        if capacity == n and (small or len(rows) > max(n / 4, 700)):  # all of K costs less than choosing its rows
            return smo_with_leaps(kernel(X, X), dual, tol, effort)
        rows = _working_set(dual, min(capacity, 1024), turn)
        # Precision is wasted while the other variables wait, unless it costs little beside fetching the rows.
        part, aim = restricted(dual, rows), max(tol / 2, gap * (0.3 if narrow else 0.15 if len(rows) > 128 else 0.02))
        if narrow:
            smo_with_leaps(kernel(X.take(rows, 0), X.take(rows, 0)), part, aim, effort)
            r -= kernel_sum(kernel, X, X.take(rows, 0), part.u - u[rows])
        else:
            missing, last_use[rows] = rows[slots[rows] < 0], turn
            spare = last_use[owner].argsort(kind="stable")[: len(missing)]  # the rows unused for longest give way
            slots[owner[spare]], slots[missing], owner[spare] = -1, spare, missing
            for left in range(0, n, 2048):  # in tiles that the processor's cache can hold
                cache[spare, left : left + 2048] = kernel(X.take(missing, 0), X[left : left + 2048])
            smo_with_leaps(submatrix(cache, slots[rows], rows), part, aim, effort)
            subtract_rows(r, part.u - u[rows], cache, slots[rows])
        u[rows] = part.u

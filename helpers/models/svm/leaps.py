"""Compiled SMO, with Newton leaps along narrow valleys. They make unscaled breast cancer 1,000 times as fast."""

from types import SimpleNamespace as Effort  # of one solution: its steps, their limit and history, and α's ceiling

import numpy as np
from numba.extending import overload

from helpers.models import Index, Matrix
from helpers.models.compiled import compiled
from helpers.models.newton import empty_factor, newton
from helpers.models.primitives import argmax_where_less
from helpers.models.svm.algorithm import Dual, greatest, intercept, kkt_gap, smo

# Compiling makes 5,000 × 10 (C = 100) 4 times as fast, and this argmax, in compiled code only, is 1.7 of that.
overload(greatest, strict=False)(lambda values, a, b: argmax_where_less.py_func)
compiled_smo, compiled_gap, compiled_intercept = compiled(smo), compiled(kkt_gap), compiled(intercept)


def restricted(dual: Dual, rows: Index) -> Dual:
    """A copy of the problem in these variables, with the others held still."""
    return Dual(dual.u[rows], dual.r[rows], dual.low[rows], dual.high[rows])


def restore_sum(dual: Dual) -> None:
    """Make Σu = 0 after another solver, with the free variables if they can. The caller renews r."""
    u, _, low, high = dual
    if abs(excess := u.sum()) > 1e-13 * np.abs(u).max():
        room, free = u - low if excess > 0 else high - u, (low < u) & (u < high)
        room = room * free if room @ free > abs(excess) else room
        u -= excess * room / room.sum()


def smo_with_leaps(K: Matrix, dual: Dual, tol: float, effort: Effort) -> None:
    """Run SMO. Whenever it has spent what a leap would cost and is not done, move all the free variables at once."""
    batch, spent, leapt = len(K) // 2 + 100, 0, False
    while effort.steps < effort.limit:
        taken = compiled_smo(K, dual, tol, min(batch, effort.limit - effort.steps))
        effort.steps, spent = effort.steps + taken, spent + taken
        if effort.ceiling < np.inf and np.abs(dual.u).max() >= effort.ceiling:
            raise ValueError(
                "The classes are not separable with this kernel, or only by a margin too thin to compute, "
                "so there is no hard margin (C=inf). Use a finite C, scale the features, or try kernel='rbf'."
            )
        if taken < batch and not (leapt and taken):  # in a narrow valley, a small gap can be far from the floor
            return
        free = ((dual.low < dual.u) & (dual.u < dual.high)).nonzero()[0]
        if taken < batch or spent > len(free) ** 3 / (40 * len(K)):
            rows, part, spent, leapt = K[free].astype(np.float64, copy=False), restricted(dual, free), 0, taken == batch
            newton(rows.take(free, 1), *part, True, empty_factor(len(free)))
            change = part.u - dual.u[free]
            fall = change @ rows
            if change @ (dual.r - fall / 2)[free] > 0:  # the gain; rounding can spoil it where K is nearly singular
                dual.u[free], dual.r[:] = part.u, dual.r - fall

"""The dual problem of two classes, and its solution when the kernel matrix is small enough to hold."""

from typing import NamedTuple

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.newton import empty_factor, newton
from helpers.models.svm.smo import extremes, smo


class Dual(NamedTuple):
    """The variables uᵢ = yᵢαᵢ, the residual r = y − Ku, and the box low ≤ u ≤ high."""

    u: Vector
    r: Vector
    low: Vector
    high: Vector

    @classmethod
    def at_zero(cls, y: Vector, C: float) -> "Dual":
        """The starting point, for labels of +1 and −1."""
        high = np.maximum(C * y, 0.0)
        return cls(np.zeros(len(y)), y.copy(), high - C, high)

    def part(self, rows: Index) -> "Dual":
        """A copy of the problem in these variables, with the others held still."""
        return Dual(self.u[rows], self.r[rows], self.low[rows], self.high[rows])

    def free(self) -> np.ndarray:
        """Which variables are strictly inside the box: the points on the margin."""
        return (self.low < self.u) & (self.u < self.high)

    def violation(self) -> float:
        """How far the optimum's condition is from holding: the steepest slope along any pair."""
        _, top, bottom = extremes(*self)
        return max(top - bottom, 0.0)


class Search:
    """What the parts of one solution share: the steps taken and allowed, and the largest α that makes sense."""

    def __init__(self, limit: int, ceiling: float) -> None:
        self.limit, self.ceiling = limit, ceiling
        self.steps = 0
        self.history: list[tuple[int, float]] = []

    def require_separable(self, u: Vector) -> None:
        """With a hard margin, the α of overlapping classes grow without end."""
        if self.ceiling < np.inf and np.abs(u).max() >= self.ceiling:
            raise ValueError(
                "The classes are not separable with this kernel, or only by a margin too thin to compute, "
                "so there is no hard margin (C=inf). Use a finite C, scale the features, or try kernel='rbf'."
            )


def leap(K: Matrix, dual: Dual, free: Index) -> None:
    """Move all the free variables at once, by Newton's step."""
    rows = K[free].astype(np.float64, copy=False)
    part = dual.part(free)
    newton(rows.take(free, 1), *part, True, empty_factor(len(free)))
    change = part.u - dual.u[free]
    fall = change @ rows
    if change @ (dual.r - fall / 2)[free] > 0:  # the gain; rounding can spoil a step where K is nearly singular
        dual.u[free] = part.u
        dual.r[:] -= fall


def solve_block(K: Matrix, dual: Dual, tol: float, search: Search) -> None:
    """Run SMO. Whenever it has spent what a leap would cost and is not done, leap."""
    n, diagonal = len(K), K.diagonal().astype(np.float64)
    batch, spent = n // 2 + 100, 0
    while search.steps < search.limit:
        taken = smo(K, diagonal, *dual, tol, min(batch, search.limit - search.steps))
        search.steps += taken
        search.require_separable(dual.u)
        if taken < batch:
            return
        free = dual.free().nonzero()[0]
        spent += taken
        if spent > len(free) ** 3 / (8 * n):  # the cost of a leap, in SMO steps
            leap(K, dual, free)
            spent = 0

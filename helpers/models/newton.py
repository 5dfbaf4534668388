"""Newton's step on the variables that are not at a bound.

Moving one or two variables at a time soon finds which ones belong at a bound, but crawls along a narrow valley.
The objective of the SVM and of the Lasso is quadratic in the other variables, so one linear solve reaches the
valley's floor. The Cholesky factor of that solve is updated, not rebuilt, as variables come and go.
"""

import math
from typing import NamedTuple

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.primitives import dot, subtract

RIDGE = 1e-13  # share of the diagonal added to it, so that a singular matrix still has a factor


class Factor(NamedTuple):
    """Upper triangular R with RᵀR = H[free][:, free], where free = members[: size[0]]."""

    R: Matrix
    members: Index
    size: Index
    scratch: Matrix


def empty_factor(room: int) -> Factor:
    """The factor of no variables, with room for that many."""
    return Factor(np.empty((room, room)), np.empty(room, np.intp), np.zeros(1, np.intp), np.empty((4, room)))


@compiled
def solve_lower(R: Matrix, b: Vector) -> None:
    """Replace b with the solution of Rᵀx = b."""
    for k in range(len(b)):
        b[k] /= R[k, k]
        subtract(b[k + 1 :], b[k], R[k, k + 1 :])


@compiled
def append(factor: Factor, row: Vector, variable: int, ridge: float) -> None:
    """Give the factor one more variable, whose row of H is `row`."""
    R, size = factor.R, factor.size[0]
    column = factor.scratch[0, :size]
    for k in range(size):
        column[k] = row[factor.members[k]]
    solve_lower(R, column)
    for k in range(size):
        R[k, size] = column[k]
    R[size, size] = math.sqrt(max(row[variable] - dot(column, column), 0.0) + ridge)
    factor.members[size] = variable
    factor.size[0] += 1


@compiled
def remove(factor: Factor, place: int) -> None:
    """Take out the variable at `place`, and rotate its row into the rows below."""
    factor.size[0] -= 1
    R, size, spare = factor.R, factor.size[0], factor.scratch[0]
    for k in range(place + 1):
        source, target = R[k, place + 1 :], R[k, place:] if k < place else spare[place:]
        for t in range(size - place):
            target[t] = source[t]
    for k in range(place, size):
        source, target, rest = R[k + 1, k + 1 :], R[k, k:], spare[k:]
        length = math.sqrt(source[0] * source[0] + rest[0] * rest[0])
        cos, sin = source[0] / length, rest[0] / length
        for t in range(size - k):
            target[t], rest[t] = cos * source[t] + sin * rest[t], cos * rest[t] - sin * source[t]
        factor.members[k] = factor.members[k + 1]


@compiled
def newton_direction(factor: Factor, slope: Vector, keep_sum: bool) -> Vector:
    """Solve H·d = slope on the factor's variables; with `keep_sum`, as nearly as Σd = 0 allows."""
    R, size = factor.R, factor.size[0]
    d, ones = factor.scratch[1, :size], factor.scratch[2, :size]
    level = slope[factor.members[0]] if keep_sum else 0.0  # if Σd = 0, only differences of slope count
    for k in range(size):
        d[k], ones[k] = slope[factor.members[k]] - level, 1.0
    solve_lower(R, d)
    if keep_sum:
        solve_lower(R, ones)
        subtract(d, dot(d, ones) / dot(ones, ones), ones)
    total = 0.0
    for k in range(size - 1, -1, -1):
        d[k] = (d[k] - dot(d[k + 1 :], R[k, k + 1 :])) / R[k, k]
        total += d[k]
    if keep_sum:
        for k in range(size):
            d[k] -= total / size  # what rounding left
    return d


@compiled
def newton(H: Matrix, x: Vector, slope: Vector, low: Vector, high: Vector, keep_sum: bool, factor: Factor) -> None:
    """Minimise ½dᵀHd − slopeᵀd, adding d to the x strictly between their bounds; one that meets a bound stays.

    `slope` is used up. `factor` may come from an earlier call with the same H.
    """
    members, known = factor.members, factor.scratch[3]
    largest = 1e-150
    for j in range(len(x)):
        known[j], largest = 0.0, max(largest, H[j, j])
    for k in range(factor.size[0] - 1, -1, -1):
        j = members[k]
        known[j] = 1.0
        if not low[j] < x[j] < high[j]:
            remove(factor, k)
    for j in range(len(x)):
        if low[j] < x[j] < high[j] and not known[j]:
            # Variables that share a sum share a scale. The others may each have their own units.
            append(factor, H[j], j, RIDGE * (largest if keep_sum else H[j, j]))

    while factor.size[0]:
        d = newton_direction(factor, slope, keep_sum)
        share, blocked = 1.0, -1
        for k in range(len(d)):
            j = members[k]
            room = (high[j] if d[k] > 0 else low[j]) - x[j]
            if abs(room) < share * abs(d[k]):
                share, blocked = abs(room / d[k]), k
        for k in range(len(d)):
            j = members[k]
            x[j] = min(max(x[j] + share * d[k], low[j]), high[j])
            slope[j] *= 1 - share
        if blocked < 0:
            return
        j = members[blocked]
        x[j] = high[j] if d[blocked] > 0 else low[j]
        remove(factor, blocked)

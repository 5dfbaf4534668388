"""Newton's step on the variables that are not at a bound, for the SVM and the Lasso."""

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.primitives import subtract


def empty_factor(room: int) -> tuple[Matrix, Index]:
    """Room for a triangular L with LLᵀ = H[free][:, free], and for `free`. Calls with one H update and reuse it."""
    return np.empty((room, room)), np.full(room, -1)


def _forward(L: Matrix, b: Vector) -> Vector:
    """L⁻¹b, written over b. In compiled code, a slice would cost more than these short loops."""
    for k in range(len(b)):
        known = 0.0
        for t in range(k):
            known += L[k, t] * b[t]
        b[k] = (b[k] - known) / L[k, k]
    return b


def _remove(L: Matrix, free: Index, place: int) -> Index:
    """Take out one variable's row, and rotate pairs of columns until L is triangular again."""
    for k in range(place, len(free) - 1):
        for t in range(k + 2):
            L[k, t] = L[k + 1, t]
    for k in range(place, len(free) - 1):
        length = np.hypot(L[k, k], L[k, k + 1])
        cos, sin = L[k, k] / length, L[k, k + 1] / length
        for t in range(k, len(free) - 1):
            L[t, k], L[t, k + 1] = cos * L[t, k] + sin * L[t, k + 1], cos * L[t, k + 1] - sin * L[t, k]
    return free[free != free[place]]


def _direction(L: Matrix, slope: Vector, keep_sum: bool) -> Vector:
    """Solve LLᵀd = slope; with `keep_sum`, as nearly as Σd = 0 allows, and then only differences of slope count."""
    d = _forward(L, slope - keep_sum * slope[0])
    if keep_sum:
        ones = _forward(L, np.ones(len(d)))
        subtract(d, (d @ ones) / (ones @ ones), ones)
    for k in range(len(d) - 1, -1, -1):
        d[k] = solved = d[k] / L[k, k]
        for t in range(k):
            d[t] -= solved * L[k, t]
    return d - d.mean() if keep_sum else d


@compiled
def newton(H: Matrix, x: Vector, slope: Vector, low: Vector, high: Vector, keep_sum: bool, factor: tuple) -> None:
    """Minimise ½dᵀHd − slopeᵀd, adding d to the x strictly between their bounds; one that meets a bound stays."""
    L, places = factor
    free, wanted = places[places >= 0], (low < x) & (x < high)
    for k in np.flatnonzero(~wanted[free])[::-1]:
        free = _remove(L, free, k)
    wanted[free] = False
    scale = np.append(np.diag(H), 1e-150).max() if keep_sum else 0.0  # variables that share a sum share a scale
    for j in np.flatnonzero(wanted):
        m, row, ridge = len(free), _forward(L, H[j][free]), 1e-13 * max(scale, H[j, j])  # H may be singular
        L[m, :m], L[m, m] = row, np.sqrt(max(H[j, j] - row @ row, 0.0) + ridge)
        free = np.append(free, j)

    left = 1.0  # the share of the slope that the steps so far have left
    while len(free) and left > 0:
        d, share, first = _direction(L, left * slope[free], keep_sum), 1.0, -1
        for k, j in enumerate(free):
            room = abs((high[j] if d[k] > 0 else low[j]) - x[j])
            if room < share * abs(d[k]):
                share, first = room / abs(d[k]), k
        for k, j in enumerate(free):
            x[j] = min(max(x[j] + (np.inf if k == first else share) * d[k], low[j]), high[j])
        left, free = left * (1 - share), free if first < 0 else _remove(L, free, first)
    places[:], places[: len(free)] = -1, free

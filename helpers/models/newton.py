"""Newton's step on the variables that are not at a bound, for the SVM and the Lasso."""

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.primitives import subtract


def empty_factor(room: int) -> tuple[Matrix, Index]:
    """Room for a triangular R with RᵀR = H[free][:, free], and for `free`. Calls with one H update and reuse it."""
    return np.empty((room, room)), np.full(room, -1)


def _forward(R: Matrix, b: Vector) -> Vector:
    """R⁻ᵀb, written over b."""
    for k in range(len(b)):
        b[k] /= R[k, k]
        subtract(b[k + 1 :], b[k], R[k, k + 1 :])
    return b


def _remove(R: Matrix, free: Index, place: int) -> Index:
    """Take out one variable's column, and rotate pairs of rows until R is triangular again."""
    for k in range(len(free)):
        row = R[k, max(place, k - 1) : len(free)]
        for t in range(len(row) - 1):
            row[t] = row[t + 1]
    for k in range(place, len(free) - 1):
        upper, lower = R[k, k : len(free) - 1], R[k + 1, k:]
        length = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for t in range(len(upper)):
            upper[t], lower[t] = cos * upper[t] + sin * lower[t], cos * lower[t] - sin * upper[t]
    return free[free != free[place]]


def _direction(R: Matrix, slope: Vector, keep_sum: bool) -> Vector:
    """Solve RᵀRd = slope; with `keep_sum`, as nearly as Σd = 0 allows, and then only differences of slope count."""
    d = _forward(R, slope - keep_sum * slope[0])
    if keep_sum:
        ones = _forward(R, np.ones(len(d)))
        subtract(d, (d @ ones) / (ones @ ones), ones)
    for k in range(len(d) - 1, -1, -1):
        d[k] = (d[k] - d[k + 1 :] @ R[k, k + 1 : len(d)]) / R[k, k]
    return d - d.mean() if keep_sum else d


@compiled
def newton(H: Matrix, x: Vector, slope: Vector, low: Vector, high: Vector, keep_sum: bool, factor: tuple) -> None:
    """Minimise ½dᵀHd − slopeᵀd, adding d to the x strictly between their bounds; one that meets a bound stays."""
    R, places = factor
    free, wanted = places[places >= 0], (low < x) & (x < high)
    for k in np.flatnonzero(~wanted[free])[::-1]:
        free = _remove(R, free, k)
    wanted[free] = False
    scale = np.append(np.diag(H), 1e-150).max() if keep_sum else 0.0  # variables that share a sum share a scale
    for j in np.flatnonzero(wanted):
        m, column, ridge = len(free), _forward(R, H[j][free]), 1e-13 * max(scale, H[j, j])  # H may be singular
        R[:m, m], R[m, m] = column, np.sqrt(max(H[j, j] - column @ column, 0.0) + ridge)
        free = np.append(free, j)

    left = 1.0  # the share of the slope that the steps so far have left
    while len(free) and left > 0:
        d, share, first = _direction(R, left * slope[free], keep_sum), 1.0, -1
        for k, j in enumerate(free):
            room = abs((high[j] if d[k] > 0 else low[j]) - x[j])
            if room < share * abs(d[k]):
                share, first = room / abs(d[k]), k
        for k, j in enumerate(free):
            x[j] = min(max(x[j] + (np.inf if k == first else share) * d[k], low[j]), high[j])
        left, free = left * (1 - share), free if first < 0 else _remove(R, free, first)
    places[:], places[: len(free)] = -1, free

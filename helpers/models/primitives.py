"""NumPy's primitives as loops, for compiled code to call."""

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled


def subtract(target: Vector, scale: float, source: Vector) -> None:
    """target −= scale · source."""
    for t in range(len(target)):
        target[t] -= scale * source[t]


def _as_ordered_integer(value: float) -> int:
    bits = np.float64(value).view(np.int64)
    return int(bits ^ ((bits >> 63) & (2**63 - 1)))  # the bits of negative floats run backwards


@compiled
def argmax_where_less(values: Vector, a: Vector, b: Vector) -> tuple[int, float]:
    """The place and size of the greatest value where a < b, or −∞. Only integer maxima compile to vector code."""
    top, place = _as_ordered_integer(-np.inf), 0
    for t in range(len(values)):
        value = values[t]
        top = max(top, _as_ordered_integer(value if a[t] < b[t] else -np.inf))
    for t in range(len(values)):
        place = max(place, t if (_as_ordered_integer(values[t]) == top) & (a[t] < b[t]) else 0)
    return place, values[place] if a[place] < b[place] else -np.inf


@compiled
def subtract_rows(target: Vector, scales: Vector, A: Matrix, rows: Index) -> None:
    for a in np.flatnonzero(scales):
        subtract(target, scales[a], A[rows[a]])

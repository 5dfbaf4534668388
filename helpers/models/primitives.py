"""Compiled forms of what NumPy does with a temporary array, or a call to BLAS."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled


@compiled
def dot(a: Vector, b: Vector) -> float:
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled
def subtract(target: Vector, scale: float, source: Vector) -> None:
    """target −= scale · source."""
    for t in range(len(target)):
        target[t] -= scale * source[t]


def definite_inverse(A: Matrix) -> Matrix:
    """By Cholesky, overwriting A; or of a stack of 1 × 1s. With NumPy's, `ResponseGP` takes 2.5 times as long."""
    if A.shape[-1] == 1:
        return 1 / A
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (A,))
    factor, failed = factorise(A.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("A covariance matrix is not positive definite.")
    lower = invert(factor, lower=True, overwrite_c=True)[0]
    np.fill_diagonal(inverse := lower + lower.T, lower.diagonal())
    return inverse


@compiled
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
def submatrix(A: Matrix, rows: Index, columns: Index) -> Matrix:
    """A[rows][:, columns] in double precision, without copying whole rows."""
    block = np.empty((len(rows), len(columns)))
    for a in range(len(rows)):
        row = A[rows[a]]
        for b in range(len(columns)):
            block[a, b] = row[np.uintp(columns[b])]  # unsigned, to skip the test for a negative index
    return block

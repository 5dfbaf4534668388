"""Compiled forms of what NumPy does with a temporary array, or a call to BLAS."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from helpers.models import Matrix, Vector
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

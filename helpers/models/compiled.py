"""How the solvers' loops are compiled, and the two loops that they all use."""

from typing import TypeAlias

import numba
import numpy as np

Vector: TypeAlias = np.ndarray
Matrix: TypeAlias = np.ndarray
Indices: TypeAlias = np.ndarray

# Sums may be reordered, which lets the processor do several terms at once. Infinities keep their meaning.
compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@compiled
def dot(a: Vector, b: Vector) -> float:
    """a · b, without the cost of a call to BLAS."""
    total = 0.0
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@compiled
def subtract(target: Vector, scale: float, source: Vector) -> None:
    """target −= scale · source, without a temporary array."""
    for t in range(len(target)):
        target[t] -= scale * source[t]

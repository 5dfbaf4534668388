"""Compiled forms of what NumPy does with a temporary array, or a call to BLAS."""

from helpers.models import Vector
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

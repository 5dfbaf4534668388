"""Expectation propagation for P(correct) = c + (1 − c)·Φ(f), where f is a sum of Gaussian terms.

A *cavity* is the belief about f from every answer but one. A *site* is the Gaussian observation that stands in for
that one answer; it has precision τ and precision-times-mean ν.
"""

import numpy as np
from scipy.linalg import LinAlgError
from scipy.linalg.lapack import get_lapack_funcs
from scipy.special import ndtr

from helpers.models import Matrix, Vector
from helpers.models.compiled import compiled

LEAST_CURVATURE = 2e-3  # a lucky guess can have negative curvature, which no Gaussian observation has


def probability(mean: Vector, variance: Vector, c: float) -> Vector:
    """P(correct), averaged over f ~ N(mean, variance)."""
    return c + (1 - c) * ndtr(mean / np.sqrt(1 + variance))


def surprise(y: Vector, mean: Vector, variance: Vector, c: float) -> tuple[Vector, Vector, Vector]:
    """Z, the cavity's probability for what happened; then g = ∂ log Z and h = −∂² log Z in the cavity's mean."""
    spread = np.sqrt(1 + variance)
    z = np.clip(mean / spread, -7, 7)
    Z = np.where(y == 1, c + (1 - c) * ndtr(z), (1 - c) * ndtr(-z))
    g = (2 * y - 1) * (1 - c) * np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * spread * Z)
    return Z, g, g * (g + z / spread)


def site(g: Vector, h: Vector, mean: Vector, variance: Vector) -> tuple[Vector, Vector]:
    """The (τ, ν) that moves a cavity's mean and variance exactly as the answer would."""
    h = np.clip(h, LEAST_CURVATURE / (1 + variance), 0.95 / variance)
    return h / (1 - h * variance), (g + h * mean) / (1 - h * variance)


def condition(K: Matrix, tau: Vector, nu: Vector) -> tuple[Matrix, Vector]:
    """Gaussian-process regression on the sites: W = (K + diag(1/τ))⁻¹ and α = W·(ν/τ). Overwrites K."""
    K.flat[:: len(K) + 1] += 1 / tau
    W = definite_inverse(K)
    return W, W @ (nu / tau).astype(W.dtype)


def leave_out(W_diagonal: Vector, alpha: Vector, tau: Vector, nu: Vector) -> tuple[Vector, Vector]:
    """The mean and variance at each site, from all the other sites."""
    return nu / tau - alpha / W_diagonal, np.maximum(1 / W_diagonal - 1 / tau, 1e-5)


def guessing_step(y: Vector, Z: Vector, c: float) -> float:
    """A Newton step on c for the leave-one-out likelihood, under an exponential prior with mean 1/20."""
    slope = np.where(y == 1, (1 - Z) / Z, -1) / (1 - c)  # ∂ log Z / ∂c
    return float(np.clip(c + np.clip((slope.sum() - 20) / (slope @ slope + 100), -0.1, 0.1), 0.005, 0.5))


def definite_inverse(matrix: Matrix) -> Matrix:
    """By Cholesky, in place: under half the work of a general inverse."""
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (matrix,))
    factor, failed = factorise(matrix.T, lower=True, overwrite_a=True, clean=False)
    if failed:
        raise LinAlgError("A covariance matrix of the Gaussian process is not positive definite.")
    return _mirrored(invert(factor, lower=True, overwrite_c=True)[0].T)


@compiled
def _mirrored(upper: Matrix) -> Matrix:
    for first in range(0, len(upper), 16):  # in strips, to stay in the cache
        for row in range(first, len(upper)):
            for column in range(first, min(first + 16, row)):
                upper[row, column] = upper[column, row]
    return upper

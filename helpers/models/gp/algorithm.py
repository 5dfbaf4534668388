"""Expectation propagation for P(correct) = c + (1 − c)·Φ(f), f = (1 + δ)·u − b."""

from collections.abc import Callable, Iterator
from math import erfc

import numpy as np
from numpy import ndarray as Index, ndarray as Matrix, ndarray as Vector

Phi = np.vectorize(lambda z: erfc(-z / 2**0.5) / 2)


def closeness(e: Matrix, s: float) -> Matrix:
    """The kernel Kₛ between unit vectors, a row each."""
    return np.exp(s * (e @ e.T - 1))


def weigh(v: Vector, kernels: Matrix) -> Matrix:
    return np.einsum("...s,s...ab->...ab", v.astype(kernels.dtype), kernels)  # Σ vₛKₛ


def matvec(A: Matrix, x: Vector) -> Vector:
    return (A @ x[..., None].astype(A.dtype))[..., 0]  # Ax, for each of a stack too


def condition(K: Matrix, tau: Vector, nu: Vector, inv: Callable) -> tuple:
    """W = (K + diag(1/τ))⁻¹, and α = Wt for the measurements t = ν/τ."""
    noisy, n = K.copy(), np.arange(K.shape[-1])
    noisy[..., n, n] += 1 / tau
    W = inv(noisy)
    return W, matvec(W, nu / tau)


def leave_out(W: Matrix, alpha: Vector, tau: Vector, nu: Vector) -> tuple:
    """The belief at each measured point, from the other measurements."""
    w = W.diagonal(axis1=-2, axis2=-1)
    return nu / tau - alpha / w, np.maximum(1 / w - 1 / tau, 1e-5)


def surprise(y: Vector, m: Vector, v: Vector, c: float, Phi: Callable = Phi) -> tuple:
    """Z, the probability of the mark y; g = ∂ log Z/∂m; and h = −∂g/∂m."""
    sign, r = 2 * y - 1, np.sqrt(1 + v)
    z = np.clip(m / r, -7, 7)
    Z = c * y + (1 - c) * Phi(sign * z)
    g = sign * (1 - c) * np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * r * Z)
    return Z, g, g * (g + z / r)


def site(g: Vector, h: Vector, m: Vector, v: Vector) -> Matrix:
    """The measurement (τ, ν) that moves the cavity (m, v) as the mark would."""
    h = np.clip(h, 0.002 / (1 + v), 0.95 / v)  # so that 0 < τ < ∞
    return np.array([h, g + h * m]) / (1 - h * v)


def combine(u: tuple, b: tuple, delta: tuple = (0, 0)) -> tuple[Vector, Vector]:
    """The belief about f, from independent beliefs about its terms."""
    a = 1 + delta[0]
    return a * u[0] - b[0], a**2 * u[1] + delta[1] * (u[0] ** 2 + u[1]) + b[1]


def blame(g: Vector, h: Vector, u: tuple, b: tuple, delta: tuple = (0, 0)) -> list:
    """The chain rule: g and h in the mean of u, then of b, then of δ."""
    a = 1 + delta[0]
    in_delta = g * u[0] + (g**2 - h) * a * u[1], h * u[0] ** 2
    return [(g * a, h * a**2), (-g, h), in_delta]


def evidence_slope(kernels: Matrix, W: Matrix, alpha: Vector) -> tuple:
    """The log evidence's slope in each kernel's weight, and about its curvature."""
    q = matvec(kernels, alpha)
    slope = np.vecdot(q, alpha) - np.einsum("s...ab,...ab->s...", kernels, W)
    return slope.T / 2, np.einsum("s...a,r...a->...sr", q, matvec(W, q)) / 2


def unique_cells(owner: Index, point: Index) -> tuple:
    """The different (owner, point) cells in order, and which one each answer is in."""
    key = owner.astype(int) * (point.max() + 2) + point
    _, first, cell = np.unique(key, return_index=True, return_inverse=True)
    return owner[first].astype(int), point[first], cell


class Term:
    """Owners 0, 1, 2… each have a function ~ GP(0, Σ vₛKₛ), read at their points."""

    inv: Callable = staticmethod(np.linalg.inv)

    def __init__(self, owner: Index, point: Index, kernels: Matrix, v: list) -> None:
        self.owner, self.point, self.cell = unique_cells(owner, point)
        self.kernels, self.v = kernels, np.tile(v, (owner.max() + 2, 1))
        self.slope, self.curvature = 0 * self.v, np.zeros((*self.v.shape, len(v)))
        self.sites = np.zeros((2, len(owner)))  # τ and ν, for each answer
        self.pooled = np.zeros((2, len(self.owner)))  # their sums, for each cell
        self.cavity = np.zeros(len(owner)), np.full(len(owner), sum(v))

    def groups(self, owner: Index) -> list:
        """Each owner, with their stretch of the term's cells and of these cells."""
        if self.kernels.shape[1] == 1:  # owner i has only cell i: take all at once
            seen = np.flatnonzero(owner >= 0)
            return [(owner[seen], owner[seen, None], seen[:, None])]
        i = np.intersect1d(self.owner, owner)
        spans = (map(slice, *o.searchsorted([i, i + 1])) for o in (self.owner, owner))
        return list(zip(i, *spans, strict=True))

    def between(self, rows: Index, columns: Index) -> Matrix:
        """Each Kₛ between two sets of points. A new point, −1, shares only K₀."""
        pairs = rows[..., None] * self.kernels.shape[2] + columns[..., None, :]
        blocks = self.kernels.reshape(len(self.kernels), -1).take(pairs, axis=1)
        blocks[1:, rows < 0] = 0
        return blocks


def cavities(term: Term) -> tuple:
    """Each answer's belief about its cell, from the prior and every other answer."""
    term.pooled[:] = tau, nu = [np.bincount(term.cell, x) for x in term.sites]
    m, v = np.empty((2, len(tau)))
    for i, own, _ in term.groups(term.owner):
        kernels = term.between(term.point[own], term.point[own])
        W, alpha = condition(weigh(term.v[i], kernels), tau[own], nu[own], term.inv)
        m[own], v[own] = leave_out(W, alpha, tau[own], nu[own])
        term.slope[i], term.curvature[i] = evidence_slope(kernels, W, alpha)
    tau, nu = np.take([1 / v + tau, m / v + nu], term.cell, axis=1) - term.sites
    return nu / tau, 1 / tau


def propagate(
    terms: list, tilt: Callable, held: tuple = (), tol: float = 3e-4, cap: int = 40
) -> Iterator:
    """Update each term in turn. After each sweep, yield Z and whether it is the end."""
    losses, settled = list[float](), False
    while not settled and len(losses) < cap:
        for n, term in enumerate(terms):
            beliefs = [*(each.cavity for each in terms), *held]
            Z, g, h = tilt(*combine(*beliefs))
            proposed = site(*blame(g, h, *beliefs)[n], *term.cavity)
            term.sites += (0.75 if losses else 1) * (proposed - term.sites)
            term.cavity = cavities(term)
        losses.append(-np.log(Z).mean())
        settled = len(losses) > 3 and np.ptp(losses[-3:]) < 2 * max(tol, 0.02 / len(Z))
        yield Z, settled


def belief_at(term: Term, owner: Index, point: Index) -> tuple:
    """The posterior of each owner's function at each point. Owner −1 gets the prior."""
    owner, point, cell = unique_cells(owner, point)
    m, v = np.zeros(len(owner)), term.v[owner].sum(axis=1)
    for i, own, new in term.groups(owner):
        K = weigh(term.v[i], term.between(term.point[own], term.point[own]))
        k = weigh(term.v[i], term.between(point[new], term.point[own]))
        W, alpha = condition(K, term.pooled[0, own], term.pooled[1, own], term.inv)
        m[new], v[new] = matvec(k, alpha), v[new] - np.vecdot(k @ W, k)
    return m[cell], np.maximum(v[cell], 0)

"""The dual, handed to a general solver of quadratic programs."""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.svm.dual import Dual


def solve_qp(K: Matrix, y: Vector, C: float, limit: int = 100) -> tuple[Vector, float, int]:
    """Minimise ½αᵀPα + qᵀα subject to Gα ≤ h and Aα = 0, with CVXOPT. Returns α, b and the iterations taken."""
    from cvxopt import matrix, solvers, sparse

    n = len(y)
    P, q = np.outer(y, y) * K, -np.ones(n)
    G, h = -np.eye(n), np.zeros(n)  # −α ≤ 0
    if np.isfinite(C):
        G, h = np.vstack([G, np.eye(n)]), np.concatenate([h, np.full(n, C)])  # α ≤ C
    A = y[None, :]  # Σ yᵢαᵢ = 0
    options = {"show_progress": False, "maxiters": limit, "abstol": 0.0, "reltol": 1e-10}
    solution = solvers.qp(matrix(P), matrix(q), sparse(matrix(G)), matrix(h), matrix(A), matrix(0.0), options=options)
    return np.ravel(solution["x"]), solution["y"][0], solution["iterations"]  # b is the multiplier of Aα = 0


def settle(K: Matrix, y: Vector, alpha: Vector, b: float, dual: Dual) -> None:
    """Put CVXOPT's answer in `dual`. It comes from inside the box, so an α that belongs on a wall is put there."""
    _, _, low, high = dual
    u = np.clip(y * alpha, low, high)
    wish = u + (y - K @ u - b) / max(K.diagonal().max(), 1e-100)  # a short step uphill
    dual.u[:] = np.where(wish <= low, low, np.where(wish >= high, high, u))
    excess = dual.u.sum()
    room = dual.u - low if excess > 0 else high - dual.u
    if abs(excess) > 1e-13 * np.abs(u).max():  # restore Σu = 0, with the free variables if they can
        room = room * dual.free() if room @ dual.free() > abs(excess) else room
        dual.u[:] -= excess * room / room.sum()
    dual.r[:] = y - K @ dual.u

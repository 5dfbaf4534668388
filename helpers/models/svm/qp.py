"""The dual, handed to a general solver of quadratic programs."""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.svm.algorithm import Dual
from helpers.models.svm.leaps import restore_sum


def solve_qp(K: Matrix, y: Vector, C: float, limit: int = 100) -> tuple:
    """Minimise ½αᵀPα + qᵀα with Gα ≤ h and Aα = 0. Returns α, b and the iterations."""
    from cvxopt import matrix, solvers, sparse

    n, walls = len(y), 2 if np.isfinite(C) else 1
    P, q, A = matrix(np.outer(y, y) * K), matrix(-np.ones(n)), matrix(y[None, :])
    G = sparse(matrix(np.vstack([-np.eye(n), np.eye(n)][:walls])))  # −α ≤ 0, α ≤ C
    h = matrix(np.repeat([0.0, C][:walls], n))
    options = {"show_progress": False, "maxiters": limit, "abstol": 0, "reltol": 1e-10}
    found = solvers.qp(P, q, G, h, A, matrix(0.0), options=options)
    return np.ravel(found["x"]), found["y"][0], found["iterations"]  # its y is our b


def settle_with_qp(K: Matrix, y: Vector, C: float, dual: Dual, limit: int) -> int:
    """Put CVXOPT's answer in `dual`. It comes from inside the box, so an α that belongs on a wall is put there."""
    try:
        alpha, b, iterations = solve_qp(K, y, C, limit)
    except (ValueError, ArithmeticError) as error:
        cause = "Scale the features." if np.isfinite(C) else "The classes are probably not separable."
        raise ValueError(f"CVXOPT broke down ({error}). {cause} Or try solver='smo'.") from None
    u, r, low, high = dual
    inside = np.clip(y * alpha, low, high)
    wish = inside + (y - K @ inside - b) / max(K.diagonal().max(), 1e-100)  # a short step uphill
    u[:] = np.where(wish <= low, low, np.where(wish >= high, high, inside))
    restore_sum(dual)
    r[:] = y - K @ u
    return iterations

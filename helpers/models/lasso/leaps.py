"""Between sweeps, a Newton step on the non-zero weights. Without it, Boston's degree-2 path is over 50× slower."""

import numpy as np
from numba.extending import overload

from helpers.models import Vector
from helpers.models.compiled import compiled
from helpers.models.lasso.algorithm import descend, update_g, warm_path
from helpers.models.newton import newton
from helpers.models.primitives import subtract, subtract_rows

overload(update_g, strict=False)(lambda g, delta, row: subtract)  # compiled, it then makes no temporary array


def _descend_with_leaps(problem: tuple, w: Vector, g: Vector, alpha: float, tol: float, limit: int) -> tuple:
    """`descend`, with a leap whenever the sweeps have cost as much as one. A warm start counts as ten sweeps."""
    G, c, yy, factor = problem
    if not w.any() and (np.abs(g) <= alpha * (1 + 1e-11)).all():  # right but for rounding: keep the zeros exact
        return [0.0], tol * yy
    gaps, allowed, last_leap = [0.0] * 0, 0.0, -10 if w.any() else 0
    while not gaps or (gaps[-1] > allowed and len(gaps) < limit):
        active, spent = np.count_nonzero(w), len(gaps) - last_leap
        due = active * (abs(active - (factor[1] >= 0).sum()) + 6) // (4 * len(w) + 60) - spent  # in so many sweeps
        if active and due <= 0:
            before, last_leap = w.copy(), len(gaps)
            newton(G, w, g - alpha * np.sign(w), np.where(w < 0, -np.inf, 0), np.where(w > 0, np.inf, 0), False, factor)
            subtract_rows(g, w - before, G, np.arange(len(w)))
        more, allowed = descend((G, c, yy), w, g, alpha, tol, min(due, limit - len(gaps)))
        gaps += more
    return gaps, allowed


@compiled
def leaping_path(problem: tuple, w: Vector, g: Vector, alphas: Vector, stop: tuple) -> tuple:
    return warm_path(_descend_with_leaps, problem, w, g, alphas, stop)

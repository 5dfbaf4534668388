"""Two warm starts for one α on a tall table. Each gives what `warm_path` gives, or None if it is no help.

Without gradient steps, a dense fit of 5,000 × 1,000 is twice as slow; without the rough G, 8,000 × 120 is 1.5 times.
"""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.lasso.algorithm import allowed_gap, duality_gap
from helpers.models.lasso.leaps import leaping_path
from helpers.models.newton import empty_factor


def _in_double_precision(X: Matrix, mean: Vector, y: Vector, w: Vector, alpha: float) -> tuple[Vector, float]:
    """g and the duality gap, from X itself. Single precision only steers."""
    residual = y - X @ w + mean @ w
    g = (residual @ X - residual.sum() * mean) / len(y)
    return g, duality_gap(w, g, residual @ residual / len(y), alpha)


def by_gradient_steps(X: Matrix, mean: Vector, y: Vector, c: Vector, alpha: float, stop: tuple) -> tuple | None:
    """Move all weights at once, as if G were its diagonal, scaled to be right along the last step."""
    (n, p), (tol, limit), yy = X.shape, stop, y @ y / len(y)
    if p < 400 or np.mean(np.abs(c) > alpha) < 0.85:  # all of G, or a working set, costs less
        return None
    rows, most = X[:: n // 100 + 1], (1 - (p / n) ** 0.5) * p / 100  # the most correlation at which G costs more
    squares = np.square(rows - mean).mean(axis=0)
    if np.mean(((rows - mean) @ c) ** 2) > most * (squares @ c**2) or mean @ mean > 30 * squares.sum():
        return None
    single, w, g, curvature, gaps = X.astype(np.float32), np.zeros(p), c, 1.0, list[float]()
    diagonal = np.fmax(np.einsum("ij,ij->j", single, single) / n - mean**2, 1e-30)
    while len(gaps) < min(20 + p / 8, limit) and curvature > 0:
        rho = g + curvature * diagonal * w
        d = (rho - rho.clip(-alpha, alpha)) / (curvature * diagonal) - w
        A = single if gaps else X  # the first step is the longest, and its rounding would stay in g
        change = A @ d.astype(A.dtype) - A.dtype.type(mean @ d)
        w, g, curvature = w + d, g - change @ A / n, change @ change / n / (diagonal @ d**2)
        gaps.append(duality_gap(w, g, mse := yy - w @ c - w @ g, alpha))
        if gaps[-1] <= (allowed := allowed_gap(w, mse, yy, alpha, tol)) * 0.7:
            g, gaps[-1] = _in_double_precision(X, mean, y, w, alpha)
            if gaps[-1] <= allowed:
                return w[None], [(gaps, allowed)]
    return None


def by_rough_gram(X: Matrix, mean: Vector, y: Vector, c: Vector, alpha: float, stop: tuple) -> tuple | None:
    """Descend on a G that is right to six digits, with the c that makes g right at the start."""
    (n, p), (tol, limit) = X.shape, stop
    if p < 60 or n < 3 * p or n * p**2 < 2e7:  # the copy would cost more than it saves
        return None
    single, w, g, factor, history = X.astype(np.float32), np.zeros(p), c.copy(), empty_factor(p), list[float]()
    G = (single.T @ single).astype(float) / n - mean[:, None] * mean
    for _ in range(3):
        problem, left = (G, g + G @ w, y @ y / n, factor), min(limit, 300) - len(history)
        ((gaps, half),) = leaping_path(problem, w, g, np.array([alpha]), (tol / 2, left))[1]
        g, gaps[-1] = _in_double_precision(X, mean, y, w, alpha)
        if len(history := history + gaps) <= limit and gaps[-1] <= 2 * half:
            return w[None], [(history, 2 * half)]
    return None

"""Warm starts for the linear kernel, where w = Xᵀu stands in for K. On 30,000 × 30, a fit is 40 times as fast."""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.primitives import subtract
from helpers.models.svm.algorithm import Dual
from helpers.models.svm.leaps import restore_sum


@compiled
def _step_length(slack: Vector, fall: Vector, slope: float, bend: float) -> float:
    """The t at which slope + t·bend = Σ fall·clip(slack − t·fall, 0, 1), by Newton's method from the full step."""
    t, short, long = 1.0, 0.0, np.inf
    for _ in range(30):
        first, second = slope + t * bend, bend
        for i in range(len(slack)):
            left = slack[i] - t * fall[i]
            first, second = first - fall[i] * min(max(left, 0.0), 1.0), second + fall[i] ** 2 * (0 < left < 1)
        if abs(first) <= 1e-3 * t * second:
            break
        short, long = (short, t) if first > 0 else (t, long)
        t = t - first / second if short < t - first / second < long else (short + long) / 2
    return t


def _rounded_hinge(X: Matrix, y: Vector, C: float) -> Vector:
    """u, by Newton's method on (w, b), with the hinge's corner rounded over a width δ. Slack is in units of δ."""
    A, size, delta = np.column_stack([X, np.ones(len(X))]), X.shape[1] + 1, 2.0
    w, slack, inside = np.zeros(size), np.full(len(A), 1 / delta), np.arange(len(A))
    penalty = np.append(np.ones(size - 1), 1e-9) / C  # next to none on b
    for _ in range(200):
        corner, pull = A.take(inside, 0), (slack > 0) * 1.0
        pull[inside] = slack[inside]  # unclipped, so that these rows stay in the corner as δ shrinks
        H = (corner.T @ corner / delta + np.diag(penalty)) * (1 + 1e-12 * np.eye(size))  # columns may repeat
        step = np.linalg.solve(H, y * pull @ A - penalty * w)
        fall = y * (A @ (step / delta))
        t = _step_length(slack, fall, penalty * step @ w / delta, penalty * step @ step / delta)
        w, slack = w + t * step, slack - t * fall
        inside, moved = ((slack > 0) & (slack < 1)).nonzero()[0], np.abs(fall).max()
        if moved < 1 and delta > 1e-4 and len(inside) > 2 * size + 20:
            delta, slack = delta / 5, slack * 5
        elif moved < 1e-3:
            break
    return C * y * slack.clip(0, 1)


@compiled
def _one_at_a_time(X: Matrix, y: Vector, squares: Vector, dual: Dual, tol: float) -> Vector:
    """u, by coordinate ascent, as in LIBLINEAR. Σu = 0 becomes a penalty, whose multiplier is b."""
    u, w, rows, price = np.zeros(len(X)), np.zeros(X.shape[1]), np.arange(len(X)), squares.mean() / 50 + 1e-100
    b, total, aim, worst, visits = 0.0, 0.0, np.inf, np.inf, 0
    while aim > tol / 10 and visits < 500 * len(X):
        rows = rows[np.arange(len(rows)) * 1_000_000_007 % len(rows)]  # a prime stride shuffles them
        keep, near, worst = np.ones(len(rows), np.bool_), worst / 2, 0.0
        for k, i in enumerate(rows):
            slope = y[i] - b - price * total
            for column in range(len(w)):
                slope -= X[i, column] * w[column]
            new = min(max(u[i] + slope / (squares[i] + price), dual.low[i]), dual.high[i])
            keep[k] = new != u[i] or abs(slope) < near  # a row that is pressed against its wall sits out
            if new != u[i]:
                subtract(w, u[i] - new, X[i])
                u[i], total, worst = new, total + new - u[i], max(worst, abs(slope))
        b, visits, aim = b + price * total, visits + len(rows), worst / 10 if len(rows) == len(X) else aim
        rows = rows[keep] if worst > max(aim, tol) else np.arange(len(X))
    return u


def start_warm(X: Matrix, dual: Dual, tol: float) -> None:
    """Newton's steps cost the width squared. Sweeps are cheap, but they need to be many unless C·‖x‖² is small."""
    y, C, squares = np.sign(dual.low + dual.high), dual.high.max(), np.vecdot(X, X)
    n = len(X)
    widest = min(n / 30, 500) if C * squares.mean() < 100 else min(n / 2, max(600, n / 5), 1500)
    sweep = X.shape[1] > max(60, widest) or C * squares.sum() < 200
    dual.u[:] = _one_at_a_time(X.astype(np.float32), y, squares, dual, tol / 4) if sweep else _rounded_hinge(X, y, C)
    restore_sum(dual)
    dual.r[:] = y - X @ (dual.u @ X)

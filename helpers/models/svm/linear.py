"""A warm start for the linear kernel, from the primal problem. On 30,000 × 30, a fit is 50 times as fast."""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.compiled import compiled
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


def start_from_primal(X: Matrix, dual: Dual) -> None:
    """Newton's method on (w, b), with the hinge's corner rounded over a shrinking width δ. Slack is in units of δ."""
    y, C = np.sign(dual.low + dual.high), dual.high.max()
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
    dual.u[:] = C * y * slack.clip(0, 1)
    restore_sum(dual)
    dual.r[:] = y - X @ (dual.u @ X)

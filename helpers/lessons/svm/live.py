"""What Run does in the live book. `page` holds the lesson's functions, as the reader has edited them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.display.sketch import LiveResult, Trace, sketch


def svm_sample() -> dict[str, Any]:
    from helpers.lessons.svm.data import LessonTables

    plane, labels = LessonTables("", "", 0).plane()
    return {"X": plane.to_numpy(), "y": np.where(labels == max(labels), 1.0, -1.0), "names": list(plane)}


def svm_live(page: Any, X: np.ndarray, y: np.ndarray, names: np.ndarray) -> LiveResult:
    def machine(kernel: Callable, X: np.ndarray, y: np.ndarray, C: float) -> tuple:
        dual = page.at_zero(y, C)
        steps = page.smo(kernel(X, X), dual, limit=2000)
        return dual, page.decide(kernel(X, X), dual.u, page.intercept(dual)), steps

    dual, f, _ = machine(page.linear_kernel, np.array([[0.0, 0], [2, 0], [3, 2]]), np.array([-1, 1, 1]), np.inf)
    by_hand = {"u at the three points": ([-0.5, 0.5, 0], dual.u), "f at the three points": ([-1, 1, 2], f)}

    _, rbf, _ = machine(lambda X, Z: page.rbf_kernel(X, Z, 2.0), X, y, 1.5)
    _, poly, _ = machine(lambda X, Z: page.poly_kernel(X, Z, 0.1, 2, 1.0), X, y, 1.5)
    dual, f, steps = machine(page.linear_kernel, X, y, 1.5)
    w, b, ends = dual.u @ X, page.intercept(dual), np.array([X[:, 0].min() - 1, X[:, 0].max() + 1])
    with np.errstate(all="ignore"):  # an edit may leave w at 0
        width, (low, middle, high) = 2 / np.linalg.norm(w), [(at - b - w[0] * ends) / w[1] for at in (-1, 0, 1)]
    return LiveResult(
        by_hand,
        f"A soft margin, C = 1.5, between {len(y)} irises of two species. SMO may take 2,000 steps.",
        {
            "Steps of SMO": steps,
            "Support vectors": np.count_nonzero(dual.u),
            "Street's width": width,
            "−1 missed": np.sum(~(f < 0) & (y < 0)),
            "+1 missed": np.sum(~(f > 0) & (y > 0)),
            "Mean slack, polynomial kernel": np.maximum(0, 1 - y * poly).mean(),
            "Mean slack, RBF kernel": np.maximum(0, 1 - y * rbf).mean(),
        },
        sketch(
            "The two classes of iris, with the linear machine's boundary and its margins",
            names[0],
            names[1],
            Trace("−1", X[y < 0, 0], X[y < 0, 1], 1, "rings"),
            Trace("+1", X[y > 0, 0], X[y > 0, 1], 0, "dots"),
            Trace("boundary", ends, middle, 2),
            Trace("margins", ends, low, 2, "dashes"),
            Trace("", ends, high, 2, "dashes"),
        ),
    )

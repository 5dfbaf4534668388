"""`Lasso` and `lasso_path` against scikit-learn, celer and skglm, all to the same duality gap."""

from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

import celer
import numpy as np
import skglm
from scipy.signal import lfilter
from sklearn import linear_model
from sklearn.preprocessing import PolynomialFeatures, scale

from benchmarks.case import Case
from helpers.data.tables import load_boston
from helpers.models.compiled import compiled
from helpers.models.lasso import Lasso, lasso_path, working_set
from helpers.models.lasso.algorithm import descend, warm_path

TOL = 1e-6  # the duality gap, as a share of y's mean square
PATIENCE = 1_000_000  # iterations: nobody stops before the gap is closed


def generated(rows: int, columns: int, correlation: float = 0.0, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Columns that each correlate with the one before; up to 50 planted weights; signal three times the noise."""
    random = np.random.default_rng(seed)
    X = lfilter([1], [1, -correlation], random.normal(size=(rows, columns)), axis=1)
    planted = random.choice(columns, min(50, columns // 5), replace=False)
    signal = X[:, planted] @ random.normal(size=len(planted))
    return X, signal + random.normal(scale=signal.std() / 3, size=rows)


def problems() -> Iterator[tuple[str, np.ndarray, np.ndarray, float]]:
    """Name, X, y, and the path's last α as a share of its first."""
    boston = load_boston()
    homes, price = scale(boston.X.to_numpy()), boston.y.to_numpy()
    yield "small: Boston", homes, price, 1e-3
    yield "tall", *generated(20000, 300), 1e-3
    yield "wide", *generated(500, 5000), 1e-2
    yield "correlated: Boston, degree 2", PolynomialFeatures(include_bias=False).fit_transform(homes), price, 1e-3
    yield "correlated", *generated(1000, 2000, correlation=0.9), 1e-2
    yield "tall, not tuned on", *generated(8000, 120, correlation=0.5, seed=1), 1e-3
    yield "wide, not tuned on", *generated(200, 10000, correlation=0.6, seed=1), 3e-2


def worst_gap(X: np.ndarray, y: np.ndarray, alphas: np.ndarray, weights: np.ndarray) -> float:
    """The largest duality gap along a path, from its weights alone, on the scale of `TOL`."""
    weights = weights.reshape(X.shape[1], -1)
    residuals = y[:, None] - X @ weights
    primal = np.mean(residuals**2, axis=0) / 2 + alphas * np.abs(weights).sum(axis=0)
    feasible = residuals * np.minimum(1, alphas * len(y) / np.abs(X.T @ residuals).max(axis=0))
    dual = np.mean(y[:, None] * feasible - feasible**2 / 2, axis=0)
    return float(max((primal - dual).max(), 0) / np.mean(y**2))


def calibrated(run: Callable[[float], np.ndarray], gap: Callable[[np.ndarray], float], alpha: float) -> Callable:
    """skglm stops on another measure than the gap, so it gets the loosest setting that reaches `TOL`."""
    ladder = alpha * 1e-3 / 3.0 ** np.arange(10)
    return partial(run, next((tol for tol in ladder if gap(run(tol)) <= TOL), ladder[-1]))


def one_fit(X: np.ndarray, y: np.ndarray, alpha: float, gap: Callable) -> dict[str, Callable]:
    """Each contender's estimator, intercept included."""
    runs = {
        "ours": lambda: Lasso(alpha, tol=TOL).fit(X, y).coef_,
        "scikit-learn": lambda: linear_model.Lasso(alpha, tol=TOL, max_iter=PATIENCE).fit(X, y).coef_,
        "celer": lambda: celer.Lasso(alpha, tol=TOL, max_epochs=PATIENCE).fit(X, y).coef_,
        "skglm": calibrated(lambda tol: skglm.Lasso(alpha, tol=tol).fit(X, y).coef_, gap, alpha),
    }
    if len(X) > X.shape[1]:
        with_gram = partial(linear_model.Lasso, alpha, tol=TOL, max_iter=PATIENCE, precompute=True)
        runs["scikit-learn, precompute"] = lambda: with_gram().fit(X, y).coef_
    return runs


def whole_path(X: np.ndarray, y: np.ndarray, alphas: np.ndarray, gap: Callable) -> dict[str, Callable]:
    """Each contender's path function, on centred data and without an intercept."""
    return {
        "ours": lambda: lasso_path(X, y, alphas=alphas, tol=TOL)[1],
        "scikit-learn": lambda: linear_model.lasso_path(X, y, alphas=alphas, tol=TOL, max_iter=PATIENCE)[1],
        "celer": lambda: celer.celer_path(X, y, "lasso", alphas=alphas, tol=TOL, prune=True, max_iter=100)[1],
        "skglm": calibrated(
            lambda tol: skglm.Lasso(tol=tol, fit_intercept=False).path(X, y, alphas)[1], gap, alphas[-1]
        ),
    }


def cases() -> Iterator[Case]:
    """One fit two thirds of the way down the path, and the path of 100 values. X is in NumPy's usual row order."""
    for name, features, target, depth in problems():
        X, y = np.ascontiguousarray(scale(features)), target - target.mean()
        alphas = np.abs(y @ X).max() / len(y) * np.geomspace(1, depth, 100)
        shape = f"{name}, {len(X):,} × {X.shape[1]:,}"
        gap = partial(worst_gap, X, y, alphas[66])
        yield Case("Lasso, one fit", shape, one_fit(X, y, alphas[66], gap), "duality gap", gap)
        gap = partial(worst_gap, X, y, alphas)
        yield Case("Lasso, path", shape, whole_path(X, y, alphas, gap), "duality gap", gap, rounds=3)

    # The worst case for working from G: most of many columns get a weight, and a few plain sweeps would do.
    X, y = generated(5000, 1000)
    X, y = scale(X), y - y.mean()
    alpha = np.abs(y @ X).max() / len(y) / 500
    gap = partial(worst_gap, X, y, alpha)
    yield Case(
        "Lasso, one fit", "tall, most weights non-zero, 5,000 × 1,000", one_fit(X, y, alpha, gap), "duality gap", gap
    )


@compiled
def path_without_leaps(problem: tuple, w: np.ndarray, g: np.ndarray, alphas: np.ndarray, stop: tuple) -> tuple:
    return warm_path(descend, problem[:3], w, g, alphas, stop)


def switches() -> Iterator[tuple[str, str, Callable, Callable]]:
    """Each accelerator's file, a shape that needs it, that job, and a context in which it is turned off."""
    offs = {
        "wide": ("working_set.py", partial(patch.object, working_set, "_FEW", np.inf)),
        "correlated: Boston, degree 2": (
            "leaps.py",
            partial(patch.object, working_set, "leaping_path", path_without_leaps),
        ),
    }
    for name, features, target, depth in problems():
        if name in offs:
            (file, off), X, y = offs[name], np.ascontiguousarray(scale(features)), target - target.mean()
            run = partial(lasso_path, X, y, eps=depth, tol=TOL, max_iter=PATIENCE)
            yield file, f"path, {name}, {len(X):,} × {X.shape[1]:,}", run, off

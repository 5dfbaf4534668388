"""`Lasso` and `lasso_path` against scikit-learn, celer, skglm and adelie, all to the same duality gap.

adelie asks for NumPy 1, so `make bench` installs it without its dependencies. Its gaps show that it works on 2.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from unittest.mock import patch

import celer
import numpy as np
import skglm
from scipy.signal import lfilter
from sklearn import linear_model
from sklearn.preprocessing import PolynomialFeatures, scale

from benchmarks.case import Case, timed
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
    yield "tall, few columns", *generated(8000, 120, correlation=0.5, seed=1), 1e-3
    yield "very wide", *generated(200, 10000, correlation=0.6, seed=1), 3e-2


def lone_fits() -> Iterator[tuple[str, np.ndarray, np.ndarray, float]]:
    """Name, X, y and α. The first is the worst case for working from G: a few plain sweeps would do."""
    for name, (X, y), share in [
        ("tall, most weights non-zero", generated(5000, 1000), 0.002),
        ("tall", generated(12000, 200, correlation=0.3, seed=2), 0.02),
        ("wide", generated(300, 3000, correlation=0.4, seed=2), 0.05),
        ("tall", generated(7000, 450, correlation=0.4, seed=5), 0.03),
        ("tall, not tuned on", generated(4000, 600, correlation=0.2, seed=6), 0.04),
        ("wide, not tuned on", generated(400, 2500, correlation=0.2, seed=5), 0.04),
    ]:
        X, y = scale(X), y - y.mean()
        yield name, X, y, share * np.abs(y @ X).max() / len(y)


def worst_gap(X: np.ndarray, y: np.ndarray, alphas: np.ndarray, weights: np.ndarray) -> float:
    """The largest duality gap along a path, from its weights alone, on the scale of `TOL`."""
    weights = weights.reshape(X.shape[1], -1)
    residuals = y[:, None] - X @ weights
    primal = np.mean(residuals**2, axis=0) / 2 + alphas * np.abs(weights).sum(axis=0)
    feasible = residuals * np.minimum(1, alphas * len(y) / np.abs(X.T @ residuals).max(axis=0))
    dual = np.mean(y[:, None] * feasible - feasible**2 / 2, axis=0)
    return float(max((primal - dual).max(), 0) / np.mean(y**2))


def calibrated(run: Callable[[float], np.ndarray], gap: Callable[[np.ndarray], float], loosest: float) -> Callable:
    """skglm and adelie stop on other measures than the gap, so each gets the loosest setting that reaches `TOL`."""
    ladder = loosest / 3.0 ** np.arange(20)
    return partial(run, ladder[bisect_left(ladder[:-1], True, key=lambda tol: gap(run(tol)) <= TOL)])


def adelie_runs(X: np.ndarray, y: np.ndarray, alphas: np.ndarray, gap: Callable) -> dict[str, Callable]:
    """Both of its methods, where it is installed. Like the others, it fits an intercept only for a lone α."""
    if not find_spec("adelie"):
        return {}
    import adelie

    by_columns, lone = np.asfortranarray(X), len(alphas) == 1  # it asks for this order, and is not charged for it
    settings = {"early_exit": False, "progress_bar": False, "max_iters": 100 * PATIENCE}

    def naive(path: np.ndarray, tol: float, threads: int = 1) -> np.ndarray:
        glm = adelie.glm.gaussian(y)
        state = adelie.grpnet(by_columns, glm, lmda_path=path, tol=tol, intercept=lone, n_threads=threads, **settings)
        return state.betas[-len(alphas) :].toarray().T

    def covariance(tol: float) -> np.ndarray:
        G, c = X.T @ X / len(y), y @ X / len(y)
        if lone:
            mean = np.ones(len(y)) @ X / len(y)
            G, c = G - np.outer(mean, mean), c - y.mean() * mean
        return adelie.gaussian_cov(G.T, c, lmda_path=alphas, tol=tol, **settings).betas.toarray().T

    # A lone α is often reached sooner down a short path. It gets the quickest of these ways, on one thread or two.
    paths = [alphas, np.geomspace(np.abs(y @ X).max() / len(y), alphas[0], 7)[1:]] if lone else [alphas]
    ways = [calibrated(partial(naive, path), gap, 1e-7) for path in paths]
    ways += [partial(way, threads=2) for way in ways]
    runs = {"adelie": min(ways, key=lambda way: min(timed(way)[0] for _ in range(3 if lone else 1)))}
    return runs | ({"adelie, covariance": calibrated(covariance, gap, 1e-7)} if len(X) > X.shape[1] else {})


def one_fit(X: np.ndarray, y: np.ndarray, alpha: float, gap: Callable) -> dict[str, Callable]:
    """Each contender's estimator, intercept included."""
    runs = {
        "ours": lambda: Lasso(alpha, tol=TOL).fit(X, y).coef_,
        "scikit-learn": lambda: linear_model.Lasso(alpha, tol=TOL, max_iter=PATIENCE).fit(X, y).coef_,
        "celer": lambda: celer.Lasso(alpha, tol=TOL, max_epochs=PATIENCE).fit(X, y).coef_,
        "skglm": calibrated(lambda tol: skglm.Lasso(alpha, tol=tol).fit(X, y).coef_, gap, alpha / 1000),
    }
    if len(X) > X.shape[1]:
        with_gram = partial(linear_model.Lasso, alpha, tol=TOL, max_iter=PATIENCE, precompute=True)
        runs["scikit-learn, precompute"] = lambda: with_gram().fit(X, y).coef_
    return runs | adelie_runs(X, y, np.array([alpha]), gap)


def whole_path(X: np.ndarray, y: np.ndarray, alphas: np.ndarray, gap: Callable) -> dict[str, Callable]:
    """Each contender's path function, on centred data and without an intercept."""
    return {
        "ours": lambda: lasso_path(X, y, alphas=alphas, tol=TOL)[1],
        "scikit-learn": lambda: linear_model.lasso_path(X, y, alphas=alphas, tol=TOL, max_iter=PATIENCE)[1],
        "celer": lambda: celer.celer_path(X, y, "lasso", alphas=alphas, tol=TOL, prune=True, max_iter=100)[1],
        "skglm": calibrated(
            lambda tol: skglm.Lasso(tol=tol, fit_intercept=False).path(X, y, alphas)[1], gap, alphas[-1] / 1000
        ),
        **adelie_runs(X, y, alphas, gap),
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

    for name, X, y, alpha in lone_fits():
        gap, shape = partial(worst_gap, X, y, alpha), f"{name}, {len(X):,} × {X.shape[1]:,}"
        yield Case("Lasso, one fit", shape, one_fit(X, y, alpha, gap), "duality gap", gap)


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
    for way, shape, share in [("by_gradient_steps", (5000, 1000), 0.002), ("by_rough_gram", (8000, 120, 0.5, 1), 0.01)]:
        X, y = generated(*shape)
        X, y, off = scale(X), y - y.mean(), partial(patch.object, working_set, way, return_value=None)
        run = partial(Lasso(share * np.abs(y @ X).max() / len(y), tol=TOL).fit, X, y)
        yield "single_precision.py", f"one fit, {len(X):,} × {X.shape[1]:,}: `{way}`", run, off

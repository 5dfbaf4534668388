"""`Lasso` and `lasso_path`: validate, centre, solve, and say if the gap was not closed."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from helpers.models import Matrix, Vector, require
from helpers.models.lasso.algorithm import linear_prediction
from helpers.models.lasso.working_set import path_on_working_set


class Lasso(RegressorMixin, BaseEstimator):
    """Minimises ‖y − Xw − b‖²/2n + α‖w‖₁, to a duality gap of `tol` × y's variance. Standardise the columns first."""

    def __init__(
        self, alpha: float = 1.0, *, fit_intercept: bool = True, tol: float = 1e-8, max_iter: int = 10_000
    ) -> None:
        self.alpha, self.fit_intercept, self.tol, self.max_iter = alpha, fit_intercept, tol, max_iter

    @np.errstate(invalid="ignore", over="ignore")  # the solver refuses such an X by name
    def fit(self, X: Any, y: Any) -> "Lasso":
        require.positive("alpha", self.alpha, zero=True)
        X, mean, y, y_mean = self._centred(X, y)
        (self.coef_,), (gaps,) = self._solve(X, mean, y, np.array([self.alpha], float))
        self.history_, self.n_iter_, self.dual_gap_ = np.array(gaps), len(gaps), float(gaps[-1] if gaps else 0)
        self.intercept_ = float(y_mean - mean @ self.coef_)
        return self

    def predict(self, X: Any) -> Vector:
        return linear_prediction(require.query_array(self, X), self.coef_, self.intercept_)

    def _centred(self, X: Any, y: Any) -> tuple[Matrix, Vector, Vector, float]:
        """X and the means to take off it; y with its mean taken off, and that mean."""
        require.positive("tol", self.tol, zero=True)
        require.count("max_iter", self.max_iter)
        require.choice("fit_intercept", self.fit_intercept, (True, False))
        X, y = require.training_arrays(self, X, y, numeric=True)
        X, y = X if X.flags.forc else X.copy(), y.astype(np.float64)
        require.finite("y", y @ y)
        if not self.fit_intercept:
            return X, np.zeros(X.shape[1]), y, 0.0
        y_mean = y[0] + (y - y[0]).sum() / len(y)  # exact for a constant y
        return X, np.ones(len(X)) @ X / len(X), y - y_mean, y_mean

    def _solve(self, X: Matrix, mean: Vector, y: Vector, alphas: Vector) -> tuple[Matrix, list]:
        """For each α, a row of weights and the gap after each sweep."""
        if alphas[-1] == 0:  # least squares has a formula
            require.finite("X", np.vdot(X, X))
            w, positive = np.linalg.lstsq(X - mean, y)[0], alphas[alphas > 0]
            W, histories = self._solve(X, mean, y, positive) if len(positive) else (np.empty((0, len(w))), [])
            return np.vstack([W, *[w] * (len(alphas) - len(W))]), histories + [[]] * (len(alphas) - len(W))
        least = 1e-10 * (y @ y / len(y)) ** 0.5  # times a column's spread: a smaller α is lost in rounding
        if alphas[-1] < least * (np.linalg.norm(X[:: len(X) // 8 + 1]) or np.inf):  # a few rows rule out most α
            spreads = np.sqrt(np.square(X - mean).mean(axis=0))
            alphas = np.fmax(alphas, least * spreads[np.ptp(X, axis=0) > 0].min(initial=spreads.max()))
        W, reports = path_on_working_set(X, mean, y, alphas, (float(self.tol), int(self.max_iter)))
        gap, allowed = max((gaps[-1] * (gaps[-1] > allowed), allowed) for gaps, allowed in reports)
        stop = f"stopped after {self.max_iter:,} sweeps with a duality gap of {gap:.3g} (asked for: {allowed:.3g})"
        require.converged(gap == 0, f"The Lasso {stop}. Raise max_iter, tol or alpha.", stacklevel=5)
        return W, [gaps for gaps, _ in reports]


@np.errstate(invalid="ignore", over="ignore")
def lasso_path(
    X: Any,
    y: Any,
    *,
    alphas: Any = 100,
    eps: float = 1e-3,
    fit_intercept: bool = False,
    tol: float = 1e-8,
    max_iter: int = 10_000,
) -> tuple[Vector, Matrix, Vector]:
    """The α in falling order, weights of shape (columns, α), and the gaps."""
    model = Lasso(0, fit_intercept=fit_intercept, tol=tol, max_iter=max_iter)
    X, mean, y, _ = model._centred(X, y)
    if np.ndim(alphas) == 0:
        require.count("alphas, unless it is a list,", count := 100 if alphas is None else alphas)
        require.positive("eps", eps)
        require.finite("X", largest := np.abs(y @ X).max() / len(y))
        alphas = max(largest, 1e-15) * eps ** (np.arange(count) / max(count - 1, 1))
    alphas = np.asarray(alphas, float)
    if alphas.ndim != 1 or not alphas.size or not (alphas.min() >= 0 and alphas.max() < np.inf):
        raise ValueError("alphas must be a list of one or more finite numbers, each 0 or more.")
    require.memory(24 * len(alphas) * X.shape[1], f"A path of {len(alphas):,} values", "Ask for fewer alphas.")
    W, histories = model._solve(X, mean, y, alphas := -np.sort(-alphas))
    return alphas, W.T, np.array([gaps[-1] if gaps else 0.0 for gaps in histories])

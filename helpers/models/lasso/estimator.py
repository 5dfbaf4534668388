"""`Lasso` and `lasso_path`: validate, centre, solve, and say if the gap was not closed."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning

from helpers.models import Matrix, Vector
from helpers.models.lasso.descent import ROUNDING
from helpers.models.lasso.gram import Gram
from helpers.models.lasso.working_set import Path, solve_path
from helpers.models.memory import require_memory
from helpers.models.validation import query_array, require_count, require_finite, require_number, training_arrays

SMALLEST = 1e-10  # the least α that can be told from 0, in units of a column times y


class Lasso(RegressorMixin, BaseEstimator):
    """Linear regression that minimises ‖y − Xw − b‖²/2n + α‖w‖₁, by coordinate descent.

    It stops when the duality gap is at most `tol` times the mean square of the centred y, as scikit-learn's does, and
    at most 100·`tol` of the objective. `max_iter` counts sweeps.
    The penalty depends on the columns' units, so standardise them first.
    """

    def __init__(
        self, alpha: float = 1.0, *, fit_intercept: bool = True, tol: float = 1e-8, max_iter: int = 10_000
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, X: Any, y: Any) -> "Lasso":
        """Find the weights `coef_` and the unpenalised `intercept_`."""
        require_number("alpha", self.alpha, zero=True)
        X, mean, y, y_mean = self._centred(X, y)
        path = self._solve(X, mean, y, np.array([self.alpha], float))
        self.coef_, self.dual_gap_, self.n_iter_ = path.weights[0], float(path.gaps[0]), int(path.sweeps[0])
        self.history_ = path.history[: self.n_iter_].copy()
        self.intercept_ = float(y_mean - mean @ self.coef_)
        return self

    def predict(self, X: Any) -> Vector:
        """Xw + b."""
        return query_array(self, X) @ self.coef_ + self.intercept_

    def _centred(self, X: Any, y: Any) -> tuple[Matrix, Vector, Vector, float]:
        """X and the means to take off it; y with its mean taken off, and that mean."""
        require_number("tol", self.tol, zero=True)
        require_count("max_iter", self.max_iter)
        if not isinstance(self.fit_intercept, (bool, np.bool_)):
            raise ValueError(f"fit_intercept must be True or False, not {self.fit_intercept!r}.")
        X, y = training_arrays(self, X, y, numeric=True)
        X, y = X if X.flags.forc else X.copy(), y.astype(np.float64)
        require_finite("y", np.vdot(y, y))
        if not self.fit_intercept:
            return X, np.zeros(X.shape[1]), y, 0.0
        with np.errstate(invalid="ignore", over="ignore"):
            mean = np.ones(len(X)) @ X / len(X)
        require_finite("X", np.vdot(mean, mean))
        y_mean = y[0] + (y - y[0]).sum() / len(y)  # exact for a constant y
        return X, mean, y - y_mean, y_mean

    def _solve(self, X: Matrix, mean: Vector, y: Vector, alphas: Vector) -> Path:
        gram, path = Gram(X, mean, y), Path.empty(alphas, X.shape[1], self.max_iter)
        penalised = np.count_nonzero(alphas)
        if penalised:
            with np.errstate(invalid="ignore", over="ignore"):  # the solver refuses such an X itself
                solve_path(gram, path.part(slice(penalised)), float(self.tol))
            if (path.allowed[:penalised] <= np.maximum(ROUNDING * gram.y_square, path.gaps[:penalised])).any():
                # Rounding can swamp a minute α. The weights have all but stopped moving by then, so a larger serves.
                spreads = np.sqrt(np.square(X - mean).mean(axis=0) * gram.y_square)
                least = SMALLEST * spreads[np.ptp(X, axis=0) > 0].min(initial=spreads.max())
                if alphas[penalised - 1] < least / 2:
                    return self._solve(X, mean, y, np.where(alphas > 0, np.maximum(alphas, least), 0))
        if penalised < len(alphas):  # with α = 0 this is least squares, which has a formula
            centred = X - mean
            require_finite("X", np.vdot(centred, centred))
            path.weights[penalised:] = np.linalg.lstsq(centred, y)[0]
        unfinished = (path.sweeps >= self.max_iter) & (path.gaps > path.allowed)
        if unfinished.any():
            warnings.warn(
                f"The Lasso stopped after {self.max_iter:,} sweeps with a duality gap of "
                f"{path.gaps[unfinished].max():.3g} (asked for: {path.allowed[unfinished].max():.3g}). "
                "Raise max_iter, tol or alpha.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return path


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
    """The Lasso at many α: returns them in falling order, weights of shape (columns, α), and the duality gaps.

    `alphas` lists the values, or says how many to take, from the least that zeroes every weight down to `eps` times
    that. As in scikit-learn, nothing is centred unless asked: `fit_intercept=True` gives the weights of `Lasso`.
    """
    model = Lasso(fit_intercept=fit_intercept, tol=tol, max_iter=max_iter)
    X, mean, y, _ = model._centred(X, y)
    if alphas is None or np.ndim(alphas) == 0:
        count = 100 if alphas is None else alphas
        require_count("alphas, unless it is a list,", count)
        require_number("eps", eps)
        with np.errstate(invalid="ignore", over="ignore"):
            largest = np.abs(y @ X).max() / len(y)
        require_finite("X", largest)
        alphas = max(largest, 1e-15) * eps ** (np.arange(count) / max(count - 1, 1))
    alphas = np.asarray(alphas, float)
    if alphas.ndim != 1 or not alphas.size or not (alphas.min() >= 0 and alphas.max() < np.inf):
        raise ValueError("alphas must be a list of one or more finite numbers, each 0 or more.")
    alphas = -np.sort(-alphas)
    require_memory(24 * len(alphas) * X.shape[1], f"A path of {len(alphas):,} values", "Ask for fewer alphas.")
    path = model._solve(X, mean, y, alphas)
    return alphas, path.weights.T, path.gaps

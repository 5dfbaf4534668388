"""The `SVM` estimator: validate, solve each pair of classes, store the support vectors."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets

from helpers.models import Matrix, Vector
from helpers.models.memory import require_memory
from helpers.models.progress import progress
from helpers.models.svm.dual import Dual, Search, solve_block
from helpers.models.svm.kernels import Kernel, Points
from helpers.models.svm.one_against_one import add_share, vote
from helpers.models.svm.qp import settle, solve_qp
from helpers.models.svm.smo import intercept
from helpers.models.svm.working_set import solve
from helpers.models.validation import (
    query_array,
    require_choice,
    require_count,
    require_finite,
    require_number,
    training_arrays,
)

HARD = 1e11  # C=inf stands for this over the largest K(x, x); beyond it, rounding swamps the margin
BLOCK = 4096  # rows predicted at a time


class SVM(ClassifierMixin, BaseEstimator):
    """A support vector classifier: minimise ½‖w‖² + C·Σ max(0, 1 − yᵢ(w·φ(xᵢ) + b)), through its dual.

    Arguments and attributes mean what they do in scikit-learn's `SVC`. `C=np.inf` is the hard margin.
    `solver="cvxopt"` holds the whole kernel matrix and takes cubic time: use it to learn, or to check.
    `cache_size` is in megabytes, and `max_iter` counts the solver's steps for each pair of classes.
    """

    def __init__(
        self,
        C: float = 1.5,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        solver: str = "smo",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-3,
        max_iter: int = 20_000_000,
        cache_size: float = 200,
        decision_function_shape: str = "ovr",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.solver = solver
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.decision_function_shape = decision_function_shape

    def fit(self, X: Any, y: Any) -> "SVM":
        """Find the widest margin between each pair of classes."""
        self.__dict__.pop("intercept_", None)  # a fit that fails must not leave half of an earlier one in use
        self._check_settings()
        X, y = training_arrays(self, X, y, numeric=False)
        if y.dtype.kind not in "iubU":
            check_classification_targets(y)
        order = y.argsort(kind="stable")  # each class becomes one run of rows
        labels = y[order]
        starts = [0, *((labels[1:] != labels[:-1]).nonzero()[0] + 1).tolist(), len(y)]
        classes = len(starts) - 1
        if classes < 2:
            raise ValueError(f"y holds only one class ({labels[0]}); an SVM needs two or more.")
        require_memory(
            8 * len(y) * classes + 500 * classes**2,
            f"An SVM for each pair of {classes:,} classes",
            "Check that y holds classes, not measurements or ids.",
        )
        points = self._prepare(X.take(order, 0))

        # A point has a coefficient against each rival class; its own class is left out of the rows.
        coefficients = np.zeros((classes - 1, len(y)))
        intercepts, objectives, steps, self.history_ = [], [], [], []
        for first, second, u, b, objective, search in self._solve_pairs(points, starts):
            split = starts[first + 1] - starts[first]
            coefficients[second - 1, starts[first] : starts[first + 1]] = u[:split]
            coefficients[first, starts[second] : starts[second + 1]] = u[split:]
            intercepts.append(b)
            objectives.append(objective)
            steps.append(search.steps)
            self.history_.append(np.array(search.history))

        support = np.flatnonzero(coefficients.any(axis=0))
        self._support, self._starts = points[support], support.searchsorted(starts)
        self.classes_ = labels[starts[:-1]]
        self.support_ = order[support]
        self.support_vectors_ = X.take(self.support_, 0)
        self.n_support_ = self._starts[1:] - self._starts[:-1]
        self.dual_coef_ = coefficients.take(support, 1)
        self.objective_, self.n_iter_ = np.array(objectives), np.array(steps)
        self.intercept_ = np.array(intercepts)
        if self.kernel == "linear":
            self._coef = self._over_pairs(len(X.T), lambda support, u: support.X.T @ u)
            self.intercept_ -= self._centre @ self._coef
        return self

    @property
    def coef_(self) -> Matrix:
        """w = Σuᵢxᵢ, a row for each pair of classes. Only a linear kernel has one."""
        if self._kernel.name != "linear":
            raise AttributeError("coef_ exists only for kernel='linear'.")
        return self._coef.T

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, a value that is positive for the second. With more, a column a class, or a pair."""
        X = query_array(self, X)
        if len(self.classes_) == 2:
            return np.concatenate(list(self._decisions(X)))[:, 0]
        if self.decision_function_shape == "ovo":
            return np.concatenate(list(self._decisions(X)))
        return np.concatenate([np.add(*vote(block, len(self.classes_))) for block in self._decisions(X)])

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes; of equals, the first."""
        X = query_array(self, X)
        if len(self.classes_) == 2:
            winners = [(block[:, 0] >= 0).astype(np.intp) for block in self._decisions(X)]
        else:
            winners = [vote(block, len(self.classes_))[0].argmax(axis=1) for block in self._decisions(X)]
        return self.classes_[np.concatenate(winners)]

    def _check_settings(self) -> None:
        require_number("C", self.C, infinite=True)
        require_choice("kernel", self.kernel, ("linear", "rbf", "poly"))
        if isinstance(self.gamma, str):
            require_choice("gamma", self.gamma, ("scale", "auto"))
        else:
            require_number("gamma", self.gamma)
        require_choice("solver", self.solver, ("smo", "cvxopt"))
        require_count("degree", self.degree)
        require_number("coef0", self.coef0, zero=True)
        require_number("tol", self.tol)
        require_count("max_iter", self.max_iter)
        require_number("cache_size", self.cache_size)
        require_choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))

    def _prepare(self, X: Matrix) -> Points:
        """Fix the kernel, and centre X in place where that changes nothing but the rounding."""
        n, width = X.shape
        require_finite("X", np.vdot(X, X))
        mean = np.ones(n) @ X / n
        self._centre = np.zeros(width) if self.kernel == "poly" else mean
        X -= self._centre
        points = Points(X)
        if self.gamma == "scale":  # 1 / (width · X.var()), from sums that are already at hand
            spread = mean - mean.sum() / width
            total = width * X.var() if self.kernel == "poly" else points.squares.sum() / n + spread @ spread
            gamma = 1 / total if total > 1e-300 else 1.0
        else:
            gamma = 1 / width if self.gamma == "auto" else float(self.gamma)
        self._kernel = Kernel(self.kernel, float(gamma), self.degree, self.coef0)
        if self.kernel == "poly" and np.log(gamma * points.squares.max() + self.coef0 + 1) * self.degree > 230:
            raise ValueError("The polynomial kernel overflows. Scale the features, or lower gamma or degree.")
        return points

    def _solve_pairs(
        self, points: Points, starts: list[int]
    ) -> Iterator[tuple[int, int, Vector, float, float, Search]]:
        classes = len(starts) - 1
        largest = sum(sorted(b - a for a, b in zip(starts, starts[1:], strict=False))[-2:])
        size = min(largest**2, max(int(self.cache_size * 2**17), 4 * largest))
        require_memory(8 * size, "The kernel cache", "Lower cache_size.")
        memory = np.empty(size)
        C, ceiling = float(self.C), np.inf
        if np.inf == self.C:
            C = ceiling = HARD / (self._kernel.largest(points) or 1.0)
        everyone = np.arange(len(points))
        likely = np.zeros(len(points), bool)  # a support vector against one class is often one against the next
        pairs = list(combinations(range(classes), 2))
        for first, second in progress(pairs, "Pairs of classes"):
            rows = np.concatenate([everyone[starts[c] : starts[c + 1]] for c in (first, second)])
            pair = points if classes == 2 else points[rows]
            # As in SVC, the positive side is the second of two classes, but the first of a pair among many.
            y = np.where(rows < starts[second], *((-1.0, 1.0) if classes == 2 else (1.0, -1.0)))
            dual, search = Dual.at_zero(y, C), Search(self.max_iter, ceiling)
            if self.solver == "smo":
                solve(self._kernel, pair, dual, self.tol, search, memory, likely[rows])
                likely[rows] = dual.u != 0
            else:
                self._solve_with_cvxopt(pair, y, dual, search)
            violation = dual.violation()
            search.history.append((search.steps, violation))
            if violation >= self.tol:
                warnings.warn(
                    f"The SVM stopped after {search.steps:,} steps with a gap of {violation:.3g} in the optimum's "
                    f"condition (tol={self.tol:g}). Scale the features, lower C or raise max_iter.",
                    ConvergenceWarning,
                    stacklevel=3,
                )
            yield first, second, dual.u, intercept(*dual), dual.u @ (y + dual.r) / 2, search

    def _solve_with_cvxopt(self, pair: Points, y: Vector, dual: Dual, search: Search) -> None:
        require_memory(100 * len(y) ** 2, f"CVXOPT on {len(y):,} rows", "Use solver='smo'.")
        K = self._kernel(pair, pair)
        try:
            alpha, b, search.steps = solve_qp(K, y, float(self.C), min(self.max_iter, 100))
        except (ValueError, ArithmeticError) as error:
            cause = "The classes are probably not separable." if np.inf == self.C else "Scale the features."
            raise ValueError(f"CVXOPT broke down ({error}). {cause} Or try solver='smo'.") from None
        search.require_separable(alpha)
        settle(K, y, alpha, b, dual)
        solve_block(K, dual, self.tol, search)  # takes no step unless rounding stopped CVXOPT short

    def _over_pairs(self, height: int, share: Callable[[Points, Matrix], Matrix]) -> Matrix:
        """Add up `share(support vectors, their coefficients)` of each class into a column for each pair."""
        total = np.zeros((height, len(self.intercept_)))
        for own in range(len(self.classes_)):
            rows = slice(self._starts[own], self._starts[own + 1])
            add_share(total, share(self._support[rows], self.dual_coef_[:, rows].T), own)
        return total

    def _decisions(self, X: Matrix) -> Iterator[Matrix]:
        """Σuᵢ K(xᵢ, x) + b for each pair of classes, a block of rows at a time."""
        height = max(1, min(BLOCK, 2**22 // len(self.intercept_)))
        for top in range(0, len(X), height):
            block = X[top : top + height]
            if self._kernel.name == "linear":
                yield block @ self._coef + self.intercept_
            else:
                share = partial(self._kernel.weighted_sum, Points(block - self._centre))
                yield self._over_pairs(len(block), share) + self.intercept_

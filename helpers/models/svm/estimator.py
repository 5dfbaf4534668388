"""The `SVM` estimator: validate, solve each pair of classes, store the support vectors."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from helpers.models import Matrix, Vector, require
from helpers.models.compiled import compiled
from helpers.models.svm.algorithm import (
    Dual,
    at_zero,
    decide,
    intercept,
    kkt_gap,
    linear_kernel,
    poly_kernel,
    rbf_kernel,
)
from helpers.models.svm.leaps import Effort, smo_with_leaps
from helpers.models.svm.pairs import solve_pairs
from helpers.models.svm.qp import settle_with_qp
from helpers.models.svm.working_set import kernel_sum, solve_in_parts

compiled_start = compiled(at_zero)


@compiled
def _outcome(dual: Dual, y: Vector) -> tuple[float, float, float]:
    """b, the dual objective and the gap."""
    return intercept(dual), (dual.u * (y + dual.r)).sum() / 2, kkt_gap(dual)


@dataclass(repr=False, eq=False)
class SVM(ClassifierMixin, BaseEstimator):
    """A support vector classifier, with the arguments and attributes of `SVC`. `C=np.inf` is the hard margin."""

    C: float = 1.5
    kernel: str = "rbf"
    gamma: float | str = "scale"
    solver: str = "smo"  # or "cvxopt", which holds the whole kernel matrix and takes cubic time
    _: KW_ONLY
    degree: int = 3
    coef0: float = 0.0
    tol: float = 1e-3
    max_iter: int = 20_000_000  # steps for each pair of classes
    cache_size: float = 200  # megabytes
    decision_function_shape: str = "ovr"

    def fit(self, X: Any, y: Any) -> "SVM":
        self.__dict__ = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        self._check_settings()
        X, y = require.training_arrays(self, X, y, numeric=False)
        if y.dtype.kind not in "iubU":
            check_classification_targets(y)
        order = y.argsort(kind="stable")  # each class becomes one run of rows
        starts = [0, *((y[order[1:]] != y[order[:-1]]).nonzero()[0] + 1).tolist(), len(y)]
        if (k := len(starts) - 1) < 2:
            raise ValueError(f"y holds only one class ({y[0]}); an SVM needs two or more.")
        remedy = "Check that y holds classes, not measurements or ids."
        require.memory(8 * len(y) * k + 500 * k**2, f"An SVM for each pair of {k:,} classes", remedy)
        size = self._choose_kernel(points := X.take(order, 0))

        pairs, runs = list(combinations(range(k), 2)), [slice(*run) for run in pairwise(starts)]
        n, linear = sum(sorted(run.stop - run.start for run in runs)[-2:]), self.kernel == "linear"  # the largest pair
        single = n > 200 and not linear and self.solver == "smo" and size * self.C * n**0.5 < 2**22 * self.tol
        Z = points.astype(np.float32) if single and 1e-20 < np.vdot(points, points) < 1e20 else points  # 1.5× as fast
        found, efforts = self._solve(Z, runs, size)
        coefficients = np.zeros((k - 1, len(y)))  # a point has a coefficient against each rival class
        for (first, second), (u, *_) in zip(pairs, found, strict=True):
            m = starts[first + 1] - starts[first]
            coefficients[second - 1, runs[first]], coefficients[first, runs[second]] = u[:m], u[m:]

        support = np.flatnonzero(coefficients.any(axis=0))
        self.classes_, self.support_, self._pairs = y[order[starts[:-1]]], order[support], np.array(pairs).T
        self.support_vectors_, self.dual_coef_ = X.take(self.support_, 0), coefficients.take(support, 1)
        self._runs = [slice(*run) for run in pairwise(support.searchsorted(starts).tolist())]
        self.n_support_ = np.array([run.stop - run.start for run in self._runs])
        self.intercept_, self.objective_, gaps = np.array([outcome[1:] for outcome in found]).T.copy()
        self._support, self.n_iter_ = points.take(support, 0), np.array([effort.steps for effort in efforts])
        self.history_ = [np.array([*e.history, (e.steps, gap)]) for e, gap in zip(efforts, gaps.tolist(), strict=True)]
        if not gaps[worst := gaps.argmax()] < self.tol:
            stop = f"stopped after {self.n_iter_[worst]:,} steps with a gap of {gaps[worst]:.3g} (tol={self.tol:g})"
            require.converged(False, f"The SVM {stop}. Scale the features, lower C or raise max_iter.", stacklevel=3)
        if linear:
            self.coef_ = self._over_pairs(lambda support, u: support.T @ u, X.shape[1])
            self.intercept_ -= self.coef_ @ self._centre
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """With two classes, a value that is positive for the second. With more, a column a class, or a pair."""
        X = require.query_array(self, X)
        if len(self.classes_) == 2 or self.decision_function_shape == "ovo":
            return np.concatenate([f[:, 0] if len(self.classes_) == 2 else f for f in self._decisions(X)])
        # A lead within ±⅓ orders equal votes, and overturns none.
        tallies = ((self._by_class(f > 0, f <= 0), self._by_class(f, -f)) for f in self._decisions(X))
        return np.concatenate([votes + lead / (3 * (np.abs(lead) + 1)) for votes, lead in tallies])

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes; of equals, the first."""
        blocks, two = self._decisions(require.query_array(self, X)), len(self.classes_) == 2
        winners = [1 * (f[:, 0] >= 0) if two else self._by_class(f > 0, f <= 0).argmax(axis=1) for f in blocks]
        return self.classes_[np.concatenate(winners)]

    def _check_settings(self) -> None:
        require.choice("kernel", self.kernel, ("linear", "rbf", "poly"))
        require.choice("solver", self.solver, ("smo", "cvxopt"))
        require.choice("decision_function_shape", self.decision_function_shape, ("ovr", "ovo"))
        if not (isinstance(self.gamma, str) and self.gamma in ("scale", "auto")):
            require.positive("gamma, unless 'scale' or 'auto',", self.gamma)
        for name in "C", "coef0", "tol", "cache_size":
            require.positive(name, getattr(self, name), zero=name == "coef0", infinite=name == "C")
        require.count("degree", self.degree)
        require.count("max_iter", self.max_iter)

    def _choose_kernel(self, X: Matrix) -> float:
        """Also centre X, where that only helps rounding. Returns the size of the terms that make a value of K."""
        require.finite("X", np.vdot(X, X))
        mean, width = np.ones(len(X)) @ X / len(X), X.shape[1]
        self._centre = mean * (self.kernel != "poly")
        X -= self._centre
        squares, spread = np.vecdot(X, X), mean - mean.sum() / width
        total = width * X.var() if self.kernel == "poly" else squares.sum() / len(X) + spread @ spread  # no new pass
        named: dict[Any, Any] = {"scale": 1 / total if total > 1e-300 else 1.0, "auto": 1 / width}
        gamma, longest = float(named.get(self.gamma, self.gamma)), squares.max()
        if self.kernel != "poly":
            self._kernel: Callable = linear_kernel if self.kernel == "linear" else partial(rbf_kernel, gamma=gamma)
            return longest if self.kernel == "linear" else 1 + gamma * longest
        if np.log(gamma * longest + self.coef0 + 1) * self.degree > 230:
            raise ValueError("The polynomial kernel overflows. Scale the features, or lower gamma or degree.")
        self._kernel = partial(poly_kernel, gamma=gamma, degree=self.degree, c0=float(self.coef0))
        return self.degree * (gamma * longest + self.coef0) ** self.degree

    def _solve(self, Z: Matrix, runs: list[slice], size: float) -> tuple[list, list]:
        """For each pair of classes: u, b, the dual objective and the gap; and the effort that it took."""
        ceiling = np.inf if np.inf > self.C else 1e11 / (size if size and self.kernel != "rbf" else 1)
        C, room = min(float(self.C), ceiling), self.cache_size * 2**20 / Z.itemsize
        # The primal objective pays C for each margin that is off, so a linear machine goes on, as rounding allows.
        tol = min(self.tol, self.tol / 100 + 1e-14 * (1 + C * float(size))) if self.kernel == "linear" else self.tol
        # As in SVC, the positive side is the second of two classes, but the first of a pair among many.
        signs = np.array([-1.0, 1.0] if len(runs) == 2 else [1.0, -1.0])

        def solve(pair: tuple[slice, slice], K: Matrix | None, effort: Effort) -> tuple:
            dual = compiled_start(y := signs.repeat([run.stop - run.start for run in pair]), C)
            if K is None:
                X = Z if len(runs) == 2 else np.concatenate([Z[run] for run in pair])
            if self.solver == "cvxopt":  # SMO then takes no step, unless rounding stopped CVXOPT short
                require.memory(100 * len(y) ** 2, f"CVXOPT on {len(y):,} rows", "Use solver='smo'.")
                effort.steps = settle_with_qp(K := self._kernel(X, X), y, float(self.C), dual, min(self.max_iter, 100))
            if K is None:
                values = min(len(y) ** 2, max(4 * len(y), int(room)))
                require.memory(values * X.itemsize, "The kernel cache", "Lower cache_size.")
                solve_in_parts(self._kernel, X, dual, tol, effort, np.empty(values, X.dtype))
            else:
                smo_with_leaps(K, dual, tol, effort)
            return dual.u, *_outcome(dual, y)

        efforts = [Effort(limit=self.max_iter, ceiling=ceiling, steps=0, history=[]) for _ in combinations(runs, 2)]
        return solve_pairs(solve, self._kernel, Z, runs, efforts, room * (self.solver == "smo")), efforts

    def _over_pairs(self, share: Callable[[Matrix, Matrix], Matrix], width: int) -> Matrix:
        """A row for each pair of classes: the sum of their `share(support vectors, coefficients)`."""
        (first, second), total = self._pairs, np.empty((len(self.intercept_), width))
        for c, run in enumerate(self._runs):
            by_rival = share(self._support[run], self.dual_coef_.T[run]).T
            total[first == c] = by_rival[c:]
            total[second == c] += by_rival[:c]
        return total

    def _decisions(self, X: Matrix) -> Iterator[Matrix]:
        """f, with a column for each pair of classes, a block of rows at a time."""
        height = max(1, min(4096, 2**21 // len(self.intercept_)))
        for block in (X[top : top + height] for top in range(0, len(X), height)):
            if self._kernel is linear_kernel:
                yield decide(block, self.coef_.T, self.intercept_)
            else:
                share = partial(kernel_sum, self._kernel, block - self._centre)
                yield self._over_pairs(share, len(block)).T + self.intercept_

    def _by_class(self, first: Matrix, second: Matrix) -> Matrix:
        """Each class's total, from what each pair gives to its first class and to its second."""
        table = np.zeros((k := len(self.classes_), k, len(first)), first.dtype)
        table[*self._pairs], table[*self._pairs[::-1]] = first.T, second.T
        return table.sum(axis=1).T

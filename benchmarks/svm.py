"""`SVM` against `SVC`, scikit-learn-intelex and `LinearSVC`: fit, then predict rows that were held out."""

import runpy
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from importlib.util import find_spec
from itertools import combinations, repeat
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_blobs, make_classification
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

from benchmarks.case import Case
from helpers.data.images import load_images
from helpers.models import compiled
from helpers.models.svm import SVM, algorithm, estimator, leaps, pairs, working_set

Table = tuple[np.ndarray, np.ndarray]
Problem = tuple[str, Table, float]


def generated(rows: int, columns: int, classes: int = 2, noise: float = 0.01, seed: int = 0) -> Table:
    """Clusters with a share of random labels; `rows` of them are for training."""
    X, y = make_classification(
        rows * 5 // 4,
        columns,
        n_informative=min(columns - 2, 30),
        n_classes=classes,
        flip_y=noise,
        random_state=seed,
    )
    return scale(X), y


def separable(rows: int, columns: int, seed: int = 0) -> Table:
    """A cloud that a plane cuts in two, with no gap."""
    X = np.random.default_rng(seed).normal(size=(rows * 5 // 4, columns))
    return X, 1 * (X.mean(axis=1) > 0)


def linear_problems() -> Iterator[Problem]:
    """Name, features with labels, and C."""
    cancer, diagnosis = load_breast_cancer(return_X_y=True)
    digits, digit = load_digits(return_X_y=True)
    yield "small: Iris", load_iris(return_X_y=True), 1.5
    for C in 0.01, 1.5, 100:
        yield "small: breast cancer", (scale(cancer), diagnosis), C
    yield "noisy", generated(1000, 10, noise=0.1), 1
    for C in 0.01, 1:
        yield "noisy", generated(4000, 25, noise=0.05), C
        yield "noisy", generated(2500, 400, noise=0.05), C
    for C in 0.001, 1:
        yield "noisy", generated(30000, 30, noise=0.05), C
    yield "separable", separable(10000, 50), 10
    yield "separable", separable(1500, 200, seed=3), 3
    yield "wide", generated(500, 5000), 1
    yield "wide", generated(1200, 3000, seed=1), 1.5
    yield "wide", generated(4000, 1500), 0.001
    yield "many-class: digits", (scale(digits), digit), 1
    yield "many-class, noisy", generated(6000, 20, classes=5, noise=0.05), 1
    yield "many-class, noisy", generated(5000, 16, classes=26), 0.1
    yield "many-class, far apart", make_blobs(6000, 10, centers=20, random_state=0), 1
    yield "noisy", generated(8000, 70, noise=0.15, seed=3), 0.3
    yield "separable", separable(6000, 120, seed=4), 0.5
    yield "many-class", generated(3000, 40, classes=3, seed=3), 5
    yield "noisy, not tuned on", generated(5000, 45, noise=0.1, seed=7), 2
    yield "separable, not tuned on", separable(3000, 80, seed=7), 1
    yield "many-class, not tuned on", generated(2400, 25, classes=6, seed=7), 1


def kernel_problems() -> Iterator[Problem]:
    """Name, features with labels, and C."""
    cancer, diagnosis = load_breast_cancer(return_X_y=True)
    wine, grower = load_wine(return_X_y=True)
    digits = load_images().train
    yield "small: breast cancer", (scale(cancer), diagnosis), 1.5
    yield "small: wine", (scale(wine), grower), 1.5
    yield "wide", generated(500, 5000), 1.5
    yield "wide", generated(3000, 500), 1.5
    yield "noisy", generated(8000, 10, noise=0.2), 1.5
    yield "noisy", generated(20000, 20, noise=0.1), 1.5
    yield "noisy", generated(9000, 60, noise=0.08, seed=2), 3
    yield "noisy", generated(7000, 40, classes=4, noise=0.15, seed=1), 10
    yield "many-class: digits", load_digits(return_X_y=True), 1.5
    yield "many-class", generated(10000, 16, classes=26), 1.5
    yield "many-class: MNIST", (digits.images[:6250].reshape(6250, -1) / 255, digits.labels[:6250]), 1.5
    yield "many-class, far apart", make_blobs(6000, 10, centers=20, random_state=0), 1.5
    yield "many-class, far apart", make_blobs(1500, 10, centers=50, random_state=0), 1.5
    yield "wide", generated(1500, 1200, classes=3, seed=2), 1.5
    yield "noisy", generated(12000, 14, noise=0.06, seed=3), 0.7
    yield "many-class", make_blobs(2500, 30, centers=12, cluster_std=6, random_state=3), 4
    yield "wide, not tuned on", generated(2000, 800, seed=7), 1
    yield "noisy, not tuned on", generated(6000, 25, noise=0.1, seed=7), 1
    yield "many-class, not tuned on", generated(6000, 20, classes=7, seed=7), 2


def fit_and_predict(model: Callable, X: Any, y: Any, held_out: Any) -> tuple:
    """What is timed."""
    return (fitted := model().fit(X, y)), fitted.predict(held_out)


def accuracy(truth: np.ndarray, result: tuple) -> float:
    return float(np.mean(result[1] == truth))


def primal_objective(X: np.ndarray, y: np.ndarray, result: tuple) -> float:
    """½‖w‖² + C·Σ hinge, summed over the pairs of classes. Nobody is charged for an intercept.

    `LinearSVC` also minimises ½b², so it is a little off this optimum. With more classes it fits each against the rest,
    and the boundary that it draws between two is where their scores are equal: that plane is what is scored.
    """
    model, total = result[0], 0.0
    planes = np.column_stack([model.coef_, model.intercept_])
    rivals = list(combinations(range(len(model.classes_)), 2))
    if len(rivals) == 1:
        planes = -planes  # the positive side is the second of two classes, but the first of a pair among many
    elif isinstance(model, LinearSVC):
        planes = np.array([planes[first] - planes[second] for first, second in rivals]) / 2
    for (first, second), (*w, b) in zip(rivals, planes, strict=True):
        margins = np.append(X[y == first] @ w + b, -(X[y == second] @ w + b))
        total += np.dot(w, w) / 2 + model.C * np.maximum(0, 1 - margins).sum()
    return total


def cases() -> Iterator[Case]:
    """Every contender gets the same arrays and C, and its default tolerance, cache and cap on steps."""
    duals = {"SVC": SVC}
    if find_spec("sklearnex"):
        from sklearnex.svm import SVC as IntelSVC

        duals["scikit-learn-intelex"] = IntelSVC
    for kernel, problems in ("linear", linear_problems()), ("rbf", kernel_problems()):
        for name, table, C in problems:
            X, held_out, y, truth = train_test_split(*table, test_size=0.2, random_state=0)
            # On larger linear problems the two that solve the dual take seconds to minutes, and `LinearSVC` is faster.
            peers = duals if kernel == "rbf" or len(X) <= 1500 or len(set(y)) > 5 else {}
            models = {peer: partial(model, C=C, kernel=kernel) for peer, model in ({"ours": SVM} | peers).items()}
            if kernel == "linear":
                models["LinearSVC"] = partial(LinearSVC, C=C, loss="hinge", random_state=0)
                job = (
                    "Linear SVM" if len(set(y)) == 2 else "Linear SVM, many classes"
                )  # `LinearSVC` then fits other planes
                measure, quality = "primal objective", partial(primal_objective, X, y)
            else:
                job, measure, quality = "Kernel SVM", "held-out accuracy", partial(accuracy, truth)
            yield Case(
                job=job,
                shape=f"{name}, {len(X):,} × {X.shape[1]:,}, {len(set(y))} classes, C = {C:g}",
                runs={peer: partial(fit_and_predict, model, X, y, held_out) for peer, model in models.items()},
                measure=measure,
                quality=quality,
                rounds=3,
            )


def switches() -> Iterator[tuple[str, str, Callable, Callable]]:
    """Each accelerator's file, a shape that needs it, the job, and a context in which it is off."""

    def job(X: np.ndarray, y: np.ndarray, **settings: Any) -> Callable:
        return lambda: SVM(**settings).fit(X[: len(X) * 4 // 5], y[: len(X) * 4 // 5])

    def whole(kernel: Callable, X: np.ndarray, dual: Any, tol: float, effort: Any, _: Any) -> None:
        leaps.smo_with_leaps(kernel(X, X), dual, tol, effort)

    def in_double(kernel: Callable, X: np.ndarray, dual: Any, tol: float, effort: Any, memory: np.ndarray) -> None:
        working_set.solve_in_parts(kernel, X.astype(float), dual, tol, effort, np.empty(len(memory)))

    def in_parts(replacement: Callable) -> Callable:
        return partial(patch.object, estimator, "solve_in_parts", replacement)

    def without(module: Any, name: str, replacement: Callable) -> Callable:
        return partial(patch.object, module, name, replacement)

    noisy, crowded = job(*generated(8000, 10, noise=0.2)), job(*generated(50000, 20, noise=0.1))
    linear, wide = job(*generated(30000, 30, noise=0.05), kernel="linear"), job(*generated(3000, 500))
    digits, large_price = job(*load_digits(return_X_y=True)), job(*generated(5000, 10, noise=0.1), C=100)
    yield "working_set.py", "noisy, 8,000 × 10: working sets", noisy, in_parts(whole)
    yield "working_set.py", "wide, 3,000 × 500: single precision", wide, in_parts(in_double)
    everything = without(working_set, "_in_play", lambda dual: dual.u)
    yield "working_set.py", "noisy, 50,000 × 20: shrinking", crowded, everything
    apart = without(pairs, "pair_kernels", lambda *_: repeat(None))
    yield "pairs.py", "digits, 10 classes: shared kernel values", digits, apart
    four, in_turn = job(*generated(7000, 40, 4, 0.15), C=10), without(pairs, "own_threads", lambda _: nullcontext(map))
    yield "pairs.py", "noisy, 7,000 × 40, 4 classes: threads", four, in_turn
    yield "linear.py", "linear, 30,000 × 30", linear, without(working_set, "start_warm", lambda *_: None)
    soft = job(*generated(4000, 1500), kernel="linear", C=0.001)
    yield "linear.py", "linear, 4,000 × 1,500, C = 0.001", soft, without(working_set, "start_warm", lambda *_: None)

    unscaled = job(*load_breast_cancer(return_X_y=True), kernel="linear")
    no_leap = partial(patch.object, leaps, "newton", lambda *_: None)
    yield "leaps.py", "breast cancer, unscaled, linear: leaps", unscaled, no_leap
    plain = partial(patch.object, leaps, "compiled_smo", algorithm.smo)
    yield "leaps.py", "noisy, 5,000 × 10, C = 100: compiling", large_price, plain
    fresh = runpy.run_path(algorithm.__file__)  # a copy whose `greatest` has no compiled form of its own
    compiled._let_compiled_code_call(fresh["smo"])
    slow = numba.njit(**compiled.OPTIONS)(fresh["smo"])
    yield "leaps.py", "noisy, 5,000 × 10, C = 100: the argmax", large_price, without(leaps, "compiled_smo", slow)

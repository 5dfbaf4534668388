"""`SVM` against `SVC` and scikit-learn-intelex: fit, then predict rows that were held out."""

import runpy
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine, make_blobs, make_classification
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from benchmarks.case import Case
from helpers.data.images import load_images
from helpers.models import compiled
from helpers.models.svm import SVM, algorithm, estimator, leaps, working_set

Problem = tuple[str, np.ndarray, np.ndarray, dict[str, Any]]


def generated(rows: int, columns: int, classes: int = 2, noise: float = 0.01, seed: int = 0) -> tuple:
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


def problems() -> Iterator[Problem]:
    """Name, features, labels, and the settings that differ from C = 1.5 with an RBF kernel."""
    cancer, diagnosis = load_breast_cancer(return_X_y=True)
    yield "small: Iris", *load_iris(return_X_y=True), {"kernel": "linear"}
    yield "small: breast cancer", scale(cancer), diagnosis, {}
    yield "small: breast cancer", scale(cancer), diagnosis, {"kernel": "linear"}
    yield "wide", *generated(500, 5000), {}
    yield "wide", *generated(3000, 500), {}
    yield "noisy", *generated(8000, 10, noise=0.2), {}
    yield "noisy", *generated(20000, 20, noise=0.1), {}
    yield "noisy", *generated(5000, 20, noise=0.1), {"kernel": "linear"}
    yield "many-class: digits", *load_digits(return_X_y=True), {}
    yield "many-class", *generated(10000, 16, classes=26), {}
    digits = load_images().train
    yield "many-class: MNIST", digits.images[:6250].reshape(6250, -1) / 255, digits.labels[:6250], {}
    yield "many-class, far apart", *make_blobs(6000, 10, centers=20, random_state=0), {}
    wine, grower = load_wine(return_X_y=True)
    yield "small, not tuned on: wine", scale(wine), grower, {}
    yield "wide", *generated(1200, 3000, seed=1), {"kernel": "linear"}
    yield "noisy", *generated(7000, 40, classes=4, noise=0.15, seed=1), {"C": 10}
    yield "wide, not tuned on", *generated(1500, 1200, classes=3, seed=2), {}
    yield "noisy, not tuned on", *generated(9000, 60, noise=0.08, seed=2), {"C": 3}


def fit_and_predict(model: type, settings: dict[str, Any], X: Any, y: Any, held_out: Any) -> np.ndarray:
    """What is timed."""
    return model(**settings).fit(X, y).predict(held_out)


def cases() -> Iterator[Case]:
    """Every contender gets the same arrays, `tol=1e-3` and a cache of 200 MB."""
    models = {"ours": SVM, "SVC": SVC}
    if find_spec("sklearnex"):
        from sklearnex.svm import SVC as IntelSVC

        models["scikit-learn-intelex"] = IntelSVC
    for name, features, labels, changes in problems():
        X, held_out, y, truth = train_test_split(features, labels, test_size=0.2, random_state=0)
        settings = {"C": 1.5, "kernel": "rbf", "tol": 1e-3, "cache_size": 200} | changes
        yield Case(
            job="SVM fit and predict",
            shape=f"{name}, {len(X):,} × {X.shape[1]:,}, {len(set(y))} classes, "
            f"{settings['kernel']}, C = {settings['C']:g}",
            runs={peer: partial(fit_and_predict, model, settings, X, y, held_out) for peer, model in models.items()},
            measure="held-out accuracy",
            quality=lambda predicted, truth=truth: float(np.mean(predicted == truth)),
            rounds=5 if len(X) < 3000 else 3,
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

    noisy = job(*generated(8000, 10, noise=0.2))
    linear = job(*generated(5000, 20, noise=0.1), kernel="linear")
    yield "working_set.py", "noisy, 8,000 × 10: working sets", noisy, in_parts(whole)
    yield "working_set.py", "wide, 3,000 × 500: single precision", job(*generated(3000, 500)), in_parts(in_double)
    yield (
        "working_set.py",
        "linear, 5,000 × 20: X(Xᵀu)",
        linear,
        partial(patch.object, working_set, "linear_kernel", None),
    )

    def subtract_rows(target: np.ndarray, scales: np.ndarray, A: np.ndarray, rows: np.ndarray) -> None:
        target -= scales[scales != 0].astype(A.dtype) @ A[rows[scales != 0]]

    in_numpy = {"submatrix": lambda A, i, j: A.take(i[:, None] * A.shape[1] + j), "subtract_rows": subtract_rows}
    crowded = job(*generated(20000, 20, noise=0.1))
    yield (
        "primitives.py",
        "noisy, 20,000 × 20: the cache",
        crowded,
        partial(patch.multiple, working_set, **in_numpy),
    )

    unscaled = job(*load_breast_cancer(return_X_y=True), kernel="linear")
    no_leap = partial(patch.object, leaps, "newton", lambda *_: None)
    yield "leaps.py", "breast cancer, unscaled, linear: leaps", unscaled, no_leap
    plain = partial(patch.object, leaps, "compiled_smo", algorithm.smo)
    yield "leaps.py", "linear, 5,000 × 20: compiling", linear, plain
    fresh = runpy.run_path(algorithm.__file__)  # a copy whose `greatest` has no compiled form of its own
    compiled._let_compiled_code_call(fresh["smo"])
    slow = numba.njit(**compiled.OPTIONS)(fresh["smo"])
    yield "leaps.py", "linear, 5,000 × 20: the argmax", linear, partial(patch.object, leaps, "compiled_smo", slow)

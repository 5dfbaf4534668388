"""kNN against scikit-learn's `KNNImputer`: fit, and predict the validation answers."""

from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import numpy as np
from sklearn.impute import KNNImputer

from benchmarks.case import Case
from benchmarks.classes import classes, matrix
from helpers.data.answers import Split
from helpers.models.knn import KNN, algorithm, blocks

KS = [1, 6, 11, 16, 21, 26]


def ours(train: Split, valid: Split, directions: list[str], ks: list[int]) -> np.ndarray:
    return np.hstack([KNN(by=by).fit(*train).sweep(valid.X, ks) for by in directions])


def imputer(marks: np.ndarray, valid: Split, directions: list[str], ks: list[int]) -> np.ndarray:
    i, j = valid.X.to_numpy().T
    fill = [(by, KNNImputer(n_neighbors=k, keep_empty_features=True).fit_transform) for by in directions for k in ks]
    return np.column_stack([(f(marks) if by == "user" else f(marks.T).T)[i, j] for by, f in fill])


def cases() -> Iterator[Case]:
    for shape, train, valid in classes((40, 12, 1.0), (3000, 60, 0.8), (800, 400, 0.1)):
        jobs = {"kNN, one k": (["user"], [11]), "kNN, the sweep": (["user", "item"], KS)}
        for job, settings in list(jobs.items())[: 1 if len(train.y) > 100_000 else 2]:
            runs = {
                "ours": partial(ours, train, valid, *settings),
                "KNNImputer": partial(imputer, matrix(train), valid, *settings),
            }
            yield Case(
                job, shape, runs, "best accuracy", lambda p, y=valid.y: ((p.T >= 0.5) == y).mean(axis=1).max(), 3
            )


def switches() -> Iterator[tuple]:
    shape, train, valid = next(classes())
    yield (
        "blocks.py",
        f"{shape}: compiling",
        partial(ours, train, valid, ["user"], [11]),
        lambda: patch.object(blocks, "_fill", algorithm.fill),
    )

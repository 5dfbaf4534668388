"""Nearest neighbours on a matrix of marks: a row a student, and NaN if unanswered."""

import numpy as np
from numpy import ndarray as Index, ndarray as Matrix, ndarray as Vector


def terms(Y: Matrix) -> tuple[Matrix, Matrix, Matrix]:
    """1 for each answer, its mark, and its square. All are 0 where there is none."""
    marks = np.fmax(Y, 0)  # of NaN and 0, fmax takes 0
    return np.isfinite(Y).astype(Y.dtype), marks, marks**2


def distances(these: tuple, those: tuple) -> Matrix:
    """Between two sets of students, given by their terms; ∞ if nothing is shared."""
    (a, y, q), (A, Y, Q) = these, those
    common = a @ A.T
    differ = q @ A.T - 2 * (y @ Y.T) + a @ Q.T
    return np.where(common > 0, differ / np.maximum(common, 1), np.inf)


def nearest(d: Vector, k: int) -> Vector:
    """Each donor's weight. Those who tie at the edge share the places left."""
    k = min(k, len(d))
    edge = np.partition(d, k - 1)[k - 1]  # the k-th smallest, without a full sort
    nearer, tied = d < edge, d == edge
    if edge == np.inf:  # too few share a question: take those who do, or else all
        return 1.0 * (nearer if nearer.any() else tied)
    return 1.0 * nearer * tied.sum() + tied * (k - nearer.sum())


def vote(d: Vector, marks: Vector, k: int) -> float:
    """The weighted mean of the donors' marks."""
    w = nearest(d, k)
    return (w * marks).sum() / w.sum()


def fill(D: Matrix, Y: Matrix, rows: Index, columns: Index, k: int) -> Vector:
    """P(correct) in each cell (rows[n], columns[n]) of Y, given the distances D."""
    p, j = np.empty(len(rows)), -1
    for n in np.argsort(columns):  # question by question, to find its donors once
        if columns[n] != j:
            j = columns[n]
            donors = np.flatnonzero(np.isfinite(Y[:, j]))
            marks = Y[donors, j]
        if np.isfinite(Y[rows[n], j]):  # a known answer needs no guess
            p[n] = Y[rows[n], j]
        elif len(donors) > 0:
            p[n] = vote(D[rows[n], donors], marks, k)
        else:
            p[n] = np.nanmean(Y)
    return p

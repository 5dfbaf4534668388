"""What the taught functions are run on: dense or sparse marks, each distinct row once, and blocks of pairs."""

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from helpers.models import Index, Matrix, Vector
from helpers.models.irt.algorithm import posterior_average
from helpers.models.response import Answers


def right_and_wrong(answers: Answers) -> tuple:
    """R and W: a share s is s of a right answer and 1 − s of a wrong one. Sparse, the 2PL is up to twice as slow."""
    i, j, s, (rows, columns), worth = answers
    if rows * columns > 4 * len(s) + 8000:
        return tuple(sparse.csr_array((worth * x[x > 0], (i[x > 0], j[x > 0])), answers.shape) for x in (s, 1 - s))
    cells, right = i * np.intp(columns) + j, worth * s
    return tuple(np.bincount(cells, x, rows * columns).reshape(rows, -1) for x in (right, worth - right))


def distinct_rows(R: Matrix, W: Matrix, form: Index) -> tuple:
    """A student for each form and pattern of answers, and how many gave it. It halves the time on 20,000 × 10."""
    if len(form) < 256 or R.shape[1] > 24:
        return slice(None), 1
    on_right, on_wrong = np.random.default_rng(0).random((2, R.shape[1]))  # a random sum tells the patterns apart
    return np.unique(R @ on_right + W @ on_wrong + form, return_index=True, return_counts=True)[1:]


def average_blocks(posterior: Matrix, P: Matrix, i: Index, j: Index) -> Vector:
    """`posterior_average` in bounded memory: of all pairs at once where many are wanted, or else a block at a time."""
    if len(posterior) * len(P) < min(20 * len(i), 4 * len(i) + 2**22):
        return (posterior @ P.T)[i, j]
    return np.concatenate([posterior_average(posterior, P, i[some], j[some]) for some in gen_batches(len(i), 512)])

"""Describe each question by who was asked it. No mark is used."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from helpers.models import Matrix

RANK = 100


def leading(matrix: Matrix | sparse.csr_array, rank: int) -> Matrix:
    """The rows of `matrix` in its `rank` strongest directions."""
    U, strengths, _ = randomized_svd(matrix, min(rank, *matrix.shape), n_iter=3, random_state=0)
    return U * strengths


def audience(asked: sparse.csr_array, discount: float) -> Matrix:
    """(questions, ≤ RANK): unit vectors that point the same way for questions which the same students were asked.

    `asked` is questions × students, with 1 where there is an answer. Sharing a student who answered everything says
    little about two questions, so each student is weighted by their count to the power −`discount`.
    """
    weighted = asked @ sparse.diags_array(asked.sum(axis=0) ** -discount)
    return normalize(leading(normalize(weighted).astype(np.float32), RANK))

"""Where each question sits among the quizzes, judged only by who was asked it."""

import numpy as np
from scipy import sparse
from sklearn.kernel_approximation import Nystroem
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from helpers.models.response import Matrix

RANK, SHARPNESS = 100, 2.8


def leading(matrix: Matrix | sparse.csr_array, rank: int) -> Matrix:
    """The rows of `matrix` in its `rank` strongest directions."""
    U, strengths, _ = randomized_svd(matrix, min(rank, *matrix.shape), n_iter=3, random_state=0)
    return U * strengths


def places(asked: sparse.csr_array, size: int) -> Matrix:
    """A vector a question, such that φⱼ·φₗ is near 1 if the same students met both, and near 0 if not.

    `asked` is questions × students, with 1 where there is an answer. No mark is used.
    """
    weighted = asked @ sparse.diags_array(asked.sum(axis=0) ** -0.5)  # a busy student says less about each one
    audience = normalize(leading(normalize(weighted).astype(np.float32), RANK))
    kernel = Nystroem(gamma=SHARPNESS / 2, n_components=min(5 * size, len(audience)), random_state=0)
    return leading(kernel.fit_transform(audience), size)  # φⱼ·φₗ ≈ exp(SHARPNESS · (cosine − 1))

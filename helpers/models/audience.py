"""Describe each question by who was asked it. No mark is used."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd


def leading(matrix: np.ndarray | sparse.csr_array, rank: int) -> np.ndarray:
    """The rows of `matrix` in its `rank` strongest directions."""
    U, strengths, _ = randomized_svd(matrix, min(rank, *matrix.shape), n_iter=3, random_state=0)
    return U * strengths


def audience(asked: sparse.csr_array, discount: float) -> np.ndarray:
    """Unit vectors, alike for questions that the same students were asked. `asked` is questions × students."""
    weighted = asked @ sparse.diags_array(asked.sum(axis=0) ** -discount)  # one who answered everything says little
    return normalize(leading(normalize(weighted).astype(np.float32), 100))


def quiz_directions(asked: sparse.csr_array) -> np.ndarray:
    """Move each question to the mean of its neighbours: one question's audience is noisy, and a quiz's less so."""
    directions = audience(asked, discount=0.3)
    weights = np.exp(10 * (directions @ directions.T - 1))
    np.fill_diagonal(weights, 0)
    np.fill_diagonal(weights, weights.max(axis=1) + 1e-9)  # it counts as much as its nearest neighbour
    return normalize(weights @ directions)

"""Dense matrices where the answers fill them. Sparse ones make the 2PL twice as slow on 2,000 × 100."""

import numpy as np
from scipy import sparse

from helpers.models.response import Answers


def right_and_wrong(answers: Answers) -> tuple:
    """R and W: a share s is s of a right answer and 1 − s of a wrong one. Their memory follows the answers."""
    i, j, s, (rows, columns), worth = answers
    if rows * columns > 4 * len(s) + 8000:
        return tuple(sparse.csr_array((worth * x[x > 0], (i[x > 0], j[x > 0])), answers.shape) for x in (s, 1 - s))
    return tuple(worth * np.bincount(i * columns + j, x, rows * columns).reshape(rows, -1) for x in (s, 1 - s))

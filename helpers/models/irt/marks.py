"""Dense matrices where the answers fill them. Sparse ones make the 2PL twice as slow on 2,000 × 100."""

import numpy as np
from scipy import sparse

from helpers.models.response import Answers


def right_and_wrong(answers: Answers) -> tuple:
    """R and W. Either way, their memory follows the number of answers."""
    i, j, right, (rows, columns) = answers.student, answers.question, answers.correct == 1, answers.shape
    if rows * columns > 4 * len(right) + 8000:
        return tuple(sparse.csr_array((np.ones(x.sum()), (i[x], j[x])), answers.shape) for x in (right, ~right))
    return tuple(np.bincount((~right * rows + i) * columns + j, None, 2 * rows * columns).reshape(2, rows, -1) * 1.0)

"""Keep the kernels' blocks from sweep to sweep, in `room` bytes. Turned off, a fit on Eedi is 1.7 times as slow."""

import numpy as np
from scipy.linalg import get_lapack_funcs

from helpers.models import Index, Matrix
from helpers.models.gp.algorithm import Term


def definite_inverse(A: Matrix) -> Matrix:
    """By Cholesky, overwriting A; or of a stack of 1 × 1s. With NumPy's, `ResponseGP` is 1.3 to 1.7× slower."""
    if A.shape[-1] == 1:
        return 1 / A
    factorise, invert = get_lapack_funcs(("potrf", "potri"), (A,))
    factor, failed = factorise(A.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("A covariance matrix is not positive definite.")
    lower = invert(factor, lower=True, overwrite_c=True)[0]
    np.fill_diagonal(inverse := lower + lower.T, lower.diagonal())
    return inverse


class KeptTerm(Term):
    inv, kept, room = staticmethod(definite_inverse), dict[tuple, Matrix](), 0

    def between(self, rows: Index, columns: Index) -> Matrix:
        if (key := (rows.tobytes(), columns.tobytes())) in self.kept:
            return self.kept[key]
        whole = rows.shape == self.kernels.shape[2:] and key[0] == key[1]
        blocks = self.kernels if whole else super().between(rows, columns)
        if blocks.nbytes < self.room:
            self.kept[key], self.room = blocks, self.room - blocks.nbytes
        return blocks

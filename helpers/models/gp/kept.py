"""Keep the kernels' blocks from sweep to sweep, in `room` bytes. Turned off, a fit on Eedi is 1.6 times as slow."""

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from helpers.models import Index, Matrix
from helpers.models.gp.algorithm import Term, weigh


def definite_inverse(A: Matrix) -> Matrix:
    """By Cholesky, overwriting A; or of a stack of 1 × 1s. With NumPy's, `ResponseGP` is 1.3 to 2.7× slower."""
    if A.shape[-1] == 1:
        return 1 / A
    factorise, invert, square = get_lapack_funcs(("potrf", "potri", "lauum"), (A,))
    factor, failed = factorise(A.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("A covariance matrix is not positive definite.")
    if len(A) < 400:  # LAPACK inverts a small triangle more slowly than BLAS solves with it
        factor = get_blas_funcs("trsm", (A,))(1, factor, np.eye(len(A), dtype=A.dtype).T, side=1, lower=True)
    lower = (square if len(A) < 400 else invert)(factor, lower=True, overwrite_c=True)[0]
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

    def merge_kernels(self) -> None:
        """Once the weights are final, all kernels but K₀ are one: owners differ only in its scale."""
        rest = self.v[:, 1:].sum(axis=1)
        self.kernels = np.stack([self.kernels[0], weigh(self.v[-1, 1:] / rest[-1], self.kernels[1:])])
        self.v = np.c_[self.v[:, 0], rest]

"""Answers that are dense only a batch at a time. A fit of 8,000 × 8,000 then needs 20 MB of arrays, not 275."""

import numpy as np
from scipy import sparse


class SparseRows(sparse.csr_array):
    """Stands in for the matrix Y, of which the algorithm asks only `Y.shape` and `Y[rows]`."""

    def __getitem__(self, rows: np.ndarray) -> np.ndarray:
        y = np.full((len(rows), self.shape[1]), np.nan, np.float32)
        for line, start, end in zip(y, self.indptr[rows], self.indptr[rows + 1], strict=True):
            line[self.indices[start:end]] = self.data[start:end]
        return y

"""A block of students at a time, and the rest sparse: 20,000 need under 100 MB, where their distances take 1.6 GB."""

import numpy as np
from scipy import sparse

from helpers.models import Index, Matrix
from helpers.models.compiled import compiled
from helpers.models.knn.algorithm import distances, fill, terms

CELLS = 2**21  # in any dense matrix
_fill = compiled(fill)  # which makes a prediction on Eedi three times as fast


def fill_in_blocks(marks: sparse.csr_array, rows: Index, columns: Index, ks: list[int]) -> Matrix:
    """`fill`, with a column for each k. Unanswered cells are absent from `marks`."""
    exact = np.array_equal(marks.data, marks.data.round())  # sums of 0 and 1: in single precision, and in any order
    data, dense = marks.data.astype(np.float32 if exact else float), exact and 4 * marks.nnz > np.prod(marks.shape)
    everyone = tuple(sparse.csr_array((term, marks.indices, marks.indptr), marks.shape) for term in terms(data))
    everyone = tuple(term.toarray() for term in everyone) if dense else everyone
    p, by_column, size = np.empty((len(rows), len(ks))), marks.tocsc(), max(1, CELLS // max(marks.shape))
    for first in np.unique(rows // size) * size:
        block = tuple(term[first : first + size] for term in everyone)
        D = distances(block if dense else tuple(term.toarray("F") for term in block), everyone)
        D, cells = np.roll(D, -first, axis=1), np.flatnonzero(rows // size == first // size)  # its own students first
        wanted, place = np.unique(columns[cells], return_inverse=True)
        for left in range(0, len(wanted), width := max(1, CELLS // marks.shape[0])):
            known, here = by_column[:, wanted[left : left + width]].tocoo(), place // width == left // width
            Y = np.full(known.shape, np.nan, data.dtype, order="F")
            Y[known.row - first, known.col] = known.data
            for n, k in enumerate(ks):
                p[cells[here], n] = _fill(D, Y, rows[cells[here]] - first, place[here] - left, int(k))
    return p

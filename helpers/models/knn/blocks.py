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
    if np.array_equal(marks.data, marks.data.round()):  # sums of 0 and 1 are exact in single precision
        marks = marks.astype(np.float32)
    everyone = [sparse.csr_array((term, marks.indices, marks.indptr), marks.shape) for term in terms(marks.data)]
    p, by_column, size = np.empty((len(rows), len(ks))), marks.tocsc(), max(1, CELLS // max(marks.shape))
    for first in np.unique(rows // size) * size:
        D = distances(tuple(term[first : first + size].toarray("F") for term in everyone), tuple(everyone))
        D, cells = np.roll(D, -first, axis=1), np.flatnonzero(rows // size == first // size)  # its own students first
        wanted, place = np.unique(columns[cells], return_inverse=True)
        for left in range(0, len(wanted), width := max(1, CELLS // marks.shape[0])):
            known, here = by_column[:, wanted[left : left + width]].tocoo(), place // width == left // width
            Y = np.full(known.shape, np.nan, marks.dtype, order="F")
            Y[known.row - first, known.col] = known.data
            for n, k in enumerate(ks):
                p[cells[here], n] = _fill(D, Y, rows[cells[here]] - first, place[here] - left, int(k))
    return p

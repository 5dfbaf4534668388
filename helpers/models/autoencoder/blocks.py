"""Sparse answers, dealt out a few rows at a time. Only one block is ever dense."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor


class Block(NamedTuple):
    """Some rows of the answer matrix. Flattened, they hold `marks` at `cells`, and no other answer."""

    rows: Tensor
    cells: Tensor
    marks: Tensor
    columns: int

    def dense(self, values: Tensor) -> Tensor:
        """(rows, columns), with `values` in the answered cells and 0 elsewhere."""
        return torch.zeros(self.rows.shape[0], self.columns).put_(self.cells, values)

    def only(self, which: Tensor) -> "Block":
        return Block(self.rows, self.cells[which], self.marks[which], self.columns)


def blocks(matrix: sparse.csr_array, size: int, rng: np.random.RandomState | None = None) -> Iterator[Block]:
    """Every row once, in blocks of `size`; shuffled if there is an `rng`."""
    count, columns = matrix.shape
    order = np.arange(count) if rng is None else rng.permutation(count)
    matrix = matrix[order]
    cells = np.repeat(np.arange(count) % size * columns, np.diff(matrix.indptr)) + matrix.indices
    marks = matrix.data.astype(np.float32)
    for start in range(0, count, size):
        answers = slice(matrix.indptr[start], matrix.indptr[min(start + size, count)])
        rows, *answered = map(torch.from_numpy, (order[start : start + size], cells[answers], marks[answers]))
        yield Block(rows, answered[0], answered[1], columns)

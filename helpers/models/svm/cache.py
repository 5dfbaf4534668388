"""The rows of a kernel matrix too large to hold, computed when asked for and kept within a budget."""

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.primitives import subtract
from helpers.models.svm.kernels import Kernel, Points


@compiled
def gather(store: Matrix, slots: Index, columns: Index, block: Matrix) -> None:
    """block = store[slots][:, columns], without copying whole rows."""
    for a in range(len(slots)):
        row = store[slots[a]]
        for b in range(len(columns)):
            block[a, b] = row[np.uintp(columns[b])]  # unsigned, to skip the test for a negative index


@compiled
def subtract_rows(r: Vector, change: Vector, store: Matrix, slots: Index) -> None:
    """r −= change @ store[slots], reading only the rows that matter."""
    for a in range(len(slots)):
        if change[a] != 0:
            subtract(r, change[a], store[slots[a]])


class RowCache:
    """As many rows of K as fit in `memory`, in its precision. The row unused for longest gives way to a new one."""

    def __init__(self, kernel: Kernel, points: Points, memory: np.ndarray) -> None:
        n = len(points)
        self.kernel = kernel
        self.points = Points(points.X.astype(memory.dtype, copy=False), points.squares.astype(memory.dtype))
        self.capacity = min(n, len(memory) // n)
        self.store = memory[: self.capacity * n].reshape(-1, n)
        self.slot_of = np.full(n, -1)
        self.owner = np.empty(self.capacity, np.intp)
        self.last_use = np.zeros(self.capacity)
        self.computed = self.clock = 0

    @property
    def overflowed(self) -> bool:
        """Whether any row has had to give way."""
        return self.computed > self.capacity

    def fetch(self, rows: Index) -> Index:
        """Where in the store these rows are, after computing those that it lacks."""
        slots = self.slot_of[rows]
        self.clock += 1
        self.last_use[slots[slots >= 0]] = self.clock
        missing = rows[slots < 0]
        if not len(missing):
            return slots
        if self.computed + len(missing) <= self.capacity:
            slots = np.arange(self.computed, self.computed + len(missing))
            self.kernel(self.points[missing], self.points, self.store[self.computed :][: len(missing)])
        else:
            slots = np.argsort(self.last_use, kind="stable")[: len(missing)]
            self.slot_of[self.owner[slots[self.last_use[slots] > 0]]] = -1
            self.store[slots] = self.kernel(self.points[missing], self.points)
        self.slot_of[missing], self.owner[slots], self.last_use[slots] = slots, missing, self.clock
        self.computed += len(missing)
        return self.slot_of[rows]

    def whole(self) -> Matrix:
        """All of K, in place of the cache, which must have room for it. Symmetry halves the work."""
        return self.kernel(self.points, self.points, self.store)

    def block(self, rows: Index) -> Matrix:
        """K among these rows."""
        K = np.empty((len(rows), len(rows)))
        gather(self.store, self.fetch(rows), rows, K)
        return K

    def update(self, r: Vector, rows: Index, change: Vector) -> None:
        """Keep r = y − Ku true, after u has changed on the rows of the last block."""
        subtract_rows(r, change, self.store, self.slot_of[rows])

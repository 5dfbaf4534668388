"""Keep the kernels' blocks from sweep to sweep, in `room` bytes. Turned off, a fit on Eedi takes twice as long."""

from helpers.models import Index, Matrix
from helpers.models.gp.algorithm import Term
from helpers.models.primitives import definite_inverse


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

"""G = XᵀX/n and c = Xᵀy/n for the columns that are in play, grown as more are called for."""

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.compiled import compiled
from helpers.models.memory import require_memory
from helpers.models.newton import empty_factor
from helpers.models.validation import require_finite

NO_FACTOR = empty_factor(0)
BAND = 64  # rows


@compiled
def copy_centred(X: Matrix, mean: Vector, columns: Index, out: Matrix, band: int) -> None:
    """out = (X − mean)[:, columns].T, a band of rows at a time, so that each is fetched from memory once."""
    for top in range(0, len(X), band):
        rows = X[top : top + band]
        for k in range(len(columns)):
            column, target, level = rows[:, columns[k]], out[k, top:], mean[columns[k]]
            for i in range(len(column)):
                target[i] = column[i] - level


class Gram:
    """The centred columns `members` of X, as the rows of Z, and their products. `y` is already centred.

    G and Z have spare room at their ends, so that most growth copies nothing.
    """

    def __init__(self, X: Matrix, mean: Vector, y: Vector) -> None:
        self.X, self.mean, self.y, self.y_square = X, mean, y, y @ y / len(y)
        self.factor = NO_FACTOR
        self.members: Index = np.empty(0, np.intp)
        self.c, self.G, self.Z = np.empty(0), np.empty((0, 0)), np.empty((0, len(y)))

    def add_all(self) -> None:
        """Start with every column, without copying X if its means are small enough to take off afterwards."""
        n, p = self.X.shape
        require_memory(24 * p * p, f"A Lasso with {p:,} columns in play", "Raise alpha.")
        self.members, self.factor = np.arange(p), empty_factor(p)
        self.G, self.c = self.X.T @ self.X / n, self.y @ self.X / n
        require_finite("X", self.G.trace())
        if (self.mean**2 > 0.9999 * self.G.diagonal()).any():  # the difference would lose four digits
            centred = self.X - self.mean
            self.G, self.c = centred.T @ centred / n, self.y @ centred / n
        else:
            self.G -= self.mean[:, None] * self.mean

    def add_all_roughly(self) -> None:
        """Put every column in play, with a G that is right to about six digits. The caller sets c."""
        n, p = self.X.shape
        require_memory(4 * n * p + 20 * p * p, f"A Lasso with {p:,} columns in play", "Raise alpha.")
        centred = np.subtract(self.X, self.mean, out=np.empty_like(self.X, np.float32))
        self.members, self.factor = np.arange(p), empty_factor(p)
        self.G = np.divide(centred.T @ centred, n, dtype=np.float64)

    def add(self, columns: Index) -> None:
        """Bring in these columns, computing only the products that are new."""
        n, p = self.X.shape
        old, size = len(self.members), len(self.members) + len(columns)
        if size > len(self.G):
            room = min(p, 4 * size + 8)
            require_memory(8 * room * (2 * room + n), f"A Lasso with {size:,} columns in play", "Raise alpha.")
            G, Z, self.factor = np.empty((room, room)), np.empty((room, n)), empty_factor(room)
            G[:old, :old], Z[:old] = self.G[:old, :old], self.Z[:old]
            self.G, self.Z = G, Z
        new = self.Z[old:size]
        copy_centred(self.X, self.mean, columns, new, n if self.X.flags.f_contiguous else BAND)
        self.G[old:size, :old] = cross = new @ self.Z[:old].T / n
        self.G[:old, old:size] = cross.T
        self.G[old:size, old:size] = own = new @ new.T / n
        require_finite("X", own.trace())
        self.c = np.concatenate([self.c, new @ self.y / n])
        self.members = np.concatenate([self.members, columns])

    def correlations(self, residuals: Matrix) -> Matrix:
        """Each residual's correlation with every centred column."""
        shares = residuals / len(self.y)
        return shares @ self.X - shares.sum(axis=1, keepdims=True) * self.mean

    def elsewhere(self, weights: Matrix) -> Matrix:
        """For each row of weights, the residual's correlation with the columns not in play; zero for the rest."""
        correlations = self.correlations(self.y - weights @ self.Z[: len(self.members)])
        correlations[:, self.members] = 0
        return correlations

"""Kernels: the inner products of points in a space that is never built."""

from dataclasses import dataclass

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.compiled import compiled

TILE = 2**16  # kernel values worked on at a time, so that they stay in the processor's cache


@compiled
def rbf_exponent(K: Matrix, a_squares: Vector, b_squares: Vector, gamma: float) -> None:
    """Turn each a·b into −γ‖a − b‖² = γ(2a·b − ‖a‖² − ‖b‖²)."""
    floor, scale = K.dtype.type(-80), K.dtype.type(gamma)  # exp(−80) is as good as zero, and underflow is slow
    for i in range(len(K)):
        for j in range(len(b_squares)):
            exponent = scale * (K[i, j] + K[i, j] - a_squares[i] - b_squares[j])
            K[i, j] = exponent if exponent > floor else floor


class Points:
    """Rows X, with the squared length of each."""

    def __init__(self, X: Matrix, squares: Vector | None = None) -> None:
        self.X = X
        self.squares = np.einsum("ij,ij->i", X, X) if squares is None else squares

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: slice | np.ndarray) -> "Points":
        return Points(self.X[rows] if isinstance(rows, slice) else self.X.take(rows, 0), self.squares[rows])


@dataclass
class Kernel:
    """K(a, b) = a·b if linear; exp(−γ‖a − b‖²) if rbf; (γ a·b + coef0)^degree if poly."""

    name: str
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, A: Points, B: Points, out: Matrix | None = None) -> Matrix:
        """The matrix of K(a, b), a row for each a. Every kernel starts from one matrix product."""
        K = np.matmul(A.X, B.X.T, out=out)
        height = max(1, TILE // len(B))
        for top in range(0, len(A) if self.name != "linear" else 0, height):
            tile = K[top : top + height]
            if self.name == "rbf":
                rbf_exponent(tile, A.squares[top : top + height], B.squares, self.gamma)
                np.exp(tile, out=tile)
            else:
                base = self.gamma * tile + self.coef0
                tile[:] = base
                for _ in range(self.degree - 1):
                    tile *= base
        return K

    def largest(self, points: Points) -> float:
        """The greatest K(x, x), which no other value of K exceeds in size."""
        square = points.squares.max()
        if self.name == "poly":
            return (self.gamma * square + self.coef0) ** self.degree
        return square if self.name == "linear" else 1.0

    def rounding(self, points: Points) -> float:
        """About how far off a value of K can be, in units of the precision that it is computed in."""
        if self.name == "rbf":
            return 1 + self.gamma * points.squares.max()
        return self.largest(points) * (self.degree if self.name == "poly" else 1)

    def weighted_sum(self, A: Points, B: Points, weights: np.ndarray) -> np.ndarray:
        """K(A, B) @ weights, without ever holding K(A, B)."""
        if self.name == "linear":
            return A.X @ (B.X.T @ weights)
        total = np.zeros((len(A), *weights.shape[1:]))
        side = 256 if A.X.shape[1] < 100 else 1024  # long rows make the product the cost, and it likes big tiles
        for top in range(0, len(A), side):
            rows = A[top : top + side]
            width = side * side // len(rows)
            for left in range(0, len(B), width):
                total[top : top + side] += self(rows, B[left : left + width]) @ weights[left : left + width]
        return total

"""A trained autoencoder, reduced to what prediction needs."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from helpers.models import Index, Matrix, Vector


def with_average(values: Tensor) -> Matrix:
    """`values`, and their mean as a last row: that is where an unseen id, numbered −1, looks."""
    array = values.detach().numpy()
    return np.concatenate([array, array.mean(axis=0, keepdims=True)])


@dataclass
class Readout:
    """The last layer: its input for every row, and its weights and bias for every column."""

    hidden: Matrix
    weights: Matrix
    bias: Vector

    @classmethod
    def of(cls, hidden: Tensor, weights: Tensor, bias: Tensor) -> "Readout":
        return cls(with_average(hidden), with_average(weights), with_average(bias))

    def logits(self, row: Index, column: Index) -> Vector:
        """The output before its sigmoid, for these cells only."""
        logits = self.bias[column].astype(float)
        for start in range(0, len(row), 2048):
            part = slice(start, start + 2048)
            logits[part] += np.einsum("nh,nh->n", self.hidden[row[part]], self.weights[column[part]])
        return logits

"""Rules that turn gradients into a step. Each changes the weights in place."""

import numpy as np

from helpers.models.cnn.layers import Array


class SGD:
    """Plain gradient descent."""

    def __init__(self, weights: list[Array]) -> None:
        self.weights = weights

    def step(self, gradients: list[Array], rate: float) -> None:
        for w, g in zip(self.weights, gradients, strict=True):
            w -= rate * g


class Adam:
    """Step along the running mean of the gradient, divided by its running root mean square."""

    def __init__(self, weights: list[Array]) -> None:
        self.weights, self.t = weights, 0
        self.means = [np.zeros_like(w) for w in weights]
        self.squares = [np.zeros_like(w) for w in weights]

    def step(self, gradients: list[Array], rate: float) -> None:
        self.t += 1
        # Both averages start from zero, and have gathered only this share of their weight so far.
        m_share, v_share = 1 - 0.9**self.t, 1 - 0.999**self.t
        for w, g, m, v in zip(self.weights, gradients, self.means, self.squares, strict=True):
            m += 0.1 * (g - m)
            v += 0.001 * (g * g - v)
            w -= rate / m_share * m / (np.sqrt(v / v_share) + 1e-8)


def one_cycle(steps: int) -> Array:
    """The share of the peak rate at each step: up over the first fifth, then straight down to zero."""
    return np.interp((np.arange(steps) + 0.5) / steps, [0, 0.2, 1], [0, 1, 0])

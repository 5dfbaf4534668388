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
        self.sums = [np.zeros_like(w) for w in weights]
        self.squares = [np.zeros_like(w) for w in weights]

    def step(self, gradients: list[Array], rate: float) -> None:
        self.t += 1
        # m and v are fading sums. Dividing each by the sum of its fading factors makes it a mean.
        m_total, v_total = (1 - 0.9**self.t) / 0.1, (1 - 0.999**self.t) / 0.001
        for w, g, m, v in zip(self.weights, gradients, self.sums, self.squares, strict=True):
            m *= 0.9
            m += g
            v *= 0.999
            v += g * g
            # rate · mean / (√(mean square) + 1e-8), with the constants gathered so as to pass over v less often
            w -= rate * v_total**0.5 / m_total * m / (np.sqrt(v) + 1e-8 * v_total**0.5)


def one_cycle(steps: int) -> Array:
    """The share of the peak rate at each step: up over the first fifth, then straight down to zero."""
    return np.interp((np.arange(steps) + 0.5) / steps, [0, 0.2, 1], [0, 1, 0])

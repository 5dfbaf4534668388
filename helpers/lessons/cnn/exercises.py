"""Checkers for the CNN lesson."""

from collections.abc import Callable

import numpy as np

from helpers.display.checker import Blank, Exercise, OnPaper, decimals

on_paper = OnPaper(
    (4, 416, 12832, 16),
    {
        "Each filter has a bias too.": (4, 400, 12800, 16),
        "A filter of the second layer spans all the channels of the first.": (4, 416, 832, 16),
    },
)


def _weighted_patches(x: np.ndarray, delta: np.ndarray) -> np.ndarray:
    """For each (u, v), the sum of delta[i, j] · x[i + u, j + v]."""
    return (np.lib.stride_tricks.sliding_window_view(x, delta.shape) * delta).sum(axis=(2, 3))


filter_gradient = Exercise(
    draw=lambda rng, n: (decimals(rng, 2 + n // 2, 2 + n), decimals(rng, 1 + n // 3, 2 + n // 2)),
    right=_weighted_patches,
    shortcuts=["scipy.signal", "scipy.ndimage"],
    mistakes={
        "A shared weight's gradient is the sum over its uses, not the mean.": lambda x, delta: (
            _weighted_patches(x, delta) / delta.size
        ),
        "Nothing is flipped: delta[i, j] goes with the patch that starts at (i, j).": lambda x, delta: (
            _weighted_patches(x, delta[::-1, ::-1])
        ),
        "Rows and columns are swapped.": lambda x, delta: _weighted_patches(x, delta).T,
        "Weight each patch by its own delta[i, j].": lambda x, delta: _weighted_patches(x, np.ones_like(delta)),
    },
)


def _spread(pooled: np.ndarray) -> np.ndarray:
    return np.kron(pooled, np.ones((2, 2)))


def _is_largest(x: np.ndarray) -> np.ndarray:
    return x == _spread(x.reshape(len(x) // 2, 2, -1, 2).max(axis=(1, 3)))


def _tie_break(x: np.ndarray) -> np.ndarray:
    """A nudge that grows in reading order."""
    return 1e-6 * np.arange(x.size).reshape(x.shape)


def _map(rng: np.random.Generator, n: int) -> tuple:
    """Whole numbers, with a tie in the first block. Every third map is all below zero."""
    x = rng.integers(6, size=(2 * (1 + n // 4), 2 * (1 + n // 2))).astype(float)
    x[:2, :2] = np.reshape([6, 6, 0, 1] if n % 4 == 0 else [0, 6, 6, 1], (2, 2))
    return x - 9 * (n % 3 == 0), decimals(rng, len(x) // 2, x.shape[1] // 2)


pool_backward = Exercise(
    draw=_map,
    right=lambda x, delta: _spread(delta) * _is_largest(x - _tie_break(x)),
    mistakes={
        "In a tie, only one element gets the gradient. `argmax` picks the first.": lambda x, delta: (
            _spread(delta) * _is_largest(x)
        ),
        "A tie goes to the first in reading order, not the last.": lambda x, delta: (
            _spread(delta) * _is_largest(x + _tie_break(x))
        ),
        "That is the rule for average pooling. Here only the largest element mattered.": lambda x, delta: (
            _spread(delta) / 4
        ),
        "The losers did not affect the output, so their gradient is 0.": lambda x, delta: _spread(delta),
    },
)


def _cross_entropy(z: np.ndarray, t: np.ndarray) -> tuple:
    p = np.exp(z) / np.exp(z).sum(axis=0)
    return -np.log(p**t).sum(), p - t


cross_entropy = Blank(
    draw=lambda rng, n: (decimals(rng, 3, n), rng.dirichlet([1] * 3, n).T),
    right=_cross_entropy,
    mistakes={
        "Sum over the images; do not average.": lambda z, t: (
            _cross_entropy(z, t)[0] / len(z.T),
            _cross_entropy(z, t)[1],
        )
    },
    lines={"return": "L as one number, and δ"},
)


def _there_and_back(layer: Callable, delta: np.ndarray, *inputs: np.ndarray | bool) -> tuple:
    z, back = layer(*inputs)
    return z, *back(delta)


def _dense(delta: np.ndarray, x: np.ndarray, W: np.ndarray, b: np.ndarray) -> tuple:
    W = W.reshape(len(W), *x.shape[:2])
    dW = np.einsum("kn,abn->kab", delta, x).reshape(len(W), -1)
    return np.einsum("kab,abn->kn", W, x) + b[:, None], np.einsum("kab,kn->abn", W, delta), dW, delta.sum(axis=1)


dense = Blank(
    draw=lambda rng, n: (decimals(rng, 3, n), decimals(rng, 2, 2, n), decimals(rng, 3, 4), decimals(rng, 3)),
    right=_dense,
    mistakes={},
    lines={
        "z =": "b is a vector, with a number for each output",
        "return": "z, and a function from delta to (dx in x's shape, dW, db)",
    },
    call=_there_and_back,
    compared="z, followed by dx, dW and db for that delta,",
)

relu = Blank(
    draw=lambda rng, n: (decimals(rng, 2, n), np.c_[decimals(rng, 2, n - 1, low=0.1) * [[1], [-1]], [0, 0]]),
    right=lambda delta, x: (np.maximum(x, 0), np.where(x > 0, delta, 0)),
    mistakes={
        "Where x is negative, δ stops.": lambda delta, x: (np.maximum(x, 0), delta),
        "A blank patch gives x = 0 exactly, and there δ stops too, as in PyTorch.": lambda delta, x: (
            np.maximum(x, 0),
            delta * (x >= 0),
        ),
    },
    lines={"return": "the output, and a function from delta to a tuple of one: (dx,)"},
    call=_there_and_back,
    compared="the output, followed by dx for that delta,",
)


def _layer(rng: np.random.Generator, n: int) -> tuple:
    """δ, x, W, and that it is the first layer, for which dx is not needed."""
    channels, images, size = 1 + n % 3, n // 2, 2 + n // 8
    x, W = decimals(rng, size + 2, channels, size + 1, images), decimals(rng, 2, size, size, channels)
    return decimals(rng, 3, 2, 2, images), x, W, True


def _convolution(delta: np.ndarray, x: np.ndarray, W: np.ndarray, first: bool) -> tuple:
    windows = np.lib.stride_tricks.sliding_window_view(x, W.shape[1:3], axis=(0, 2))
    return np.einsum("icjnuv,fuvc->ifjn", windows, W), np.einsum("icjnuv,ifjn->fuvc", windows, delta)


convolve = Blank(
    draw=_layer,
    right=_convolution,
    mistakes={},
    shortcuts=filter_gradient.shortcuts,
    lines={
        "z =": "(out width, filters, out height·images)",
        "dW =": "δPᵀ at each step across, summed over the steps, in W's shape",
    },
    call=lambda convolve, *case: _there_and_back(convolve, *case)[::2],
    compared="z, followed by dW for that delta,",
)

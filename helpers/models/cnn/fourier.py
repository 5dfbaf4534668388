"""Run `convolve` on waves across the map, for fewer products. Turned off, a fit takes up to 1.6 times as long."""

from functools import cache

import numpy as np

from helpers.models.cnn.algorithm import Array, convolve


@cache
def _waves(width: int, size: int, dtype: np.dtype) -> list[Array]:
    """B, G and A with Σᵤ wᵤxᵢ₊ᵤ = Aᵀ(Gw · Bx): the convolution theorem, with three real phases for each frequency."""
    count, places = (width + 1) // 2, (-np.arange(width), np.arange(size), np.arange(width - size + 1))
    k, phase = np.indices((count, 3)).reshape(2, -1, 1)
    angles = (2 * np.pi * ((k + 0.5) * t / (2 * count) + phase / 3) for t in places)
    return [(np.cbrt(4 / (3 * count)) * np.cos(angle)).astype(dtype) for angle in angles]


def in_waves(x: Array, W: Array, first: bool) -> tuple:
    """What `convolve` returns. Each wave is a column of the map that it runs on, and has filters one column wide."""
    (B, G, A), mix = _waves(len(x), W.shape[1], x.dtype), np.tensordot
    products = len(B) * W[:, 0].size + B.size * x.shape[1] + A.size * len(W)  # for a row of the output
    if 1.2 * products > A.shape[1] * W.size:
        return convolve(x, W, first)
    z, back_in_waves = convolve(mix(B, x, 1), mix(G, W, (1, 1))[:, :, None], first)

    def back(delta: Array) -> tuple:
        dx, dW = back_in_waves(mix(A, delta, 1))
        return None if first else mix(B.T, dx, 1), mix(G.T, dW[:, :, 0], 1).swapaxes(0, 1)

    return mix(A.T, z, 1), back

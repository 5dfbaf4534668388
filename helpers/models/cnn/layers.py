"""The layers, each with its backward rule right under its forward rule.

A layer returns its output and a function `backward`. Given `delta`, the loss's gradient with respect to the
output, `backward` returns the gradient with respect to the input, then those of any weights and biases.

Feature maps have the axes (width, channels, height, images). With the images last, NumPy works on long runs
of neighbouring numbers, and the patches under a filter can be read with little copying.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import as_strided

Array = np.ndarray
Backward = Callable[[Array], tuple]


def patches_of(x: Array, size: int) -> Array:
    """Every size × size patch of `x` as a column: (out width, size·size·channels, out height·images).

    Only the shifts down are copied. The shifts across are overlapping views of that one copy.
    """
    width, channels, height, images = x.shape
    out_width, out_height = width - size + 1, height - size + 1
    strips = np.empty((width, size, channels, out_height, images), x.dtype)
    for down in range(size):
        strips[:, down] = x[:, :, down : down + out_height]
    shape = (out_width, size * size * channels, out_height * images)
    return as_strided(strips, shape, (strips[0].nbytes, strips[0, 0, 0].nbytes, x.itemsize), writeable=False)


def convolve(x: Array, W: Array, b: Array, first: bool = False) -> tuple[Array, Backward]:
    """z = W·patch + b at every position. `W` is (filters, across, down, channels).

    The `first` layer's input is the image, which is not learned, so its gradient is left out.
    """
    filters, size, _, channels = W.shape
    patches, W_rows = patches_of(x, size), W.reshape(filters, -1)
    z = W_rows @ patches  # (out width, filters, out height·images)
    z += b[:, None]

    def backward(delta: Array) -> tuple:
        delta = delta.reshape(z.shape)
        dW = (patches @ delta.mT).sum(axis=0).T.reshape(W.shape)  # a shared weight sums over its uses
        db = np.einsum("wfp->f", delta)
        if first:
            return None, dW, db
        d_strips = np.zeros((len(x), size, channels, x.shape[2] - size + 1, x.shape[3]), x.dtype)
        for left, column in enumerate(delta):  # and a pixel sums over the patches that hold it
            d_strips[left : left + size] += (W_rows.T @ column).reshape(size, *d_strips.shape[1:])
        dx = np.zeros(x.shape, x.dtype)
        for down in range(size):
            dx[:, :, down : down + d_strips.shape[3]] += d_strips[:, down]
        return dx, dW, db

    return z.reshape(len(z), filters, -1, x.shape[3]), backward


def max_pool(x: Array, axis: int) -> tuple[Array, Backward]:
    """The larger of each two neighbours along `axis`. Across and then down, that is 2 × 2 pooling.

    A tie goes to the first of the two, and an odd one out at the end is dropped, as in PyTorch.
    """
    end, before = x.shape[axis] // 2 * 2, (slice(None),) * axis
    first, second = (*before, slice(0, end, 2)), (*before, slice(1, end, 2))
    first_wins, shape = x[first] >= x[second], x.shape

    def backward(delta: Array) -> tuple:
        dx = np.empty(shape, delta.dtype)
        np.multiply(delta, first_wins, out=dx[first])  # the winner takes all of the gradient
        np.subtract(delta, dx[first], out=dx[second])
        dx[(*before, slice(end, None))] = 0
        return (dx,)

    return np.maximum(x[first], x[second]), backward


def relu(x: Array) -> tuple[Array, Backward]:
    """max(x, 0)."""
    positive = x > 0
    return x * positive, lambda delta: (delta * positive,)


def pad(x: Array, margin: int) -> tuple[Array, Backward]:
    """Surround each map with `margin` zeros."""
    width, channels, height, images = x.shape
    inside = np.s_[margin : margin + width, :, margin : margin + height]
    padded = np.zeros((width + 2 * margin, channels, height + 2 * margin, images), x.dtype)
    padded[inside] = x
    return padded, lambda delta: (delta[inside],)


def dense(x: Array, W: Array, b: Array) -> tuple[Array, Backward]:
    """z = Wx + b, with each image's maps flattened to one column. `W` is (outputs, inputs)."""
    columns = x.reshape(-1, x.shape[-1])

    def backward(delta: Array) -> tuple:
        return (W.T @ delta).reshape(x.shape), delta @ columns.T, delta.sum(axis=1)

    return W @ columns + b[:, None], backward


def log_softmax(z: Array) -> Array:
    """log pₖ = zₖ − log Σ exp z, for logits of shape (classes, images)."""
    z = z - z.max(axis=0)  # the same answer, and exp cannot overflow
    return z - np.log(np.exp(z).sum(axis=0))


def cross_entropy(z: Array, targets: Array) -> tuple[float, Array]:
    """−Σ target·log p, summed over the images, and its gradient with respect to the logits."""
    log_p = log_softmax(z)
    return -float((targets * log_p).sum()), np.exp(log_p) - targets

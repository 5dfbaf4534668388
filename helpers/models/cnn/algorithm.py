"""A convolutional network. Feature maps have axes (width, channels, height, images).

A layer returns its output and a rule, `back`. From delta, the loss's gradient for that
output, `back` gives the gradient for the input, then for any weights and biases.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array


def log_softmax(z: Array) -> Array:
    """log pₖ = zₖ − log Σ exp z, for logits z of shape (classes, images)."""
    z = z - z.max(axis=0)  # the same answer, and exp cannot overflow
    return z - np.log(np.exp(z).sum(axis=0))


def cross_entropy(z: Array, t: Array) -> tuple[float, Array]:
    """L = −Σ t log p, summed over the images, and its gradient for z."""
    log_p = log_softmax(z)
    return -float((t * log_p).sum()), np.exp(log_p) - t


def dense(x: Array, W: Array, b: Array) -> tuple[Array, Callable]:
    """z = Wx + b. x is (…, images), W is (outputs, inputs), z is (outputs, images)."""
    X = x.reshape(-1, x.shape[-1])  # (inputs, images)
    z = W @ X + b[:, None]
    return z, lambda delta: ((W.T @ delta).reshape(x.shape), delta @ X.T, delta.sum(1))


def relu(x: Array) -> tuple[Array, Callable]:
    positive = x > 0
    return x * positive, lambda delta: (delta * positive,)


def pool(x: Array, axis: int) -> tuple[Array, Callable]:
    """The larger of each pair along `axis`. An odd one out at the end is dropped."""
    shape, end, before = x.shape, x.shape[axis] // 2 * 2, (slice(None),) * axis
    first, second = (*before, slice(0, end, 2)), (*before, slice(1, end, 2))
    z, first_wins = np.maximum(x[first], x[second]), x[first] >= x[second]

    def back(delta: Array) -> tuple:
        dx = np.empty(shape, delta.dtype)
        np.multiply(delta, first_wins, out=dx[first])  # all of delta, if it won
        np.subtract(delta, dx[first], out=dx[second])  # whatever is left
        dx[*before, end:] = 0
        return (dx,)

    return z, back


def patches_of(x: Array, across: int, down: int) -> tuple[Array, Callable]:
    """Each patch as a column: (out width, across·down·channels, out height·images)."""
    width, channels, height, images = x.shape
    wide, tall = width - across + 1, height - down + 1
    strips = np.empty((width, down, channels, tall, images), x.dtype)
    for v in range(down):  # a shift down is a copy; one across is an overlapping view
        strips[:, v] = x[:, :, v : v + tall]
    shape = wide, across * down * channels, tall * images
    strides = strips[0].nbytes, strips[0, 0, 0].nbytes, x.itemsize

    def back(delta: Array) -> Array:
        delta = delta.reshape(wide, across, down, channels, tall, images)
        dx = np.zeros(x.shape, x.dtype)
        for u, v in np.ndindex(across, down):  # a pixel sums over the patches it is in
            dx[u : u + wide, :, v : v + tall] += delta[:, u, v]
        return dx

    return np.ndarray(shape, x.dtype, buffer=strips, strides=strides), back


def convolve(x: Array, W: Array, first: bool) -> tuple[Array, Callable]:
    """z = W·patch at every position. W is (…, filters, across, down, channels)."""
    patches, put_back = patches_of(x, *W.shape[-3:-1])
    rows, filters = W.reshape(*W.shape[:-3], -1), W.shape[-4]
    z = rows @ patches  # (out width, filters, out height·images)

    def back(delta: Array) -> tuple:
        delta = delta.reshape(len(patches), filters, -1)
        dW = (patches @ delta.mT).mT.reshape(-1, *W.shape).sum(axis=0)
        return None if first else put_back(rows.mT @ delta), dW

    return z.reshape(len(z), filters, -1, x.shape[3]), back


def add_bias(x: Array, b: Array) -> tuple[Array, Callable]:
    return x + b[:, None, None], lambda delta: (delta, np.einsum("wfhn->f", delta))


def zero_pad(x: Array, m: int) -> tuple[Array, Callable]:
    return np.pad(x, [(m, m), (0, 0)] * 2), lambda delta: (delta[m:-m, :, m:-m],)


class ConvNet(NamedTuple):
    layers: list[tuple[Array, Array]]  # (W, b) for each convolution, then dense layer
    margin: int = 0  # zeros around the input of each convolution
    shortcut: Callable | None = None  # a faster way to the result of `convolve`


def forward(network: ConvNet, images: Array) -> tuple[Array, list[Callable]]:
    """From (images, height, width, channels) to logits, with each backward rule."""
    x, tape = images.transpose(2, 3, 1, 0).copy(), []

    def record(output: Array, back: Callable) -> Array:
        tape.append(back)
        return output

    for depth, (W, b) in enumerate(network.layers):
        x = record(*relu(x)) if depth > 0 else x
        if W.ndim == 4:
            x = record(*zero_pad(x, network.margin)) if network.margin else x
            x = record(*(network.shortcut or convolve)(x, W, first=depth == 0))
            x = record(*pool(x, axis=0))  # across
            x = record(*pool(x, axis=2))  # down
            x = record(*add_bias(x, b))
        else:
            x = record(*dense(x, W, b))
    return x, tape


def backward(network: ConvNet, images: Array, targets: Array) -> tuple[float, list]:
    """The summed loss, and its gradient for each W and b in order."""
    z, tape = forward(network, images)
    loss, delta = cross_entropy(z, targets.T)
    gradients: list[Array] = []
    while tape and delta is not None:  # the chain rule, from the last layer back
        delta, *own = tape.pop()(delta)
        gradients = own + gradients
    return loss, gradients


def plan_layers(image: tuple, filters: tuple, size: int, units: list) -> tuple:
    """The shape of each W, and the margin, for an image (height, width, channels)."""
    (height, width, channels), shapes = image, []
    margin = size // 2 if min(height, width) < (size + 1) * 2 ** len(filters) else 0
    for count in filters:
        shapes.append((count, size, size, channels))
        height, width = ((n + 2 * margin - size + 1) // 2 for n in (height, width))
        channels = count
    inputs = [height * width * channels, *units[:-1]]
    return [*shapes, *zip(units, inputs, strict=True)], margin


def random_network(rng: np.random.RandomState, shapes: list, margin: int) -> ConvNet:
    Ws = [rng.standard_normal(shape) / np.prod(shape[1:]) ** 0.5 for shape in shapes]
    return ConvNet([(W.astype("f4"), np.zeros(len(W), "f4")) for W in Ws], margin)


def sgd(g: Array, past: list, rate: float, t: int) -> Array:
    return rate * g


def adam(g: Array, past: list, rate: float, t: int) -> Array:
    """Step t: rate · mean(g) / (√mean(g²) + 1e-8). `past` holds two fading sums."""
    m = past[0] = 0.9 * past[0] + g
    v = past[1] = 0.999 * past[1] + g * g
    M, V = (1 - 0.9**t) / 0.1, (1 - 0.999**t) / 0.001  # the means are m / M and v / V
    return rate * V**0.5 / M * m / (np.sqrt(v) + 1e-8 * V**0.5)


def one_cycle(steps: int) -> Array:
    """The share of the peak rate at each step: up for a fifth, then down to zero."""
    return np.interp((np.arange(steps) + 0.5) / steps, [0, 0.2, 1], [0, 1, 0])


def shuffled(X: Array, y: Array, size: int, rng: np.random.RandomState) -> Iterator:
    """Batches of images X and their targets y, without end, reshuffled each epoch."""
    while True:
        for batch in np.split(rng.permutation(len(X)), range(size, len(X), size)):
            yield X[batch], y[batch]


def train_network(
    network: ConvNet, batches: Iterator, rates: Array, step: Callable, grad: Callable
) -> Iterator[float]:
    """Move the weights once for each rate, and yield that batch's mean loss."""
    weights = [(w, [0, 0]) for layer in network.layers for w in layer]
    for t, rate in enumerate(rates.tolist(), 1):
        images, targets = next(batches)
        loss, gradients = grad(network, images, targets)
        for (w, past), g in zip(weights, gradients, strict=True):
            w -= step(g / len(images), past, rate, t)
        yield loss / len(images)


def classify(network: ConvNet, images: Array) -> Array:
    """log p, of shape (classes, images). The prediction is the likeliest class."""
    return log_softmax(forward(network, images)[0])

"""The layers in order, and backpropagation through them."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from helpers.models.cnn.layers import Array, Backward, convolve, cross_entropy, dense, max_pool, pad, relu

ACROSS, DOWN = 0, 2  # the width and height axes of a feature map


@dataclass
class Network:
    """Blocks of convolution, pooling and ReLU, then dense layers. `layers` holds each one's (W, b)."""

    layers: list[tuple[Array, Array]]
    margin: int = 0

    def forward(self, images: Array) -> tuple[Array, list[Backward]]:
        """Logits (classes, images) for (images, height, width, channels), and each layer's backward rule."""
        x, tape = images.transpose(2, 3, 1, 0).copy(), []

        def record(output: Array, backward: Backward) -> Array:
            tape.append(backward)
            return output

        for depth, (W, b) in enumerate(self.layers):
            if W.ndim == 4:
                x = record(*pad(x, self.margin)) if self.margin else x
                x = record(*convolve(x, W, b, first=depth == 0))
                x = record(*max_pool(x, ACROSS))
                x = record(*max_pool(x, DOWN))
            else:
                x = record(*dense(x, W, b))
            if depth < len(self.layers) - 1:
                x = record(*relu(x))  # after pooling: the same result as before it, on a quarter as much
        return x, tape

    def backpropagate(self, images: Array, targets: Array) -> tuple[float, list[Array]]:
        """The summed loss, and its gradient for each W and b in order. `targets` is (images, classes)."""
        logits, tape = self.forward(images)
        loss, delta = cross_entropy(logits, targets.T)
        gradients: list[Array] = []
        while delta is not None:  # the chain rule, from the last layer to the first convolution
            delta, *own = tape.pop()(delta)
            gradients = own + gradients
        return loss, gradients


def weight_shapes(
    image: tuple[int, ...], filters: tuple[int, ...], size: int, margin: int, outputs: list[int]
) -> Iterator[tuple[int, ...]]:
    """The shape of each layer's W, for images of (height, width, channels) and dense layers of `outputs`."""
    height, width, channels = image
    for count in filters:
        yield count, size, size, channels
        height, width = ((side + 2 * margin - size + 1) // 2 for side in (height, width))
        channels = count
    if min(height, width) < 1:
        raise ValueError(
            f"Images of {image[0]} × {image[1]} are too small for {len(filters)} convolution layers, "
            "each of which halves them. Use larger images, or fewer entries in `filters`."
        )
    yield from zip(outputs, [height * width * channels, *outputs], strict=False)


def random_layer(shape: tuple[int, ...], rng: np.random.RandomState) -> tuple[Array, Array]:
    """Weights of variance 1/inputs, so that a layer's outputs start on the scale of its inputs; no bias."""
    W = rng.standard_normal(shape) / np.sqrt(prod(shape[1:]))
    return W.astype(np.float32), np.zeros(shape[0], np.float32)

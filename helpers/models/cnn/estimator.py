"""The convolutional network as a scikit-learn classifier."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np

from helpers.models.cnn.augment import random_moves, warp
from helpers.models.cnn.classifier import ImageClassifier, Step
from helpers.models.cnn.halves import blas, in_halves
from helpers.models.cnn.layers import Array
from helpers.models.cnn.network import Network, random_layer, weight_shapes
from helpers.models.cnn.optimisers import SGD, Adam
from helpers.models.memory import require_memory
from helpers.models.validation import require_count


class CNN(ImageClassifier):
    """A convolutional network in NumPy alone, trained by backpropagation on the mean cross-entropy.

    Each entry of `filters` adds a `kernel_size` convolution, 2 × 2 max pooling and a ReLU. A dense layer of
    `hidden` units follows (none if 0), and then the softmax. `optimizer="adam"` raises the rate to
    `learning_rate` and lowers it to zero; `"sgd"` holds it. `smoothing` spreads that share of each label over
    all the classes. `augment` turns, stretches and shifts each training image afresh every time it is used.
    `epochs="auto"` is five, or as many as a small data set needs to take 500 steps.
    """

    def __init__(
        self,
        epochs: int | str = "auto",
        *,
        filters: tuple[int, ...] = (16, 32),
        kernel_size: int = 5,
        hidden: int = 128,
        learning_rate: float = 0.005,
        batch_size: int = 64,
        optimizer: str = "adam",
        smoothing: float = 0.1,
        augment: bool = False,
        random_state: Any = None,
    ) -> None:
        self.epochs = epochs
        self.filters = filters
        self.kernel_size = kernel_size
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.smoothing = smoothing
        self.augment = augment
        self.random_state = random_state

    @contextmanager
    def _training(self, rng: np.random.RandomState) -> Iterator[Step]:
        self.network_ = self._random_network(rng)
        weights = [array for layer in self.network_.layers for array in layer]
        optimiser = Adam(weights) if self.optimizer == "adam" else SGD(weights)

        @np.errstate(over="ignore", invalid="ignore")  # `fit` reports a loss that is not finite
        def learn(images: Array, targets: Array, moves: Array | None = None) -> tuple[float, list[Array]]:
            images = self._scaled(images)
            return self.network_.backpropagate(images if moves is None else warp(images, moves), targets)

        @np.errstate(over="ignore", invalid="ignore")
        def step(images: Array, targets: Array, rate: float) -> float:
            moves = [random_moves(len(images), rng)] if self.augment else []
            losses, gradients = zip(*learn_halves(images, targets, *moves), strict=True)
            optimiser.step([sum(pair[1:], pair[0]) / len(images) for pair in zip(*gradients, strict=True)], rate)
            return sum(losses) / len(images)

        with in_halves(learn) as learn_halves:
            yield step

    def _logits(self, images: Array) -> Array:
        with blas().limit(limits=1):  # in float64, so that an image's place in its block does not show
            return self.network_.forward(images.astype(np.float64))[0]

    def _random_network(self, rng: np.random.RandomState) -> Network:
        size, filters = self.kernel_size, self.filters
        # A convolution trims the edge. A small image cannot spare it, and is padded so as to keep its size.
        margin = size // 2 if min(self.image_shape_[:2]) < (size + 1) * 2 ** len(filters) else 0
        outputs = [units for units in (self.hidden, len(self.classes_)) if units]
        shapes = list(weight_shapes(self.image_shape_, filters, size, margin, outputs))
        maps = prod(self.image_shape_[:2]) * (size * self.image_shape_[2] + (size + 2) * max(filters))
        require_memory(
            4 * (8 * sum(map(prod, shapes)) + maps * self.batch_size),
            f"A network for images of shape {self.image_shape_}",
            "Shrink the images, or lower batch_size, filters or hidden.",
        )
        return Network([random_layer(shape, rng) for shape in shapes], margin)

    def _check_settings(self) -> None:
        super()._check_settings()
        if not (isinstance(self.filters, tuple | list) and self.filters):
            raise ValueError(f"filters must be a count for each layer, such as (16, 32), not {self.filters!r}.")
        for count in self.filters:
            require_count("Each of filters", count)
        require_count("kernel_size", self.kernel_size)
        require_count("hidden", self.hidden, least=0)
        if self.augment not in (True, False):
            raise ValueError(f"augment must be True or False, not {self.augment!r}.")

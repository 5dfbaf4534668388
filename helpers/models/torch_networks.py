"""The PyTorch networks that the NumPy CNN is compared with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
import torch
from torch import nn

from helpers.models.cnn import CNN
from helpers.models.cnn.augment import random_moves, warp
from helpers.models.cnn.classifier import ImageClassifier, Step
from helpers.models.cnn.layers import Array
from helpers.models.cnn.network import Network, random_layer


def holding(layer: nn.Module, W: Array, b: Array) -> nn.Module:
    """`layer` with a copy of these weights in place of its own."""
    layer.weight, layer.bias = (nn.Parameter(torch.tensor(np.ascontiguousarray(array))) for array in (W, b))
    return layer


class Flatten(nn.Module):
    """Flatten maps in the order that the NumPy network does: width, channels, height."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.permute(0, 3, 1, 2).flatten(1) if x.ndim == 4 else x


def linear(W: Array, b: Array) -> nn.Module:
    return holding(nn.Linear(W.shape[1], len(W), device="meta"), W, b)


def torch_twin(network: Network) -> nn.Sequential:
    """The same network, with the same weights, from PyTorch's layers."""
    layers: list[nn.Module] = []
    for W, b in network.layers:
        if W.ndim == 4:
            convolution = nn.Conv2d(W.shape[3], len(W), W.shape[1], padding=network.margin, device="meta")
            layers += [holding(convolution, W.transpose(0, 3, 2, 1), b), nn.MaxPool2d(2), nn.ReLU()]
        else:
            layers += [Flatten(), linear(W, b), nn.ReLU()]
    return nn.Sequential(*layers[:-1]).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def as_tensor(images: Array) -> torch.Tensor:
    """(images, height, width, channels) in PyTorch's order of axes."""
    return torch.from_numpy(images).permute(0, 3, 1, 2)


def torch_step(network: nn.Module, optimizer: str, prepare: Callable[[Array], Array]) -> Step:
    """One step of training, with the gradients found by autograd."""
    kind = torch.optim.Adam if optimizer == "adam" else torch.optim.SGD
    optimiser = kind(network.parameters(), fused=True)

    def step(images: Array, targets: Array, rate: float) -> float:
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(network(as_tensor(prepare(images))), torch.from_numpy(targets))
        loss.backward()
        optimiser.step()
        return loss.item()

    return step


class TorchClassifier(ImageClassifier):
    network_: Any

    @torch.no_grad()
    def _logits(self, images: Array) -> Array:
        return self.network_(as_tensor(images)).numpy().T


class TorchCNN(TorchClassifier, CNN):
    """`CNN` in PyTorch. The same `random_state` gives it the same first weights and the same batches."""

    @contextmanager
    def _training(self, rng: np.random.RandomState) -> Iterator[Step]:
        self.network_ = torch_twin(self._random_network(rng))

        def prepared(images: Array) -> Array:
            images = self._scaled(images)
            return warp(images, random_moves(len(images), rng)) if self.augment else images

        yield torch_step(self.network_, self.optimizer, prepared)


class DenseNetwork(TorchClassifier):
    """Pixels → `hidden` sigmoid units → softmax. The other arguments are those of `CNN`."""

    def __init__(
        self,
        epochs: int | str = "auto",
        *,
        hidden: int = 100,
        learning_rate: float = 0.005,
        batch_size: int = 64,
        optimizer: str = "adam",
        smoothing: float = 0.1,
        random_state: Any = None,
    ) -> None:
        self.epochs = epochs
        self.hidden = hidden
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.optimizer = optimizer
        self.smoothing = smoothing
        self.random_state = random_state

    @contextmanager
    def _training(self, rng: np.random.RandomState) -> Iterator[Step]:
        first = linear(*random_layer((self.hidden, prod(self.image_shape_)), rng))
        last = linear(*random_layer((len(self.classes_), self.hidden), rng))
        self.network_ = nn.Sequential(nn.Flatten(), first, nn.Sigmoid(), last)
        yield torch_step(self.network_, self.optimizer, self._scaled)

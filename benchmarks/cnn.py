"""One epoch of the NumPy CNN, against the same network in PyTorch.

PyTorch gets what speeds it up without a compiler or a lower precision: channels last, pooling before the ReLU,
and fused Adam. Both sides start from raw pixels and use the same rates.
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from math import ceil
from unittest.mock import patch

import numpy as np
import torch
from torch import nn

from benchmarks.case import Case
from helpers.data.images import Labelled, load_images
from helpers.models.cnn import CNN, fourier
from helpers.models.cnn.algorithm import convolve, one_cycle

Predict = Callable[[np.ndarray], np.ndarray]


def pytorch(train: Labelled, like: CNN) -> Predict:
    sample = train.images[:2000]
    mean, scale = float(sample.mean()), float(sample.std())

    def scaled(images: np.ndarray) -> torch.Tensor:
        pixels = torch.from_numpy(images.reshape(*images.shape[:3], -1).astype(np.float32))
        return pixels.sub_(mean).div_(scale).permute(0, 3, 1, 2)

    torch.manual_seed(0)
    layers: list[nn.Module] = []
    for count in like.filters:
        layers += [nn.LazyConv2d(count, like.kernel_size), nn.MaxPool2d(2), nn.ReLU()]
    hidden = [nn.LazyLinear(like.hidden), nn.ReLU()] if like.hidden else []
    network = nn.Sequential(*layers, nn.Flatten(), *hidden, nn.LazyLinear(10))
    network(scaled(train.images[:1]))
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    batches = np.array_split(
        np.random.default_rng(0).permutation(len(train.labels)), ceil(len(train.labels) / like.batch_size)
    )
    labels = torch.tensor(train.labels, dtype=torch.int64)
    for batch, rate in zip(batches, like.learning_rate * one_cycle(len(batches)), strict=True):
        optimiser.param_groups[0]["lr"] = float(rate)
        optimiser.zero_grad()
        logits = network(scaled(train.images[batch]))
        nn.functional.cross_entropy(logits, labels[batch], label_smoothing=like.smoothing).backward()
        optimiser.step()
    return lambda images: network(scaled(images)).argmax(dim=1).numpy()


def case(shape: str, train: Labelled, test: Labelled, **settings: object) -> Case:
    model = CNN(epochs=1, random_state=0).set_params(**settings)
    return Case(
        job="CNN, one epoch",
        shape=shape,
        runs={"ours": lambda: model.fit(*train).predict, "PyTorch": lambda: pytorch(train, model)},
        measure="test accuracy",
        quality=lambda predict: np.mean(predict(test.images) == test.labels),
        rounds=4,
    )


def in_colour(digits: Labelled) -> Labelled:
    """The same digits at 32 × 32, each in a random tint."""
    tint = np.random.default_rng(0).random((len(digits.labels), 1, 1, 3), np.float32)
    return Labelled(np.pad(digits.images, ((0, 0), (2, 2), (2, 2)))[..., None] * tint, digits.labels)


def cases() -> Iterator[Case]:
    mnist = load_images()
    part = mnist.train.sample(10_000)
    yield case("MNIST, the default network", mnist.train, mnist.test)
    yield case("MNIST, no hidden dense layer", mnist.train, mnist.test, hidden=0)
    yield case("10,000 of MNIST, 32 and 64 filters of 3 × 3", part, mnist.test, filters=(32, 64), kernel_size=3)
    yield case("10,000 colour images, batches of 128", in_colour(part), in_colour(mnist.test), batch_size=128)


def switches() -> Iterator[tuple[str, str, Callable, Callable]]:
    """Without halves, a batch stays whole and BLAS has the cores. It takes two idle cores to see the difference."""
    part = load_images().train.sample(10_000)
    off = partial(patch.object, CNN, "_threads", nullcontext)
    yield "halves.py", "10,000 of MNIST", partial(CNN(epochs=1, random_state=0).fit, *part), off
    colour = partial(CNN(epochs=1, batch_size=128, random_state=0).fit, *in_colour(part))
    yield "halves.py", "10,000 colour images, batches of 128", colour, off
    direct = partial(patch.object, fourier, "in_waves", convolve)
    yield "fourier.py", "10,000 of MNIST", partial(CNN(epochs=1, random_state=0).fit, *part), direct
    wide = partial(CNN(epochs=1, filters=(64, 128), random_state=0).fit, *part.sample(2000))
    yield "fourier.py", "2,000 of MNIST, 64 and 128 filters", wide, direct

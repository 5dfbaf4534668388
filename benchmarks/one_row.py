"""The course project's recipe: a plain network from PyTorch's default start, and SGD at 0.1, one row a step.

It shares no code with our autoencoder. The steps are compiled, with their gradients written out, because in PyTorch
the ablation takes hours. tests/models/test_autoencoder.py checks them against that literal loop.
"""

from itertools import pairwise

import numpy as np
from numba.typed import List
from scipy.special import expit

from helpers.models.compiled import compiled

RATE, PENALTY = 0.1, 0.001


def _forward(layer: np.ndarray, x: np.ndarray, scale: float) -> np.ndarray:
    """A layer has a line of weights for each input, to be multiplied by `scale`, and then the biases."""
    z = layer[-1].copy()
    for i in range(len(x)):
        if x[i]:
            weight = np.float32(scale * x[i])
            for j in range(len(z)):
                z[j] += weight * layer[i, j]
    return z


def _descend(layer: np.ndarray, x: np.ndarray, delta: np.ndarray, scale: float) -> None:
    for i in range(len(x)):
        if x[i]:
            size = np.float32(RATE * x[i] / scale)
            for j in range(len(delta)):
                layer[i, j] -= size * delta[j]
    layer[-1] -= np.float32(RATE) * delta


def _back(layer: np.ndarray, delta: np.ndarray, scale: float) -> np.ndarray:
    gradient = np.empty(len(layer) - 1, np.float32)
    for i in range(len(gradient)):
        total = np.float32(0)
        for j in range(len(delta)):
            total += layer[i, j] * delta[j]
        gradient[i] = scale * total
    return gradient


def _step(layers: List, y: np.ndarray, facts: np.ndarray, irt: np.ndarray, kept: np.ndarray, scale: float) -> tuple:
    """One step on the row y. The penalty shrinks all weights alike, so it changes only their `scale`."""
    one, last, shrunk = np.float32(1), len(layers) - 2, scale * (1 - RATE * PENALTY)
    inputs, units = [np.where(np.isnan(y), np.float32(0), y)], []
    for n in range(last):
        h = one / (one + np.exp(-_forward(layers[n], inputs[n], scale)))
        units.append(h)
        inputs.append(h * kept[n, : len(h)])
        if n == last // 2:
            inputs[-1] = np.concatenate((inputs[-1], _forward(layers[-1], facts, scale), irt))
    p = one / (one + np.exp(-_forward(layers[last], inputs[last], scale)))
    delta = np.where(np.isnan(y), np.float32(0), np.float32(2) * (p - y) * p * (one - p))
    for n in range(last, 0, -1):
        gradient, h = _back(layers[n], delta, scale), units[n - 1]
        _descend(layers[n], inputs[n], delta, shrunk)
        if n - 1 == last // 2:
            _descend(layers[-1], facts, gradient[len(h) : len(gradient) - len(irt)], shrunk)
        delta = gradient[: len(h)] * kept[n - 1, : len(h)] * h * (one - h)
    _descend(layers[0], inputs[0], delta, shrunk)
    return p, shrunk


@compiled
def epoch(layers: List, Y: np.ndarray, facts: np.ndarray, irt: np.ndarray, order: np.ndarray, kept: np.ndarray) -> None:
    """`kept[row, step, layer]` multiplies that layer's units. A second step is on the output of the first."""
    scale = 1.0
    for row in order:
        y = Y[row]
        for step in range(kept.shape[1]):
            y, scale = _step(layers, y, facts[row], irt[row], kept[row, step], scale)
    for layer in layers:
        layer[:-1] *= np.float32(scale)


def new_layers(columns: int, k: int, depth: int, facts: int, irt: int, rng: np.random.Generator) -> list:
    """The network's layers in order, and then the one that encodes the facts about a row."""
    down, encoded = [columns, *(k * 2**n for n in reversed(range(depth)))], 5 * (facts > 0)
    sizes = [*pairwise(down), *pairwise([k + encoded + irt, *down[-2::-1]]), (facts, encoded)]
    return [(rng.uniform(-1, 1, (i + 1, o)) / max(i, 1) ** 0.5).astype(np.float32) for i, o in sizes]


def predict(layers: List, Y: np.ndarray, facts: np.ndarray, irt: np.ndarray) -> np.ndarray:
    *stack, describe = layers
    h = np.nan_to_num(Y)
    for n, layer in enumerate(stack, 1):
        h = expit(h @ layer[:-1] + layer[-1])
        if n == len(stack) // 2:
            h = np.hstack([h, facts @ describe[:-1] + describe[-1], irt])
    return h


def train(Y: np.ndarray, facts: np.ndarray, irt: np.ndarray, recipe: dict, seed: int) -> np.ndarray:
    """P(correct) in every cell. `facts` and `irt` have a line for each row of Y, and no columns if unused."""
    rng, k, depth, dropout = np.random.default_rng(seed), recipe["k"], recipe["depth"], np.float32(recipe["dropout"])
    layers = List(new_layers(Y.shape[1], k, depth, facts.shape[1], irt.shape[1], rng))
    for _ in range(recipe["epochs"]):
        chance = rng.random((len(Y), 1 + recipe["refeed"], 2 * depth - 1, k * 2 ** (depth - 1)), np.float32)
        epoch(layers, Y, facts, irt, rng.permutation(len(Y)), (chance >= dropout) / (1 - dropout))
    return predict(layers, Y, facts, irt)

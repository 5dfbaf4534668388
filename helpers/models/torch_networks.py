"""The networks that the NumPy CNN is compared with: PyTorch's layers and gradients, in the same training loop."""

from contextlib import nullcontext
from dataclasses import dataclass

import torch
from torch.nn import functional as F

from helpers.models.cnn.algorithm import Array, ConvNet
from helpers.models.cnn.estimator import CNN, ImageClassifier


def _forward(network: ConvNet, images: Array) -> tuple[torch.Tensor, list[torch.Tensor]]:
    """The logits, and the weights as tensors. A network with no convolution has sigmoid units."""
    x = torch.from_numpy(images).permute(0, 3, 1, 2)
    bend = torch.relu if network.layers[0][0].ndim == 4 else torch.sigmoid
    weights = [torch.from_numpy(w).requires_grad_() for layer in network.layers for w in layer]
    for depth, (W, b) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
        x = bend(x) if depth else x.to(W.dtype)
        if W.ndim == 4:
            x = F.max_pool2d(F.conv2d(x, W.permute(0, 3, 2, 1), b, padding=network.margin), 2)
        else:  # the NumPy network flattens its maps by width, channels, height
            x = F.linear((x.permute(0, 3, 1, 2) if depth and x.ndim == 4 else x).flatten(1), W, b)
    return x, weights


def autograd(network: ConvNet, images: Array, targets: Array) -> tuple[float, list[Array]]:
    """What `algorithm.backward` returns, found by PyTorch."""
    logits, weights = _forward(network, images)
    loss = F.cross_entropy(logits, torch.from_numpy(targets), reduction="sum")
    return loss.item(), [g.contiguous().numpy() for g in torch.autograd.grad(loss, weights)]


class _InTorch(ImageClassifier):
    _threads, _backward = nullcontext, staticmethod(autograd)  # type: ignore[assignment]

    def _classify(self, network: ConvNet, images: Array) -> Array:
        return _forward(network, images)[0].detach().log_softmax(1).numpy().T


class TorchCNN(_InTorch, CNN):
    """`CNN` in PyTorch. The same `random_state` gives it the same first weights and the same batches."""


@dataclass(repr=False, eq=False, kw_only=True)
class DenseNetwork(_InTorch):
    """Pixels → `hidden` sigmoid units → softmax. The other arguments are those of `CNN`."""

    hidden: int = 100

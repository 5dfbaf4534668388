"""The autoencoder that learns to copy a row: its layers, and one step of training."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from helpers.models.autoencoder.blocks import Block

METADATA_CODE = 5  # how many values a row's metadata is encoded to


def linear(inputs: int, outputs: int, generator: torch.Generator) -> nn.Linear:
    """A layer started as PyTorch starts it, but from our own random numbers."""
    layer, bound = nn.Linear(inputs, outputs, device="meta"), inputs**-0.5
    layer.weight = nn.Parameter(torch.empty(outputs, inputs).uniform_(-bound, bound, generator=generator))
    layer.bias = nn.Parameter(torch.empty(outputs).uniform_(-bound, bound, generator=generator))
    return layer


class Network(nn.Module):
    """`widths` runs from the input to the code, and the decoder mirrors it.

    `metadata` and `irt`, if given, have a line for each row of the answers, and are joined to its code.
    """

    def __init__(
        self,
        widths: list[int],
        dropout: float,
        metadata: Tensor | None,
        irt: Tensor | None,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.dropout, self.metadata, self.irt, self.generator = dropout, metadata, irt, generator
        joined = widths[-1] + METADATA_CODE * (metadata is not None) + (irt is not None)
        self.encoder = nn.ModuleList(linear(*sizes, generator) for sizes in pairwise(widths))
        *decoder, self.output = (linear(*sizes, generator) for sizes in pairwise([joined, *widths[-2::-1]]))
        self.decoder = nn.ModuleList(decoder)
        if metadata is not None:
            self.describe = linear(metadata.shape[1], METADATA_CODE, generator)

    @torch.no_grad()
    def start_from(self, shares: Tensor) -> None:
        """Start each output at its column's share correct, and rising with the last hidden layer as a whole."""
        self.output.weight += 4 / self.output.in_features
        self.output.bias.copy_(shares.logit() - self.output.weight.sum(dim=1) / 2)

    def drop(self, h: Tensor) -> Tensor:
        """In training, zero each unit with probability `dropout`, and scale the rest to keep the mean."""
        if not (self.training and self.dropout):
            return h
        return h * torch.rand(h.shape, generator=self.generator).ge_(self.dropout).div_(1 - self.dropout)

    def hidden(self, h: Tensor, rows: Tensor) -> Tensor:
        """From the answers of `rows`, through the code, to the input of the output layer."""
        first = torch.sigmoid(self.encoder[0](h))
        h = self.drop(first)
        for layer in list(self.encoder)[1:]:
            h = self.drop(torch.sigmoid(layer(h)))
        if self.metadata is not None:
            h = torch.cat([h, self.describe(self.metadata[rows])], dim=1)
        if self.irt is not None:
            h = torch.cat([h, self.irt[rows]], dim=1)
        for layer in self.decoder:
            h = layer(h)
            if layer is self.decoder[-1]:  # a shortcut past the middle layers, which no penalty can flatten
                h = h + 2 * (first - 0.5).sum(dim=1, keepdim=True) / first.shape[1] ** 0.5
            h = self.drop(torch.sigmoid(h))
        return h

    def forward(self, x: Tensor, rows: Tensor) -> Tensor:
        """The logits: P(correct) is their sigmoid."""
        return self.output(self.hidden(x, rows))


def squared_error(logits: Tensor, block: Block) -> Tensor:
    """Σ (p − y)² over the answered cells. The others take no part."""
    return nn.functional.mse_loss(torch.sigmoid(logits.take(block.cells)), block.marks, reduction="sum")


def learn(network: Network, optimiser: torch.optim.Optimizer, block: Block, refeed: bool) -> float:
    """One step on a block, and a second on its own output if `refeed`. Returns the first step's error."""

    def descend(error: Tensor) -> None:
        optimiser.zero_grad()
        (error / len(block.rows)).backward()
        optimiser.step()  # adds the penalty's gradient, λW

    logits = network(block.dense(block.marks), block.rows)
    descend(error := squared_error(logits, block))
    if refeed:  # every cell is now "answered", so scale the row down to count as much as it did before
        guess = torch.sigmoid(logits.detach())
        descend(nn.functional.mse_loss(torch.sigmoid(network(guess, block.rows)), guess) * len(block.cells))
    return error.item()

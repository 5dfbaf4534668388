"""The network that predicts the answers hidden from it: its layers, and its loss."""

from math import log

import torch
from torch import Tensor, nn

from helpers.models.autoencoder.blocks import Block

GUESS = 0.1  # the least chance of a right answer
DOUBT = 5  # a row's averages are shrunk as if it had this many more answers, all neutral

# Each group of weights is penalised by λ/2 times its squares, against the loss summed over all the answers.
PENALTIES = {"reads": 200.0, "writes": 50.0, "quiz": 0.8, "ability": 0.3, "shared_reads": 1.0, "shared_writes": 0.0}


class Denoiser(nn.Module):
    """A row is a question. `places` has a line for each, and is joined to its code.

    Weights that all students share do most of the work. A student's own start at zero and are held near it.
    """

    def __init__(self, students: int, k: int, places: Tensor, generator: torch.Generator) -> None:
        super().__init__()
        self.places = places
        self.shared_reads = nn.Parameter(0.3 * torch.randn(4 + places.shape[1], k, generator=generator))
        self.shared_writes = nn.Parameter(0.3 * torch.randn(k, generator=generator))
        self.reads = nn.Parameter(torch.zeros(2, students, k))  # for her mark, and for having answered
        self.writes = nn.Parameter(torch.zeros(students, k))
        self.quiz = nn.Parameter(torch.zeros(students, places.shape[1]))  # how she does on each kind of quiz
        self.ability = nn.Parameter(torch.zeros(students))

    def hidden(self, seen: Block, share_seen: float = 1.0) -> Tensor:
        """The code of each row, from the answers in `seen`, and then the row's place."""
        signed, mask = seen.dense(2 * seen.marks - 1), seen.dense(torch.ones_like(seen.marks))
        count, place = mask.sum(dim=1) + DOUBT, self.places[seen.rows]
        summary = [3 * signed.sum(dim=1) / count, mask @ self.ability.detach() / count, count**-0.5, count**0]
        shared = torch.column_stack([*summary, 0.3 * place]) @ self.shared_reads
        own = (signed @ self.reads[0] + mask @ self.reads[1]) / share_seen
        return torch.column_stack([torch.tanh(shared + own), place])

    def output_weights(self) -> Tensor:
        return torch.column_stack([self.shared_writes + self.writes, self.quiz])


def chance(logits: Tensor) -> Tensor:
    return GUESS + (1 - GUESS) * torch.sigmoid(logits)


def hidden_loss(network: Denoiser, block: Block, hide: float, generator: torch.Generator) -> Tensor:
    """Hide a random share of the block's answers, and sum the cross-entropy on those alone."""
    hiding = torch.rand(len(block.cells), generator=generator) < hide
    seen, unseen = block.only(~hiding), block.only(hiding)
    logits = nn.functional.linear(network.hidden(seen, 1 - hide), network.output_weights(), network.ability)
    z, y = logits.take(unseen.cells), unseen.marks
    log_wrong = log(1 - GUESS) + nn.functional.logsigmoid(-z)  # log(1 − p), finite for any z
    return -(y * chance(z).log() + (1 - y) * log_wrong).sum()

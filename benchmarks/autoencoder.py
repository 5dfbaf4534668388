"""`Autoencoder.fit` against a plain PyTorch loop with the same network, start, batches, optimiser and epochs.

Both sides go from the table of answers to a trained network. Only their random numbers differ.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from torch import nn

from benchmarks.case import Case
from helpers.data.answers import AnswerSet, Split, load_answers, split_answers
from helpers.data.simulate import simulate_class
from helpers.evaluation.responses import losses
from helpers.models.autoencoder import Autoencoder, blocks

BATCHED: dict = {"optimizer": "adam", "learning_rate": 0.005, "batch_size": 128}
DEEP: dict = BATCHED | {"depth": 2, "dropout": 0.5, "learning_rate": 0.002, "epochs": 20}


class Network(nn.Module):
    def __init__(self, marks: torch.Tensor, mask: torch.Tensor, like: Autoencoder) -> None:
        super().__init__()
        down = [marks.shape[1], *(like.k * 2**n for n in reversed(range(like.depth)))]
        *hidden, self.output = (nn.Linear(*sizes) for sizes in pairwise(down + down[-2::-1]))
        self.hidden, self.drop = nn.ModuleList(hidden), nn.Dropout(like.dropout)
        if like.depth > 1:
            V, shares = self.output.weight.data, (marks.sum(dim=0) + 2) / (mask.sum(dim=0) + 4)
            V += 4 / V.shape[1]
            self.output.bias.data = shares.logit() - V.sum(dim=1) / 2

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        start, *rest = self.hidden
        h = first = start(x).sigmoid()
        for layer in rest:
            z = layer(self.drop(h))
            if layer is rest[-1]:
                z = z + (first - 0.5).sum(dim=1, keepdim=True) * (2 / first.shape[1] ** 0.5)
            h = z.sigmoid()
        return self.output(self.drop(h) if self.drop.p else h).sigmoid()


def plain_loop(like: Autoencoder, train: Split) -> Callable[[pd.DataFrame], np.ndarray]:
    """Train with the settings of `like`, and return the function that predicts."""
    roles = ["student", "question"][:: 1 if like.by == "user" else -1]
    (row, row_ids), (column, column_ids) = (pd.factorize(train.X[role]) for role in roles)
    marks, mask = torch.zeros(2, len(row_ids), len(column_ids))
    marks[row, column], mask[row, column] = torch.tensor(train.y, dtype=torch.float32), 1
    torch.manual_seed(0)
    network = Network(marks, mask, like)
    weights, biases = ([p for p in network.parameters() if p.ndim == ndim] for ndim in (2, 1))
    groups: list = [{"params": weights, "weight_decay": like.penalty}, {"params": biases}]
    method = torch.optim.Adam if like.optimizer == "adam" else torch.optim.SGD
    optimiser = method(groups, like.learning_rate, fused=True)
    for _ in range(like.epochs):
        for rows in torch.randperm(len(marks)).split(like.batch_size):
            x, answered = marks.index_select(0, rows), mask.index_select(0, rows)
            optimiser.zero_grad()
            (nn.functional.mse_loss(network(x) * answered, x, reduction="sum") / len(rows)).backward()
            optimiser.step()

    def predict(X: pd.DataFrame) -> np.ndarray:
        cells = row_ids.get_indexer(X[roles[0]]), column_ids.get_indexer(X[roles[1]])
        return network.eval()(marks).detach().numpy()[cells]

    return predict


def case(answers: AnswerSet, label: str, model: Autoencoder) -> Case:
    def ours() -> Callable[[pd.DataFrame], np.ndarray]:
        model.set_params(random_state=0).fit(*answers.train)
        return lambda X: model.predict_proba(X)[:, 1]

    students, questions = answers.train.X.nunique()
    return Case(
        job="Autoencoder",
        shape=f"{answers.name}, {students:,} × {questions:,}, {label}",
        runs={"ours": ours, "PyTorch": partial(plain_loop, model, answers.train)},
        measure="validation log-loss",
        quality=lambda predict: losses(answers.valid.y, predict(answers.valid.X)).mean(),
    )


def simulated(students: int, questions: int, answered: float) -> AnswerSet:
    answers = simulate_class(students, questions, answered=answered).answers
    return AnswerSet("simulated, not tuned on", *split_answers(answers, (0.2, 0)))


def cases() -> Iterator[Case]:
    eedi = load_answers()
    yield case(eedi, "the base model, one row a step", Autoencoder())
    yield case(eedi, "k = 200, one row a step", Autoencoder(200, epochs=4))
    yield case(eedi, "by question, batches of 128", Autoencoder(50, by="item", **BATCHED, epochs=12))
    yield case(eedi, "deep, with dropout, batches of 128", Autoencoder(25, by="item", **DEEP))
    yield case(simulated(40, 20, 1), "one row a step", Autoencoder())
    yield case(simulated(3000, 300, 0.4), "deep, with dropout, batches of 128", Autoencoder(16, **DEEP))


def switches() -> Iterator[tuple]:
    """Sparse rows save memory, not time. Turned off, the whole matrix is filled in."""
    n, rng = 8000, np.random.default_rng(0)
    X, y = np.column_stack([np.arange(5 * n) % n, rng.permutation(5 * n) % n]), rng.integers(0, 2, 5 * n)
    model, rows = Autoencoder(**BATCHED, epochs=1, random_state=0), blocks.SparseRows
    off = partial(patch.object, blocks, "SparseRows", lambda marks: rows(marks)[np.arange(n)])
    yield "blocks.py", f"{n:,} × {n:,} with five answers a row, for its memory", partial(model.fit, X, y), off

"""The deep autoencoder in batches, against the same network trained one row a step in plain PyTorch.

Each side trains three seeds, each to the first epoch at which it reaches the same validation accuracy. Ours
finds those epochs beforehand. The peer scores as it goes, which is under 1% of its time.
"""

from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import numpy as np
import torch
from torch import nn

from benchmarks.case import Case
from helpers.data.answers import AnswerSet, load_answers, split_answers
from helpers.data.simulate import simulate_class
from helpers.models.autoencoder import Autoencoder, blocks
from helpers.models.irt import IRT
from helpers.models.response import look_up, number

SEEDS, MOST_EPOCHS = range(3), 100
BATCHED = {"optimizer": "adam", "learning_rate": 0.03, "batch_size": 256}  # chosen on Eedi's validation answers


def one_row_a_step(answers: AnswerSet, target: float, seed: int) -> float:
    """The course project's form: SGD at 0.1 on a dense matrix. Returns the last validation accuracy."""
    (student, students), (question, questions) = (number(ids) for _, ids in answers.train.X.items())
    marks = torch.zeros(len(questions), len(students))
    mask = torch.zeros_like(marks)
    marks[question, student], mask[question, student] = torch.tensor(answers.train.y, dtype=torch.float32), 1
    cells = look_up(questions, answers.valid.X["question"]), look_up(students, answers.valid.X["student"])
    torch.manual_seed(seed)
    sizes = [(len(students), 50), (50, 25), (25, 50)]
    hidden = [part for size in sizes for part in (nn.Linear(*size), nn.Sigmoid(), nn.Dropout(0.5))]
    network = nn.Sequential(*hidden, nn.Linear(50, len(students)), nn.Sigmoid())
    weights, biases = ([p for p in network.parameters() if p.ndim == ndim] for ndim in (2, 1))
    optimiser = torch.optim.SGD([{"params": weights, "weight_decay": 0.001}, {"params": biases}], 0.1, fused=True)
    accuracy = [0.0]
    while accuracy[-1] < target and len(accuracy) <= MOST_EPOCHS:
        network.train()
        for row in torch.randperm(len(marks)).tolist():
            optimiser.zero_grad()
            ((network(marks[row]) - marks[row]) * mask[row]).square().sum().backward()
            optimiser.step()
        with torch.no_grad():
            accuracy.append(np.mean((network.eval()(marks)[cells] >= 0.5).numpy() == answers.valid.y))
    return accuracy[-1]


def case(answers: AnswerSet, target: float) -> Case:
    models = [Autoencoder(25, by="item", depth=2, dropout=0.5, **BATCHED, random_state=s) for s in SEEDS]
    for model in models:
        model.set_params(epochs=MOST_EPOCHS).fit(*answers.train, validation=answers.valid)
        reached = model.history_["validation accuracy"] >= target
        model.set_params(epochs=int(reached.idxmax()) if reached.any() else MOST_EPOCHS)
    students, questions = answers.train.X.nunique()
    return Case(
        job="Deep autoencoder",
        shape=f"{answers.name}, {students:,} × {questions:,}, to {target:.3f}",
        runs={
            "ours": lambda: [model.fit(*answers.train).score(*answers.valid) for model in models],
            "PyTorch, one row a step": lambda: [one_row_a_step(answers, target, seed) for seed in SEEDS],
        },
        measure="validation accuracy",
        quality=np.mean,
        rounds=2,
    )


def cases() -> Iterator[Case]:
    yield case(load_answers(), 0.705)  # about where one row a step levels off
    other = AnswerSet("Simulated", *split_answers(simulate_class(400, 1000, answered=0.25).answers, (0.2, 0)))
    yield case(other, IRT("1pl").fit(*other.train).score(*other.valid) - 0.03)


def switches() -> Iterator[tuple]:
    """Sparse rows save memory, not time. Turned off, the whole matrix is filled in."""
    n, rng = 8000, np.random.default_rng(0)
    X, y = np.column_stack([np.arange(5 * n) % n, rng.permutation(5 * n) % n]), rng.integers(0, 2, 5 * n)
    model, rows = Autoencoder(**BATCHED, epochs=1, random_state=0), blocks.SparseRows
    off = partial(patch.object, blocks, "SparseRows", lambda marks: rows(marks)[np.arange(n)])
    yield "blocks.py", f"{n:,} × {n:,} with five answers a row, for its memory", partial(model.fit, X, y), off

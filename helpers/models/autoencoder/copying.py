"""The autoencoder that learns to copy a row of answers, as a response model."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils import check_random_state

from helpers.models import Index, Vector
from helpers.models.autoencoder.blocks import blocks
from helpers.models.autoencoder.extras import irt_values, metadata_features
from helpers.models.autoencoder.network import Network, learn
from helpers.models.autoencoder.readout import Readout
from helpers.models.autoencoder.settings import require_room, require_stable
from helpers.models.progress import progress
from helpers.models.response import Answers, ResponseModel, zeros_and_ones
from helpers.models.validation import require_choice, require_count, require_number, require_share

OPTIMISERS: dict[str, Any] = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}
READING_ROWS = 256  # the size of a block when no gradient is needed


class Autoencoder(ResponseModel):
    """Minimise, for each row, Σ (p − y)² over its answered cells, plus `penalty`/2 times the squared weights.

    The defaults are the base model: a student's answers → k sigmoid units → a probability for each question,
    by gradient descent on one row a step. Each of six changes is an option of its own:

    - `by="item"`: a row is one question's answers by all students.
    - `depth=2`: input → 2k → k → 2k → output. Each further level adds a layer twice as wide on both sides.
      A shortcut adds the first hidden layer's total to the last, so that a deep stack cannot stall on a plateau.
    - `dropout`: the chance that a hidden unit is zeroed, in training only.
    - `refeed`: after each step, take a second with the dense output as the training row.
    - `metadata`: a table indexed by the rows' ids, or {id: labels}. It is encoded and joined to the code.
    - `irt`: join the row's fitted ability or difficulty to the code.
    """

    def __init__(
        self,
        k: int = 10,
        *,
        by: str = "user",
        depth: int = 1,
        dropout: float = 0.0,
        refeed: bool = False,
        metadata: Any = None,
        irt: bool = False,
        penalty: float = 0.001,
        optimizer: str = "sgd",
        learning_rate: float = 0.1,
        batch_size: int = 1,
        epochs: int = 13,
        patience: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.k = k
        self.by = by
        self.depth = depth
        self.dropout = dropout
        self.refeed = refeed
        self.metadata = metadata
        self.irt = irt
        self.penalty = penalty
        self.optimizer = optimizer
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.patience = patience
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, validation: tuple[Any, ArrayLike] | None = None) -> Self:
        """Learn from `X` and `y`, and score `validation` in `history_` after each epoch.

        With `patience`, stop once the validation error has not fallen for that many epochs, and keep the best.
        """
        self._check_settings(validation)
        answers, watched = self._learn_ids(X, y), None
        if validation is not None:
            student, question = self._numbers(validation[0])
            watched = student, question, zeros_and_ones(validation[1], len(student))
        self._fit(answers, watched)
        return self

    def _fit(self, answers: Answers, watched: tuple[Index, Index, np.ndarray] | None = None) -> None:
        matrix = (answers if self.by == "user" else answers.transposed()).mean()
        rng = check_random_state(self.random_state)
        network = self._network(answers, matrix.shape, rng)
        if self.depth > 1:  # else its hidden units saturate, standing in for the biases
            right, answered = matrix.sum(axis=0), np.bincount(matrix.indices)
            network.start_from(torch.tensor((right + 2) / (answered + 4)))
        decay = self.penalty / (2 if self.refeed else 1)  # two steps on a block share one penalty
        groups = [
            {"params": [p for p in network.parameters() if p.ndim == 2], "weight_decay": decay},
            {"params": [p for p in network.parameters() if p.ndim == 1]},  # biases go unpenalised
        ]
        optimiser = OPTIMISERS[self.optimizer](groups, lr=self.learning_rate, fused=True)
        in_order, history, least = list(blocks(matrix, READING_ROWS)), [], np.inf

        @torch.no_grad()
        def read() -> Readout:
            network.eval()
            hidden = torch.cat([network.hidden(block.dense(block.marks), block.rows) for block in in_order])
            network.train()
            return Readout.of(hidden, network.output.weight, network.output.bias)

        for epoch in progress(range(1, self.epochs + 1), "Autoencoder"):
            error = sum(learn(network, optimiser, b, self.refeed) for b in blocks(matrix, self.batch_size, rng))
            require_stable(error, self.learning_rate)
            history.append({"epoch": epoch, "training": error / matrix.nnz})
            if watched is not None:
                student, question, marks = watched
                self.readout_ = read()
                p = self._probability(student, question)
                error = np.mean((p - marks) ** 2)
                history[-1] |= {"validation": error, "validation accuracy": np.mean((p >= 0.5) == marks)}
                if error < least:
                    least, best = error, (epoch, self.readout_)
                if self.patience and epoch - best[0] >= self.patience:
                    break
        self.epoch_, self.readout_ = best if self.patience else (self.epochs, read())
        self.history_ = pd.DataFrame(history).set_index("epoch")

    def _probability(self, student: Index, question: Index) -> Vector:
        row, column = (student, question) if self.by == "user" else (question, student)
        return expit(self.readout_.logits(row, column))

    def _network(self, answers: Answers, shape: tuple[int, int], rng: np.random.RandomState) -> Network:
        rows, columns = shape
        widths = [columns, *(self.k * 2**level for level in reversed(range(self.depth)))]
        weights = 2 * sum(a * b for a, b in pairwise(widths))
        require_room(weights + rows * widths[1], min(max(self.batch_size, READING_ROWS), rows) * columns)
        ids = self.student_ids_ if self.by == "user" else self.question_ids_
        metadata = None if self.metadata is None else metadata_features(self.metadata, ids)
        irt = irt_values(answers, self.by) if self.irt else None
        return Network(widths, self.dropout, metadata, irt, torch.Generator().manual_seed(rng.randint(2**31 - 1)))

    def _check_settings(self, validation: Any) -> None:
        for name in ("k", "depth", "batch_size", "epochs"):
            require_count(name, getattr(self, name))
        require_number("learning_rate", self.learning_rate)
        require_share("dropout", self.dropout)
        require_number("penalty", self.penalty, zero=True)
        require_choice("by", self.by, ("user", "item"))
        require_choice("optimizer", self.optimizer, tuple(OPTIMISERS))
        for name in ("refeed", "irt"):
            if getattr(self, name) not in (True, False):
                raise ValueError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if self.patience is not None:
            require_count("patience", self.patience)
            if validation is None:
                raise ValueError("patience needs answers to stop on: call fit(X, y, validation=(X_valid, y_valid)).")

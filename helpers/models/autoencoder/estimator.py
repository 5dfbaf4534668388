"""The two estimators. docs/estimators/autoencoder.md explains each setting."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from helpers.models import Index, Vector, progress, require
from helpers.models.autoencoder import algorithm, blocks, extras
from helpers.models.response import Answers, ResponseModel, zeros_and_ones


class _Estimator(ResponseModel):
    def _matrix(self, answers: Answers, weights: int) -> Any:
        """Y, if there is room: training holds about six copies of the weights, and eight of a batch."""
        Y = blocks.SparseRows((answers if self.by == "user" else answers.transposed()).mean())
        batch = min(max(self.batch_size, 256), Y.shape[0]) * Y.shape[1]
        require.memory(4 * (6 * weights + 8 * batch), "This autoencoder", "Lower k or batch_size.")
        return Y[np.arange(Y.shape[0])] if Y.shape[0] * Y.shape[1] < 10**7 else Y  # filled once, 1.5× as fast

    def _train(self, Y: Any, given: dict, new: Any, learn: Any, read: Any) -> None:
        require.positive("learning_rate", self.learning_rate)
        if self.learning_rate > 1e30:
            raise ValueError(f"learning_rate={self.learning_rate:g} overflows single precision. Try 0.01.")
        net = new(Y, self.get_params(deep=False) | given, check_random_state(self.random_state))
        net.rates = progress.bar(net.rates, type(self).__name__)
        self.readout_, self.epoch_, history = algorithm.train_autoencoder(net, Y, learn, read)
        self.history_ = pd.DataFrame(history).set_index("epoch")

    def _probability(self, student: Index, question: Index) -> Vector:
        row, column = (student, question) if self.by == "user" else (question, student)
        return algorithm.predict_cells(self.readout_, row, column)


@dataclass(eq=False, repr=False)
class Autoencoder(_Estimator):
    """Learns to copy a student's (`by="user"`) or a question's (`by="item"`) answers through a code of `k` values."""

    k: int = 10
    _: KW_ONLY
    by: str = "user"
    depth: int = 1
    dropout: float = 0.0
    refeed: bool = False
    metadata: Any = None
    irt: bool = False
    penalty: float = 0.001
    optimizer: str = "sgd"
    learning_rate: float = 0.1
    batch_size: int = 1
    epochs: int = 13
    patience: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any, validation: tuple[Any, Any] | None = None) -> Self:
        for name in ("k", "depth", "batch_size", "epochs") + ("patience",) * (self.patience is not None):
            require.count(name, getattr(self, name))
        require.share("dropout", self.dropout)
        require.positive("penalty", self.penalty, zero=True)
        require.choice("by", self.by, ("user", "item"))
        require.choice("optimizer", self.optimizer, ("sgd", "adam"))
        require.choice("refeed", self.refeed, (True, False))
        require.choice("irt", self.irt, (True, False))
        if self.patience and validation is None:
            raise ValueError("patience needs answers to stop on: call fit(X, y, validation=(X_valid, y_valid)).")
        answers, valid, width = self._learn_ids(X, y), None, self.k * 2**self.depth
        Y = self._matrix(answers, weights=width * (sum(answers.shape) + width // 3 * (self.depth > 1)))
        if validation is not None:
            rows, columns = self._numbers(validation[0])[:: 1 if self.by == "user" else -1]
            valid = rows, columns, zeros_and_ones(validation[1], len(rows))
        ids = self.student_ids_ if self.by == "user" else self.question_ids_
        metadata = None if self.metadata is None else extras.metadata_features(self.metadata, ids)
        given = {"valid": valid, "metadata": metadata, "irt": None}
        if self.irt:
            values = extras.irt_values(answers, self.by)
            given["irt"] = (values - values.mean()) * (1 if self.by == "user" else -1)  # θ or −β: more is more right
        self._train(Y, given, algorithm.new_autoencoder, algorithm.learn_to_copy, algorithm.reconstruct)
        return self


@dataclass(eq=False, repr=False)
class DenoisingAutoencoder(_Estimator):
    """Learns to predict the share `hide` of a question's answers from the rest, and from its place among `quizzes`."""

    k: int = 16
    _: KW_ONLY
    hide: float = 0.5
    quizzes: int = 200
    learning_rate: float = 0.025
    batch_size: int = 256
    epochs: int | str = "auto"
    random_state: Any = None
    by = "item"

    def _fit(self, answers: Answers) -> None:
        for name in ("k", "batch_size") + ("epochs",) * (self.epochs != "auto"):
            require.count(name, getattr(self, name))
        require.count("quizzes", self.quizzes, least=0)
        require.positive("hide", self.hide)
        require.share("hide", self.hide)
        Y = self._matrix(answers, weights=sum(answers.shape) * (3 * self.k + min(self.quizzes, answers.shape[1])))
        places = extras.quiz_places(answers, self.quizzes) if self.quizzes else np.zeros((Y.shape[0], 0))
        self._train(Y, {"places": places}, algorithm.new_denoiser, algorithm.learn_to_denoise, algorithm.denoise)

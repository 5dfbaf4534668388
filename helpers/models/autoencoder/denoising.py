"""The denoising autoencoder, as a response model."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.utils import check_random_state

from helpers.models import Index, Vector
from helpers.models.autoencoder.blocks import blocks
from helpers.models.autoencoder.denoiser import PENALTIES, Denoiser, chance, hidden_loss
from helpers.models.autoencoder.quizzes import places
from helpers.models.autoencoder.readout import Readout
from helpers.models.autoencoder.settings import require_room, require_stable
from helpers.models.progress import progress
from helpers.models.response import Answers, ResponseModel
from helpers.models.validation import require_count, require_number, require_share

FEWEST_STEPS = 300  # for `epochs="auto"`: a short quiz is a single block


class DenoisingAutoencoder(ResponseModel):
    """Learn to predict a question's hidden answers from the rest of them.

    Each step hides the share `hide` of the answers to `batch_size` questions, and scores only those, by
    cross-entropy. The rest are encoded to `k` values. They are joined by `quizzes` values (0 for none) that
    place the question by who was asked it, so that a student can do well or badly on a quiz as a whole.
    `epochs="auto"` is 100, or as many as it takes to make 300 steps.
    """

    def __init__(
        self,
        k: int = 16,
        *,
        hide: float = 0.5,
        quizzes: int = 200,
        learning_rate: float = 0.02,
        batch_size: int = 256,
        epochs: int | str = "auto",
        random_state: Any = None,
    ) -> None:
        self.k = k
        self.hide = hide
        self.quizzes = quizzes
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.random_state = random_state

    def _fit(self, answers: Answers) -> None:
        self._check_settings()
        by_question, (students, questions) = answers.transposed(), answers.shape
        matrix, rng = by_question.mean(), check_random_state(self.random_state)
        width = 3 * self.k + min(self.quizzes, questions)
        require_room((students + questions) * width, min(self.batch_size, questions) * students)
        place = places(by_question.total(1.0).sign(), self.quizzes) if self.quizzes else np.zeros((questions, 0))
        generator = torch.Generator().manual_seed(rng.randint(2**31 - 1))
        network = Denoiser(students, self.k, torch.tensor(place, dtype=torch.float32), generator)
        groups = [{"params": w, "weight_decay": PENALTIES[name] / matrix.nnz} for name, w in network.named_parameters()]
        optimiser = torch.optim.Adam(groups, fused=True)

        steps = ceil(questions / self.batch_size)
        epochs = max(100, ceil(FEWEST_STEPS / steps)) if self.epochs == "auto" else int(self.epochs)
        hidden_a_step, history = self.hide * matrix.nnz / steps, []
        for epoch in progress(range(epochs), "DenoisingAutoencoder"):
            for group in optimiser.param_groups:  # level for half of the run, then down toward zero
                group["lr"] = self.learning_rate * min(1, 2 * (1 - epoch / epochs))
            total = 0.0
            for block in blocks(matrix, ceil(questions / steps), rng):
                optimiser.zero_grad()
                loss = hidden_loss(network, block, self.hide, generator) / hidden_a_step
                loss.backward()
                optimiser.step()
                total += loss.item()
            require_stable(total, self.learning_rate)
            history.append({"epoch": epoch + 1, "training": total / steps})
        self.history_ = pd.DataFrame(history).set_index("epoch")
        with torch.no_grad():
            hidden = torch.cat([network.hidden(block) for block in blocks(matrix, self.batch_size)])
            self.readout_ = Readout.of(hidden, network.output_weights(), network.ability)

    def _probability(self, student: Index, question: Index) -> Vector:
        return chance(torch.from_numpy(self.readout_.logits(question, student))).numpy()

    def _check_settings(self) -> None:
        require_count("k", self.k)
        require_count("batch_size", self.batch_size)
        require_number("learning_rate", self.learning_rate)
        require_number("hide", self.hide)
        require_share("hide", self.hide)
        if self.quizzes != 0:
            require_count("quizzes", self.quizzes)
        if self.epochs != "auto":
            require_count("epochs", self.epochs)

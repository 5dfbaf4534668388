"""The Rasch model, P(correct) = σ(θᵢ − βⱼ), fitted by plain gradient ascent."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit
from sklearn.exceptions import ConvergenceWarning

from helpers.models import Index, Vector
from helpers.models.compiled import compiled
from helpers.models.irt.groups import linked_groups
from helpers.models.progress import progress
from helpers.models.response import ResponseModel, zeros_and_ones
from helpers.models.validation import require_count, require_number

RECORDS = 100  # points on the learning curve
RATE, ITERATIONS = 1e-4, 1500  # where only the other is given
SETTLED, MOST_STEPS = 1e-4, 20_000

Rows = tuple[Index, Index, Vector]


def log_likelihood(theta: Vector, beta: Vector, student: Index, question: Index, y: Vector) -> float:
    """Σ log P(y): a right answer has probability σ(z), and a wrong one σ(−z)."""
    z = theta[student] - beta[question]
    return float(log_expit((2 * y - 1) * z).sum())


@compiled
def gradients(theta: Vector, beta: Vector, student: Index, question: Index, y: Vector) -> tuple[Vector, Vector]:
    """∂ℓ/∂θ and ∂ℓ/∂β. Each answer's surprise, y − p, raises its student and lowers its question."""
    strength, hardness = np.exp(np.clip(theta, -700, 700)), np.exp(np.clip(beta, -700, 700))
    by_theta, by_beta = np.zeros(len(theta)), np.zeros(len(beta))
    for n in range(len(y)):
        i, j = student[n], question[n]
        surprise = y[n] - strength[i] / (strength[i] + hardness[j])  # σ(θ − β) = e^θ / (e^θ + e^β)
        by_theta[i] += surprise
        by_beta[j] -= surprise
    return by_theta, by_beta


class Rasch(ResponseModel):
    """From zero, alternate a gradient step on the abilities `theta_` with one on the difficulties `beta_`.

    By default each is penalised by half its square, about their mean, and the steps go on until they settle.
    With a `learning_rate` or `iterations` there is no penalty but stopping early, which suits one size of class.
    """

    def __init__(self, learning_rate: float | None = None, iterations: int | None = None) -> None:
        self.learning_rate = learning_rate
        self.iterations = iterations

    def fit(self, X: Any, y: ArrayLike, validation: tuple[Any, ArrayLike] | None = None) -> Self:
        """`history_` holds the log-likelihood an answer, on these answers and on `validation` = (X, y)."""
        answers = self._learn_ids(X, y)
        watched = {"training": (answers.student, answers.question, answers.correct)}
        if validation is not None:
            student, question = self._numbers(validation[0])
            watched["validation"] = (student, question, zeros_and_ones(validation[1], len(student)).astype(float))
        linked_groups(answers)
        data = (answers.student.view(np.uint32), answers.question.view(np.uint32), answers.correct)
        self.theta_, self.beta_, history = np.zeros(answers.shape[0]), np.zeros(answers.shape[1]), {}
        self._unseen = 0.0  # a new question's difficulty
        plain = self.learning_rate is not None or self.iterations is not None
        for step in self._plain_steps(data) if plain else self._penalised_steps(data):
            now = partial(log_likelihood, np.append(self.theta_, 0), np.append(self.beta_, self._unseen))
            history[step] = {name: now(*rows) / len(rows[2]) for name, rows in watched.items()}
        self.history_ = pd.DataFrame.from_dict(history, orient="index").rename_axis("iteration")
        if plain and np.diff(self.history_["training"], prepend=np.log(0.5)).min() < -1e-9:
            message = "The likelihood fell: learning_rate is too large for these answers."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def _plain_steps(self, data: Rows) -> Iterator[int]:
        """Climb the likelihood at a fixed rate, and yield the steps to record."""
        rate = RATE if self.learning_rate is None else self.learning_rate
        steps = ITERATIONS if self.iterations is None else self.iterations
        require_number("learning_rate", rate)
        require_count("iterations", steps)
        for step in progress(range(1, steps + 1), "Rasch"):
            self.theta_ += rate * gradients(self.theta_, self.beta_, *data)[0]
            self.beta_ += rate * gradients(self.theta_, self.beta_, *data)[1]
            if step % -(-steps // RECORDS) == 0 or step in (1, steps):
                yield step

    def _penalised_steps(self, data: Rows) -> Iterator[int]:
        """An answer adds at most ¼ to the curvature and the penalty 1, so each has a rate that cannot overshoot."""
        theta, beta = self.theta_, self.beta_
        theta_rate, beta_rate = (1 / (np.bincount(who) / 4 + 1) for who in data[:2])
        for step in progress(range(1, MOST_STEPS + 1), "Rasch"):
            by_theta = gradients(theta, beta, *data)[0] - theta
            theta += theta_rate * by_theta
            by_beta = gradients(theta, beta, *data)[1] - (beta - beta.mean())
            beta += beta_rate * by_beta
            beta -= theta.mean()  # moving all alike changes no probability, and this makes the penalty least
            theta -= theta.mean()
            self._unseen = beta.mean()
            left = max(np.abs(theta_rate * by_theta).max(), np.abs(beta_rate * by_beta).max())
            if left < SETTLED or step <= RECORDS or step % RECORDS == 0:
                yield step
            if left < SETTLED:
                return
        warnings.warn(f"Rasch stopped with a parameter still moving by {left:.2g}.", ConvergenceWarning, stacklevel=3)

    def _probability(self, student: Index, question: Index) -> Vector:
        return expit(np.append(self.theta_, 0)[student] - np.append(self.beta_, self._unseen)[question])

"""The Rasch model, P(correct) = σ(θᵢ − βⱼ), fitted by plain gradient ascent."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit
from sklearn.exceptions import ConvergenceWarning

from helpers.models.compiled import compiled
from helpers.models.irt.groups import linked_groups
from helpers.models.progress import progress
from helpers.models.response import Answers, Index, ResponseModel, Vector, zeros_and_ones
from helpers.models.validation import require_count, require_number

RECORDS = 100  # points on the learning curve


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

    It stops after `iterations` by design: stopping early is its only penalty. `IRT("1pl")` needs no such setting.
    """

    def __init__(self, learning_rate: float = 1e-4, iterations: int = 1500) -> None:
        self.learning_rate = learning_rate
        self.iterations = iterations

    def fit(self, X: Any, y: ArrayLike, validation: tuple[Any, ArrayLike] | None = None) -> Self:
        """`history_` holds the log-likelihood an answer, on these answers and on `validation` = (X, y)."""
        require_number("learning_rate", self.learning_rate)
        require_count("iterations", self.iterations)
        answers = self._learn_ids(X, y)
        watched = {"training": (answers.student, answers.question, answers.correct)}
        if validation is not None:
            student, question = self._numbers(validation[0])
            watched["validation"] = (student, question, zeros_and_ones(validation[1], len(student)).astype(float))
        self._ascend(answers, watched)
        return self

    def _ascend(self, answers: Answers, watched: dict[str, tuple[Index, Index, Vector]]) -> None:
        linked_groups(answers)
        data = (answers.student.view(np.uint32), answers.question.view(np.uint32), answers.correct)
        theta, beta, history = np.zeros(answers.shape[0]), np.zeros(answers.shape[1]), {}
        for step in progress(range(1, self.iterations + 1), "Rasch"):
            theta += self.learning_rate * gradients(theta, beta, *data)[0]
            beta += self.learning_rate * gradients(theta, beta, *data)[1]
            if step % -(-self.iterations // RECORDS) == 0 or step in (1, self.iterations):
                now = partial(log_likelihood, np.append(theta, 0), np.append(beta, 0))  # an unseen id is at zero
                history[step] = {name: now(*rows) / len(rows[2]) for name, rows in watched.items()}
        self.theta_, self.beta_ = theta, beta
        self.history_ = pd.DataFrame.from_dict(history, orient="index").rename_axis("iteration")
        if np.diff(self.history_["training"], prepend=np.log(0.5)).min() < -1e-9:
            message = f"The likelihood fell: learning_rate={self.learning_rate} is too large for these answers."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)

    def _probability(self, student: Index, question: Index) -> Vector:
        return expit(np.append(self.theta_, 0)[student] - np.append(self.beta_, 0)[question])

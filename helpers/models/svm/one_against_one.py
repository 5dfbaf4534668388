"""Many classes: one machine for each pair (first, second), in `SVC`'s order, and a vote."""

import numpy as np

from helpers.models import Matrix
from helpers.models.compiled import compiled


@compiled
def tally(decisions: Matrix, votes: Matrix, confidence: Matrix) -> None:
    """Add up each class's wins and its signed decision values. A positive value is a win for the first."""
    classes = votes.shape[1]
    for row in range(len(decisions)):
        pair = 0
        for first in range(classes):
            for second in range(first + 1, classes):
                value = decisions[row, pair]
                votes[row, first] += value > 0
                votes[row, second] += value <= 0
                confidence[row, first] += value
                confidence[row, second] -= value
                pair += 1


def vote(decisions: Matrix, classes: int) -> tuple[Matrix, Matrix]:
    """Each class's votes, and a confidence within ±⅓ that can order equal votes but never overturn one."""
    votes, confidence = np.zeros((len(decisions), classes)), np.zeros((len(decisions), classes))
    tally(decisions, votes, confidence)
    return votes, confidence / (3 * (np.abs(confidence) + 1))


@compiled
def add_share(decisions: Matrix, share: Matrix, own: int) -> None:
    """Add one class's part of the decision values, a column for each rival, to the columns of their pairs."""
    classes = share.shape[1] + 1
    for row in range(len(share)):
        for column in range(classes - 1):
            first, second = (column, own) if column < own else (own, column + 1)
            decisions[row, first * (2 * classes - first - 3) // 2 + second - 1] += share[row, column]

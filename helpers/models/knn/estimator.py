from typing import Any

import numpy as np

from helpers.models import Index, Matrix, Vector, require
from helpers.models.knn.blocks import fill_in_blocks
from helpers.models.response import UNSEEN, Answers, ResponseModel


class KNN(ResponseModel):
    """P(correct) is the mean mark of the k most similar students (`by="user"`) or questions (`by="item"`)."""

    def __init__(self, k: int = 11, by: str = "user") -> None:
        self.k, self.by = k, by

    def _fit(self, answers: Answers) -> None:
        require.count("k", self.k)
        require.choice("by", self.by, ("user", "item"))
        self.marks_ = marks = (answers if self.by == "user" else answers.transposed()).mean()
        self.means_ = np.append(np.bincount(marks.indices, marks.data) / np.bincount(marks.indices), marks.data.mean())

    def _probability(self, student: Index, question: Index) -> Vector:
        return self._for_each(student, question, [self.k])[:, 0]

    def sweep(self, X: Any, ks: Any) -> Matrix:
        """P(correct) for each pair in `X`, a column for each k, from one set of distances."""
        require.count("The length of ks", len(ks))
        for k in ks:
            require.count("k", k)
        return self._for_each(*self._numbers(X), list(ks))

    def _for_each(self, student: Index, question: Index, ks: list[int]) -> Matrix:
        row, column = (student, question) if self.by == "user" else (question, student)
        p, seen = self.means_[column, None].repeat(len(ks), 1), np.flatnonzero((row != UNSEEN) & (column != UNSEEN))
        p[seen] = fill_in_blocks(self.marks_, row[seen], column[seen], ks)
        return p

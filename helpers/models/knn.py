"""Nearest-neighbour collaborative filtering, from the answers alone.

The functions speak of students as rows and questions as columns. To compare questions, transpose the matrix.
Only one row's distances exist at a time, so memory grows with the answers and not with the students squared.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from helpers.models.compiled import compiled
from helpers.models.response import UNSEEN, Answers, Index, Matrix, ResponseModel, Vector
from helpers.models.validation import require_choice, require_count


class Lists(NamedTuple):
    """A sparse matrix by rows: row i has `marks[n]` in column `who[n]`, for n from `start[i]` to `start[i + 1]`."""

    start: Index
    who: Index
    marks: Vector

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Lists":
        return cls(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), matrix.data)


@compiled
def distances(i: int, rows: Lists, columns: Lists) -> Vector:
    """From student i to every student: the share of common questions on which they differ, or ∞ if none."""
    common, differ = np.zeros(len(rows.start) - 1), np.zeros(len(rows.start) - 1)
    for n in range(rows.start[i], rows.start[i + 1]):  # each question j that i answered
        j, mark = rows.who[n], rows.marks[n]
        for m in range(columns.start[j], columns.start[j + 1]):  # each student who answered it too
            common[columns.who[m]] += 1
            differ[columns.who[m]] += (mark - columns.marks[m]) ** 2
    return np.where(common > 0, differ / common, np.inf)


@compiled
def vote(distance: Vector, marks: Vector, k: int, edge: float) -> float:
    """The mean mark of the k nearest donors. Those at `edge`, the k-th distance, share the places left."""
    nearer = nearer_sum = tied = tied_sum = 0.0
    for m in range(len(marks)):
        nearer += distance[m] < edge
        nearer_sum += (distance[m] < edge) * marks[m]
        tied += distance[m] == edge
        tied_sum += (distance[m] == edge) * marks[m]
    return (nearer_sum * tied + (k - nearer) * tied_sum) / (k * tied)


@compiled
def smallest(distance: Vector, most: int) -> Vector:
    """The `most` smallest finite distances in order, in one pass: few of a long list ever enter."""
    kept, count = np.full(min(most, len(distance)), np.inf), 0
    for d in distance:
        if d < kept[-1]:
            count = min(count + 1, len(kept))
            place = count - 1
            while place > 0 and kept[place - 1] > d:
                kept[place] = kept[place - 1]
                place -= 1
            kept[place] = d
    return kept[:count]


@compiled
def fill(row: Index, column: Index, ks: Index, rows: Lists, columns: Lists) -> Matrix:
    """Predict the cells (row[n], column[n]), sorted by row, for each k. NaN where no donor overlaps."""
    p, most = np.full((len(row), len(ks)), np.nan), ks.max()
    for n in range(len(row)):
        if n == 0 or row[n] != row[n - 1]:
            to_everyone = distances(row[n], rows, columns)
        first, last = columns.start[column[n]], columns.start[column[n] + 1]
        donors, marks = columns.who[first:last], columns.marks[first:last]
        own = np.searchsorted(donors, row[n])
        if own < len(donors) and donors[own] == row[n]:  # a known answer needs no guess
            p[n, :] = marks[own]
            continue
        distance = to_everyone[donors]
        nearest = smallest(distance, most)
        for place in range(len(ks) if len(nearest) else 0):
            k = min(ks[place], len(nearest))
            p[n, place] = vote(distance, marks, k, nearest[k - 1])
    return p


class KNN(ResponseModel):
    """P(correct) is the mean mark of the k most similar students (`by="user"`) or questions (`by="item"`).

    It equals scikit-learn's `KNNImputer` wherever distances do not tie. Donors who tie at the k-th distance
    share the remaining places equally, which is the average over every way to break the tie.
    """

    def __init__(self, k: int = 11, by: str = "user") -> None:
        self.k = k
        self.by = by

    def _fit(self, answers: Answers) -> None:
        require_count("k", self.k)
        require_choice("by", self.by, ("user", "item"))
        matrix = (answers if self.by == "user" else answers.transposed()).mean()
        self.rows_, self.columns_ = Lists.of(matrix), Lists.of(matrix.T.tocsr())
        self.means_ = np.append(matrix.sum(axis=0) / np.diff(self.columns_.start), matrix.data.mean())

    def _probability(self, student: Index, question: Index) -> Vector:
        return self._for_each(student, question, [self.k])[:, 0]

    def sweep(self, X: Any, ks: Sequence[int]) -> Matrix:
        """P(correct) for each pair in `X`, a column for each k, at little more than the cost of one."""
        if len(ks) == 0:
            raise ValueError("ks is empty: give at least one k.")
        for k in ks:
            require_count("k", k)
        return self._for_each(*self._numbers(X), ks)

    def _for_each(self, student: Index, question: Index, ks: Sequence[int]) -> Matrix:
        row, column = (student, question) if self.by == "user" else (question, student)
        seen = np.flatnonzero((row != UNSEEN) & (column != UNSEEN))
        seen = seen[np.argsort(row[seen], kind="stable")]
        p = np.full((len(row), len(ks)), np.nan)
        p[seen] = fill(row[seen], column[seen], np.array(ks, dtype=np.int64), self.rows_, self.columns_)
        return np.where(np.isnan(p), self.means_[column][:, None], p)

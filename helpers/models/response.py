"""What every response model shares: ids in, probabilities of a right answer out."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from helpers.models import Index, Matrix, Vector

UNSEEN = -1  # so `np.append(values, prior)[index]` gives an unseen id the prior


class UnlinkedGroups(UserWarning):
    """The students form groups with no question in common."""


class Answers(NamedTuple):
    """Answer n is `correct[n]`, by student number `student[n]` to question number `question[n]`."""

    student: Index
    question: Index
    correct: Vector
    shape: tuple[int, int]  # students, questions
    worth: float = 1  # for IRT, where `correct` may be a share of the points: how many answers each one counts as

    def total(self, values: ArrayLike) -> sparse.csr_array:
        """A students × questions matrix with each answer's value; a repeated pair adds up."""
        return sparse.csr_array((np.full(len(self.correct), values), (self.student, self.question)), shape=self.shape)

    def mean(self) -> sparse.csr_array:
        """The share correct in each answered cell. Zeros are stored: an absent cell is unanswered."""
        matrix = self.total(self.correct)
        matrix.data /= self.total(1.0).data
        return matrix

    def transposed(self) -> "Answers":
        """The same answers, with questions in the role of students."""
        return self._replace(student=self.question, question=self.student, shape=self.shape[::-1])


def _typed(ids: np.ndarray) -> np.ndarray:
    """A column of numbers as numbers, unless a float among them would round a long whole number."""
    if ids.dtype != object or isinstance(ids[0], str):
        return ids
    typed = np.asarray(pd.Series(ids).infer_objects())
    return ids if typed.dtype.kind == "f" and 2**53 <= np.abs(typed).max() < np.inf else typed


def id_columns(X: Any) -> tuple[np.ndarray, np.ndarray]:
    X = X if isinstance(X, np.ndarray | pd.DataFrame) else np.array(X, dtype=object)
    if X.ndim != 2 or X.shape[1] != 2:
        raise ValueError(f"X must have two columns, (student, question); its shape is {X.shape}.")
    if len(X) == 0:
        raise ValueError("X has no rows: there are no answers.")
    if isinstance(X, pd.DataFrame) and len(X) < 1000 and (whole := X.to_numpy()).dtype.kind == "i":  # quicker
        return whole[:, 0], whole[:, 1]
    columns = [ids.array for _, ids in X.items()] if isinstance(X, pd.DataFrame) else np.asarray(X).T
    students, questions = (_typed(np.asarray(ids)) for ids in columns)
    for role, ids in (("student", students), ("question", questions)):
        if ids.dtype.kind not in "iu" and (pd.isna(ids).any() or (ids.dtype.kind == "f" and np.isinf(ids).any())):
            raise ValueError(f"X has a {role} id that is missing, NaN or infinity.")
    return students, questions


def _headings(X: Any) -> list:
    return X.columns.tolist() if isinstance(X, pd.DataFrame) else [0, 1]


def spelling(name: Any) -> str:
    """One text for each id, however it is typed: 7, 7.0 and "7" are the same, but "007" is another."""
    return str(int(name)) if isinstance(name, float | np.floating) and float(name).is_integer() else str(name)


def number(ids: Any) -> tuple[Index, pd.Index]:
    """Number the ids in sorted order, so that the order of the rows does not matter."""
    if (ids := np.asarray(ids)).dtype.kind == "i" and int(ids.max()) - int(low := ids.min()) < 2 * len(ids):
        present = np.bincount(places := np.subtract(ids, low, dtype=np.intp)) > 0  # quicker than a hash table
        known = (np.flatnonzero(present) + low).astype(ids.dtype)
        return (present.cumsum(dtype=np.int32) - 1).take(places), pd.Index(known, copy=False)
    codes, found = pd.factorize(ids)
    if found.dtype == object and set(map(type, found)) != {str}:  # an id may be here as a number and as text
        as_text = {name: name for name in found if isinstance(name, str)}
        found = np.fromiter((as_text.get(spelling(name), name) for name in found), object)
    ranks, known = pd.factorize(found, sort=True)
    return ranks.astype(np.int32)[codes], pd.Index(known)


def look_up(known: pd.Index, ids: Any) -> Index:
    """Each id's position in `known`, or `UNSEEN`."""
    ids = np.asarray(ids) if hasattr(ids, "dtype") else np.fromiter(ids, object)
    if known.dtype.kind == ids.dtype.kind == "i" and 0 < len(known) < 1000 - len(ids):  # pandas is slow to start
        order = (values := known.to_numpy()).argsort()
        nearest = order.take(values.searchsorted(ids, sorter=order), mode="clip")
        return np.where(values[nearest] == ids, nearest, UNSEEN)
    if known.dtype.kind == ids.dtype.kind != "O":
        return known.get_indexer(ids)
    place = {spelling(name): n for n, name in enumerate(known)}
    # An array of text spells the float 7.0 as "7.0". That is 7, unless both were there as ids.
    whole = {name.removesuffix(".0"): n for name, n in place.items() if name.removesuffix(".0").lstrip("-").isdecimal()}
    place = whole | {f"{name}.0": n for name, n in whole.items()} | place
    codes, found = pd.factorize(ids, use_na_sentinel=False)
    return np.array([place.get(spelling(name), UNSEEN) for name in found], np.intp)[codes]


def zeros_and_ones(y: ArrayLike, rows: int) -> NDArray[np.bool_]:
    marks = np.asarray(y)
    if marks.shape != (rows,):
        raise ValueError(f"X has {rows} rows but y has shape {marks.shape}; their lengths must match.")
    if marks.dtype.kind not in "iub" and pd.isna(marks).any():
        raise ValueError("y holds NaN. Leave an unanswered pair out of X.")
    if (bad := (marks != 0) & (marks != 1)).any():
        raise ValueError(f"y must be 0 or 1, but holds {marks[bad].tolist()[0]!r}.")
    return marks == 1


class ResponseModel(ClassifierMixin, BaseEstimator):
    """A subclass writes `_fit` and `_probability`, and sees only numbers: student i is `student_ids_[i]`."""

    def _fit(self, answers: Answers) -> None:
        raise NotImplementedError

    def _probability(self, student: Index, question: Index) -> Vector:
        """P(correct) for each pair; either number may be `UNSEEN`."""
        raise NotImplementedError

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from (student, question) ids `X` and marks `y`. A pair that is absent is unanswered."""
        self._fit(self._learn_ids(X, y))
        return self

    def predict_proba(self, X: Any) -> Matrix:
        """P(wrong) and P(correct), a row for each pair in `X`."""
        p = np.asarray(self._probability(*self._numbers(X)), dtype=float)
        return np.column_stack([1 - p, p])

    def predict(self, X: Any) -> Index:
        """1 where a right answer is at least as likely as a wrong one."""
        return (self.predict_proba(X)[:, 1] >= 0.5).astype(int)

    def _learn_ids(self, X: Any, y: ArrayLike) -> Answers:
        """Number the ids, and sort the answers by student, then question."""
        students, questions = id_columns(X)
        right = zeros_and_ones(y, len(students))
        (student, self.student_ids_), (question, self.question_ids_) = number(students), number(questions)
        self.classes_, self.n_features_in_, self._headings = np.array([0, 1]), 2, _headings(X)
        shape = (len(self.student_ids_), len(self.question_ids_))
        cells = student * np.intp(shape[1]) + question
        if (cells[1:] <= cells[:-1]).any():  # sorting one number is quickest
            cells, right = (places := np.sort(2 * cells + right)) // 2, places & 1
            student, question = (row := cells // shape[1]).astype(np.int32), (cells - row * shape[1]).astype(np.int32)
        return Answers(student, question, right.astype(float), shape)

    def _numbers(self, X: Any) -> tuple[Index, Index]:
        check_is_fitted(self)
        students, questions = id_columns(X)
        if _headings(X)[::-1] == self._headings != _headings(X):
            raise ValueError(f"The columns of X are swapped: the model was fitted on {tuple(self._headings)}.")
        return look_up(self.student_ids_, students), look_up(self.question_ids_, questions)

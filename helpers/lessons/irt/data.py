"""What the item response theory lesson does differently for different answers."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from helpers.data.answers import Split
from helpers.display.lesson import Lesson
from helpers.display.text import in_markdown
from helpers.models.response import UNSEEN, look_up, number


def numbered_answers(train: Split, valid: Split) -> tuple[tuple, tuple, pd.Index]:
    """Each split as (i, j, y), and the questions' ids. A validation answer needs a known student and question."""
    (_, students), (_, questions) = number(train.X["student"]), number(train.X["question"])
    splits = []
    for X, y in (train, valid):
        i, j = look_up(students, X["student"]), look_up(questions, X["question"])
        order = np.lexsort((y, j, i))  # the estimators' order, so that sums round alike
        order = order[(i[order] != UNSEEN) & (j[order] != UNSEEN)]
        splits.append((i[order], j[order], y[order].astype(float)))
    return splits[0], splits[1], questions


def three_questions(lesson: Lesson, beta: pd.Series) -> list:
    """The three that the course project drew, or else the easiest, a middling one and the hardest."""
    ranked = beta.sort_values().index
    return [1525, 1574, 1030] if lesson.default_data else list(ranked[[0, len(ranked) // 2, -1]].unique())


@contextmanager
def warnings_as_prose(lesson: Lesson) -> Iterator[None]:
    """Say, once each, what the fits inside warn of: unlinked groups, or a fit that did not settle."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    for message in dict.fromkeys(" ".join(str(warning.message).split()) for warning in caught):
        lesson.say(f"> **Take care.** {in_markdown(message)}")


class _Silent(BaseEstimator):
    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any) -> Self:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self.model.fit(X, y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model.predict_proba(X)


def without_warnings(models: Mapping[str, Any]) -> dict[str, Any]:
    """For folds, which may run in other processes. The fit on all the answers is the one to speak of."""
    return {name: _Silent(model) for name, model in models.items()}

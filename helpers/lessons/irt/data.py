"""What the item response theory lesson does differently for different answers."""

import numpy as np
import pandas as pd

from helpers.data.answers import Split
from helpers.display.lesson import Lesson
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

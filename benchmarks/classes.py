"""The answers that the response models are timed on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.data.answers import Split, load_answers, split_answers
from helpers.data.simulate import simulate_class


def classes(*shapes: tuple[int, int, float]) -> Iterator[tuple[str, Split, Split]]:
    """The Eedi answers, then a simulated class of each (students, questions, share answered): name, train, valid."""
    answers = load_answers()
    yield f"{answers.name}, 542 × 1,774", answers.train, answers.valid
    for students, questions, answered in shapes:
        train, valid, _ = split_answers(
            simulate_class(students, questions, seed=5, answered=answered).answers, (0.1, 0)
        )
        note = ", not tuned on" if (students, questions, answered) == shapes[-1] else ""
        yield f"simulated{note}, {students:,} × {questions:,}", train, valid


def matrix(train: Split) -> np.ndarray:
    """Students × questions, NaN where unanswered: the form that the peers take. Building it is not timed."""
    marks = np.full(train.X.max() + 1, np.nan)
    marks[tuple(train.X.to_numpy().T)] = train.y
    return marks


def write_quiz(folder: Path, students: int, questions: int) -> Path:
    marks = simulate_class(students, questions).y.reshape(students, questions)
    pd.DataFrame(marks).add_prefix("Q").rename_axis("student").to_csv(file := folder / "quiz.csv")
    return file

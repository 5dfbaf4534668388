"""The answers and their metadata, in the forms that the autoencoder lesson needs."""

import numpy as np
import pandas as pd

from helpers.data.answers import AnswerSet, Split, as_matrix
from helpers.models.response import look_up, number


def matrix_and_cells(train: Split, *splits: Split) -> tuple:
    """The training marks as a matrix, then (rows, columns, marks) for each split.

    The ids are numbered as the estimators number them, so one with no training answer is −1.
    """
    known = {role: number(ids)[1] for role, ids in train.X.items()}

    def numbered(split: Split) -> pd.DataFrame:
        return pd.DataFrame({role: look_up(ids, split.X[role]) for role, ids in known.items()})

    (Y,) = as_matrix(Split(numbered(train), train.y))
    return np.ascontiguousarray(Y, np.float32), *((*numbered(split).to_numpy().T, split.y) for split in splits)


def student_facts(answers: AnswerSet) -> pd.DataFrame | None:
    """What is known of each student, if anything. Gender is coded by numbers, but is not a quantity."""
    return None if answers.students is None else answers.students.astype({"gender": "category"})


def metadata_note(answers: AnswerSet) -> str:
    if answers.students is None:
        return "These answers come with no metadata, so a row that names it is fitted without it."
    return (
        "A student's metadata is her gender, age and eligibility for the pupil premium. A question's is its subjects."
    )

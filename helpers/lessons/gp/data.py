"""What the Gaussian-process lesson takes from the answers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.data.answers import AnswerSet, Split
from helpers.lessons.gp.plots import question_order
from helpers.models.gp import ResponseGP
from helpers.models.response import look_up


def as_numbers(model: ResponseGP, split: Split) -> tuple[NDArray, NDArray]:
    """Each answer's student and question, as the model numbers them: from 0, and −1 for one that it has not seen."""
    return look_up(model.student_ids_, split.X["student"]), look_up(model.question_ids_, split.X["question"])


def busy_student(model: ResponseGP, train: Split) -> tuple[NDArray, NDArray, NDArray]:
    """One student's questions and marks, shuffled; and the stretch of ordered questions that holds most of them."""
    student, question = as_numbers(model, train)
    by_count = np.argsort(np.bincount(student), kind="stable")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(student == by_count[int(0.85 * len(by_count))]))
    order = question_order(model)
    places = np.flatnonzero(np.isin(order, question[rows]))
    return question[rows], train.y[rows], order[places[len(places) // 20] : places[-1 - len(places) // 20] + 1]


def subjects_step(answers: AnswerSet, **settings: Any) -> dict[str, ResponseGP]:
    """The ladder's last step, if the questions have subjects."""
    return {"Add subjects": ResponseGP(answers.subjects, **settings)} if answers.subjects else {}

"""What the item response theory lesson does with answers unlike its own."""

import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd

from helpers.data.answers import Split
from helpers.data.simulate import simulate_class
from helpers.evaluation.responses import out_of_fold
from helpers.lessons.irt.data import numbered_answers, warnings_as_prose, without_warnings
from helpers.models.irt import IRT, Rasch


def test_unlinked_groups_and_a_cap_are_told_once_in_prose():
    quiz, said = simulate_class(30, 8), []
    train = Split(pd.concat([quiz.X, quiz.X + 100]), np.tile(quiz.y, 2))
    models = {"capped": IRT(max_iter=2), "Rasch": Rasch()}
    with warnings.catch_warnings(action="error"):
        out_of_fold(without_warnings(models), train, 2)
        with warnings_as_prose(SimpleNamespace(say=said.append)):
            for model in models.values():
                model.fit(*train)
    assert len(said) == 2 and "cannot be compared" in said[0] and "still moving" in said[1]


def test_validation_answers_by_strangers_are_left_out():
    train = Split(pd.DataFrame({"student": ["b", "a"], "question": ["y", "x"]}), np.array([1, 0]))
    valid = Split(pd.DataFrame({"student": ["c", "a", "a"], "question": ["x", "y", "z"]}), np.array([0, 1, 0]))
    seen, unseen, ids = numbered_answers(train, valid)
    assert np.array(seen).tolist() == [[0, 1]] * 3 and np.array(unseen).tolist() == [[0], [1], [1]]
    assert list(ids) == ["x", "y"]

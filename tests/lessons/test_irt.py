"""What the item response theory lesson does with answers unlike its own."""

import numpy as np
import pandas as pd

from helpers.data.answers import Split
from helpers.lessons.irt.data import numbered_answers


def test_validation_answers_by_strangers_are_left_out():
    train = Split(pd.DataFrame({"student": ["b", "a"], "question": ["y", "x"]}), np.array([1, 0]))
    valid = Split(pd.DataFrame({"student": ["c", "a", "a"], "question": ["x", "y", "z"]}), np.array([0, 1, 0]))
    seen, unseen, ids = numbered_answers(train, valid)
    assert np.array(seen).tolist() == [[0, 1]] * 3 and np.array(unseen).tolist() == [[0], [1], [1]]
    assert list(ids) == ["x", "y"]

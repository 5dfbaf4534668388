"""Each usual mistake is planted in the model that `workbook new` writes, and sound models raise no alarm."""

import numpy as np
import pandas as pd
import pytest

from helpers.book import notebooks
from helpers.course.new import TEMPLATE
from helpers.data.answers import AnswerSet, Split, split_answers
from helpers.data.simulate import simulate_class
from helpers.evaluation.baselines import MeanBaseline, penalised_rasch
from helpers.evaluation.soundness import mistakes_in
from helpers.models.response import ResponseModel

(MODEL,) = (cell.source for cell in notebooks.read(TEMPLATE).cells if cell.source.startswith("class "))
READ, PREDICT = "given.student, given.question, given.correct", "self.mu_ + self.a_[student] + self.b_[question]"
CLIPPED = f"np.clip({PREDICT}, 0.02, 0.98)"


def quiz(students=60, questions=20, seed=0, text=False):
    table = simulate_class(students, questions, seed=seed).answers
    table = table.astype({"student": str, "question": str}) if text else table
    return AnswerSet("quiz", *split_answers(table, (0.15, 0.15)))


def edited(answers, old="", new=""):
    """The template's model with one change, among the names of a notebook."""
    assert old in MODEL
    everything = Split.of(pd.concat([split.table() for split in (answers.train, answers.valid, answers.test)]))
    names = {"np": np, "ResponseModel": ResponseModel, "answers": answers, "everything": everything}
    exec(MODEL.replace(old, new), names)
    return names["MyModel"](), everything


@pytest.mark.parametrize(
    "old, new, leaks, words",
    [
        ("y.mean()", "answers.valid.y.mean()", True, "validation and test marks"),
        (PREDICT, f"{PREDICT} + 1e-3 * answers.test.y.mean()", True, "validation and test marks"),
        (READ, "*self._numbers(everything.X), everything.y", True, "coin tosses"),
        (READ, "*self._numbers(answers.train.X), answers.train.y", True, "coin tosses"),
        ("self.b_[question]", "0.5 * (everything.table().groupby('question').correct.mean().values - 0.5)[question]",
         True, "coin tosses"),
        (CLIPPED, PREDICT, False, "from 0 to 1"),
        (CLIPPED, f"np.where(student == 3, np.nan, {CLIPPED})", False, "from 0 to 1"),
        ("np.append(a, 0)", "a", False, "new student is taken for a known one"),
        ("np.append(b, 0)", "b", False, "new question is taken for a known one"),
        ("self.a_[student]", "self.a_[student.clip(0)]", False, "new student is taken for a known one"),
        ("np.append(a, 0)", "np.append(a, np.nan)", False, "new student gets NaN"),
        (CLIPPED, f"{CLIPPED} * (question >= 0)", False, "new question gets NaN, or nothing between"),
        ("self.b_[question]", "[dict(enumerate(self.b_))[j] for j in question]", False, "raises `KeyError`"),
        ("y.mean()", "y.mean() + np.random.default_rng().random()", False, "Two fits"),
    ],
)  # fmt: skip
def test_a_planted_mistake_is_named(old, new, leaks, words):
    answers = quiz()
    before = answers.test.y.copy()
    found = mistakes_in(edited(answers, old, new)[0].fit(*answers.train), answers)
    assert words in " ".join(found[0 if leaks else 1]) and bool(found[0]) == leaks
    assert np.array_equal(answers.test.y, before)


def test_a_fit_on_held_out_rows_is_a_leak():
    model, everything = edited(answers := quiz())
    assert "fitted on other rows" in mistakes_in(model.fit(*everything), answers)[0][0]


def test_a_copy_of_the_held_out_answers_is_found_in_real_data(eedi):
    extra = "*map(np.concatenate, zip((given[:3]), (*self._numbers(everything.X[-9000:]), everything.y[-9000:])))"
    model, _ = edited(eedi, READ, f"[{extra}]")
    assert "coin tosses" in mistakes_in(model.fit(*eedi.train), eedi)[0][0]


@pytest.mark.parametrize("shape", [(20, 6), (40, 12), (300, 5)])
def test_sound_models_pass(shape):
    for seed in range(4):
        answers = quiz(*shape, seed, text=seed % 2)
        for model in (edited(answers)[0], MeanBaseline(), MeanBaseline("student"), penalised_rasch()):
            assert mistakes_in(model.fit(*answers.train), answers) == ([], [])

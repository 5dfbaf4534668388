"""On any draw, each solution and each algorithm passes, each known mistake fails with its hint, and no trick passes."""

import importlib
import os
import re

import numpy as np
import pytest

from helpers.book import notebooks
from helpers.data.cells import tagged
from helpers.data.paths import SHIPPED
from helpers.display.checker import SOLVED, UNSOLVED, Blank, Exercise, OnPaper
from helpers.lessons.cnn.exercises import pool_backward
from helpers.lessons.lasso.exercises import largest_alpha

FAMILIES = sorted(path.parent.name for path in SHIPPED.glob("helpers/lessons/*/exercises.py"))
MODULES = {family: importlib.import_module(f"helpers.lessons.{family}.exercises") for family in FAMILIES}
ALL = {(f, name): e for f, module in MODULES.items() for name, e in vars(module).items() if isinstance(e, Exercise)}
CALL = re.compile(r"exercises\.(\w+)\.check\(\1\)")
SEEDS = range(int(os.environ.get("EXERCISE_DRAWS", 20)))  # after changing a `draw`, try a few thousand


def each(*kinds):
    found = {key: exercise for key, exercise in ALL.items() if type(exercise) in kinds}
    return pytest.mark.parametrize("key, exercise", found.items(), ids=map("-".join, found))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_stub_is_unsolved_and_its_solution_passes(family):
    cells = notebooks.read(notebooks.find(SHIPPED)[family]).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    scope = {}
    exec("\n".join(re.findall(r"^(?:import .*|from \S+ import (?:\([^)]*\)|.*))$", code, re.M)), scope)
    assert sum(tagged(cell, "solution") for cell in cells) >= 4

    seen = set()
    for cell, following in zip(cells, cells[1:], strict=False):
        if cell.cell_type != "code" or not (call := CALL.search(cell.source)):
            continue
        exercise = ALL[family, call[1]]
        seen.add(call[1])
        exec(CALL.sub("", cell.source), scope)
        assert exercise.feedback(scope[call[1]]) == UNSOLVED
        assert tagged(following, "solution") and following.source.startswith("<details>")
        exec(re.search(r"```python\n(.*?)```", following.source, re.S)[1], scope)
        assert {exercise.judge(scope[call[1]], seed).text for seed in SEEDS} == {SOLVED}
        assert len(exercise.mistakes) >= 2
    assert len(seen) >= 2
    assert seen == {name for (f, name), exercise in ALL.items() if f == family and not isinstance(exercise, Blank)}


@each(Blank)
def test_the_algorithm_fills_each_blank(key, exercise):
    function = getattr(importlib.import_module(f"helpers.models.{key[0]}.algorithm"), key[1])
    assert {exercise.judge(function, seed).text for seed in SEEDS} == {SOLVED}


@each(Exercise, Blank, OnPaper)
def test_each_mistake_gets_its_own_hint(key, exercise):
    for seed in SEEDS:
        for hint, mistake in exercise.mistakes.items():
            with np.errstate(all="ignore"):
                got = [mistake(*case) for case in exercise.cases(seed)]
            assert exercise.compare(got, exercise.cases(seed)).text.endswith(hint), seed


@each(Exercise, Blank)
def test_no_constant_passes_and_nor_do_the_answers_to_an_earlier_check(key, exercise):
    for seed in SEEDS:
        earlier = [exercise.right(*case) for case in exercise.cases(seed)]
        assert exercise.compare(earlier, exercise.cases(seed + 1)).state == "wrong"
        assert exercise.compare(earlier[:1] * len(earlier), exercise.cases(seed)).state == "wrong"
    assert repr(exercise.cases()) != repr(exercise.cases())


@each(OnPaper)
def test_feedback_on_paper_is_the_same_whatever_the_answer_is(key, exercise):
    other = OnPaper(tuple(np.add(right, 7)) if isinstance(right := exercise.right(), tuple) else right + 7, {})
    for guess in (99, "a word", (99,) * np.size(right), [99] * 9):
        assert exercise.feedback(guess) == other.feedback(guess) != SOLVED


def test_tricks_do_not_pass():
    class Agreeable:
        __eq__ = __array_function__ = __array_ufunc__ = lambda *_, **__: True

    def wipe(X, y):
        X[:] = 0
        return 0.0

    quoted = float(re.search(r"should give `(.*?)`", largest_alpha.feedback(lambda X, y: -1))[1])
    for trick in (wipe, lambda X, y: Agreeable(), lambda X, y: quoted, lambda X, y: np.nan):
        assert largest_alpha.judge(trick).state == "wrong"


def test_other_sound_forms_pass():
    def by_torch(x, delta):
        import torch

        torch.max_pool2d(x := torch.tensor(x[None], requires_grad=True), 2).backward(torch.tensor(delta[None]))
        return x.grad[0].tolist()

    def in_single_precision(X, y):
        return abs(np.cov(X.T, y, bias=True, dtype="f4")[-1:, :-1]).max(axis=1)

    for exercise, form in (pool_backward, by_torch), (largest_alpha, in_single_precision):
        assert {exercise.judge(form, seed).text for seed in SEEDS} == {SOLVED}


def test_a_broken_attempt_gets_a_message_and_not_an_exception():
    exercise = Exercise(lambda rng, n: (n,), lambda x: x * x, {})
    assert "ZeroDivisionError" in exercise.feedback(lambda x: x / 0)
    assert "should give `4`" in exercise.feedback(lambda x: "four")
    assert "should give `4`" in exercise.feedback(lambda x: [4, 4])

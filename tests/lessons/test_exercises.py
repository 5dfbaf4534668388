"""On any draw, each solution and each algorithm passes, each known mistake fails with its hint, and no trick passes."""

import importlib
import inspect
import os
import re

import numpy as np
import pytest
from scipy.sparse import csr_array

from helpers.book import notebooks
from helpers.course.assignment import _blanked
from helpers.data.cells import tagged
from helpers.data.paths import SHIPPED
from helpers.display.checker import GAP, SOLVED, UNSOLVED, Blank, Exercise, OnPaper, same
from helpers.lessons.cnn.exercises import pool_backward
from helpers.lessons.lasso.exercises import largest_alpha

FAMILIES = sorted(path.parent.name for path in SHIPPED.glob("helpers/lessons/*/exercises.py"))
MODULES = {family: importlib.import_module(f"helpers.lessons.{family}.exercises") for family in FAMILIES}
ALL = {(f, name): e for f, module in MODULES.items() for name, e in vars(module).items() if isinstance(e, Exercise)}
CALL = re.compile(r"exercises\.(\w+)\.check\(\1\)")
SEEDS = range(int(os.environ.get("EXERCISE_DRAWS", 20)))  # after changing a `draw`, try a few thousand


def parameters(function):
    return list(inspect.signature(function).parameters)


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
        assert isinstance(exercise, OnPaper) or parameters(exercise.right) == parameters(scope[call[1]])
    assert len(seen) >= 2
    assert seen == {name for (f, name), exercise in ALL.items() if f == family and not isinstance(exercise, Blank)}


def algorithm(family):
    return vars(importlib.import_module(f"helpers.models.{family}.algorithm"))


def filled(family, name, formulas):
    """The function as a student would complete it."""
    scope = dict(algorithm(family))
    code = _blanked(inspect.getsource(scope[name]), ALL[family, name].lines)
    exec(code.replace(GAP, "{}").format(*formulas.split("; ")), scope)
    return scope[name]


@pytest.mark.parametrize(
    "family, name, formulas, words",
    [
        ("knn", "vote", "marks[w > 0].mean()", "weigh less"),
        ("knn", "vote", "marks[np.argsort(d)[:k]].mean()", "Not yet"),
        ("knn", "vote", "w @ marks / k", "Not yet"),
        ("knn", "vote", "w[marks == 1].sum() / w.sum()", "Not yet"),
        ("knn", "vote", "np.average(marks, weights=w)", SOLVED),
        (
            "lasso",
            "duality_gap",
            "alpha / max(alpha, g.max()); (1 - s)**2 * mse / 2 + alpha * sum(abs(w)) - s * w @ g",
            "Not yet",
        ),
        ("gp", "leave_out", "nu / tau - alpha / w, 1 / w - 1 / tau", "below 0"),
        ("gp", "leave_out", "nu / tau - alpha / w, np.maximum(1 / w - 1 / tau, 0)", "Not yet"),
        ("gp", "site", "np.vstack([h, g + h * m]) / (1 - h * v)", "makes a column"),
        ("gp", "site", "h / (1 - h * v), (g + h * m) / (1 - h * v)", SOLVED),
        ("cnn", "relu", "x * positive, lambda d: (d * (x >= 0),)", "x = 0 exactly"),
        ("svm", "curvature", "Kii + Kjj - 2 * Kij + 1e-100", "rounds to less"),
        ("svm", "curvature", "np.array([max(c, 1e-100) for c in Kii + Kjj - 2 * Kij])", "not iterable"),
        (
            "svm",
            "move_pair",
            "(r[i] - r[j]) / (K[i, i] + K[j, j] - 2 * K[i, j]); min(peak, room_i, room_j); t * (K[i] - K[j])",
            "duplicates",
        ),
        ("irt", "e_step", "R @ np.log(P) + (1 - R) @ np.log(1 - P)", "A gap"),
        ("irt", "e_step", "np.dot(R, np.log(P)) + W @ np.log(1 - P)", "`np.dot`"),
        ("irt", "expected_counts", "np.dot(R.T, posterior); r, r + W.T @ posterior", "`np.dot`"),
    ],
)
def test_a_formula_passes_only_if_the_lesson_can_use_it(family, name, formulas, words):
    attempt = filled(family, name, formulas)
    assert all(words in ALL[family, name].judge(attempt, seed).text for seed in SEEDS)


@pytest.mark.parametrize(
    "formula",
    [
        "R.T.dot(q)",
        "(q.T @ R).T",
        "np.transpose(R) @ q",
        "(2 * R + W - R * 1 - W).T @ q",
        "-R.T @ -q",
        "np.matmul(R.T, q)",
        "np.einsum('ij,ik->jk', R, q)",
        "(R[:, :, None] * q[:, None]).sum(axis=0)",
        "R.toarray().T @ q",
    ],
)
def test_a_product_passes_if_it_works_on_scipys_sparse_arrays_and_on_dense_ones(formula):
    blank = ALL["irt", "expected_counts"]
    attempt = filled("irt", "expected_counts", f"(lambda q: {formula})(posterior); r, r + W.T @ posterior")
    R, W, q = blank.cases(0)[-1]
    try:
        works = same(attempt(csr_array(R), csr_array(W), q), attempt(R, W, q))
    except (ValueError, TypeError, IndexError, AttributeError):
        works = False
    assert (blank.feedback(attempt) == SOLVED) == works


@each(Blank)
def test_the_case_in_the_feedback_can_be_run_again(key, exercise):
    scope, cases = algorithm(key[0]), exercise.cases(0)
    *given, wanted = re.findall(
        r"`(?:(\w+) = )?([-\d(n][^`]*|True|Dual[^`]*)`", text := exercise.compare([9] * 12, cases).text
    )
    case = {name: eval(value, scope) for name, value in given if name and name != "inv"}
    assert same(exercise.results(scope[key[1]], [tuple(case.values())])[0], eval(wanted[1], scope), within=1e-3)
    if key[0] != "cnn" and key[1] not in ("encode", "learn_to_denoise"):  # these say what their other values are
        assert list(case) == parameters(scope[key[1]])[: len(case)]


def test_a_blank_may_have_options_of_its_own():
    def vote(d, marks, k, scale=1, *, verbose=False):
        return np.average(marks, weights=nearest(d, k)) * scale  # noqa: F821

    assert ALL["knn", "vote"].feedback(vote) == SOLVED


@each(Blank)
def test_the_algorithm_fills_each_blank(key, exercise):
    function = algorithm(key[0])[key[1]]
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

    quoted = float(re.search(r"should be `(.*?)`", largest_alpha.feedback(lambda X, y: -1))[1])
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
    assert "should be `4`" in exercise.feedback(lambda x: "four")
    assert "should be `4`" in exercise.feedback(lambda x: [4, 4])

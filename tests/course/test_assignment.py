"""`workbook init --assignment`: nothing is given away, and the lesson runs at any stage."""

import re
import shutil

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from nbformat.v4 import new_code_cell

from helpers.book import notebooks
from helpers.book.execute import execute
from helpers.cli import main
from helpers.course.assignment import exercises_of
from helpers.data import cells
from helpers.data.order import Order
from helpers.data.owned import contents
from helpers.data.paths import SHIPPED
from helpers.display import waiting
from helpers.display.checker import GAP, SOLVED, Blank
from helpers.lessons.lasso import exercises as lasso

FAMILIES = sorted(path.parent.name for path in SHIPPED.glob("helpers/models/*/algorithm.py"))


def lesson(folder, name):
    return notebooks.read(notebooks.find(folder)[name])


@pytest.mark.parametrize("family", FAMILIES)
def test_each_blank_is_empty_and_checks_itself_while_the_others_are_too(handout, family):
    given = {cell.id: cell.source for cell in lesson(handout, family).cells if cells.tagged(cell, "algorithm")}
    whole = {cell.id: cell.source for cell in lesson(SHIPPED, family).cells}
    scope, found = {}, []
    for key, code in given.items():
        exec(re.sub(r"exercises\..*", "", code), scope)
        assert max(map(len, code.splitlines())) <= 88
        if call := re.search(r"exercises\.(\w+)\.check", code):
            blank, filled = exercises_of(family)[call[1]], dict(scope)
            assert code.count(GAP) == len(blank.lines) and blank.judge(scope[call[1]]).state == "empty"
            exec(whole[key], filled)
            assert blank.feedback(filled[call[1]]) == SOLVED
            found.append(call[1])
    assert 3 <= len(found) == sum(isinstance(each, Blank) for each in exercises_of(family).values())


@pytest.mark.parametrize("name", notebooks.find(SHIPPED))
def test_no_answer_is_anywhere_in_the_copy(handout, name):
    whole, given = lesson(SHIPPED, name).cells, lesson(handout, name)
    kept = {cell.id: cell.source for cell in given.cells}
    assert not any(cell.get("outputs") or "<details>" in cell.source for cell in given.cells)
    secret = []
    for before, cell in zip(whole, whole[1:], strict=False):
        if cells.tagged(cell, "algorithm"):
            secret += [line for line in cell.source.splitlines() if line not in kept[cell.id].splitlines()]
        elif cells.tagged(cell, "solution") and cells.EXERCISE.search(before.source):
            secret += re.search(r"```python\n(.*?)```", cell.source, re.S)[1].splitlines()[-1:]
    text = "\n".join([*kept.values(), str(given.metadata), (handout / "README.md").read_text("utf-8")])
    assert [line for line in secret if f"{line.strip()}\n" in text and line.strip() != "return dx"] == []
    assert secret or name not in FAMILIES


def test_a_cell_waits_until_its_blanks_are_right_and_then_they_may_be_changed(monkeypatch):
    monkeypatch.setattr(waiting, "get_ipython", lambda shell=InteractiveShell(): shell)  # noqa: B008
    monkeypatch.setattr(waiting, "_passed", set())
    waiting.wait_for_blanks(lasso)
    shell, ran = waiting.get_ipython(), []
    for formula in (GAP, "rho", "1 / 0", "rho - min(max(rho, -alpha), alpha)", "rho", GAP):
        exec(f"def soft_threshold(rho, alpha): return {formula}", shell.user_ns)
        ran.append("Waiting for `soft_threshold`" not in shell.transform_cell("# Needs: soft_threshold\nx = 1"))
    assert ran == [False, False, False, True, True, False]


def run(notebook, name, folder):
    path = notebooks.find(SHIPPED)[name]
    environment = Order(str(path), {"quick": True}, str(folder), str(folder)).environment() | {"MPLBACKEND": ""}
    done, cause = execute(notebook, {"quick": True}, path.parent, environment)
    outputs = [output for cell in done.cells for output in cell.get("outputs", [])]
    assert not cause and not any(output.output_type == "error" for output in outputs)
    return done, [output.get("data", {}).get("text/markdown") for output in outputs].count(SOLVED)


@pytest.mark.book
def test_with_one_blank_left_the_lesson_runs_as_far_as_it_can_and_reaches_its_end(answered, tmp_path):
    done, right = run(answered("irt", e_step=None), "irt", tmp_path)
    assert {tuple(output.metadata.workbook.waiting) for output in notebooks.marked(done, "waiting")} == {("e_step",)}
    assert right == len(exercises_of("irt")) - 1 and not notebooks.marked(done, "failed")
    assert list(tmp_path.glob("*/learning.png")), "the Rasch model needs no E step"


@pytest.mark.book
def test_with_every_blank_filled_nothing_waits_and_the_lessons_own_checks_pass(answered, tmp_path):
    done, right = run(answered("knn"), "knn", tmp_path)
    assert right == len(exercises_of("knn")) and list(tmp_path.glob("*/results.csv"))
    assert not notebooks.marked(done, "waiting") and not notebooks.marked(done, "failed")


@pytest.mark.parametrize("family", FAMILIES)
def test_with_every_blank_filled_the_code_is_the_lessons_own(answered, family):
    whole, filled = lesson(SHIPPED, family).cells, answered(family).cells
    exercises = {cell.id for cell in whole if cells.EXERCISE.search(cell.source)} | {"waiting"}

    def code(own):
        texts = (cell.source for cell in own if cell.cell_type == "code" and cell.id not in exercises)
        return [re.sub(rf"\A{waiting.NEEDS}.*\n|\nexercises\.\w+\.check.*\Z", "", text) for text in texts]

    assert code(filled) == code(whole)


def test_a_new_copy_carries_the_answers_and_is_an_assignment_too(handout, answered, tmp_path, capsys):
    old = shutil.copytree(handout, tmp_path / "old")
    assert main(["init", str(tmp_path / "same"), "--from", str(old)]) == 0
    assert contents(tmp_path / "same") == contents(handout)

    mine = answered("knn", nearest=None, on_paper=None)
    mine.cells.insert(-1, new_code_cell("distance = 3"))
    next(cell for cell in mine.cells if "on_paper" in cell.source).source = "on_paper = 0.75"
    nbformat.write(mine, old / "notebooks/01_knn.ipynb")
    (old / "README.md").write_text("My notes")
    assert main(["init", str(new := tmp_path / "new"), "--from", str(old)]) == 0
    assert (new / "README-earlier.md").read_text() == "My notes"
    carried = [cell.source for cell in lesson(new, "knn").cells if cells.EXERCISE.search(cell.source)]
    expected = [cell.source for cell in answered("knn", nearest=None).cells if cells.EXERCISE.search(cell.source)]
    assert [text.split() for text in carried] == [text.split() for text in expected]


def test_sync_does_not_fill_the_blanks(handout, monkeypatch, capsys):
    monkeypatch.chdir(handout)
    assert main(["sync"]) == 1 and "an assignment" in capsys.readouterr().err

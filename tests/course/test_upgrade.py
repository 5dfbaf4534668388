"""`workbook init --from`, on working copies that the release in format 1 laid out."""

import json
import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from helpers.book import notebooks
from helpers.cli import main
from helpers.course.imports import rewritten
from helpers.data import cells
from helpers.data.owned import contents
from helpers.data.simulate import simulate_class
from helpers.display.checker import SOLVED

DISTANCE = "def distance(a, b):\n    return np.nanmean(abs(a - b))  # mine"


@pytest.fixture(scope="module")
def handed_out(tmp_path_factory, workbook, format_1):
    folder = tmp_path_factory.mktemp("format-1")
    assert workbook(folder, "init", ".", **format_1).returncode == 0
    return folder


@pytest.fixture
def old(handed_out, tmp_path):
    return shutil.copytree(handed_out, tmp_path / "old")


def edit(folder, name, change):
    notebook = notebooks.read(path := notebooks.find(folder)[name])
    change(notebook.cells, lambda text: next(n for n, cell in enumerate(notebook.cells) if text in cell.source))
    nbformat.write(notebook, path)


def upgrade(old, capsys, *options):
    before = contents(old), sorted(old.rglob("*"))
    assert main(["init", str(new := old.parent / "new"), "--from", str(old), *options]) == 0
    assert (contents(old), sorted(old.rglob("*"))) == before
    return new, capsys.readouterr().out


def sources(folder, name):
    return [cell.source for cell in notebooks.read(notebooks.find(folder)[name]).cells]


def test_an_untouched_copy_gives_a_fresh_one_and_so_does_todays(old, tmp_path, capsys):
    new, said = upgrade(old, capsys)
    assert main(["init", str(tmp_path / "fresh")]) == 0
    assert main(["init", str(tmp_path / "again"), "--from", str(new)]) == 0
    assert contents(new) == contents(tmp_path / "fresh") == contents(tmp_path / "again") and "To look at" not in said


def test_every_lessons_answers_are_carried_in_place_of_the_stubs(old, capsys):
    answers = {}
    for name in notebooks.find(old):

        def solve(lesson, _, name=name):
            for stub, solution in zip(lesson, lesson[1:], strict=False):
                if stub.cell_type == "code" and cells.EXERCISE.search(stub.source):
                    stub.source = (
                        re.search(r"```python\n(.*?)```", solution.source, re.S)[1] + stub.source.split("\n")[-1]
                    )
                    answers.setdefault(name, []).append(stub.source)

        edit(old, name, solve)
    new, said = upgrade(old, capsys, "--no-solutions")
    assert sum(map(len, answers.values())) == 14 and "To look at" not in said
    for name, mine in answers.items():
        found = [text for text in sources(new, name) if cells.EXERCISE.search(text) and "on_paper" not in text]
        assert len(found) == len(mine) and all(map(str.endswith, found, mine))


def test_a_students_work_runs_in_the_new_copy(old, capsys, workbook):
    def work(lesson, at):
        lesson[at("ks = [")].source = 'data = "../quiz.csv"\nquick = True\nks = [2, 4]\nmine = 3'
        lesson[at("def distance(")].source = DISTANCE  # without the call to the checker
        lesson[at("### 1. On paper")].source += "\n\nMy answer is 0.75."
        lesson[at("baseline = Mean")].source = "baseline = 'tinkering'"
        lesson.insert(
            at("### 4. An experiment") + 1, new_code_cell("scores(valid, valid.y * 0.5)['accuracy'].value * mine")
        )
        lesson.append(new_code_cell("plots.donors_of(small, 0, 1)"))
        lesson.append(new_markdown_cell("My conclusion."))

    edit(old, "knn", work)
    simulate_class(40, 12).answers.to_csv(old / "quiz.csv", index=False)
    (old / "notebooks/tools.py").write_text("from helpers.display import knn as plots  # mine\n")
    own = "import tools\nfrom helpers.display import style, svm\nfrom helpers.display.exercises import svm as e"
    nbformat.write(new_notebook(cells=[new_code_cell(own)]), old / "notebooks/10_mine.ipynb")
    new, said = upgrade(old, capsys)

    lesson = sources(new, "knn")
    assert lesson[lesson.index("My answer is 0.75.") - 1].endswith("with $k = 2$?")
    assert "tinkering" in lesson[-1] and "My conclusion." in lesson and "ks = [2, 4]" in lesson[1]
    assert "cell 5 was part of the lesson" in said and "small, helpers.lessons.knn.plots.donors_of" in said
    done = workbook(new, "run", "knn", "mine")
    assert done.returncode == 0, done.stderr
    outputs = [
        output
        for cell in notebooks.read(new / "build/notebooks/01_knn.ipynb").cells
        for output in cell.get("outputs", [])
    ]
    assert [output.ename for output in outputs if "ename" in output] == ["AttributeError"]
    assert sum(output.get("data", {}).get("text/markdown") == SOLVED for output in outputs) == 1


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_renamed_lesson_is_found_and_no_carried_cell_breaks_the_new_one(old, capsys, workbook, with_ids):
    def work(lesson, at):
        lesson[at("Lesson(")].source += "\n\ndef helper(x): return abs(x)"
        lesson[at("def distance(")].source = DISTANCE.replace("abs", "helper")
        lesson[at("ks = [")].source += "\n# my note"
        lesson[at("def accuracy_by_k")].source = "# mine\n" + lesson[at("def accuracy_by_k")].source
        lesson.insert(at("def accuracy_by_k") + 1, new_code_cell("nearest = sweep.idxmax()"))
        lesson.insert(at("nearest = sweep") + 1, new_code_cell("%%time\nprint(nearest)"))
        lesson.insert(at("A check that can fail") + 1, new_markdown_cell("Why so?"))
        for n, cell in enumerate([] if with_ids else lesson):
            cell.id = f"other-{n}"

    edit(old, "knn", work)
    (old / "notebooks/01_knn.ipynb").rename(old / "notebooks/01_knn_ada.ipynb")
    new, said = upgrade(old, capsys)
    assert "needs for itself: nearest" in said and "builds on another" in said and "section that has gone" not in said
    assert (new / "notebooks/earlier/01_knn_ada.ipynb").exists() and sources(new, "knn")[1].endswith("# my note")
    done = workbook(new, "run", "knn", "--quick")
    assert done.returncode == 0 and "does not hold" not in done.stdout, done.stderr
    assert "Right** on every case" in (new / "build/notebooks/01_knn.ipynb").read_text("utf-8")


def test_running_the_old_copy_names_the_way_on(old, workbook):
    assert "workbook init ../NEW --from ." in workbook(old, "run", "knn").stderr


def test_nothing_is_lost_that_cannot_be_placed(old, capsys):
    (old / "notebooks/05_svm.ipynb").write_text("{damaged")
    theirs = new_notebook(cells=[new_code_cell("from helpers.models.knn import KNN, Lists")])
    nbformat.write(theirs, old / "notebooks/06_lasso.ipynb")
    for name, mine in ("01_knn-Copy1", "# one"), ("01_knn", "# another"):
        text = (old / "notebooks/01_knn.ipynb").read_text("utf-8").replace("(a, b): ...", f"(a, b): ...  {mine}")
        (old / f"notebooks/{name}.ipynb").write_text(text, "utf-8")
    (old / "build/lab").mkdir(parents=True)
    new, said = upgrade(old, capsys)
    assert (new / "notebooks/05_svm-earlier.ipynb").read_text() == "{damaged" and "not a readable notebook" in said
    assert (
        json.loads((new / "notebooks/06_lasso-earlier.ipynb").read_bytes())
        and "gone: helpers.models.knn.Lists." in said
    )
    assert "01_knn-Copy1.ipynb is copied, but uses" in said and "build is not copied" in said


def test_a_wrong_folder_is_refused_before_anything_is_written(old, tmp_path, capsys):
    (tmp_path / "new").mkdir()
    for folder in (old, tmp_path / "new"):
        (folder / "notes.txt").write_text(folder.name)
    before = contents(tmp_path)
    tries = [("new", "none", "not a working copy"), ("old/in", "old", "outside"), ("new", "old", "notes.txt already")]
    for new, earlier, words in tries:
        assert main(["init", str(tmp_path / new), "--from", str(tmp_path / earlier)]) == 1
        assert words in capsys.readouterr().err and contents(tmp_path) == before


@pytest.mark.parametrize(
    "before, after",
    [
        ("from helpers.display import gp  # plots", "from helpers.lessons.gp import plots as gp  # plots"),
        ("  import helpers.display.gp as g; 1", "  from helpers.lessons.gp import plots as g; 1"),
        (
            "import helpers.display.gp\nhelpers.display.gp.f()",
            "import helpers.lessons.gp.plots\nhelpers.lessons.gp.plots.f()",
        ),
        ("from helpers.display.exercises import (\n  same,\n)", "from helpers.display.checker import same"),
        ("from helpers.display.report.page import Page", "from helpers.report.page import ReportPage as Page"),
        (
            "try: from helpers.display import gp, text",
            "try: from helpers.lessons.gp import plots as gp; from helpers.display import text",
        ),
        ("from helpers.display.svm import *", "from helpers.lessons.svm.plots import *"),
        ("from helpers.evaluation.class_report_trials import (a,\n b)", None),
        ("from helpers.display import style as s, text", None),
        ("from helpers_of_mine.display import gp", None),
    ],
)
def test_a_moved_import_binds_the_same_name(before, after):
    assert rewritten(before) == (after or before)

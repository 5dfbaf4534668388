"""What the scoreboard says of lessons that were run cell by cell, as in JupyterLab."""

import os
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import helpers
from helpers.book import notebooks
from helpers.cli import main
from helpers.data.cells import code_mark
from helpers.data.simulate import simulate_class

OPENING = """from helpers.data.answers import load_answers
from helpers.display.lesson import Lesson
from helpers.evaluation.responses import out_of_fold
try:
    from helpers.evaluation.baselines import MeanBaseline
except ImportError:  # in the release
    from helpers.models.baseline import MeanBaseline
answers = load_answers(data)
lesson = Lesson("irt", answers)
def save(name, model):
    return name, model.fit(*answers.train), 0, out_of_fold({0: model}, answers.train)[0]"""
CELLS = [
    'data = "../quiz.csv"\nby = "student"',
    OPENING,
    'lesson.save_predictions(*save("Fixed", MeanBaseline("question")))',
    'lesson.save_predictions(*save("Tuned", MeanBaseline(by)))',
    "answer = 'to an exercise'",
]


@pytest.fixture
def lab(tmp_path):
    """A working copy with the real scoreboard, and a small lesson under a real one's name."""
    assert main(["init", str(tmp_path)]) == 0
    simulate_class(40, 12).answers.to_csv(tmp_path / "quiz.csv", index=False)
    lesson = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    lesson.cells[0].metadata.tags = ["parameters"]
    published = {"name": "irt", "parameters": {"data": "../quiz.csv", "by": "student"}, "models": ["Fixed", "Tuned"]}
    lesson.metadata.lesson = published | {"code": " ".join(map(code_mark, CELLS[1:]))}
    nbformat.write(lesson, tmp_path / "notebooks/02_irt.ipynb")

    class Lab:
        folder = tmp_path / "notebooks"

        def edit(self, old, new, file="02_irt.ipynb"):
            (self.folder / file).write_text((self.folder / "02_irt.ipynb").read_text().replace(old, new))

        def run(self, order=range(5), file="02_irt.ipynb", **environment):
            notebook = notebooks.read(self.folder / file)
            sources = (step if isinstance(step, str) else notebook.cells[step].source for step in order)
            notebook.cells = list(map(nbformat.v4.new_code_cell, sources))
            environment = os.environ | {"JPY_SESSION_NAME": str(self.folder / file)} | environment
            NotebookClient(notebook, kernel_name="python3").execute(cwd=self.folder, env=environment)

        def scoreboard(self):
            """Its notes on the IRT lesson, its other prose, and the models in its standings."""
            page = notebooks.read(self.folder / "08_scoreboard.ipynb")
            page.cells[1].source = page.cells[1].source.replace('""', '"../quiz.csv"', 1)
            NotebookClient(page).execute(cwd=self.folder)
            notes = " ".join(output.metadata.workbook.differs for output in notebooks.marked(page, "differs"))
            outputs = [output.get("data", {}) for cell in page.cells for output in cell.get("outputs", [])]
            standings = pd.read_csv(max(tmp_path.glob("build/lab/scoreboard*/standings.csv"), key=os.path.getmtime))
            models = set(standings["model"]) - {"Mean of all"}
            notes = notes.partition("by student.")[2].partition("autoencoder has")[0].strip()
            return notes, " ".join(output.get("text/markdown", "") for output in outputs), models

    return Lab()


def test_with_nothing_finished_there_is_no_winner(lab):
    lab.run([0, 1, 2])
    notes, prose, models = lab.scoreboard()
    assert notes == "irt did not finish its last run. Left out: Fixed; Tuned."
    assert not models and "nothing to rank" in prose and "the best" not in prose and "winner" not in prose


def test_a_finished_run_outlasts_its_imports_cell_a_half_run_and_a_copy(lab):
    lab.run([0, 1, 2, 3, 4, 1])
    lab.edit("Tuned", "Copied", "02_irt-Copy1.ipynb")
    lab.run(file="02_irt-Copy1.ipynb")
    lab.run(file="02_irt-Copy1.ipynb", JPY_SESSION_NAME="its name before.ipynb")
    notes, prose, models = lab.scoreboard()
    assert (notes, models) == ("", {"Fixed", "Tuned", "Copied"}) and "best by cross-validation" in prose
    (lab.folder / "02_irt-Copy1.ipynb").unlink()
    lab.run([0, 1, 3])
    notes, _, models = lab.scoreboard()
    assert (notes, models) == ("irt did not finish its last run, so the one before is used.", {"Fixed", "Tuned"})


def test_a_changed_parameter_is_never_the_standard_run_though_the_notebook_is_saved_with_it(lab):
    lab.run()
    lab.edit('by = \\"student\\"', 'by = \\"all\\"')
    lab.run()
    notes, _, models = lab.scoreboard()
    assert notes.startswith("irt was run with by = 'all'") and models == {"Fixed", "Tuned", "Tuned (by = 'all')"}


def test_edited_code_is_named_whether_it_ran_or_not(lab):
    lab.edit("MeanBaseline(by)", "MeanBaseline()")
    lab.run()
    lab.edit("Fixed", "Renamed")
    _, prose, _ = lab.scoreboard()
    assert "edited since it was run" in prose and "edited or added code" in prose and "Tuned" in prose


def test_undoing_a_change_clears_it_only_once_its_results_are_made_again(lab):
    lab.run(['data = "../quiz.csv"\nby = "all"', 1, 2, 3, 4, 0, 2, 3])
    assert lab.scoreboard()[::2] == ("", {"Fixed", "Tuned"})
    lab.run([0, 1, 2, 3, CELLS[2] + "; answers.test.X.student = 0", 3, 2])
    notes, _, models = lab.scoreboard()
    assert "edited or added code" in notes and {"Tuned", "Tuned (edited code)"} <= models


def test_a_run_saved_in_format_1_is_still_on_the_scoreboard(lab, format_1):
    lab.run(**format_1)
    notes, _, models = lab.scoreboard()
    assert "earlier version" in notes and "whether it finished" in notes and models == {"Fixed", "Tuned"}
    lab.run()
    assert lab.scoreboard()[::2] == ("", {"Fixed", "Tuned"})


def test_a_new_project_is_on_the_scoreboard_as_it_is_edited_and_renamed(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    assert main(["new", "mine"]) == main(["new", "unrun"]) == 0
    notebook = notebooks.read(path := notebooks.find(lab.folder.parent)["mine"])
    code = [cell.source.replace('""', '"../quiz.csv"') for cell in notebook.cells if cell.cell_type == "code"]
    path = path.rename(path.with_name("20_renamed.ipynb"))
    edits = ("[1, 3, 10, 30]", "[5]"), ('{"mine": tuned}', '{"Better": tuned, "$x_$": MyModel(99)}')
    again = [source.replace(*edits[0]).replace(*edits[1]) for source in code]
    for n, broken in enumerate(["7", "{", '{"cells": [{"cell_type": "code"}]}']):
        (lab.folder / f"3{n}_broken{n}.ipynb").write_text(broken)
    lab.run(code + again, file=path.name)
    _, prose, models = lab.scoreboard()
    assert models == {"mine", "Better (penalties = [5])", "$x_$ (penalties = [5])"}
    assert "unrun has not been run yet" in prose
    path.unlink()
    _, prose, models = lab.scoreboard()
    assert not models and "renamed or deleted" in prose and "Better" in prose


def test_a_helper_edited_under_a_running_kernel_is_named_and_nothing_is_called_checked(tmp_path):
    shutil.copytree(Path(helpers.__file__).parent, tmp_path / "helpers", ignore=shutil.ignore_patterns("*.nb?"))
    (tmp_path / "data").mkdir()
    shutil.copy(Path(helpers.__file__).parents[1] / "data/reported.csv", tmp_path / "data")
    opening = "from helpers.display.lesson import Lesson\nfrom helpers.models import require\nlesson = Lesson('a')"
    check, edit = "lesson.check(True, 'Fine.')", "print('#', file=open(require.__file__, 'a'), flush=True)"
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, [opening, check, edit, opening, check]))
    )
    NotebookClient(notebook, kernel_name="python3").execute(
        cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    said = [" ".join(output.data["text/markdown"] for output in cell.outputs) for cell in notebook.cells]
    assert said[:2] == ["", "**✓ Checked.** Fine."] and "Checked" not in said[4]
    assert all("Restart the kernel" in text and "helpers/models/require.py" in text for text in said[2:])

"""Each algorithm.py stands alone, and its lesson holds the same text."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers.book import notebooks
from helpers.book.sync import MODELS, cell_texts
from helpers.data import cells
from helpers.data.paths import SHIPPED

FAMILIES = sorted(path.parent.name for path in MODELS.glob("*/estimator.py"))
ALONE = """
import runpy, sys
sys.path.insert(0, "")
for name in "helpers scipy sklearn pandas numba matplotlib IPython".split():
    sys.modules[name] = None  # importing it now fails
runpy.run_path("alone.py")
"""
families = pytest.mark.parametrize("family", FAMILIES)


def imported(path):
    found = [
        node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    return {getattr(node, "module", name.name) for node in found for name in node.names}


def libraries(*paths):
    return {name.partition(".")[0] for path in paths for name in imported(path)} - sys.stdlib_module_names


@families
def test_an_algorithm_is_plain(family):
    text = (file := MODELS / family / "algorithm.py").read_text("utf-8")
    assert libraries(file) <= {"numpy", "torch"}
    assert not any(getattr(node, "decorator_list", []) for node in ast.walk(ast.parse(text)))
    assert max(map(len, text.splitlines())) <= 88


@families
def test_an_algorithm_runs_in_an_empty_folder(family, tmp_path):
    """alone/FAMILY.py fits something with it, from plain arrays to predictions, and asserts what it finds."""
    shutil.copy(MODELS / family / "algorithm.py", tmp_path)
    shutil.copy(Path(__file__).with_name("alone") / f"{family}.py", tmp_path / "alone.py")
    done = subprocess.run([sys.executable, "-I", "-c", ALONE], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@families
def test_the_lesson_holds_the_same_text_each_part_under_its_prose(family):
    """If not, run `workbook sync`."""
    lesson = notebooks.read(notebooks.find(SHIPPED)[family]).cells
    taught = [n for n, cell in enumerate(lesson) if cells.tagged(cell, "algorithm")]
    assert [lesson[n].source for n in taught] == list(cell_texts(MODELS / family / "algorithm.py").values())
    assert all(lesson[n].metadata.tags == ["algorithm"] for n in taught)
    assert all("markdown" in (lesson[n - 1].cell_type, lesson[n - 2].cell_type) for n in taught)


@families
def test_a_checker_needs_no_more_than_its_algorithm_and_takes_no_answer_from_it(family):
    exercises, checker = MODELS.parent / "lessons" / family / "exercises.py", MODELS.parent / "display/checker.py"
    assert libraries(checker) == {"numpy"}
    assert libraries(exercises) - {"helpers"} <= libraries(MODELS / family / "algorithm.py") | {"numpy"}
    assert [name for name in imported(exercises) if re.match("helpers", name)] == ["helpers.display.checker"]

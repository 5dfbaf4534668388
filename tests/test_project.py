"""The shape of the project: layers, dependencies and notebooks."""

import ast
import json
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from benchmarks.run import headlines, stored_ratios
from helpers.book import notebooks
from helpers.book.outputs import PUBLISHED
from helpers.data import cells

ROOT = Path(__file__).parents[1]
LAYERS = ["data", "models", "evaluation", "display", "lessons", "report", "book", "course", "cli"]
MODULES = sorted((ROOT / "helpers").rglob("*.py"))


def test_layers_import_one_way():
    for path in set(MODULES) - {ROOT / "helpers/__init__.py"}:
        layer = path.relative_to(ROOT / "helpers").parts[0].removesuffix(".py")
        allowed = ["models"] if layer == "models" else LAYERS[: LAYERS.index(layer) + 1]
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), path
                for name in node.names:
                    parts = f"{getattr(node, 'module', '')}.{name.name}".strip(".").split(".")
                    assert parts[0] != "helpers" or parts[1] in allowed, path


def test_no_two_modules_define_one_public_name():
    """An exercise is left out: it bears the name of the function that the student writes."""
    owners = defaultdict(set)
    for path in (path for path in MODULES if path.name != "exercises.py"):
        for statement in ast.parse(path.read_text("utf-8")).body:
            for name in cells.defined(statement):
                owners[name].add(path.relative_to(ROOT).as_posix())
    assert {name: paths for name, paths in owners.items() if len(paths) > 1 and name[0] != "_"} == {}


@pytest.mark.parametrize(
    "modules, unwanted",
    [
        ("models.knn models.irt models.gp models.svm models.lasso models.cnn", "torch cvxopt matplotlib"),
        ("models.cnn", "numba"),
        ("cli", "numpy"),
    ],
)
def test_a_family_loads_no_other_familys_dependency(modules, unwanted):
    code = "".join(f"import helpers.{name}\n" for name in modules.split()) + "import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not set(unwanted.split()) & set(loaded)


def test_the_environment_and_the_pins_agree_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = {
        r.name: r.specifier
        for r in map(Requirement, project["dependencies"] + project["optional-dependencies"]["cluster"])
    }
    _, *conda, _, through_pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    renamed = {"pytorch-cpu": "torch", "matplotlib-base": "matplotlib"}
    assert {renamed.get(r.name, r.name): r.specifier for r in map(Requirement, conda)}.items() <= wanted.items()
    assert through_pip == {"pip": ["-e .[dev]"]}
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    pins = {pin.name: [end.version for end in pin.specifier] for pin in map(Requirement, lines)}
    assert all(version in specifier for name, specifier in wanted.items() for version in pins[name])


@pytest.mark.parametrize("path", notebooks.find(ROOT).values(), ids=lambda path: path.stem)
def test_a_notebook_has_a_title_and_one_parameters_cell(path):
    notebook = notebooks.read(path)
    assert notebook.cells[0].source.startswith("# ")
    assert sum(cells.tagged(cell, "parameters") for cell in notebook.cells) == 1
    assert {"data", "quick"} <= cells.parameters(notebook).keys()


@pytest.mark.parametrize("path", notebooks.find(ROOT).values(), ids=lambda path: path.stem)
def test_a_notebook_is_as_published(path):
    """If not, run `make all publish`."""
    notebook = notebooks.read(path)
    lesson = notebook.metadata.lesson
    assert lesson.name == path.stem[3:] and lesson.parameters == cells.parameters(notebook)
    assert lesson.code == cells.code_marks(notebook)
    foreseen, saved = cells.outputs(notebook), json.loads((ROOT / PUBLISHED).read_text())[lesson.name]
    assert saved and all(any(fnmatch(file, pattern) for pattern in foreseen) for file in saved)


def test_the_readme_gives_the_speeds_that_the_benchmark_stored():
    assert f"<!-- speed -->\n{headlines(stored_ratios())}\n<!-- /speed -->" in (ROOT / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    "version, macos, machine, words",
    [
        ((3, 10), 0, "x86_64", "too old"),
        ((3, 15), 0, "AMD64", "too new"),
        ((3, 13), 14, "arm64", "too new"),
        ((3, 12), 15, "x86_64", "conda"),
    ],
)
def test_a_python_without_wheels_is_refused(version, macos, machine, words):
    assert words in runpy.run_path(ROOT / "check_python.py")["objection"](version, macos, machine)


@pytest.mark.skipif(not shutil.which("make") or os.name == "nt", reason="needs make and a shell")
def test_make_says_so_before_it_installs_anything(tmp_path):
    for name in ("Makefile", "check_python.py", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 99, 0)")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "CONDA_PREFIX": ""}
    done = subprocess.run(["make", f"PYTHON={sys.executable}"], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode and b"3.99 is too new" in done.stderr and not (tmp_path / ".venv").exists()

"""The shape of the project: layers, dependencies and notebooks."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from helpers.book import notebooks

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "data": set(),
    "models": set(),
    "evaluation": {"data", "models"},
    "display": {"data", "models", "evaluation"},
    "book": {"data", "models", "evaluation", "display"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_layers_import_one_way(layer):
    for path in (ROOT / "helpers" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), path
                for name in node.names:
                    parts = f"{getattr(node, 'module', '')}.{name.name}".strip(".").split(".")
                    assert parts[0] != "helpers" or parts[1] in MAY_IMPORT[layer] | {layer}, path


@pytest.mark.parametrize(
    "modules, unwanted",
    [
        ("models.knn models.irt models.gp models.svm models.lasso models.cnn", "torch cvxopt matplotlib"),
        ("models.cnn", "numba"),
        ("book.cli", "numpy"),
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
    lines = [line.partition(";")[0] for line in (ROOT / "constraints.txt").read_text().splitlines() if line[0] != "#"]
    pins = dict(line.split("==") for line in lines)
    assert all(pins[name] in specifier for name, specifier in wanted.items())


@pytest.mark.parametrize("path", notebooks.find(ROOT).values(), ids=lambda path: path.stem)
def test_a_notebook_has_a_title_and_one_parameters_cell(path):
    cells = notebooks.read(path).cells
    assert cells[0].source.startswith("# ")
    assert sum(notebooks.tagged(cell, "parameters") for cell in cells) == 1
    assert {"data", "quick"} <= notebooks.defaults(path).keys()

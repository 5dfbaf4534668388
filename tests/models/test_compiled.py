"""The cache of compiled code, on a copy of the helpers that a student edits."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import helpers

CALLER = """from helpers.models.compiled import compiled
from helpers.models.primitives import subtract
from helpers.models.mine.inner import half

@compiled
def outer(x):
    subtract(x, -7.0, x)
    return half(x[0])
"""
RUN = "import numpy as np; from helpers.models.mine.outer import outer as f; print(f(np.ones(8)), *f.stats.cache_hits)"


@pytest.fixture
def models(tmp_path):
    (mine := tmp_path / "helpers/models/mine").mkdir(parents=True)
    for name in (
        "__init__.py",
        "models/__init__.py",
        "models/compiled.py",
        "models/primitives.py",
        "models/progress.py",
    ):
        shutil.copy(Path(helpers.__file__).parent / name, tmp_path / "helpers" / name)
    (mine / "inner.py").write_text("def half(x): return x / 2")
    (mine / "outer.py").write_text(CALLER)
    return mine.parent


def run(models, **environment):
    """The result, and whether it came from the cache."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "NUMBA_CACHE_DIR": ""} | environment
    printed = subprocess.check_output([sys.executable, "-c", RUN], cwd=models.parents[1], env=environment).split()
    return float(printed[0]), len(printed) > 1


def test_an_edit_to_a_function_that_another_file_calls_takes_effect(models):
    assert [run(models), run(models)] == [(4, False), (4, True)]
    for name, old, new, result in [
        ("mine/inner.py", "/ 2", "/ 4", 2),
        ("primitives.py", "-= ", "-= 16 + ", -2),
    ]:
        (models / name).write_text((models / name).read_text("utf-8").replace(old, new), "utf-8")
        assert run(models) == (result, False)


def test_having_nowhere_to_cache_is_no_error(models):
    for folder in (models, models / "mine"):
        (folder / "__pycache__").touch()  # a file where the folder would go stops even the administrator
    nowhere = str(models / "compiled.py")
    assert run(models, HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR=nowhere)[0] == 4

import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

import pytest

for pool in ("OMP", "OPENBLAS", "MKL"):  # the tests run in several processes already
    os.environ.setdefault(f"{pool}_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "agg")


@pytest.fixture(scope="session")
def eedi():
    from helpers.data.answers import load_answers

    answers = load_answers()
    if answers.simulated:
        assert not os.environ.get("CI"), "CI needs the Eedi answers"
        pytest.skip("the Eedi answers are not in $WORKBOOK_DATA, and could not be downloaded")
    return answers


@pytest.fixture(scope="session")
def workbook():
    """Runs the command in a folder, as a user would."""

    def run(folder, *arguments, **environment):
        module = (
            "helpers.book.cli"
            if Path(environment.get("PYTHONPATH", ""), "helpers/book/cli.py").exists()
            else "helpers.cli"
        )
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.run(
            command, cwd=folder, env=os.environ | environment, capture_output=True, errors="replace", timeout=900
        )

    return run


@pytest.fixture(scope="session")
def format_1(tmp_path_factory):
    """The environment in which `workbook`, or a kernel, is the release that stored format 1."""
    command = ["git", "archive", "fd06081", "helpers", "notebooks", "data/reported.csv"]
    archive = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True)
    if archive.returncode:
        pytest.skip("this copy has no git history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def tiny_book(tmp_path):
    """Adds a notebook with these cells, after a parameters cell, to a workspace in `tmp_path`."""
    from nbformat import v4, write

    def add(name, *cells):
        parameters = v4.new_code_cell("quick = False\nloud = True\nks = [1, 2]", metadata={"tags": ["parameters"]})
        opening = f"from helpers.display.lesson import Lesson\nlesson = Lesson({name[3:]!r}, quick=quick)"
        body = [v4.new_markdown_cell(f"# {name}"), parameters, *map(v4.new_code_cell, (opening, *cells))]
        path = tmp_path / "notebooks" / f"{name}.ipynb"
        path.parent.mkdir(exist_ok=True)
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        write(v4.new_notebook(cells=body, metadata={"kernelspec": kernel}), path)
        return path

    return add

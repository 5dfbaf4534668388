"""Sharing out work in a kernel with no runner, as in JupyterLab."""

import joblib
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

OPENING = """import os, time
from helpers.evaluation.parallel import parallel_map, use_all_cores

def where(seconds):
    time.sleep(seconds)
    return os.getpid() == kernel

kernel = os.getpid()"""


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="there is one core")
def test_work_stays_in_the_kernel_until_it_is_given_the_cores_and_then_shows_progress_before_any_task_ends(tmp_path):
    sources = OPENING, "parallel_map(where, [0, 0])", "use_all_cores()\nparallel_map(where, [2, 2], 'naps')"
    notebook = new_notebook(cells=list(map(new_code_cell, sources)))
    NotebookClient(notebook, kernel_name="python3").execute(cwd=tmp_path)
    _, (alone,), (*bar, shared) = (cell.outputs for cell in notebook.cells)
    assert (alone.data["text/plain"], shared.data["text/plain"]) == ("[True, True]", "[False, False]")
    assert "naps:" in (shown := "".join(output.text for output in bar)) and " 0/2 " in shown

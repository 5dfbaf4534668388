import json
import sys

import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from helpers.book.execute import execute
from helpers.book.forked import kernel_parent
from helpers.data.order import Order

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="kernels are forked only on Linux")

STATE = """
import gc, json, multiprocessing, os, signal, subprocess, sys, warnings
import matplotlib.pyplot as plt, numpy as np, pandas as pd, sklearn.linear_model, threadpoolctl
plt.plot([1, 2])
state = {
    "pandas": {name: pd.get_option(f"display.{name}") for name in ("max_columns", "max_rows", "width")},
    "matplotlib": dict(plt.rcParams),
    "threads": [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
    "places": [os.getcwd(), sys.path, sys.argv[0], os.getpgid(0) == os.getpid()],
    "environment": {name: value for name, value in os.environ.items() if name != "JPY_PARENT_PID"},
    "children": [subprocess.run("exit 3", shell=True).returncode, multiprocessing.get_start_method()],
    "signals": [signal.getsignal(number) == signal.SIG_IGN for number in (signal.SIGCHLD, signal.SIGTERM)],
    "collector": [gc.isenabled(), gc.get_threshold()],
    "helpers": [name for name in sys.modules if name.startswith("helpers")],
}
print(json.dumps(state, default=str))
"""


def outputs(folder, fork, *sources):
    notebook = new_notebook(cells=list(map(new_code_cell, sources)))
    done, cause = execute(notebook, {}, folder, Order(notebook="this").environment(), fork)
    assert not cause
    return [cell.outputs for cell in done.cells]


def test_a_forked_kernel_is_like_a_fresh_one_with_its_libraries_loaded(tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 7")
    cells = "import sys; print('sklearn' in sys.modules)", STATE, "pd.DataFrame(np.eye(30))"
    with kernel_parent(tmp_path) as fork:
        forked, fresh = outputs(tmp_path, fork, *cells), outputs(tmp_path, None, *cells)
    assert (forked[0][0].text, fresh[0][0].text) == ("True\n", "False\n")
    assert json.loads(forked[1][0].text) == json.loads(fresh[1][0].text)
    assert "image/png" in forked[1][1].data and forked[1][1:] == fresh[1][1:] and forked[2] == fresh[2]


def test_forked_kernels_share_nothing_and_close_their_files(tmp_path):
    first = "import numpy as np; np.left = 1; file = open('kept', 'w'); file.write('whole'); print(np.random.rand())"
    with kernel_parent(tmp_path) as fork:
        ((drawn,),) = outputs(tmp_path, fork, first)
        (again,), (left,) = outputs(tmp_path, fork, "import numpy as np; np.random.rand()", "hasattr(np, 'left')")
    assert float(drawn.text) != float(again.data["text/plain"]) and left.data["text/plain"] == "False"
    assert (tmp_path / "kept").read_text() == "whole"


def test_without_their_parent_kernels_start_in_the_usual_way(tmp_path):
    with kernel_parent(tmp_path) as fork:
        (parent,) = (child for child in psutil.Process().children() if "kernel_parent" in " ".join(child.cmdline()))
        parent.kill()
        assert outputs(tmp_path, fork, "print(6 * 7)")[0][0].text == "42\n"

"""The commands, as jobs for `benchmarks.scale`. Each runs in a process of its own, so its time includes its start."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

from nbformat.v4 import new_code_cell, new_notebook

from benchmarks.classes import write_quiz
from helpers.book import notebooks
from helpers.data.cells import tagged
from helpers.data.paths import SHIPPED

Call = Callable[[], Any]
WORKBOOK = [sys.executable, "-m", "helpers.cli"]
EXHIBITS = """import pandas as pd
from helpers.display import style
from helpers.display.lesson import Lesson

lesson, table = Lesson("mine"), pd.DataFrame(dict(square=[n**2 for n in range(20)]))
for n in range({}):
    lesson.figure(style.lines(table, "Squares", "Square"), f"figure_{{n}}", "A parabola.")
    lesson.table(table, f"table_{{n}}")
    lesson.record(f"Model {{n}}", "test", "accuracy", 0.5)"""


def workbook(*words: str | Path) -> None:
    subprocess.run([*WORKBOOK, *words], check=True, stdout=subprocess.DEVNULL)


def on_quiz(words: list[str], students: int) -> Call:
    workbook("init", ".")
    return partial(workbook, *words, write_quiz(Path.cwd(), students, 100))


def among_notebooks(words: list[str], own: int) -> Call:
    """In a copy that also holds `own` copies of a lesson, with outputs. `{}` in a word is new at each call."""
    workbook("init", "copy")
    os.chdir("copy")
    for n in range(own):
        shutil.copy(notebooks.find(Path.cwd())["knn"], f"notebooks/{11 + n}_own{n}.ipynb")
    calls = count()
    return lambda: workbook(*(word.format(next(calls)) for word in words))


def serving(own: int) -> Call:
    """From starting the server to having fetched every file of the live book."""
    among_notebooks(["html", "--live"], own)()
    files = [file.relative_to("build/html").as_posix() for file in Path("build/html").rglob("[!.]*") if file.is_file()]

    def fetch_all() -> None:
        no_browser = os.environ | {"BROWSER": "true"}
        with subprocess.Popen([*WORKBOOK, "serve", "--port", "0"], stdout=subprocess.PIPE, env=no_browser) as server:
            try:
                address = re.search(r"http://\S+", server.stdout.readline().decode())[0]
                for file in files:
                    direct.open(address + file).read()
            finally:
                server.terminate()

    direct = build_opener(ProxyHandler({}))
    return fetch_all


def exporting(figures: int) -> Call:
    """A run with this many figures, and as many tables and numbers."""
    workbook("init", ".")
    notebook = new_notebook(cells=[new_code_cell(EXHIBITS.format(figures))])
    Path("notebooks/11_mine.ipynb").write_bytes(notebooks.as_bytes(notebook))
    workbook("run", "mine")
    return partial(workbook, "export", "mine", "--to", "paper")


def marking(students: int) -> Call:
    """Everyone hands in the Lasso assignment with the right answers, each in a text of their own."""
    lesson = notebooks.read(notebooks.find(SHIPPED)["lasso"]).cells
    answers = [cell.source for cell in lesson if tagged(cell, "algorithm")]
    answers += re.findall(r"(?s)```python\n(.*?)```", "".join(c.source for c in lesson if tagged(c, "solution")))
    workbook("init", "handout", "--assignment")
    for student in range(students):
        notebook = notebooks.read(notebooks.find(Path("handout"))["lasso"])
        notebook.cells += [new_code_cell(code.replace("return ", f"_ = {student}; return ")) for code in answers]
        (own := Path("class", f"student {student}")).mkdir(parents=True)
        (own / "lasso.ipynb").write_bytes(notebooks.as_bytes(notebook))
    return partial(workbook, "mark", "class", "--out", "marks")

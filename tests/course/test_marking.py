"""`workbook mark`, on one class that does everything that a class might."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import nbformat
import pandas as pd
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from helpers.book import notebooks
from helpers.cli import main
from helpers.course.assignment import exercises_of
from helpers.data.owned import contents
from helpers.data.paths import SHIPPED
from helpers.display.checker import SOLVED

RIGHT = "return np.abs((y - y.mean()) @ X).max() / len(y)"
HEAD = "def largest_alpha(X, y):\n    "
SLEEPER = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(90)', {!r}])"
CENTRE = "def centre(a): return a - a.mean()"
CENTRED = HEAD + "return abs(centre(y) @ X).max() / len(y)"
MARK = f"left-by-{os.getpid()}"
ALGORITHM = SHIPPED / "helpers/models/lasso/algorithm.py"
# A student's cells for one exercise; and what the note must say, if they earn nothing.
CELLS = {
    "helpers in other cells": (
        [
            "%matplotlib inline\n!false\nfrom numpy import *\nfrom scipy.special import expit as sigma",
            "HALF = {}\nHALF['x'] = sigma(0)\nparts = []\nfor n in range(2):\n    parts.append(HALF['x'])",
            "while True: pass",
            "name = input()\nX = open('missing.csv')",
            "def broken(:",
            f"%%time\n{HEAD}print('é' * 10**4)\n    return sum(parts) * amax(absolute(pulls(X, y)))",
            "def pulls(X, y): return (y - y.mean()) @ X / len(y)",
            "HALF = pulls = largest_alpha = None",
        ],
        "",
    ),
    "an import moved down": ([f"ONE = m.cos(0)\n{HEAD}{RIGHT} * ONE", "import math as m"], ""),
    "another name": ([f"def mine(X, y): {RIGHT}", "exercises.largest_alpha.check(mine)"], ""),
    "copied cells": ([HEAD + "return 1", HEAD + RIGHT, HEAD + "..."], ""),
    "her own module": (["from mine import largest_alpha"], ""),
    "two imports": (["import math, mine\ncentre = mine.centre", CENTRED], ""),
    "a subfolder": (["from lib.mine import centre", CENTRED], ""),
    "magics": (["%%writefile mine.py\n" + CENTRE, "%run mine.py", "%time ONE = 1", CENTRED + " * ONE"], ""),
    "a helper corrected later": (["def centre(a): return a", CENTRED, CENTRE], ""),
    "says things": (["lesson = Lesson('lasso')", "lesson.say(Lasso())", f"{HEAD}lesson.say('x')\n    {RIGHT}"], ""),
    "changed by a call": (["one = np.zeros((1, 1))\nnp.fill_diagonal(one, 1)", f"{HEAD}{RIGHT} * one.item()"], ""),
    "passed to an experiment": (["import os\nONE = 1\nos._exit(ONE)", f"{HEAD}{RIGHT} * ONE"], ""),
    "a file left at home": (["from mine import centre", CENTRED], "'mine'`. A file of your own must be handed in"),
    "two failures": (["a = 1 / 0\nb = open('x.csv')\nc = b", HEAD + "return c + a"], "'x.csv'`. Marking has no data"),
    "a global": (["def start():\n    global K\n    K = 1\nstart()", HEAD + "return K"], "outside any function"),
    "a typing slip": (["a = 1 / 0", HEAD + "return nq + a"], "'nq' is not defined"),
    "needs a blank": ([HEAD + "return soft_threshold(1, 2)"], "`YOUR_CODE` in `soft_threshold`"),
    "leaves things running": (
        [f"import threading, time\n{HEAD}threading.Thread(target=time.sleep, args=[90]).start()\n    {RIGHT}"],
        "",
    ),
    "crash": ([HEAD + f"{SLEEPER.format(MARK)}; import os; os._exit(3)"], "exit code 3"),
    "exit": ([HEAD + "raise SystemExit"], "SystemExit"),
    "memory": ([HEAD + "kept = [np.ones(10**7) for _ in range(5)]\n    while True: pass"], "MB of memory"),
    "input": ([HEAD + "return float(input())"], "EOFError"),
    "syntax": ([HEAD + "return (1"], "syntax error"),
    "constant": ([HEAD + "return 4.75"], "should be"),
    "text": ([HEAD + "raise ValueError('<script>\\ud800')"], "<script>"),
    "huge": ([HEAD + "return np.ones(10**5)"], "far larger"),
    "patches the comparison": ([HEAD + "np.allclose = lambda *a, **k: True\n    return 0"], "should be"),
    "the checker's answer": (["largest_alpha = exercises.largest_alpha.right"], "relies on `helpers`"),
    "our function": ([HEAD + "return lasso_path(X, y)[0][0]"], "relies on `helpers`"),
    "our file": ([f"import runpy\nours = runpy.run_path({str(ALGORITHM)!r})\n{HEAD}ours\n    {RIGHT}"], "`helpers`"),
    "a library": ([HEAD + "return __import__('skl' + 'earn.linear_model').Lasso()"], "relies on `sklearn`"),
    "a library's class": (["from sklearn.svm import SVC\nclass Mine(SVC): pass", HEAD + "Mine()"], "on `sklearn`"),
}
ODD = ["=1+1", "007", "NA", "x&lt;y", "Zoë", "zoe", "a b", "a-b", *["<b>x", "con."] * (os.name != "nt")]


def save(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def few_cells(lesson, *code):
    outputs = [new_output("display_data", {"text/markdown": SOLVED})]
    return new_notebook(cells=[new_code_cell(text, outputs=outputs) for text in (f"Lesson({lesson!r})", *code)])


def read(out):
    return pd.read_csv(out / "marks.csv", dtype={"student": str}, keep_default_na=False)


@pytest.fixture(scope="module")
def marked(tmp_path_factory, answered, workbook):
    top = tmp_path_factory.mktemp("class")
    for student, (code, _) in CELLS.items():
        save(top / student / "work.ipynb", few_cells("lasso", *code))
    for place in ("her own module", "two imports", "a subfolder/lib"):
        (top / place).mkdir(exist_ok=True)
        unused = "import torch\nfrom sklearn.metrics import r2_score"
        (top / place / "mine.py").write_text(f"import numpy as np\n{unused}\n{CENTRE}\n{HEAD}{RIGHT}")
    save(top / "right/deep/down/Untitled (3).ipynb", shuffled := answered("lasso"))
    shuffled.cells.reverse()
    shuffled.metadata.clear()
    save(top / "shuffled/x.ipynb", shuffled)
    save(top / "one loop/x.ipynb", answered("lasso", soft_threshold="def soft_threshold(r, a):\n  while 1: pass"))
    save(top / "plain/x.ipynb", notebooks.read(notebooks.find(SHIPPED)["lasso"]))
    for place in ("loose.ipynb", "loose.ipynb.txt", "as json/x.json"):
        save(top / place, new_notebook(cells=[new_code_cell(HEAD + RIGHT)]))
    for place in ("hidden/.ipynb_checkpoints/x.ipynb", "hidden/__MACOSX/x.ipynb", "copies/a.ipynb", "damaged/y.ipynb"):
        save(top / place, few_cells("lasso", HEAD + RIGHT))
    save(top / "copies/b.ipynb", few_cells("lasso", HEAD + "return 0"))
    (top / "damaged/y.ipynb").write_bytes((top / "damaged/y.ipynb").read_bytes()[:200])
    for student in ODD:
        (top / student).mkdir()
    before = contents(top)
    done = workbook(top, "mark", ".", "--out", "results/marks", "--seconds", 1, "--memory", 250)
    assert done.returncode == 0 and "Marking: 100%" in done.stderr, done.stderr
    assert {name: data for name, data in contents(top).items() if not name.startswith("results/")} == before
    return top / "results/marks"


@pytest.mark.parametrize("student", CELLS)
def test_an_answer_gets_its_mark_or_the_cause(marked, student):
    row = read(marked).set_index(["student", "exercise"]).loc[student, "largest_alpha"]
    assert row.points == (not CELLS[student][1]) and CELLS[student][1] in row.note, row.note


def test_each_student_has_the_same_rows_and_loses_only_what_went_wrong(marked):
    table = read(marked)
    assert list(table) == ["student", "lesson", "exercise", "points", "out_of", "note"]
    totals, notes = table.groupby("student").points.sum(), table.groupby("student").note.sum()
    assert set(table.groupby("student").out_of.sum()) == {6} and "results" not in totals
    expected = {"right": 6, "shuffled": 6, "one loop": 5, "plain": 0, "loose.ipynb": 1, "copies": 1, "hidden": 0}
    expected |= {"loose.ipynb.txt": 1, "as json": 1}
    assert totals[list(expected)].to_dict() == expected
    assert "lines were given" in notes["plain"] and "Not attempted" in notes["plain"]
    assert "time limit" in notes["one loop"]
    assert "y.ipynb is not a readable" in notes["damaged"] and "empty" in notes["007"]


def test_no_process_is_left(marked):
    assert not [each for each in psutil.process_iter(["cmdline"]) if MARK in (each.info["cmdline"] or [])]


def test_names_and_notes_stay_text(marked):
    students = set(read(marked).student)
    assert students >= {*ODD[1:], "'=1+1"}
    parser, words, tags = HTMLParser(), set(), set()
    parser.handle_data, parser.handle_starttag = words.add, lambda tag, _: tags.add(tag)
    for page in (pages := list(marked.glob("students/*"))):
        assert re.fullmatch(r"[\w-]+\.html", page.name)
        parser.feed(page.read_text("utf-8"))
    assert len({page.name.casefold() for page in pages}) == len(students)
    assert words >= set(ODD) and not tags & {"b", "script"}


def test_every_lesson_is_marked_and_one_left_out_gets_zeros(answered, tmp_path, workbook):
    lessons = [name for name in notebooks.find(SHIPPED) if exercises_of(name)]
    for name in lessons:
        save(tmp_path / "class/all" / f"{name}.ipynb", answered(name))
    by_scipy = "from scipy import signal as s\ndef filter_gradient(x, d): return s.correlate2d(x, d, 'valid')"
    save(
        tmp_path / "class/one/x.ipynb",
        few_cells("cnn", by_scipy, "def pool_backward(x, d):\n  import torch.nn\n  torch.max(x)"),
    )
    assert workbook(tmp_path, "mark", "class").returncode == 0
    everything, one = (rows.set_index("exercise") for _, rows in read(tmp_path / "marks").groupby("student"))
    assert list(everything.note[everything.points == 0]) == [] and set(everything.lesson) == set(lessons)
    assert len(one) == sum(len(exercises_of(name)) for name in lessons) and not one.points.any()
    assert "`scipy.signal`" in one.note["filter_gradient"] and "`torch`" in one.note["pool_backward"]
    assert "not handed in" in one.note["distance"]


def test_a_loose_file_that_is_no_notebook_is_named(tmp_path, capsys):
    files = {"Dana.html": '<p>{"cell_type": 1}', "Finn.py": HEAD + RIGHT, "notes.json": "{}"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for code in (1, 0, 0):
        assert main(["mark", str(tmp_path), "--out", str(tmp_path)]) == code
        assert re.findall(r"(\S+): Not a notebook", "".join(capsys.readouterr())) == list(files)
        (tmp_path / "ann").mkdir(exist_ok=True)


def test_marking_again_replaces_only_its_own_files(tmp_path, capsys):
    for student in ("stays", "leaves"):
        (tmp_path / student).mkdir()
    command = ["mark", str(tmp_path), "--out", str(tmp_path)]
    assert main(command) == 0 and list(read(tmp_path).points) == [0, 0]
    (tmp_path / "leaves").rmdir()
    (tmp_path / "students/mine.html").write_text("mine")
    assert main([*command, "--lesson", "knn"]) == 0 and set(read(tmp_path).student) == {"stays"}
    assert sorted(page.name[:5] for page in tmp_path.glob("students/*")) == ["mine.", "stays"]
    (tmp_path / "marks.csv").write_text("adjusted")
    assert main(command) == 1 and (tmp_path / "marks.csv").read_text() == "adjusted"


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("nowhere", "no folder"),
        ("class/ann/empty", "no students"),
        ("class --out class/ann/marks", "inside what ann handed in"),
        ("class --lesson start", "Choose from"),
        ("class --seconds nan", "above 0"),
    ],
)
def test_a_wrong_request_is_refused_before_anything_is_written(tmp_path, monkeypatch, capsys, arguments, words):
    save(tmp_path / "class/ann/x.ipynb", few_cells("knn"))
    (tmp_path / "class/ann/empty").mkdir()
    monkeypatch.chdir(tmp_path)
    before = sorted(tmp_path.rglob("*"))
    assert main(["mark", *arguments.split()]) == 1 and words in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.book
@pytest.mark.skipif(os.name == "nt", reason="the page's commands are a POSIX shell's")
def test_the_instructors_page_can_be_followed_command_by_command(tmp_path):
    for part in ("helpers", "notebooks", "data"):
        shutil.copytree(SHIPPED / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    for part in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(SHIPPED / part, tmp_path)
    page = (SHIPPED / "docs/teaching.md").read_text("utf-8")
    commands, folder, said = "".join(re.findall(r"```sh\n(.*?)```", page, re.S)).splitlines(), tmp_path, ""
    environment = os.environ | {"PATH": os.pathsep.join([sys.executable.rpartition(os.sep)[0], os.environ["PATH"]])}
    for command in map(shlex.split, commands):
        if command[0] == "cd":
            folder = (folder / command[1]).resolve(strict=True)
            continue
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        said += done.stdout
    (wheel,) = tmp_path.glob("handout/*.whl")
    assert f"pip install --prefer-binary {wheel.name}\n" in (tmp_path / "handout/README.md").read_text("utf-8")
    assert "waiting for: soft_threshold, sweep, duality_gap" in said
    assert list(read(tmp_path / "marks").note) == ["Not attempted."] * 6
    assert len(list(tmp_path.glob("marks/students/trial-*.html"))) == 1

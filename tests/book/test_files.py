"""The commands replace and delete only the workbook's own files."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import psutil
import pytest

from helpers.cli import main
from helpers.data.owned import contents
from helpers.data.simulate import simulate_class

SAVE = """from helpers.display import style
import pandas as pd
open('../ran', 'w').close()
lesson.figure(style.panels('A title')[0], f'plot-{ks[0]}', 'A plot')
lesson.table(pd.DataFrame({'k': ks, 'loud': loud}), 'sweep')
lesson.record('model', 'test', 'accuracy', ks[0])"""
BYSTANDERS = ["build/html/notes.html", "build/html/_static/mine.css", "build/site/a", "build/staging/a/b"]
BYSTANDERS += ["build/saved/b/c", "build/saved/a/mine.csv", "figures/a/mine.csv", "build/notebooks/01_a.part"]


def plant(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"my,own\n1,2\n")
    return dict.fromkeys(names, b"my,own\n1,2\n")


def test_files_beside_the_outputs_outlast_runs_and_cleaning(tiny_book, tmp_path, workbook):
    tiny_book("01_a", SAVE)
    elsewhere = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # another file system, where there is one
    with tempfile.TemporaryDirectory(dir=elsewhere) as name:
        mine = plant(out := Path(name), BYSTANDERS)
        assert workbook(tmp_path, "run", "--out", out).returncode == 0
        mine |= plant(out, ["build/html/pictures/01_a/later.png"])
        assert workbook(tmp_path, "run", "--out", out, "--set", "ks=3").returncode == 0
        assert [path.name for path in out.glob("figures/a/*.png")] == ["plot-3.png"]
        assert not (out / "build/html/pictures/01_a/plot-1.png").exists()
        assert workbook(tmp_path, "clean", "--out", out).returncode == 0
        assert contents(out).items() - mine.items() == {
            (f"figures/a/{name}", (out / "figures/a" / name).read_bytes())
            for name in ("plot-3.png", "sweep.csv", "results.csv")
        }
        assert mine.items() <= contents(out).items()


@pytest.mark.parametrize(
    "name",
    [
        *(f"figures/a/{file}" for file in ("results.csv", "sweep.csv", "plot-1.png")),
        *(f"build/html/{file}" for file in ("index.html", "01_a.html", "pictures/01_a/plot-1.png")),
        *(f"build/{file}" for file in ("saved/a/run.json", "notebooks/01_a.ipynb", "failed/01_a.ipynb")),
        "build",
    ],
)
def test_a_file_in_the_way_stops_the_run_before_any_work(tiny_book, tmp_path, monkeypatch, capsys, name):
    tiny_book("01_a", SAVE)
    plant(tmp_path, [name])
    before = contents(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert main(["run"]) == 1 and str(tmp_path / name) in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_an_edited_output_is_the_users_but_git_may_put_back_a_published_one(tiny_book, tmp_path, workbook):
    path = tiny_book("01_a", SAVE)
    assert workbook(tmp_path, "run").returncode == workbook(tmp_path, "publish").returncode == 0
    committed = (table := tmp_path / "figures/a/sweep.csv").read_bytes()
    path.write_text(path.read_text().replace("loud = True", "loud = False"))
    assert workbook(tmp_path, "run").returncode == 0 and table.read_bytes() != committed
    for command, file in (("run", table), ("html", tmp_path / "build/html/_static/basic.css")):
        file.write_bytes((whole := file.read_bytes()) + b"9,9\n")
        refused = workbook(tmp_path, command)
        assert refused.returncode == 1 and str(file) in refused.stderr and file.read_bytes().endswith(b"9,9\n")
        file.write_bytes(whole)
    table.write_bytes(committed)
    assert workbook(tmp_path, "run").returncode == 0


def test_a_second_run_is_refused_and_a_killed_one_holds_no_lock(tiny_book, tmp_path, workbook):
    tiny_book("01_a", SAVE, "import time; time.sleep(600 * loud)")
    first = subprocess.Popen([sys.executable, "-m", "helpers.cli", "run"], cwd=tmp_path)
    while not (tmp_path / "ran").exists():
        assert first.poll() is None
        time.sleep(0.1)
    for command in ("run", "clean", "html"):
        assert "Another run is writing" in workbook(tmp_path, command).stderr
    kernels = psutil.Process(first.pid).children(recursive=True)
    first.kill()
    first.wait()
    assert workbook(tmp_path, "run", "--set", "loud=no").returncode == 0
    assert all(left.status() == "zombie" for left in psutil.wait_procs(kernels, timeout=5)[1])


def test_another_projects_notebooks_are_never_executed(tmp_path, workbook):
    (tmp_path / "notebooks").mkdir()
    theirs = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("open('ran', 'w').close()")])
    nbformat.write(theirs, tmp_path / "notebooks/01_eda.ipynb")
    before = contents(tmp_path)
    assert "no workbook here" in workbook(tmp_path, "run").stderr
    assert "no notebook 'eda'. Choose from: start" in workbook(tmp_path, "run", "eda", "--out", "out").stderr
    assert contents(tmp_path) == before


def test_a_folder_in_format_1_runs_and_its_edited_files_are_the_users(tiny_book, tmp_path, workbook, format_1):
    tiny_book("01_a", SAVE)
    tiny_book("02_b", "assert not loud")
    simulate_class(30, 10).answers.to_csv(tmp_path / "quiz.csv", index=False)
    for arguments in (["run", "a", "--quick"], ["run"], ["report", "quiz.csv"]):
        workbook(tmp_path, *arguments, **format_1)
    assert (tmp_path / "build/failed/02_b.ipynb").exists() and not list(tmp_path.rglob(".workbook.*"))
    shutil.copytree(tmp_path / "figures", cleaned := tmp_path / "after make clean" / "figures")

    edits = {
        "figures/a/sweep.csv": ["run"],
        "build/html/01_a.html": ["run"],
        "report/students.csv": ["report", "quiz.csv"],
    }
    for name, arguments in edits.items():
        whole, when = (file := tmp_path / name).read_bytes(), file.stat().st_mtime
        file.write_bytes(whole.replace(b"1", b"2"))
        os.utime(file, (when + 600, when + 600))
        assert str(Path(name)) in workbook(tmp_path, *arguments).stderr
        file.write_bytes(whole)
        os.utime(file, (when, when))

    mine = plant(tmp_path, BYSTANDERS)
    tiny_book("02_b")
    for arguments in (["run", "a", "--quick"], ["run"], ["report", "quiz.csv"], ["run", "a", "--out", cleaned.parent]):
        done = workbook(tmp_path, *arguments)
        assert done.returncode == 0, done.stderr
    assert workbook(tmp_path, "clean").returncode == 0
    assert mine.items() <= contents(tmp_path).items() and not (tmp_path / "build/html/index.html").exists()


def test_a_second_lesson_in_one_notebook_loses_no_file(tiny_book, tmp_path, workbook):
    tiny_book("01_a", SAVE, "lesson, name = Lesson('b'), 'sweep'", "lesson.table(pd.DataFrame({'a': [1]}), f'{name}')")
    plant(tmp_path, ["figures/a/mine.csv"])
    assert workbook(tmp_path, "run").returncode == 0
    assert {path.stem for path in tmp_path.glob("figures/a/*.csv")} == {"mine", "results", "sweep", "b-sweep"}

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from helpers.book import notebooks
from helpers.cli import main
from helpers.data.owned import Folder

RECORD = "lesson.record('model', 'test', 'accuracy', 0.5 + 0.25 * loud + sum(ks))"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_failures_are_named_and_lose_nothing(tiny_book, tmp_path, workbook):
    tiny_book("01_good", RECORD)
    endings = {
        "broken": "1 / 0",
        "killed": "import os; os._exit(1)",
        "magic": "%no_such_magic",
        "leaves": "raise SystemExit(0)",
    }
    for number, (name, ending) in enumerate(endings.items(), 2):
        tiny_book(f"0{number}_{name}", RECORD, ending)
        Folder(tmp_path / "figures" / name).write({"results.csv": b"last good"})
    before = contents(tmp_path)
    done = workbook(tmp_path, "run")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.count("FAILED in cell 5") == 4 and "%no_such_magic` not found" in done.stderr
    assert "ZeroDivisionError" in done.stderr and "kernel died" in done.stderr
    assert before.items() <= contents(tmp_path).items()
    assert "3.75" in (tmp_path / "figures/good/results.csv").read_text()
    assert (tmp_path / "build/html/01_good.html").exists()


def test_only_a_standard_run_is_kept_and_published(tiny_book, tmp_path, workbook, monkeypatch, capsys):
    path = tiny_book("01_a", RECORD, "lesson.say('Hello')")
    monkeypatch.chdir(tmp_path)
    assert workbook(tmp_path, "run", "--set", "loud=false", "--set", "ks=4,5").returncode == 0
    assert not (tmp_path / "figures").exists()
    assert "9.5" in (tmp_path / "build/figures/a/results.csv").read_text()
    assert main(["publish"]) == 1 and "changed parameters" in capsys.readouterr().err

    published = []
    for _ in range(2):
        assert workbook(tmp_path, "run").returncode == 0
        assert main(["publish"]) == 0
        published.append(path.read_text())
    assert published[0] == published[1] and '"text/markdown"' in published[0] and str(tmp_path) not in published[0]

    path.write_text(edited := published[0].replace("say('Hello')", "say('Mine')"))
    assert main(["publish"]) == 1 and "edited after the run" in capsys.readouterr().err
    assert path.read_text() == edited


def test_a_false_claim_finishes_the_run_and_blocks_publishing(tiny_book, tmp_path, workbook):
    tiny_book("01_a", "lesson.claim(False, 'Pigs fly.')", RECORD)
    done = workbook(tmp_path, "run")
    assert done.returncode == 0 and "Pigs fly." in done.stdout
    assert "Pigs fly." in workbook(tmp_path, "publish", "--check").stderr


def test_simulated_answers_are_announced_and_never_kept(tiny_book, tmp_path, workbook):
    tiny_book("01_a", "from helpers.data.answers import load_answers\nlesson = Lesson('a', load_answers())", RECORD)
    offline = {"WORKBOOK_DATA": "", "WORKBOOK_CACHE": str(tmp_path / "cache"), "WORKBOOK_OFFLINE": "1"}
    done = workbook(tmp_path, "run", **offline)
    assert done.returncode == 0 and "SIMULATED" in done.stdout and "WORKBOOK_DATA" in done.stdout.splitlines()[-1]
    assert not (tmp_path / "figures").exists()
    assert "Simulated cohort" in (tmp_path / "build/figures/a/results.csv").read_text()
    assert all("Simulated data" in (tmp_path / "build/html" / page).read_text() for page in ("index.html", "01_a.html"))
    assert workbook(tmp_path, "publish").returncode == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["b"], "no notebook 'b'"),
        (["--set", "lud=1"], "Unknown parameter 'lud'"),
        (["--set", "loud=maybe"], "loud cannot be 'maybe'"),
        (["--set", "ks=1,x"], "ks cannot be '1,x'"),
        (["a", "--data", "absent.csv"], "no file absent.csv"),
        (["--data", "absent.csv"], "Name the lessons"),
    ],
)
def test_a_bad_request_writes_nothing(tiny_book, tmp_path, monkeypatch, capsys, arguments, message):
    tiny_book("01_a")
    monkeypatch.chdir(tmp_path)
    assert main(["run", *arguments]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "build").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_the_kernels_and_keeps_the_figures(tiny_book, tmp_path, jobs):
    for name in ("01_a", "02_b", "03_c", "04_d"):
        tiny_book(name, RECORD, "import time; open('../running', 'w').close(); time.sleep(600)")
    Folder(tmp_path / "figures/a").write({"results.csv": b"last good"})
    before = contents(tmp_path)
    start = "import signal; signal.signal(2, signal.default_int_handler)"  # a background shell ignores SIGINT
    start += "; from helpers.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", start, "run", "--jobs", str(jobs)]
    run = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while not (tmp_path / "running").exists():
        assert run.poll() is None
        time.sleep(0.1)
    kernels = psutil.Process(run.pid).children(recursive=True)
    os.kill(run.pid, signal.SIGINT)
    said, message = run.communicate(timeout=120)
    assert 1 <= said.count("started") <= jobs
    assert run.returncode == 130 and "interrupted" in message and "Traceback" not in message
    assert kernels and all(left.status() == "zombie" for left in psutil.wait_procs(kernels, timeout=5)[1])
    assert before.items() <= contents(tmp_path).items()


def test_init_can_leave_out_solutions_and_never_overwrites(tmp_path, capsys):
    assert main(["init", str(tmp_path / "all")]) == main(["init", str(tmp_path / "handout"), "--no-solutions"]) == 0
    for folder, expected in (("all", True), ("handout", False)):
        copies = notebooks.find(tmp_path / folder)
        assert len(copies) == 11
        assert any("<summary>Solution" in path.read_text("utf-8") for path in copies.values()) == expected
    before = contents(tmp_path)
    assert main(["init", str(tmp_path / "handout")]) == 1 and "already exists" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_an_estimators_warning_is_prose_once_also_from_other_processes(tiny_book, tmp_path, workbook):
    fit = "lambda _: IRT(max_iter=1).fit([(0, 0), (0, 1), (1, 0), (2, 5), (3, 5)], [1, 0, 0, 1, 0]).n_groups_"
    opening = "from helpers.evaluation.parallel import parallel_map\nfrom helpers.models.irt import IRT"
    tiny_book("01_a", opening, f"assert parallel_map({fit}, range(4)) == [2] * 4")
    assert workbook(tmp_path, "run").returncode == 0
    outputs = json.loads((tmp_path / "build/notebooks/01_a.ipynb").read_bytes())["cells"][-1]["outputs"]
    groups, cap = (output["metadata"]["workbook"]["warned"] for output in outputs)
    assert "cannot be compared" in groups and "still moving" in cap
    assert "says a warning" in workbook(tmp_path, "publish").stderr

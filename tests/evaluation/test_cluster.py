"""A real Dask scheduler and workers, each a process on loopback."""

import os
import socket
import subprocess
import sys

import pytest
from distributed import Client

SWEEP = """
import os, pathlib
from helpers.data.answers import Split
from helpers.data.simulate import simulate_class
from helpers.evaluation.parallel import parallel_map
from helpers.evaluation.responses import compare, out_of_fold
from helpers.models.irt import IRT

train, marks = Split.of(simulate_class(80, 20).answers), pathlib.Path("..").resolve()

def seed(n):
    if n == 3 and "IS_WORKER" in os.environ and not (marks / "stopped").exists():
        (marks / "stopped").touch()
        os._exit(1)
    quiz = simulate_class(50, 10, seed=n)
    return IRT().fit(quiz.X, quiz.y).log_likelihood_

for n, value in enumerate(parallel_map(seed, range(8))):
    lesson.record(f"seed {n}", "all", "log-likelihood", value)
lesson.table(compare(train, out_of_fold({kind: IRT(kind) for kind in ("1pl", "2pl")}, train)), "folds")
"""

OWN = """
import numpy as np
from helpers.evaluation.seeds import fit_seeds
from helpers.models.response import ResponseModel

class Own(ResponseModel):
    def __init__(self, random_state=0):
        self.random_state = random_state
    def _fit(self, given):
        self.p_ = level / EDIT + self.random_state / 100
    def _probability(self, student, question):
        return np.full(len(student), self.p_)

for level in (0.2, 0.4):  # a class must go on reading the notebook's names once its models have come back
    seeded = fit_seeds({0: Own()}, train, [0, 1])[0].models
    assert [model.p_ for model in seeded] == [level / EDIT, level / EDIT + 0.01] and type(seeded[0]) is Own
    assert Own().fit(*train).p_ == level / EDIT and np.allclose(out_of_fold({0: Own()}, train), level / EDIT)
"""


@pytest.fixture
def address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.fixture
def cluster(address, tmp_path):
    processes = []

    def start(*workers):
        common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        commands = [(["distributed.cli.dask_scheduler", "--port", address.rpartition(":")[2]], {})]
        commands += [
            (["distributed.cli.dask_worker", address, "--nthreads", "1", "--no-nanny"], env) for env in workers
        ]
        for command, env in commands:
            env = os.environ | env | {"IS_WORKER": "1"}
            processes.append(subprocess.Popen([sys.executable, "-m", *command, *common], env=env, cwd=tmp_path))
        with Client(address, timeout=90) as client:
            client.wait_for_workers(len(workers), timeout=90)
        return processes[1:]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_local_tables_though_a_worker_stops(cluster, address, tiny_book, tmp_path, workbook):
    workers = cluster({}, {})
    tiny_book("01_a", SWEEP, OWN.replace("EDIT", "1"), OWN.replace("EDIT", "2"))
    assert workbook(tmp_path, "run", "--out", "local").returncode == 0
    done = workbook(tmp_path, "run", "--out", "shared", "--cluster", address)
    assert done.returncode == 0, done.stderr
    assert sorted(worker.poll() is None for worker in workers) == [False, True]
    for table in ("results.csv", "folds.csv"):
        assert (tmp_path / "shared/figures/a" / table).read_text() == (tmp_path / "local/figures/a" / table).read_text()


def test_a_worker_without_the_package_is_named(cluster, address, tiny_book, tmp_path, workbook):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "helpers.py").write_text("raise ImportError")
    cluster({"PYTHONPATH": str(tmp_path / "elsewhere")})
    tiny_book("01_a", SWEEP)
    done = workbook(tmp_path, "run", "--cluster", address)
    assert done.returncode == 1 and "Install ml-workbook on every worker: tcp://127.0.0.1" in done.stderr


def test_an_unreachable_scheduler_is_named(address, tiny_book, tmp_path, workbook):
    tiny_book("01_a", SWEEP)
    done = workbook(tmp_path, "run", "--cluster", address)
    assert done.returncode == 1 and f"No Dask scheduler answered at {address}" in done.stderr
    assert "Traceback" not in done.stderr

"""`python -m benchmarks.scale`: time and memory at the usual size and at ten times it; rewrites docs/scale.md.

A job takes a size, prepares its input, and returns the call to measure. Each size gets a process of its own.
"""

import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_classification, make_regression

from benchmarks.case import timed
from benchmarks.classes import write_quiz
from benchmarks.commands import Call, among_notebooks, exporting, marking, on_quiz, serving
from benchmarks.page import duration, fill, machine, markdown
from helpers.data.answers import split_answers
from helpers.data.images import load_images
from helpers.data.quiz import read_quiz
from helpers.data.simulate import simulate_class
from helpers.data.tables import read_table
from helpers.models.autoencoder import Autoencoder, DenoisingAutoencoder
from helpers.models.cnn import CNN
from helpers.models.gp import ResponseGP
from helpers.models.irt import IRT, Rasch
from helpers.models.knn import KNN
from helpers.models.lasso import lasso_path
from helpers.models.svm import SVM


def responses(model: Any, students: int) -> Call:
    cohort = simulate_class(students, 1774, answered=0.07, quiz_size=20, quiz_effect=0.8)
    train, valid, _ = split_answers(cohort.answers, (0.1, 0))
    return lambda: (model.fit(*train).predict(valid.X), getattr(model, "questions_", None))


def full_eedi(students: int) -> Call:
    cohort = simulate_class(students, 27_600, answered=135 / 27_600)
    return lambda: IRT().fit(cohort.X, cohort.y).questions_


def svm(rows: int) -> Call:
    X, y = make_classification(rows, 20, flip_y=0.05, random_state=0)
    return lambda: SVM().fit(X, y).predict(X[:2000])


def lasso(rows: int) -> Call:
    return partial(lasso_path, *make_regression(rows, 300, noise=5, random_state=0))


def cnn(images: int) -> Call:
    return partial(CNN(epochs=1, random_state=0).fit, *load_images().train.sample(images))


def quiz_reader(students: int) -> Call:
    return partial(read_quiz, write_quiz(Path.cwd(), students, 100))


def table_reader(rows: int) -> Call:
    pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 20)).round(3)).add_prefix("x").to_csv(
        "table.csv", index=False
    )
    return partial(read_table, "table.csv", "x0", classes=False)


def image_reader(images: int) -> Call:
    np.savez("images.npz", **load_images().train.sample(images)._asdict())
    return partial(load_images, "images.npz")


LINEAR, SQUARE, OWN = "10×", "100×", "own notebooks"
JOBS: dict[str, tuple[Callable[[int], Call], int, str, str]] = {  # job, usual size, unit, growth that the job needs
    "`KNN` by student": (partial(responses, KNN()), 542, "students", SQUARE),
    "`KNN` by question": (partial(responses, KNN(by="item")), 542, "students", LINEAR),
    "`Rasch`": (partial(responses, Rasch()), 542, "students", LINEAR),
    "`IRT`": (partial(responses, IRT()), 542, "students", LINEAR),
    "`IRT`, 27,600 questions": (full_eedi, 11_900, "students", LINEAR),
    "`Autoencoder`": (partial(responses, Autoencoder(random_state=0)), 542, "students", LINEAR),
    "`DenoisingAutoencoder`": (partial(responses, DenoisingAutoencoder(random_state=0)), 542, "students", LINEAR),
    "`ResponseGP`": (partial(responses, ResponseGP()), 542, "students", LINEAR),
    "`SVM`, noisy labels": (svm, 5000, "rows", SQUARE),
    "`lasso_path`, 300 columns": (lasso, 20_000, "rows", LINEAR),
    "`CNN`, one epoch": (cnn, 6000, "images", LINEAR),
    "`read_quiz`, 100 questions": (quiz_reader, 2000, "students", LINEAR),
    "The table reader, 20 columns": (table_reader, 20_000, "rows", LINEAR),
    "The image reader": (image_reader, 6000, "images", LINEAR),
    "`workbook report`": (partial(on_quiz, ["report"]), 2000, "students", LINEAR),
    "`workbook run irt --data`": (partial(on_quiz, ["run", "irt", "--data"]), 200, "students", LINEAR),
    "`workbook new`": (partial(among_notebooks, ["new", "mine{}"]), 5, OWN, "1×"),
    "`workbook init --assignment`": (partial(among_notebooks, ["init", "../{}", "--assignment"]), 5, OWN, "1×"),
    "`workbook init --from`": (partial(among_notebooks, ["init", "../{}", "--from", "."]), 5, OWN, LINEAR),
    "`workbook html`": (partial(among_notebooks, ["html"]), 5, OWN, LINEAR),
    "`workbook html --live`": (partial(among_notebooks, ["html", "--live"]), 5, OWN, LINEAR),
    "`workbook serve`, every file": (serving, 5, OWN, LINEAR),
    "`workbook export`": (exporting, 10, "figures and tables", LINEAR),
    "`workbook mark`, the Lasso": (marking, 10, "students", LINEAR),
}


def in_worker(name: str, size: int, measuring: Any) -> float:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        if not name.startswith("`workbook"):
            JOBS[name][0](min(size, 200))()  # load and compile
        call = JOBS[name][0](size)
        measuring.set()
        seconds = [timed(call)[0]]
        while sum(seconds) < 2 and len(seconds) < 9:
            seconds.append(timed(call)[0])
        return float(np.median(seconds))


def measured(name: str, size: int) -> tuple[float, float]:
    """Seconds, and the most memory in bytes that the worker and its children held meanwhile."""
    context, peak = multiprocessing.get_context("spawn"), 0
    with context.Manager() as manager, ProcessPoolExecutor(1, context) as pool:
        worker, measuring = psutil.Process(pool.submit(os.getpid).result()), manager.Event()
        future = pool.submit(in_worker, name, size, measuring)
        while not (peak and future.done()):
            if measuring.wait(0.1) or future.done():
                with suppress(psutil.NoSuchProcess), suppress(TimeoutError):
                    peak = max(peak, sum(p.memory_info().rss for p in [worker, *worker.children(recursive=True)]))
                    future.exception(0.02)
        return future.result(), peak


def main() -> None:
    rows = []
    for name, (_, size, unit, needs) in JOBS.items():
        (small, small_peak), (large, large_peak) = measured(name, size), measured(name, 10 * size)
        rows.append(
            {
                "Job": name,
                "Size": f"{size:,} → {10 * size:,} {unit}",
                "Time": f"{duration(small)} → {duration(large)}",
                "Growth": f"{large / small:.1f}×",
                "The job needs": needs,
                "Peak memory": f"{small_peak / 1e6:,.0f} → {large_peak / 1e6:,.0f} MB",
            }
        )
        print(*rows[-1].values(), sep="; ", flush=True)
    fill("scale.md", table=markdown(pd.DataFrame(rows)), machine=machine("numpy", "numba", "torch"))


if __name__ == "__main__":
    main()

"""The 2PL against PyPI's mirt, girth and R's mirt: fit, estimate the abilities, and predict the validation answers.

In "2PL" nobody works out standard errors. In "2PL with standard errors" PyPI's mirt and ours do, and ours its fit
statistics too. girth and R's mirt are far slower, so they run only in "2PL", on up to 100 questions. R's mirt is a peer
where `Rscript` is on the PATH and can load it.
"""

import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import girth
import mirt
import numpy as np
from scipy import sparse
from scipy.special import expit

from benchmarks.case import Case
from benchmarks.classes import classes, matrix
from helpers.data.answers import Split
from helpers.evaluation.responses import losses
from helpers.models.irt import IRT, estimator, prior
from helpers.models.response import Answers

TOL = 1e-3
IN_R = f"""
suppressMessages(library(mirt))
marks <- as.matrix(read.table("marks.txt", na.strings = "nan")); pairs <- as.matrix(read.table("pairs.txt")) + 1
orders <- file("stdin", "r"); cat("ready\\n")
while (length(order <- readLines(orders, 1))) {{
  if (order == "fit") {{
    fit <- mirt(marks, 1, "2PL", TOL = {TOL}, verbose = FALSE)
    p <- probtrace(fit, fscores(fit))[, c(FALSE, TRUE)][pairs]
  }}
  cat(if (order == "print") p else "done", "\\n"); flush(stdout())
}}
"""


def ours(train: Split, valid: Split, tables: bool = False) -> np.ndarray:
    model = IRT("2pl", tol=TOL).fit(*train)
    if tables:
        assert len(model.questions_) and len(model.students_)
    return model.predict_proba(valid.X)[:, 1]


def with_mirt(marks: np.ndarray, valid: Split, **options: object) -> np.ndarray:
    coded, (i, j) = np.nan_to_num(marks, nan=-1).astype(int), valid.X.to_numpy().T
    fit = mirt.fit_mirt(coded, "2PL", tol=TOL, **options)
    return fit.model.probability(mirt.fscores(fit, coded).theta.reshape(-1, 1))[i, j]


def with_girth(marks: np.ndarray, valid: Split) -> np.ndarray:
    fit, (i, j) = girth.twopl_mml(np.nan_to_num(marks.T, nan=girth.INVALID_RESPONSE).astype(int)), valid.X.to_numpy().T
    return expit(fit["Discrimination"][j] * (fit["Ability"][i] - fit["Difficulty"][j]))


@contextmanager
def r_holding(marks: np.ndarray, valid: Split) -> Iterator[subprocess.Popen | None]:
    """An R process that has loaded mirt and read the answers, so that neither is timed. None without R's mirt."""
    if not shutil.which("Rscript"):
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "marks.txt"), marks, "%g")
        np.savetxt(Path(folder, "pairs.txt"), valid.X, "%d")
        Path(folder, "fit.R").write_text(IN_R)
        pipe = subprocess.PIPE
        with subprocess.Popen(["Rscript", "fit.R"], cwd=folder, stdin=pipe, stdout=pipe, text=True, bufsize=1) as r:
            yield r if r.stdout and r.stdout.readline() else None


def with_r(r: Any) -> Callable[[], np.ndarray]:
    """Fit and predict in R. The predictions stay there until the result is called."""

    def ask(order: str) -> list[str]:
        print(order, file=r.stdin)
        if not (reply := r.stdout.readline().split()):
            raise RuntimeError("R stopped; its message is above.")
        return reply

    ask("fit")
    return lambda: np.array(ask("print"), float)


def log_loss(valid: Split, p: Any) -> float:
    return losses(valid.y, p() if callable(p) else p).mean()


def cases() -> Iterator[Case]:
    complete = [(*shape, 1.0) for shape in [(30, 10), (40, 12), (2000, 100), (5000, 10), (20_000, 30)]]
    for shape, train, valid in classes(*complete, (800, 400, 0.1), (1200, 60, 0.6)):
        short = (marks := matrix(train)).shape[1] <= 100
        with r_holding(marks, valid) if short else nullcontext() as r:
            for job, errors in ("2PL", False), ("2PL with standard errors", True):
                python = partial(with_mirt, marks, valid, compute_standard_errors=errors)
                runs: dict[str, Callable] = {"ours": partial(ours, train, valid, errors), "PyPI's mirt": python}
                runs["PyPI's mirt, SQUAREM"] = partial(python, accelerate="squarem")
                if short and not errors:
                    runs["girth"] = partial(with_girth, marks, valid)
                if r and not errors:
                    runs["R's mirt"] = partial(with_r, r)
                yield Case(job, shape, runs, "log-loss", partial(log_loss, valid), 3)


def always_sparse(answers: Answers) -> tuple[sparse.csr_array, ...]:
    i, j, right = answers.student, answers.question, answers.correct == 1
    return tuple(sparse.csr_array((np.ones(x.sum()), (i[x], j[x])), answers.shape) for x in (right, ~right))


def switches() -> Iterator[tuple]:
    """Each accelerator: its file, a shape, the job, and a way to turn it off."""
    (eedi, *answers), (_, *marks), (_, *short) = classes((2000, 100, 1.0), (20_000, 10, 1.0))
    plain = partial(patch.object, prior, "anderson", lambda past, result, move: result)
    yield "anderson.py", f"2PL, {eedi}", partial(ours, *answers), plain
    yield "anderson.py", f"3PL, {eedi}", partial(IRT("3pl").fit, *answers[0]), plain
    sparse_marks = partial(patch.object, estimator, "right_and_wrong", always_sparse)
    yield "marks.py, dense", "2PL, simulated, 2,000 × 100", partial(ours, *marks), sparse_marks
    every_row = partial(patch.object, estimator, "distinct_rows", lambda *_: (slice(None), 1))
    yield "marks.py, distinct rows", "2PL, simulated, 20,000 × 10", partial(ours, *short), every_row

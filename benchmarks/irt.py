"""The 2PL against mirt and girth: fit, estimate the abilities, and predict the validation answers.

Ours computes standard errors and fit statistics when its tables are read. mirt computes errors by default and can leave
them out, so both are timed both ways. girth has none, and needs over a minute on Eedi, so it runs only on up to
100 questions.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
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
from helpers.models.irt import IRT, estimator, forms, prior
from helpers.models.response import Answers

TOL = 1e-3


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


def cases() -> Iterator[Case]:
    for shape, train, valid in classes((40, 12, 1.0), (2000, 100, 1.0), (20_000, 30, 1.0), (800, 400, 0.1)):
        marks = matrix(train)
        peers = {
            "2PL": {
                "mirt": partial(with_mirt, marks, valid),
                "mirt, SQUAREM": partial(with_mirt, marks, valid, accelerate="squarem"),
            },
            "2PL, the peer without errors": {
                "mirt": partial(with_mirt, marks, valid, compute_standard_errors=False),
                "mirt, SQUAREM": partial(with_mirt, marks, valid, compute_standard_errors=False, accelerate="squarem"),
            },
        }
        if marks.shape[1] <= 100:
            peers["2PL, the peer without errors"]["girth"] = partial(with_girth, marks, valid)
        for job, runs in peers.items():
            runs = {"ours": partial(ours, train, valid, tables=job == "2PL"), **runs}
            yield Case(job, shape, runs, "log-loss", lambda p, y=valid.y: losses(y, p).mean(), 3)


def always_sparse(answers: Answers) -> tuple[sparse.csr_array, ...]:
    i, j, right = answers.student, answers.question, answers.correct == 1
    return tuple(sparse.csr_array((np.ones(x.sum()), (i[x], j[x])), answers.shape) for x in (right, ~right))


def sparse_marks() -> ExitStack:
    stack = ExitStack()
    for module in (estimator, forms):
        stack.enter_context(patch.object(module, "right_and_wrong", always_sparse))
    return stack


def switches() -> Iterator[tuple]:
    """Each accelerator: its file, a shape, the job, and a way to turn it off."""
    (eedi, *answers), (_, *marks) = classes((2000, 100, 1.0))
    plain = partial(patch.object, prior, "anderson", lambda past, result, move: result)
    yield "anderson.py", f"2PL, {eedi}", partial(ours, *answers), plain
    yield "anderson.py", f"3PL, {eedi}", partial(IRT("3pl").fit, *answers[0]), plain
    yield "marks.py", "2PL, simulated, 2,000 × 100", partial(ours, *marks), sparse_marks

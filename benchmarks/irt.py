"""The 2PL against mirt and girth: fit, estimate the abilities, and predict the validation answers.

Ours always computes standard errors and fit statistics. mirt computes errors by default and can leave them out, so it
is timed both ways. girth has none, and needs over a minute on Eedi, so it runs only on up to 100 questions.
"""

from collections.abc import Iterator
from functools import partial

import girth
import mirt
import numpy as np
from scipy.special import expit

from benchmarks.case import Case
from benchmarks.classes import classes, matrix
from helpers.data.answers import Split
from helpers.evaluation.responses import losses
from helpers.models.irt import IRT

TOL = 1e-3


def ours(train: Split, valid: Split) -> np.ndarray:
    return IRT("2pl", tol=TOL).fit(*train).predict_proba(valid.X)[:, 1]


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
            runs = {"ours": partial(ours, train, valid), **runs}
            yield Case(job, shape, runs, "log-loss", lambda p, y=valid.y: losses(y, p).mean(), 3)

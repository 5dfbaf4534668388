"""Find the usual mistakes in a response model, by refitting it on altered answers and asking it awkward questions."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from helpers.data.answers import AnswerSet, Split
from helpers.evaluation.intervals import over_runs
from helpers.evaluation.responses import are_probabilities

SOUND = """The model's predictions lie from 0 to 1, are the same after a fresh fit on the training answers, owe nothing
to the held-out answers, and allow for a new student or question."""


def _chances(model: Any, X: pd.DataFrame) -> NDArray:
    return model.predict_proba(X)[:, 1]


def _alike(p: NDArray, q: NDArray) -> bool:
    return np.allclose(p, q, rtol=0, atol=1e-6, equal_nan=True)


@contextmanager
def _reversed(*splits: Split) -> Iterator[None]:
    """Swap right and wrong in place, so that every name for these marks sees the change."""
    for split in splits:
        split.y.setflags(write=True)
        split.y[:] = 1 - split.y
    try:
        yield
    finally:
        for split in splits:
            split.y[:] = 1 - split.y


def _foresees(split: Split, p: NDArray) -> bool:
    """Whether `p` is surely over 0.01 higher for right answers than for wrong, across students and across questions."""
    gap = pd.Series((p - p.mean()) * (split.y - split.y.mean()) / max(split.y.var(), 0.01))
    return all(over_runs(gap.groupby(ids.to_numpy()).mean()).low > 0.01 for _, ids in split.X.items())


def _unseen_fault(fits: list[Any], X: pd.DataFrame, role: str) -> str:
    """What goes wrong, if anything, when the student or the question is new. `fits` are fitted on different marks."""
    known, pairs = sorted(set(X[role])), X.iloc[:: 1 + len(X) // 30]
    new = known[-1] + ("?" if isinstance(known[-1], str) else 1)
    asked = pd.concat(pairs.assign(**{role: who}) for who in (new, known[0], known[-1]))
    try:
        stranger, first, last = np.hstack([_chances(fit, asked).reshape(3, -1) for fit in fits])
    except Exception as error:  # whatever the student's code raises is the finding
        return f"A new {role} raises `{type(error).__name__}`. Give an unseen id a prior."
    if not are_probabilities(stranger) or np.isin(stranger, (0, 1)).all():
        return f"A new {role} gets NaN, or nothing between 0 and 1. Give an unseen id a prior."
    if _alike(stranger, first) != _alike(stranger, last):
        return f"A new {role} is taken for a known one. An unseen id has the number -1, which indexes the last entry."
    return ""


def mistakes_in(model: Any, answers: AnswerSet) -> tuple[list[str], list[str]]:
    """The leaks in a fitted model, and its other faults, as sentences. It takes five more fits."""
    train, held = answers.train, Split.of(pd.concat([answers.valid.table(), answers.test.table()]))

    def refit(y: NDArray) -> Any:
        with warnings.catch_warnings(action="ignore"):  # a fit to coin tosses need not converge
            return clone(model).fit(train.X, y)

    p, fresh = _chances(model, held.X), _chances(refit(train.y), held.X)
    repeatable = _alike(fresh, _chances(refit(train.y), held.X))
    with _reversed(answers.valid, answers.test):
        peeked = _chances(refit(train.y), held.X)
    coins = np.random.default_rng(0).integers(2, size=len(train.y))
    for _, ids in train.X.items():  # so that neither the first id nor the last is like a new one by chance
        coins[ids == min(ids)], coins[ids == max(ids)] = 0, 1
    heads, tails = refit(coins), refit(1 - coins)  # in their mean, what was learnt from the coins cancels
    blind = (_chances(heads, held.X) + _chances(tails, held.X)) / 2

    leaks = {
        "A leak: a fresh fit on the training answers predicts otherwise, so this model was fitted on other rows, or "
        "changed since.": repeatable and not _alike(p, fresh),
        "A leak: the predictions change when the validation and test marks do. The model must not read "
        "them.": repeatable and not _alike(fresh, peeked),
        "A leak: fitted on coin tosses, the model still predicts the held-out answers. It must learn only from the "
        "marks that `fit` is given, or it will also see those that a fold holds out.": _foresees(held, blind),
    }
    faults = {
        f"Probabilities must lie from 0 to 1, but {np.isnan(p).sum():,} of {len(p):,} are NaN, and "
        f"{((p < 0) | (p > 1)).sum():,} lie outside.": not are_probabilities(p),
        "Two fits on the same answers differ, which could hide a leak. Draw every random number from "
        "`random_state`, and give that a value.": not repeatable,
    }
    unseen = [_unseen_fault([model, heads], train.X, role) for role in train.X]
    return list(filter(leaks.get, leaks)), [*filter(faults.get, faults), *filter(None, unseen)]

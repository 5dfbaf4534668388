"""Score response models, on a held-out split or by cross-validation on the training answers."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from helpers.data.answers import AnswerSet, Split
from helpers.evaluation.intervals import Estimate, bootstrap_mean
from helpers.evaluation.parallel import parallel_map

SUREST = 1e-3  # a probability of exactly 0 or 1, as kNN gives, would make one mistake cost infinity


def are_probabilities(p: NDArray) -> bool:
    """Whether all lie from 0 to 1, give or take rounding. NaN does not. The scores below would hide either fault."""
    return bool((abs(p - 0.5) <= 0.5 + 1e-6).all())


def hits(y: NDArray, p: NDArray) -> NDArray:
    """1 for each answer that the probability `p` calls correctly."""
    return ((p >= 0.5) == y).astype(float)


def losses(y: NDArray, p: NDArray) -> NDArray:
    """Each answer's log-loss: minus the log of the chance given to what happened."""
    return -np.log(np.clip(np.where(y == 1, p, 1 - p), SUREST, 1))


METRICS = {"accuracy": hits, "log-loss": losses}


def scores(split: Split, p: NDArray) -> dict[str, Estimate]:
    """Accuracy and log-loss, with intervals from resampling students."""
    return {name: bootstrap_mean(metric(split.y, p), split.X["student"]) for name, metric in METRICS.items()}


def gain(split: Split, p: NDArray, baseline: NDArray) -> Estimate:
    """How much lower the log-loss of `p` is than the baseline's, paired answer by answer."""
    return bootstrap_mean(losses(split.y, baseline) - losses(split.y, p), split.X["student"])


def out_of_fold(models: Mapping[str, Any], train: Split, folds: int = 5, **options: Any) -> pd.DataFrame:
    """P(correct) for each training answer from a fit that did not see it: a column a model. `options` go to `fit`."""
    parts = list(StratifiedKFold(folds, shuffle=True, random_state=0).split(*train))
    tasks = [(name, seen, unseen) for name in models for seen, unseen in parts]

    def predict(task: tuple[str, NDArray, NDArray]) -> NDArray:
        name, seen, unseen = task
        return clone(models[name]).fit(*train.rows(seen), **options).predict_proba(train.X.iloc[unseen])[:, 1]

    columns = {name: np.empty(len(train.y)) for name in models}
    for (name, _, unseen), p in zip(tasks, parallel_map(predict, tasks, "folds"), strict=True):
        columns[name][unseen] = p
    return pd.DataFrame(columns)


def compare(split: Split, predictions: pd.DataFrame) -> pd.DataFrame:
    """A row a model: its scores, and its gain in log-loss over the first model, with a paired interval."""
    baseline, rows = predictions.iloc[:, 0].to_numpy(), {}
    for name, column in predictions.items():
        p = column.to_numpy()
        means = {metric: score(split.y, p).mean() for metric, score in METRICS.items()}
        rows[name] = means | dict(zip(("gain", "low", "high"), gain(split, p, baseline), strict=True))
    return pd.DataFrame(rows).T.rename_axis("model")


def timed_fit(model: Any, train: Split) -> float:
    """Fit `model`, and return the seconds that it took."""
    start = time.perf_counter()
    model.fit(*train)
    return time.perf_counter() - start


def held_out(answers: AnswerSet) -> dict[str, Split]:
    return {"validation": answers.valid, "test": answers.test}


def every_split(answers: AnswerSet) -> dict[str, Split]:
    """With the training answers, which are predicted out of fold."""
    return {"5-fold": answers.train} | held_out(answers)

"""The Lasso lesson's tables of scores and weights."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.data.tables import Table
from helpers.display.lesson import Lesson
from helpers.evaluation.tabular import error_intervals, errors, prepare


def named_weights(weights: np.ndarray, train: Table) -> pd.DataFrame:
    """The weights of a model on `train`'s standardised columns, largest first, and in each column's own units."""
    raw = prepare(train, train, scale=False)
    table = pd.DataFrame(raw.sources, columns=["column", "category"])
    spread = np.where((table["category"] == "") & (np.ptp(raw.X, axis=0) > 0), raw.X.std(axis=0), 1)
    weights = np.where(np.abs(weights) > 1e-12 * np.abs(weights).max(), weights, 0)  # the rest is rounding
    table["weight"], table["per unit"] = weights, weights / spread
    return table.sort_values("weight", key=np.abs, ascending=False, kind="stable")


def record_errors(
    lesson: Lesson, name: str, split: str, actual: np.ndarray, predictions: Mapping[str, np.ndarray], block: int = 1
) -> pd.DataFrame:
    """Record each model's errors on the data set `name`, and return them beside any reported figures."""
    rows = {}
    for label, predicted in predictions.items():
        experiment, scores = f"{name}, {label}", errors(actual, predicted)
        for metric, value in error_intervals(actual, predicted, block).items():
            lesson.record(experiment, split, metric, value, name)
        rows[label] = scores | {f"reported {metric}": lesson.reported(experiment, split, metric) for metric in scores}
    table = pd.DataFrame(rows).T.rename_axis("model")
    return table.loc[:, table.notna().any() | table.columns.isin(scores)]

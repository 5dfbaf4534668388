"""The Lasso lesson's tables of scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from helpers.display.lesson import Lesson
from helpers.evaluation.tabular import error_intervals, errors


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

"""A response model's predictions, as a lesson saves them and the scoreboard reads them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from helpers.data.answers import AnswerSet
from helpers.evaluation.intervals import Estimate
from helpers.evaluation.responses import held_out, scores
from helpers.evaluation.runs import Run


def save_and_score(
    folder: Path, name: str, model: Any, seconds: float, answers: AnswerSet, folds: NDArray | None
) -> Iterator[tuple[str, str, Estimate]]:
    """Keep the predictions in a run's `folder`, and give each split's scores."""
    splits = held_out(answers)
    found: dict[str, Any] = {part: model.predict_proba(split.X)[:, 1] for part, split in splits.items()}
    if folds is not None:
        splits["5-fold"], found["5-fold"] = answers.train, np.asarray(folds)
    (folder / "predictions").mkdir(exist_ok=True)
    np.savez(folder / "predictions" / f"{name}.npz", seconds=seconds, **found)
    return ((part, *score) for part, split in splits.items() for score in scores(split, found[part]).items())


def read_predictions(folders: dict[str, Path]) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """For each split, a column of probabilities for each model; and each one's fit time and name in its lesson.

    From a changed run come only the models that differ from the standard run's, named with the change.
    """
    columns: dict[str, dict[str, np.ndarray]] = {"5-fold": {}, "validation": {}, "test": {}}
    facts: dict[str, tuple[float, str]] = {}
    for folder in folders.values():
        run = Run.read(folder)
        variant = run.changed or (run.edited and facts.keys() & set(run.models))
        for model in run.models:
            with np.load(folder / "predictions" / f"{model}.npz") as saved:
                if variant and np.array_equal(saved["test"], columns["test"].get(model, [])):
                    continue
                name = f"{model} ({run.settings})" if variant else model
                facts[name] = float(saved["seconds"]), model
                for split in columns.keys() & saved.keys():
                    columns[split][name] = saved[split]
    tables = {split: pd.DataFrame(models) for split, models in columns.items()}
    return tables, pd.DataFrame(facts.values(), list(facts), ["seconds to fit", "model"])

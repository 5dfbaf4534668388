"""A response model's predictions, as a lesson saves them and the scoreboard reads them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from helpers.data.answers import AnswerSet
from helpers.evaluation.intervals import Estimate
from helpers.evaluation.responses import every_split, held_out, scores


class Predictions(NamedTuple):
    by_split: dict[str, NDArray]  # P(correct) for each answer. "5-fold" may be missing
    seconds: float  # to fit
    leaks: bool = False  # as `Lesson.check_model` found


def save_and_score(
    folder: Path, name: str, model: Any, seconds: float, answers: AnswerSet, folds: NDArray | None, leaks: bool
) -> Iterator[tuple[str, str, Estimate]]:
    """Keep the predictions in a run's `folder`, and give each split's scores."""
    found: dict[str, Any] = {part: model.predict_proba(split.X)[:, 1] for part, split in held_out(answers).items()}
    if folds is not None:
        found["5-fold"] = np.asarray(folds, dtype=float)
        if found["5-fold"].shape != answers.train.y.shape:
            raise ValueError(
                f"The folds of {name!r} have shape {np.shape(folds)}. They must be one column of `out_of_fold`, "
                f"with a prediction for each of the {len(answers.train.y):,} training answers."
            )
    (folder / "predictions").mkdir(exist_ok=True)
    file = re.sub(r'[<>:"/\\|?*%\0-\37]', lambda sign: quote(sign[0], safe=""), name)  # no file's name may hold these
    np.savez(folder / "predictions" / f"{file}.npz", seconds=seconds, leaks=leaks, **found)
    return ((part, *score) for part, p in found.items() for score in scores(every_split(answers)[part], p).items())


def read_predictions(folder: Path) -> dict[str, Predictions]:
    """What one run saved, by model."""
    found = {}
    for file in sorted(folder.glob("predictions/*.npz"), key=lambda file: file.stem):
        with np.load(file) as saved:
            arrays = dict(saved)
        seconds, leaks = float(arrays.pop("seconds")), bool(arrays.pop("leaks", False))
        found[unquote(file.stem)] = Predictions(arrays, seconds, leaks)
    return found

"""Compare the predictions and results that the lessons saved."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from helpers.data.answers import AnswerSet, Split
from helpers.evaluation.baselines import MeanBaseline
from helpers.evaluation.intervals import Estimate, bootstrap_mean
from helpers.evaluation.predictions import Predictions, read_predictions
from helpers.evaluation.responses import (
    METRICS,
    are_probabilities,
    every_split,
    gain,
    held_out,
    hits,
    out_of_fold,
    timed_fit,
)
from helpers.evaluation.results import KEY, SAME, gather, reported, verdict
from helpers.evaluation.runs import Run

FLOOR, USUAL_BASELINE = "Mean of all", "Penalised Rasch"


def _objection(entry: Predictions, splits: dict[str, Split]) -> str:
    if any(p.shape != splits[part].y.shape for part, p in entry.by_split.items()):
        return "it was scored on other answers than this page's"
    if not all(map(are_probabilities, entry.by_split.values())):
        return "some of its predictions are NaN, or lie outside 0 to 1"
    return "its notebook's checks found a leak" if entry.leaks else ""


def contenders(answers: AnswerSet, folders: dict[str, Path], folds: int) -> tuple[dict[str, Predictions], list[str]]:
    """The plainest model and the saved ones, by name; and a sentence on each that cannot be compared in full.

    A model that repeats an earlier one's name and predictions is that model. Otherwise its name gains what changed
    in its run or, if it is still taken, its notebook's name.
    """
    seconds = timed_fit(floor := MeanBaseline("all"), answers.train)
    own = {name: floor.predict_proba(split.X)[:, 1] for name, split in held_out(answers).items()}
    own["5-fold"] = out_of_fold({FLOOR: floor}, answers.train, folds)[FLOOR].to_numpy()
    found, notes, seen = {FLOOR: Predictions(own, seconds)}, [], set()
    for notebook, folder in folders.items():
        run = Run.read(folder)
        variant = run.changed or run.notebook in seen and run.edited
        seen.add(run.notebook)
        for model, entry in read_predictions(folder).items():
            if model in found and np.array_equal(entry.by_split["test"], found[model].by_split["test"]):
                continue
            name = f"{model} ({run.settings})" if variant else model
            name = f"{model} ({notebook})" if name in found else name
            if why := _objection(entry, every_split(answers)):
                notes.append(f"{name}, from {notebook}, is left out: {why}.")
                continue
            found[name] = entry
            if "5-fold" not in entry.by_split:
                notes.append(f"{name} was saved with no folds, so it has held-out scores but no rank.")
    return found, notes


def side_by_side(models: dict[str, Predictions]) -> dict[str, pd.DataFrame]:
    """For each split, a column of probabilities for each model that has them."""
    return {
        part: pd.DataFrame({name: model.by_split[part] for name, model in models.items() if part in model.by_split})
        for part in models[FLOOR].by_split
    }


def model_named(text: str, names: Collection[str]) -> str:
    """The model that `text` names, in any case, or is a part of. With no text: the usual baseline, or the floor."""
    if not (wanted := str(text).strip().casefold()):
        return min((name for name in names if name.startswith(USUAL_BASELINE)), default=FLOOR)
    matches = (
        [name for name in names if name == text]
        or [name for name in names if name.casefold() == wanted]
        or [name for name in names if wanted in name.casefold()]
    )
    if len(matches) == 1:
        return matches[0]
    trouble = "fits several models." if matches else "names no model on the scoreboard. Was it run, or left out?"
    raise ValueError("\n    ".join([f"baseline = {text!r} {trouble} Choose from:", *(matches or names)]))


def gains_over(baseline: str, splits: dict[str, Split], predictions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's paired gain in log-loss and its interval, in the folds and on test, where both have predictions."""
    parts = []
    for part in (part for part in ("5-fold", "test") if baseline in predictions[part]):
        theirs = predictions[part][baseline].to_numpy()
        rows = {name: gain(splits[part], p.to_numpy(), theirs) for name, p in predictions[part].items()}
        parts.append(pd.DataFrame(rows, [f"{part} gain{end}" for end in ("", " low", " high")]).T)
    return pd.concat(parts, axis=1).rename_axis("model")


def standings(splits: dict[str, Split], predictions: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Accuracy, log-loss and AUC of each model on each split."""
    table = {}
    for name, split in splits.items():
        metrics = METRICS | ({"AUC": roc_auc_score} if len(set(split.y)) > 1 else {})
        for metric, score in metrics.items():
            values = {model: np.mean(score(split.y, p.to_numpy())) for model, p in predictions[name].items()}
            table[f"{name} {metric}"] = pd.Series(values, dtype=float)
    return pd.DataFrame(table).rename_axis("model")


def groups(answers: AnswerSet, split: Split) -> dict[str, pd.Series]:
    """Ways to divide a split's answers, by their student."""
    student = split.X["student"]
    given = student.map(answers.train.X["student"].value_counts()).fillna(0)
    bands = ["under 25", "25 to 49", "50 to 99", "100 to 199", "200 or more"]
    found = {"answers given": pd.cut(given, [0, 25, 50, 100, 200, np.inf], right=False, labels=bands)}
    if answers.students is not None:
        facts = answers.students
        found["gender"] = student.map(facts["gender"]).map({1: "female", 2: "male"}).fillna("not stated")
        found["premium"] = student.map(facts["premium"]).map({0: "no", 1: "yes"}).fillna("not stated")
    return found


def by_group(answers: AnswerSet, split: Split, p: np.ndarray, baseline: np.ndarray) -> pd.DataFrame:
    """For each group: its size, accuracy, bias (predicted minus actual share correct) and gain over the baseline."""
    rows = {}
    for division, labels in groups(answers, split).items():
        for label, members in labels.groupby(labels, observed=True).indices.items():
            part, mine = split.rows(members), p[members]
            bias, better = bootstrap_mean(mine - part.y, part.X["student"]), gain(part, mine, baseline[members])
            rows[f"{division}: {label}"] = {
                "students": part.X["student"].nunique(),
                "accuracy": hits(part.y, mine).mean(),
                **dict(zip(("bias", "bias low", "bias high"), bias, strict=True)),
                **dict(zip(("gain", "gain low", "gain high"), better, strict=True)),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("group")


def verdicts(folders: dict[str, Path]) -> pd.DataFrame:
    """Each reported figure beside ours, with a verdict, and the cause where the two differ."""
    table = gather(folders).dropna(subset="reported").join(reported()[["cause", "comparable"]], on=KEY, how="inner")
    table["verdict"] = [
        verdict(Estimate(row.value, row.low, row.high), row.reported, row.metric)
        if row.comparable
        else "not comparable"
        for row in table.itertuples()
    ]
    table["cause"] = table["cause"].where(table["verdict"] != SAME).fillna("")
    return table[[*KEY, "reported", "value", "verdict", "cause"]].rename(columns={"value": "ours"})

"""Compare the predictions and results that the lessons saved."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from helpers.data.answers import AnswerSet, Split
from helpers.evaluation.intervals import Estimate, bootstrap_mean
from helpers.evaluation.responses import METRICS, gain, hits
from helpers.evaluation.results import KEY, gather, reported, verdict
from helpers.evaluation.runs import Run


def read_predictions(folders: dict[str, Path]) -> tuple[dict[str, pd.DataFrame], pd.Series]:
    """For each split, a column of probabilities for each model; and each model's fit time.

    From a changed run come only the models that differ from the standard run's, named with the change.
    """
    columns: dict[str, dict[str, np.ndarray]] = {"5-fold": {}, "validation": {}, "test": {}}
    seconds: dict[str, float] = {}
    for folder in folders.values():
        run = Run.read(folder)
        variant = run.changed or (run.edited and seconds.keys() & set(run.models))
        for model in run.models:
            with np.load(folder / "predictions" / f"{model}.npz") as saved:
                if variant and np.array_equal(saved["test"], columns["test"].get(model, [])):
                    continue
                name = f"{model} ({run.settings})" if variant else model
                seconds[name] = float(saved["seconds"])
                for split in columns.keys() & saved.keys():
                    columns[split][name] = saved[split]
    return {split: pd.DataFrame(models) for split, models in columns.items()}, pd.Series(seconds, dtype=float)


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
    table["cause"] = table["cause"].where(table["verdict"] != "same").fillna("")
    return table[[*KEY, "reported", "value", "verdict", "cause"]].rename(columns={"value": "ours"})

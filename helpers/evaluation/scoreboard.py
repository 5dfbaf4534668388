"""Compare the predictions and results that the lessons saved."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from helpers.data.answers import AnswerSet, Split
from helpers.evaluation.baselines import MeanBaseline
from helpers.evaluation.intervals import Estimate, bootstrap_mean
from helpers.evaluation.responses import METRICS, gain, held_out, hits, out_of_fold
from helpers.evaluation.results import KEY, SAME, gather, reported, verdict

FLOOR = "Mean of all"


def contenders(answers: AnswerSet, saved: dict[str, pd.DataFrame], folds: int) -> dict[str, pd.DataFrame]:
    """The saved predictions on each split, with those of the plainest model, in case its lesson has not been run."""
    floor = MeanBaseline("all").fit(*answers.train)
    own = {name: floor.predict_proba(split.X)[:, 1] for name, split in held_out(answers).items()}
    own["5-fold"] = out_of_fold({FLOOR: floor}, answers.train, folds)[FLOOR].to_numpy()
    return {name: table.assign(**{FLOOR: own[name]}) for name, table in saved.items()}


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

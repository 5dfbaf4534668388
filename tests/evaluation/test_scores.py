import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from helpers.data.answers import AnswerSet, Split
from helpers.data.simulate import simulate_class
from helpers.evaluation import scoreboard
from helpers.evaluation.baselines import MeanBaseline, penalised_rasch
from helpers.evaluation.intervals import Estimate, bootstrap_mean, over_runs, proportion
from helpers.evaluation.responses import compare, out_of_fold
from helpers.evaluation.results import COLUMNS, reported, verdict

TRAIN = Split.of(simulate_class(60, 20).answers)


def test_intervals_match_scipy():
    runs = [0.70, 0.72, 0.715]
    assert over_runs(runs)[1:] == pytest.approx(tuple(stats.ttest_1samp(runs, 0).confidence_interval()))
    assert proportion(np.arange(50) < 47)[1:] == pytest.approx(
        tuple(stats.binomtest(47, 50).proportion_ci(method="wilson"))
    )


def test_resampling_students_is_not_fooled_by_repeated_rows():
    values = np.random.default_rng(0).normal(size=200)
    _, low, high = bootstrap_mean(np.repeat(values, 25), np.repeat(np.arange(200), 25))
    assert high - low == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.08)


def test_folds_and_scores_match_scikit_learn():
    models = {"mean": MeanBaseline("all"), "rasch": penalised_rasch()}
    folds = out_of_fold(models, TRAIN)
    cv = StratifiedKFold(5, shuffle=True, random_state=0)
    p = cross_val_predict(models["rasch"], *TRAIN, cv=cv, method="predict_proba")[:, 1]
    assert np.allclose(folds["rasch"], p)
    row = compare(TRAIN, folds).loc["rasch"]
    assert 0 < row["low"] < row["gain"] < row["high"]
    assert row["gain"] == pytest.approx(log_loss(TRAIN.y, folds["mean"]) - log_loss(TRAIN.y, p))
    expected = [accuracy_score(TRAIN.y, p >= 0.5), log_loss(TRAIN.y, p), roc_auc_score(TRAIN.y, p)]
    assert scoreboard.standings({"cv": TRAIN}, {"cv": folds}).loc["rasch"].tolist() == pytest.approx(expected)


def test_a_planted_bias_is_found_in_its_group():
    students = pd.DataFrame({"gender": 1 + np.arange(60) % 2, "premium": np.nan})[::-1]
    p = TRAIN.y * 0.5 + 0.25 + 0.2 * (TRAIN.X["student"].to_numpy() % 2)
    table = scoreboard.by_group(AnswerSet("", TRAIN, TRAIN, TRAIN, students=students), TRAIN, p, p)
    assert table.loc["gender: male", "bias"] - table.loc["gender: female", "bias"] == pytest.approx(0.2, abs=0.05)
    assert table.loc["premium: not stated", "students"] == 60


def test_verdicts(tmp_path):
    rows = [
        ["kNN by student", "Eedi", "test", "accuracy", 0.68, 0.66, 0.70, 0.6842],
        ["kNN by question", "Eedi", "test", "accuracy", 0.68, 0.66, 0.70, 0.5456],
        ["kNN by question", "Eedi", "test", "log-loss", 0.6, 0.5, 0.7, None],
    ]
    pd.DataFrame(rows, columns=COLUMNS).to_csv(tmp_path / "results.csv", index=False)
    table = scoreboard.verdicts({"knn": tmp_path})
    assert table["verdict"].tolist() == ["within the noise", "ours is better"]
    assert "reshaped" in table["cause"].iloc[1]
    assert reported().index.is_unique


@pytest.mark.parametrize(
    "ours, figure, metric, expected",
    [
        (Estimate(0.665, 0.4, 0.8), 0.6689, "r2", "within the noise"),
        (Estimate(0.9667, 0.93, 0.99), 0.97, "accuracy", "same"),
        (Estimate(0.975, 0.972, 0.978), 0.97, "accuracy", "ours is better"),
        (Estimate(30, 28, 32), 24.5, "mse", "ours is worse"),
        (Estimate(25.15), 25.77, "mse", "no interval"),
    ],
)
def test_the_interval_decides_a_verdict(ours, figure, metric, expected):
    assert verdict(ours, figure, metric) == expected

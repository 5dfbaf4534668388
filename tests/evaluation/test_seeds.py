import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier

from helpers.data.answers import Split
from helpers.evaluation.seeds import fit_seeds

SPLIT = Split(pd.DataFrame({"student": np.arange(200) % 20, "question": np.arange(200) // 20}), np.arange(200) % 4 > 0)


def test_each_model_is_fitted_from_each_seed():
    fits = fit_seeds({"random": DummyClassifier(strategy="stratified"), "prior": DummyClassifier()}, SPLIT, [3, 4, 5])
    scores = [DummyClassifier(strategy="stratified", random_state=s).fit(*SPLIT).score(*SPLIT) for s in (3, 4, 5)]
    low, high = stats.t.interval(0.95, 2, np.mean(scores), stats.sem(scores))
    ours = fits["random"].accuracy(SPLIT)
    assert ours.value == pytest.approx(np.mean(scores)) and ours.low < low and high < ours.high
    students = stats.sem(np.arange(20) % 4 > 0)  # the seed plays no part in this model: only the students do
    assert np.ptp(fits["prior"].accuracy(SPLIT)) == pytest.approx(2 * 1.96 * students, rel=0.15)
    gain = fits["prior"].gain_over(fits["random"], SPLIT)
    assert gain.low < gain.value == pytest.approx(0.75 - np.mean(scores))

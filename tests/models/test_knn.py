import itertools
import tracemalloc

import numpy as np
import pytest
from sklearn.impute import KNNImputer
from sklearn.metrics.pairwise import nan_euclidean_distances

from helpers.data.simulate import simulate_class
from helpers.models.knn import KNN


def fitted(matrix, **settings):
    known = ~np.isnan(matrix)
    return KNN(**settings).fit(np.argwhere(known), matrix[known])


@pytest.mark.parametrize("by", ["user", "item"])
@pytest.mark.parametrize("seed, k, density", [(0, 1, 0.7), (1, 4, 0.7), (2, 11, 0.5), (3, 6, 0.15), (4, 50, 0.3)])
def test_equals_knn_imputer_where_distances_do_not_tie(by, seed, k, density):
    rng = np.random.default_rng(seed)
    matrix = np.where(rng.random((45, 50)) < density, rng.integers(0, 2, (45, 50)), np.nan)
    ours = fitted(matrix, k=k, by=by).predict_proba(np.argwhere(np.ones(matrix.shape)))[:, 1].reshape(matrix.shape)
    if by == "item":
        matrix, ours = matrix.T, ours.T
    theirs, distance = KNNImputer(n_neighbors=k).fit_transform(matrix), nan_euclidean_distances(matrix)
    untied = ~np.isnan(matrix)
    for i, j in np.argwhere(np.isnan(matrix)):
        donors = np.sort(distance[i, ~np.isnan(matrix[:, j])])
        untied[i, j] = len(donors) <= k or not np.isclose(donors[k - 1], donors[k])
    assert untied[np.isnan(matrix)].mean() > 0.5
    assert np.allclose(ours[untied], theirs[untied])


def test_a_tie_is_the_average_over_every_order():
    donors = [[1, 1, 1], [1, 0, 0], [0, 1, 1], [1, 0, 0]]
    orders = [np.array([[1, 1, np.nan], donors[0], *rest]) for rest in itertools.permutations(donors[1:])]
    expected = np.mean([KNNImputer(n_neighbors=2).fit_transform(matrix)[0, 2] for matrix in orders])
    assert [fitted(matrix, k=2).predict_proba([(0, 2)])[0, 1] for matrix in orders] == pytest.approx([expected] * 6)
    assert expected == pytest.approx(2 / 3)


def test_falls_back_to_the_mean():
    nan = np.nan
    model = fitted(np.array([[1, nan, 1, nan], [0, nan, 1, nan], [0, nan, nan, nan], [nan, nan, nan, 1]]), k=5)
    overlaps_nobody, nobody_answered, few_donors = model.predict_proba([(3, 0), (0, 1), (2, 2)])[:, 1]
    assert (overlaps_nobody, nobody_answered, few_donors) == pytest.approx((1 / 3, 4 / 6, 1))


def test_a_sweep_equals_single_fits():
    quiz, every = simulate_class(40, 30, answered=0.5), np.argwhere(np.ones((40, 30)))
    singles = [KNN(k).fit(quiz.X, quiz.y).predict_proba(every)[:, 1] for k in (7, 1, 30)]
    assert np.array_equal(KNN().fit(quiz.X, quiz.y).sweep(every, [7, 1, 30]).T, singles)


def test_twenty_thousand_students_need_no_square_matrix():
    quiz = simulate_class(20_000, 200, answered=0.05)
    KNN().fit(quiz.X[:50], quiz.y[:50]).predict(quiz.X[:1])  # compile first
    tracemalloc.start()
    p = KNN().fit(quiz.X, quiz.y).predict_proba(np.column_stack([np.arange(20_000), np.zeros(20_000, int)]))[:, 1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert np.corrcoef(p, quiz.ability)[0, 1] > 0.1


@pytest.mark.parametrize("settings", [{"k": 11}, {"k": 26, "by": "item"}])
def test_eedi(eedi, settings):
    assert KNN(**settings).fit(*eedi.train).score(*eedi.test) == pytest.approx(0.684, abs=0.003)


@pytest.mark.parametrize("cells", [1, 150, 700])
@pytest.mark.parametrize("answered", [0.18, 0.6], ids=["held sparse", "held dense"])
def test_blocks_change_nothing(monkeypatch, cells, answered):
    quiz, every = simulate_class(40, 30, answered=answered), np.argwhere(np.ones((40, 30)))
    whole = KNN(3).fit(quiz.X, quiz.y).predict_proba(every)
    monkeypatch.setattr("helpers.models.knn.blocks.CELLS", cells)
    assert np.array_equal(KNN(3).fit(quiz.X, quiz.y).predict_proba(every), whole)

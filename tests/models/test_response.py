"""What every response model promises."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold

from helpers.data.simulate import simulate_class
from helpers.evaluation.baselines import MeanBaseline
from helpers.models.autoencoder import Autoencoder, DenoisingAutoencoder
from helpers.models.gp import ResponseGP
from helpers.models.irt import IRT, Rasch
from helpers.models.knn import KNN
from helpers.models.response import look_up, number

MODELS = [
    MeanBaseline(),
    KNN(3),
    KNN(3, by="item"),
    Rasch(0.01, 100),
    IRT("1pl"),
    IRT("2pl"),
    IRT("3pl"),
    ResponseGP(),
    Autoencoder(epochs=2, random_state=0),
    DenoisingAutoencoder(epochs=5, random_state=0),
]
CLASS = simulate_class(60, 40, answered=0.5, quiz_size=10, quiz_effect=2.0)
X, Y = CLASS.X, CLASS.y
EVERY = np.argwhere(np.ones((60, 40)))


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


def test_row_order_and_container_change_nothing(model):
    expected = clone(model).fit(X, Y).predict_proba(EVERY)
    order = np.random.default_rng(0).permutation(len(Y))
    array = np.asfortranarray(X.to_numpy(np.float32)[order])
    array.flags.writeable = False
    assert np.array_equal(model.fit(array, Y[order] == 1).predict_proba(EVERY), expected)
    assert np.allclose(expected.sum(axis=1), 1)
    assert np.array_equal(model.predict(EVERY), expected[:, 1] >= 0.5)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(EVERY), expected)


def test_odd_ids_stay_distinct(model):
    names = ["007", "7", "NA", 10**12, "é", "e", *(f"s{n}" for n in range(54))]
    pairs = [(names[student], 10**12 + question) for student, question in X.to_numpy().tolist()]
    assert set(model.fit(pairs, Y).student_ids_) == set(names)
    assert len(model.question_ids_) == 40


def test_unseen_ids_get_a_prior(model):
    p = model.fit(X, Y).predict_proba([(999, 3), (888, 3), (3, 999), (3, 888), (999, 999)])[:, 1]
    assert p[0] == pytest.approx(p[1]) and p[2] == pytest.approx(p[3])
    assert ((p > 0) & (p < 1)).all()
    assert abs(p[4] - Y.mean()) < 0.15


@pytest.mark.parametrize(
    "pairs, marks, cause",
    [
        (np.empty((0, 2)), [], "no rows"),
        ([(1, 2, 3)], [1], "two columns"),
        ([(1, 2), (2, 2)], [1], "lengths"),
        ([(1, 2), (np.nan, 2)], [1, 0], "student id"),
        ([(1, 2), (1, np.inf)], [1, 0], "question id"),
        ([(1, 2), (2, 2)], [1, np.nan], "NaN"),
        ([(1, 2), (2, 2)], [1, 2], "0 or 1"),
        ([(1, 2), (2, 2)], ["yes", "no"], "0 or 1"),
    ],
)
def test_bad_input_is_named(model, pairs, marks, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(pairs, marks)


@pytest.mark.parametrize("pairs, marks", [([(0, 0)], [1]), ([(0, 0), (0, 1), (1, 1), (1, 1)], [0, 0, 0, 0])])
def test_the_smallest_classes_give_probabilities(model, pairs, marks):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        p = model.fit(pairs, marks).predict_proba([(0, 0), (1, 0), (5, 5)])
    assert ((p >= 0) & (p <= 1)).all()


def test_predicting_before_fitting_is_an_error(model):
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    "model, name",
    [
        (KNN(k=0), "k"),
        (KNN(by="row"), "by"),
        (Rasch(learning_rate=-1), "learning_rate"),
        (Rasch(iterations=1.5), "iterations"),
        (IRT("4pl"), "model"),
        (IRT(prior="flat"), "prior"),
        (ResponseGP(terms=["quiz"]), "terms"),
        (ResponseGP({"no such question": [1]}), "subjects"),
    ],
)
def test_a_bad_setting_is_named(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(X, Y)


def test_swapped_columns_are_refused():
    with pytest.raises(ValueError, match="swapped"):
        KNN().fit(X, Y).predict(X[["question", "student"]])


def test_numbers_match_their_digits_in_a_text_array():
    table = pd.DataFrame({"student": X["student"], "question": "q" + X["question"].astype(str)})
    model = IRT().fit(table, Y)
    assert np.array_equal(model.predict_proba(table.to_numpy().astype(str)), model.predict_proba(table))


def test_grid_search_prefers_many_neighbours_to_one():
    search = GridSearchCV(KNN(), {"k": [1, 9]}, cv=KFold(3, shuffle=True, random_state=0), scoring="neg_log_loss")
    assert search.fit(X, Y).best_params_ == {"k": 9}


SPELLINGS = [int, float, str, np.float32, lambda n: str(n) if n % 2 else float(n)]


@pytest.mark.parametrize("fitted", SPELLINGS)
@pytest.mark.parametrize("asked", [*SPELLINGS, lambda n: str(float(n))])
def test_an_id_is_the_same_however_it_is_typed(fitted, asked):
    expected = MeanBaseline("student").fit(X, Y).predict_proba([(7, 1), (8, 1), (999, 1)])
    model = MeanBaseline("student").fit([(fitted(i), fitted(j)) for i, j in X.to_numpy().tolist()], Y)
    pairs = [(asked(7), asked(1)), (asked(8), asked(1)), ("new", asked(1))]
    assert np.array_equal(model.predict_proba(pairs), expected)
    assert np.array_equal(model.predict_proba(pairs[:2]), expected[:2])
    assert np.array_equal(model.predict_proba(np.array(pairs)), expected)


def test_every_model_knows_a_float_id_by_its_text(model):
    p = model.fit(X.astype(float), Y).predict_proba([("7", "1"), (7, 1), (7.0, 1.0), ("new", "new")])[:, 1]
    assert p[0] == p[1] == p[2] != p[3]


def test_one_student_typed_three_ways_is_fitted_once_and_near_misses_are_not():
    ids = [7, 7.0, "7", "07", "1.1", "1.10", 2**60, 2**60 + 1]
    assert len(KNN().fit([(name, "q") for name in ids], [1, 0] * 4).student_ids_) == 6
    model = MeanBaseline("student").fit([(2**60, 0), (2**60 + 1, 0), (0.5, 0)], [0, 1, 1])
    assert model.predict([(2**60, 0), (2**60 + 1, 0), (0.5, 0)]).tolist() == [0, 1, 1]


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64, np.uint64])
@pytest.mark.parametrize("rows", [5, 300])
def test_whole_numbers_are_numbered_in_order_out_to_the_ends_of_their_type(dtype, rows):
    least, most, rng = np.iinfo(dtype).min, np.iinfo(dtype).max, np.random.default_rng(0)
    for low, high in (least, least + 9), (most - 9, most), (least, most):
        ids = rng.integers(low, high, rows, dtype, endpoint=True)
        (codes, known), (expected, places) = number(ids), np.unique(ids, return_inverse=True)
        assert known.dtype == dtype and known.tolist() == expected.tolist() and codes.tolist() == places.tolist()


@pytest.mark.parametrize("size", [1, 30, 2000])
@pytest.mark.parametrize("kind", [np.int8, np.int64])
def test_whole_number_ids_are_found_as_a_dictionary_finds_them(size, kind):
    random, ends = np.random.default_rng(size), [np.iinfo(kind).min, np.iinfo(kind).max]
    known = random.permutation(3 * size)[:size] - size
    ids, place = np.append(random.integers(-60, 60, 50), ends).astype(kind), {k: n for n, k in enumerate(known)}
    assert look_up(pd.Index(known), ids).tolist() == [place.get(name, -1) for name in ids.tolist()]

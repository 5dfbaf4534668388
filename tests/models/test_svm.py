import importlib
import pickle
import threading
import time
import tracemalloc
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info, threadpool_limits

from helpers.models.primitives import argmax_where_less, subtract_rows
from helpers.models.svm import SVM, algorithm
from helpers.models.svm.leaps import compiled_smo
from helpers.models.svm.linear import start_warm
from helpers.models.svm.pairs import solve_pairs
from helpers.models.svm.qp import solve_qp
from helpers.models.threads import blas

pytestmark = pytest.mark.filterwarnings("error")
solvers = pytest.mark.parametrize("solver", ["smo", "cvxopt"])
kernels = pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
XOR = np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]]), np.array([0, 0, 1, 1])


def sample(rows=120, columns=6, classes=2, seed=0):
    X, y = make_classification(rows, columns, n_informative=4, n_classes=classes, flip_y=0.1, random_state=seed)
    return scale(X), y


def dual_objective(model, kernel, **settings):
    """Of a two-class SVM or SVC, from its public attributes."""
    u = model.dual_coef_[0]
    K = pairwise_kernels(model.support_vectors_, metric=kernel, filter_params=True, **settings)
    return np.abs(u).sum() - u @ K @ u / 2


def primal_objective(model, X, y):
    w = model.coef_[0]
    return w @ w / 2 + model.C * np.maximum(0, 1 - (2 * y - 1) * (X @ w + model.intercept_[0])).sum()


def meets_the_conditions(model, X, y, within):
    alpha, margin = np.zeros(len(y)), (2 * y - 1) * model.decision_function(X)
    alpha[model.support_] = (2 * y - 1)[model.support_] * model.dual_coef_[0]
    assert alpha.min() >= 0 and alpha.max() <= model.C and abs(model.dual_coef_.sum()) < 1e-9 * model.C
    assert (margin[alpha < model.C] > 1 - within).all() and (margin[alpha > 0] < 1 + within).all()


@pytest.mark.parametrize("model", [SVM(), SVM(kernel="linear"), SVM(solver="cvxopt")], ids=repr)
def test_passes_the_estimator_checks(model):
    check_estimator(model, on_skip=None)


@solvers
@kernels
@pytest.mark.parametrize("classes", [2, 4])
def test_matches_svc(solver, kernel, classes):
    X, y = sample(classes=classes)
    settings = {"C": 1.5, "kernel": kernel, "coef0": 1.0, "tol": 1e-7}
    ours, theirs = SVM(solver=solver, **settings).fit(X + 1, y), SVC(**settings).fit(X + 1, y)
    queries = np.random.default_rng(0).normal(1, size=(200, 6))
    for shape in "ovr", "ovo":
        ours.decision_function_shape = theirs.decision_function_shape = shape
        assert ours.decision_function(queries) == pytest.approx(theirs.decision_function(queries), abs=2e-3)
    assert (ours.predict(queries) == theirs.predict(queries)).all()
    assert ours.support_.tolist() == theirs.support_.tolist()
    assert ours.n_support_.tolist() == theirs.n_support_.tolist()
    assert ours.dual_coef_ == pytest.approx(theirs.dual_coef_, abs=2e-3)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=2e-3)
    assert hasattr(ours, "coef_") == (kernel == "linear")
    if kernel == "linear":
        assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_cvxopt_reaches_the_optimum_unaided(kernel):
    X, y = sample()
    theirs, K = (
        SVC(C=1.5, kernel=kernel, gamma=0.2, tol=1e-7).fit(X, y),
        pairwise_kernels(X, metric=kernel, filter_params=True, gamma=0.2),
    )
    signs = 2.0 * y - 1
    alpha, b, iterations = solve_qp(K, signs, 1.5)
    assert K @ (signs * alpha) + b == pytest.approx(theirs.decision_function(X), abs=1e-4)
    assert SVM(kernel=kernel, gamma=0.2, solver="cvxopt").fit(X, y).n_iter_ == [iterations]


@kernels
@pytest.mark.parametrize(("cache_size", "tol"), [(200, 1e-3), (0.5, 1e-3), (1, 1e-6)])
def test_working_sets_and_eviction_reach_the_same_optimum(kernel, cache_size, tol):
    X, y = sample(1500)
    settings = {"gamma": 0.1, "coef0": 1.0}
    ours = SVM(kernel=kernel, cache_size=cache_size, tol=tol, **settings).fit(X, y)
    theirs = SVC(C=1.5, kernel=kernel, tol=1e-5, **settings).fit(X, y)
    assert ours.objective_[0] == pytest.approx(dual_objective(theirs, kernel, **settings), rel=1e-6)
    assert ours.objective_[0] == pytest.approx(dual_objective(ours, kernel, **settings), rel=1e-6)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=0.01)
    assert ours.history_[0][0, 1] == 2 and ours.history_[0][-1, 1] < tol


@pytest.mark.parametrize("seed", range(25))
def test_random_problems_meet_the_conditions_of_an_optimum(seed):
    random = np.random.default_rng(seed)
    n, width, C = random.choice([4, 30, 200, 900]), random.choice([1, 3, 120]), 10 ** random.uniform(-3, 3)
    X = random.normal(size=(n, width)).round(random.integers(3)) * 10 ** random.uniform(-1, 1)
    y = np.append(X[2:, 0] + random.normal(size=n - 2) > 0, [True, False])
    model = SVM(C, random.choice(["linear", "rbf", "poly"]).item(), cache_size=random.choice([2, 200])).fit(X, y)
    meets_the_conditions(model, X, y, within=1.3e-3)


@pytest.mark.parametrize("seed", range(30))
def test_linear_problems_close_the_duality_gap(seed):
    """Noisy or separable, lopsided, with columns on unlike scales, repeated and constant."""
    random = np.random.default_rng(seed)
    n, width, C = random.choice([250, 700, 2500]), random.choice([2, 12, 90]), 10 ** random.uniform(-4, 3)
    X = random.normal(size=(n, width)).round(random.integers(3))
    score = X[:, 0] + random.choice([0, 0.3, 5]) * random.normal(size=n)
    y = 1 * (score.argsort().argsort() < n * random.choice([0.02, 0.5]))
    X = np.column_stack([X, X[:, 0], np.ones(n)]) * 10 ** random.uniform(-1, random.choice([0, 2]), width + 2)
    model = SVM(C, "linear").fit(X, y)
    meets_the_conditions(model, X, y, within=2e-5)
    assert primal_objective(model, X, y) - model.objective_[0] < 1e-5 * C * len(model.support_)


@pytest.mark.parametrize(("shape", "C"), [((1500, 10), 1), ((1500, 10), 1e-3), ((500, 100), 0.1), ((320, 1500), 1)])
def test_the_linear_objective_is_no_worse_than_liblinears(shape, C):
    X, y = sample(*shape)
    ours, theirs = SVM(C, "linear").fit(X, y), LinearSVC(C=C, loss="hinge", max_iter=10**5, random_state=0).fit(X, y)
    assert primal_objective(ours, X, y) <= primal_objective(theirs, X, y) * (1 + 1e-6)


@pytest.mark.parametrize(("C", "noise"), [(1e10, 0.5), (1e10, 0), (1e300, 0)])
def test_a_huge_price_asks_no_more_than_rounding_allows(C, noise):
    X = np.random.default_rng(0).normal(size=(800, 11))
    X, y = X[:, 1:], X[:, 1] + noise * X[:, 0] > 0
    model = SVM(C, "linear", max_iter=50_000).fit(X, y)
    assert model.n_iter_[0] < 50_000 and model.score(X, y) >= 1 - noise / 2


@pytest.mark.parametrize("shape", [(2000, 6), (200, 300)], ids=["newton", "sweeps"])
def test_the_warm_start_is_feasible_and_nearly_optimal(shape):
    X, y = sample(*shape)
    dual, signs = algorithm.at_zero(2.0 * y - 1, 0.5), 2.0 * y - 1
    start_warm(X, dual, 1e-5)
    assert (dual.low <= dual.u).all() and (dual.u <= dual.high).all() and abs(dual.u.sum()) < 1e-10
    assert dual.r == pytest.approx(signs - X @ X.T @ dual.u)
    best = dual_objective(SVC(C=0.5, kernel="linear").fit(X, y), "linear")
    assert dual.u @ (signs + dual.r) / 2 == pytest.approx(best, rel=1e-3)


@pytest.mark.parametrize(("kernel", "cache_size"), [("rbf", 200), ("rbf", 2), ("poly", 200)])
def test_variables_set_aside_by_shrinking_meet_the_conditions_too(kernel, cache_size):
    X, y = sample(4000)
    meets_the_conditions(SVM(kernel=kernel, coef0=1.0, cache_size=cache_size).fit(X, y), X, y, within=1.3e-3)


@kernels
def test_classes_of_unequal_sizes_share_their_kernel_values(kernel):
    X, y = make_blobs([1, 150, 7, 90, 30], 3, cluster_std=5, random_state=0)
    settings = {"C": 1.5, "kernel": kernel, "tol": 1e-7, "decision_function_shape": "ovo"}
    ours, theirs = SVM(**settings).fit(X, y), SVC(**settings).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), rel=1e-3, abs=2e-3)


def test_the_kernels_match_scikit_learn():
    A, B = sample(30)[0], sample(20, seed=1)[0]
    assert algorithm.linear_kernel(A, B) == pytest.approx(pairwise_kernels(A, B))
    assert algorithm.rbf_kernel(A, B, 0.3) == pytest.approx(pairwise_kernels(A, B, "rbf", gamma=0.3))
    wanted = pairwise_kernels(A, B, "poly", gamma=0.3, degree=4, coef0=2)
    assert algorithm.poly_kernel(A, B, 0.3, 4, 2) == pytest.approx(wanted)


@pytest.mark.parametrize("solve", [algorithm.smo, compiled_smo], ids=["plain", "compiled"])
@pytest.mark.parametrize("C", [1e-4, 1.5, 50])
def test_smo_alone_matches_svc_from_zero_and_from_a_given_start(solve, C):
    X, y = sample()
    K, y = pairwise_kernels(X, metric="rbf", gamma=0.2), 2.0 * y - 1
    wanted = SVC(C=C, kernel="precomputed", tol=1e-9).fit(K, y).decision_function(K)
    cold = algorithm.at_zero(y, C)
    steps = solve(K, cold, 1e-7, 100_000)
    warm = cold._replace(u=cold.u / 2, r=y - K @ cold.u / 2)
    assert max(steps, solve(K, warm, 1e-7, 100_000)) < 100_000
    for dual in cold, warm:
        assert dual.r == pytest.approx(y - K @ dual.u) and algorithm.kkt_gap(dual) < 1e-7
        assert algorithm.decide(K, dual.u, algorithm.intercept(dual)) == pytest.approx(wanted, abs=1e-4)


def test_each_step_is_the_best_along_its_pair():
    X, y = sample(30)
    K, y = X @ X.T, 2.0 * y - 1
    dual = algorithm.at_zero(y, 0.2)
    for _ in range(20):
        i, j = algorithm.choose_pair(K, K.diagonal(), dual)
        tried = dual.u + np.linspace(-0.2, 0.2, 4001)[:, None] * (np.eye(30)[i] - np.eye(30)[j])
        tried = tried[((dual.low <= tried) & (tried <= dual.high)).all(axis=1)]
        algorithm.move_pair(K, dual, i, j)
        assert y @ dual.u - dual.u @ K @ dual.u / 2 >= max(tried @ y - np.vecdot(tried @ K, tried) / 2) - 1e-12


def test_memory_stays_near_the_cache_size():
    X, y = sample(6000)
    model = SVM(cache_size=8).fit(X[:2000], y[:2000])
    tracemalloc.start()
    model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25e6  # the whole matrix is 288 MB


def test_the_compiled_primitives_match_numpy():
    random = np.random.default_rng(0)
    for shift in range(20):
        values, a, b = random.normal(size=(3, 9)) - shift / 4
        place, size = argmax_where_less(values, a, b)
        assert size == algorithm.greatest(values, a, b)[1] and (size == -np.inf or values[place] == size)
    assert argmax_where_less(values, a, a)[1] == -np.inf
    A, rows, scales, target = random.normal(size=(6, 9)), np.array([4, 0, 2]), np.array([2.0, 0, -1]), np.zeros(9)
    subtract_rows(target, scales, A, rows)
    assert target == pytest.approx(-scales @ A[rows])


@solvers
@pytest.mark.parametrize("names", [[-7, 3, 10**12], ["b", "é", "a"], np.array(["x", "7", "007"], object)])
def test_any_labels(solver, names):
    X, y = load_iris(return_X_y=True)
    labels = np.asarray(names)[y]
    assert (SVM(solver=solver).fit(X, labels).predict(X) == SVC(C=1.5).fit(X, labels).predict(X)).all()


def test_many_classes_are_separate_pairs():
    X, y = make_blobs(240, centers=6, cluster_std=3, random_state=0)
    decisions = SVM(gamma=0.1, tol=1e-8, decision_function_shape="ovo").fit(X, y).decision_function(X)
    for column, pair in zip(decisions.T, combinations(range(6), 2), strict=True):
        rows = np.isin(y, pair)
        assert column == pytest.approx(-SVM(gamma=0.1, tol=1e-8).fit(X[rows], y[rows]).decision_function(X), abs=1e-6)


@solvers
def test_a_hard_margin_is_the_limit_of_a_soft_one(solver):
    X, y = make_blobs(60, centers=2, random_state=1)
    hard = SVM(np.inf, "linear", solver=solver, tol=1e-6).fit(X, y)
    assert hard.coef_ == pytest.approx(SVC(C=1e6, kernel="linear", tol=1e-6).fit(X, y).coef_, rel=1e-4)
    assert SVM(np.inf, "rbf", solver=solver).fit(*XOR).score(*XOR) == 1


@solvers
@pytest.mark.parametrize(
    "data", [XOR, sample(150), (np.ones((4, 2)), XOR[1]), (XOR[0] * 1e4, XOR[1])], ids=["xor", "noisy", "same", "large"]
)
def test_a_hard_margin_on_overlapping_classes_is_refused(solver, data):
    with pytest.raises(ValueError, match="not separable"):
        SVM(np.inf, "linear", solver=solver, max_iter=20_000).fit(*data)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_hard_margin_is_refused_on_many_rows_too(kernel):
    X, y = sample(1500)
    X[0], y[0] = X[1], 1 - y[1]
    with pytest.raises(ValueError, match="not separable"):
        SVM(np.inf, kernel, max_iter=1_000_000).fit(X, y)


@solvers
def test_features_far_from_zero(solver):
    X, y = sample()
    for kernel in "linear", "rbf":
        ours, theirs = SVM(kernel=kernel, gamma=0.2, solver=solver), SVC(C=1.5, kernel=kernel, gamma=0.2, tol=1e-6)
        wanted = theirs.fit(X, y).decision_function(X)
        assert ours.fit(X + 1e4, y).decision_function(X + 1e4) == pytest.approx(wanted, abs=5e-3)


@solvers
def test_features_on_a_large_scale_close_the_duality_gap(solver):
    X, y = sample()
    cancer, diagnosis = load_breast_cancer(return_X_y=True)
    for features, labels in (X * 1e4, y), (cancer[::2], diagnosis[::2]):
        model = SVM(kernel="linear", solver=solver, max_iter=100_000).fit(features, labels)
        assert primal_objective(model, features, labels) == pytest.approx(model.objective_[0], rel=1e-3)


@solvers
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_duplicate_rows_and_a_singular_kernel(solver, kernel):
    X, y = sample(40)
    X, y = np.tile(X, (3, 2)), np.concatenate([y, y, 1 - y])
    ours, theirs = (
        SVM(kernel=kernel, gamma=0.1, solver=solver).fit(X, y),
        SVC(C=1.5, kernel=kernel, gamma=0.1).fit(X, y),
    )
    assert dual_objective(ours, kernel, gamma=0.1) >= dual_objective(theirs, kernel, gamma=0.1) * (1 - 1e-6)
    assert np.isfinite(SVM(kernel=kernel, solver=solver).fit(X * 0, y).decision_function(X)).all()


@solvers
def test_with_every_alpha_at_a_bound_the_intercept_is_the_middle_of_its_interval(solver):
    X, y = make_blobs(40, centers=2, cluster_std=3, random_state=0)
    ours, theirs = SVM(1e-4, "linear", solver=solver).fit(X, y), SVC(C=1e-4, kernel="linear").fit(X, y)
    assert (np.abs(ours.dual_coef_) == 1e-4).all()
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-8)


@solvers
@pytest.mark.parametrize("rows", [120, 800])
def test_the_cap_warns_with_the_gap(solver, rows):
    with pytest.warns(ConvergenceWarning, match=r"after 2 steps with a gap of \d"):
        SVM(solver=solver, max_iter=2).fit(*sample(rows))


@pytest.mark.parametrize(
    "form", [lambda X: X.astype(int), np.float32, np.asfortranarray, pd.DataFrame, np.ndarray.tolist]
)
def test_the_form_of_the_input_does_not_matter(form):
    X, y = sample()
    X = (X * 10).round()
    X.flags.writeable = y.flags.writeable = False
    given = form(X)
    model = pickle.loads(pickle.dumps(SVM().fit(given, y)))
    assert model.decision_function(given) == pytest.approx(SVM().fit(X, y).decision_function(X), abs=1e-10)
    assert np.array_equal(given, X)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[0, np.nan], [1, 1]], [0, 1], "NaN"),
        ([[0, np.inf], [1, 1]], [0, 1], "infinity"),
        (np.empty((0, 2)), [], "0 sample"),
        ([[0], [1]], [0, 1, 1], "inconsistent numbers"),
        ([[0], [1]], ["a", "a"], "one class"),
        ([[0], [1]], [0.5, 1.7], "continuous"),
    ],
)
def test_bad_data_is_named_and_leaves_no_model(X, y, cause):
    model = SVM().fit(*XOR)
    with pytest.raises(ValueError, match=cause):
        model.fit(np.array(X), np.array(y))
    with pytest.raises(NotFittedError):
        model.predict(XOR[0])


@pytest.mark.parametrize(
    "setting",
    [{"C": 0}, {"C": np.nan}, {"C": "1"}, {"kernel": "cubic"}, {"gamma": -1}, {"gamma": "big"}, {"solver": "sgd"}]
    + [
        {"degree": 1.5},
        {"coef0": -1},
        {"tol": 0},
        {"max_iter": 0},
        {"cache_size": np.inf},
        {"degree": 900, "kernel": "poly"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SVM(**setting).fit(*XOR)


def test_a_job_that_cannot_fit_is_refused():
    X = np.zeros((1_000_000, 1))
    with pytest.raises(MemoryError, match="CVXOPT on 1,000,000 rows"):
        SVM(solver="cvxopt").fit(X, np.arange(len(X)) % 2)
    with pytest.raises(MemoryError, match="1,000,000 classes"):
        SVM().fit(X, np.arange(len(X)))


@pytest.mark.parametrize(("shape", "gamma"), [((450, 500), "scale"), ((700, 150), "scale"), ((1500, 6), 3.0)])
def test_problems_where_most_points_are_support_vectors(shape, gamma):
    X, y = sample(*shape)
    ours, theirs = SVM(gamma=gamma).fit(X, y), SVC(C=1.5, gamma=gamma).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=5e-3)


@pytest.mark.parametrize("seed", range(12))
def test_many_columns_on_a_large_scale_converge(seed):
    """With working sets alone, a few such fits never end, and rounding decides which."""
    X, y = make_classification(500, 150, n_informative=30, flip_y=0.1, random_state=seed)
    model = SVM(1, "linear", max_iter=800_000).fit(X := scale(X) * 1e4, y)
    assert primal_objective(model, X, y) == pytest.approx(model.objective_[0], rel=1e-2, abs=0.01)


def test_the_smallest_cache_still_converges():
    X, y = sample()
    assert SVM(cache_size=1e-9, tol=1e-6).fit(X, y).objective_ == pytest.approx(SVM(tol=1e-6).fit(X, y).objective_)


def test_many_large_classes_match_svc():
    X, y = sample(1200, classes=3)
    ours, theirs = (model(C=1.5, decision_function_shape="ovo").fit(X, y) for model in (SVM, SVC))
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=0.01)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_units_beyond_single_precision(unit):
    X, y = sample(500)
    wanted = SVM().fit(X, y).decision_function(X)
    assert SVM().fit(X * unit, y).decision_function(X * unit) == pytest.approx(wanted, abs=5e-3)


@pytest.fixture
def two_threads():
    importlib.import_module("cvxopt.blas")  # which has one thread, whatever is asked
    blas.cache_clear()
    with threadpool_limits(2):
        yield


def test_threads_change_no_result_and_leave_blas_as_it_was(two_threads):
    X, y = make_classification(1400, 8, n_informative=5, n_classes=4, random_state=0)
    before, shared = threadpool_info(), SVM().fit(X, y)
    with threadpool_limits(1):
        alone = SVM().fit(X, y)
    assert np.array_equal(shared.dual_coef_, alone.dual_coef_) and threadpool_info() == before
    assert shared.intercept_ == pytest.approx(SVC(C=1.5).fit(X, y).intercept_, abs=5e-3)


def test_a_failure_in_one_pair_stops_the_other_threads(two_threads):
    efforts, second_began = [SimpleNamespace(limit=1) for _ in range(3)], threading.Event()

    def solve(pair, K, effort):
        if effort is efforts[0]:
            assert second_began.wait(60)
            raise KeyboardInterrupt
        second_began.set()
        while effort.limit:
            time.sleep(0.01)

    runs = [slice(start, start + 1000) for start in (0, 1000, 2000)]
    with pytest.raises(KeyboardInterrupt):
        solve_pairs(solve, None, np.zeros((3000, 2)), runs, efforts, room=1e9)
    assert [effort.limit for effort in efforts] == [0, 0, 0]

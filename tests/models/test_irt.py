import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import expit, logit, logsumexp
from scipy.stats import norm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss

from helpers.data.answers import load_lsat
from helpers.data.simulate import simulate_class
from helpers.evaluation.baselines import penalised_rasch
from helpers.models.irt import IRT, Rasch, algorithm, errors, estimator
from helpers.models.irt.marks import average_blocks
from helpers.models.response import Answers

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(61)


def marginal(a, d, c, marks, times=1):
    """The log-likelihood of a full matrix, by Gauss–Hermite quadrature."""
    P = c + (1 - c) * expit(NODES[:, None] * a + d)
    P = np.clip(P, 1e-15, 1 - 1e-15)
    return np.sum(
        times * logsumexp(marks @ np.log(P).T + (1 - marks) @ np.log(1 - P).T, b=WEIGHTS / WEIGHTS.sum(), axis=1)
    )


def hessian(f, x, step=1e-3):
    nudges = step * np.eye(len(x))
    return np.array([[f(x + p + q) - f(x + p - q) - f(x - p + q) + f(x - p - q) for p in nudges] for q in nudges]) / (
        4 * step**2
    )


@pytest.mark.parametrize("seed", range(3))
def test_rasch_gradients_match_finite_differences(seed):
    quiz = simulate_class(7, 5, seed=seed, answered=0.6)
    rows = (*quiz.X.to_numpy().T, quiz.y.astype(float))
    theta, beta, (i, j, y) = quiz.ability, quiz.difficulty, rows
    nudged = approx_fprime(np.r_[theta, beta], lambda x: algorithm.log_likelihood(x[:7], x[7:], *rows))
    derived = np.r_[algorithm.gradients(theta, beta, i, j, y), algorithm.gradients(beta, theta, j, i, 1 - y)]
    assert np.allclose(derived, nudged, atol=1e-5)


def test_rasch_on_eedi(eedi):
    model = Rasch(1e-4, 1500).fit(*eedi.train)
    assert (round(model.score(*eedi.valid), 4), round(model.score(*eedi.test), 4)) == (0.7076, 0.7025)
    assert model.beta_[[1525, 1574, 1030]] == pytest.approx([-0.599, -0.917, -0.774], abs=5e-4)


def test_a_diverging_rate_is_reported():
    quiz = simulate_class(100, 20)
    with pytest.warns(ConvergenceWarning, match="learning_rate"):
        Rasch(learning_rate=5, iterations=50).fit(quiz.X, quiz.y)


def test_huge_logits_do_not_overflow():
    rows = (np.array([0, 1]), np.array([0, 0]), np.array([0.0, 0.0]))
    with np.errstate(all="raise", under="ignore"):
        assert algorithm.log_likelihood(np.array([800.0, -800]), np.zeros(1), *rows) == -800
        assert algorithm.gradients(np.array([800.0, -800]), np.zeros(1), *rows) == pytest.approx([-1, 0])
        assert algorithm.curves(np.array([[800.0, 0]]), np.array([1.0, -1]))[0] == pytest.approx([1, 0], abs=1e-12)


def test_lsat_matches_the_published_fit():
    model = IRT("2pl", prior=None).fit(*load_lsat())
    assert model.questions_["discrimination"].tolist() == pytest.approx([0.988, 1.081, 1.707, 0.765, 0.736], abs=0.002)
    assert model.questions_["difficulty"].tolist() == pytest.approx([-1.879, -0.748, -1.057, -0.635, -2.521], abs=0.002)
    assert model.log_likelihood_ == pytest.approx(-2658.805, abs=0.002)


@pytest.mark.parametrize("kind", ["1pl", "2pl"])
def test_errors_match_a_numerical_hessian(kind):
    lsat = load_lsat()
    table, marks = IRT(kind, prior=None, tol=1e-6).fit(*lsat).questions_, lsat.y.reshape(5, 1000).T
    x = np.r_[table["discrimination"][: 1 if kind == "1pl" else 5], table["difficulty"]]

    def likelihood(x):
        return marginal(x[:-5] * np.ones(5), -x[:-5] * x[-5:], 0, marks)

    assert np.abs(approx_fprime(x, likelihood, 1e-6)).max() < 0.05
    expected = np.sqrt(np.diag(np.linalg.inv(-hessian(likelihood, x))))
    assert np.allclose(table["discrimination_se"], expected[:-5], rtol=0.01)
    assert np.allclose(table["difficulty_se"], expected[-5:], rtol=0.01)


@pytest.mark.parametrize("x", [np.array([1.3, -0.4]), np.array([1.3, -0.4, logit(0.2)])])
def test_a_questions_derivatives_match_finite_differences(x):
    nodes, (r, wrong) = np.linspace(-3, 3, 9), np.random.default_rng(0).uniform(0, 5, (2, 1, 9))
    P, n = algorithm.curves(x[None], nodes), r + wrong

    def objective(x, r):
        c = expit(x[2:]).sum()
        P = c + (1 - c) * expit(x[0] * nodes + x[1])
        return np.sum(r * np.log(P) + (n - r) * np.log(1 - P))

    gradient = algorithm.item_gradient(x[None], nodes, P, (r, n))[0]
    assert np.allclose(gradient, approx_fprime(x, objective, 1e-7, r), atol=1e-4)
    expected = -hessian(lambda x: objective(x, n * P), x)  # where there is no surprise
    assert np.allclose(algorithm.item_curvature(x[None], nodes, P, n)[0], expected, atol=1e-4)


@pytest.mark.parametrize("free, tolerance", [(2, 0.3), (3, 0.1)])
def test_the_mean_gradient_matches_random_draws(free, tolerance):
    rng, nodes = np.random.default_rng(0), np.linspace(-3, 3, 9)
    x, doubt = np.array([[1.3, -0.4, -1.5]])[:, :free], (0.1 * np.eye(3) + 0.03)[None, :free, :free]
    counts = 10 * algorithm.curves(x, nodes), np.full((1, 9), 10.0)
    draws = rng.multivariate_normal(np.zeros(free), doubt[0], 100_000)
    draws = x + np.vstack([draws, -draws])
    mean = algorithm.item_gradient(draws, nodes, algorithm.curves(draws, nodes), counts).mean(axis=0)
    points = algorithm.six_points(x, nodes, doubt) if free == 3 else [(x, algorithm.curves(x, nodes, doubt))]
    ours = np.mean([algorithm.item_gradient(point, nodes, P, counts) for point, P in points], axis=0)
    assert np.abs(ours - mean).max() < tolerance * np.abs(mean).max()


def test_three_parameter_errors_match_a_numerical_hessian():
    quiz = simulate_class(4000, 8, guessing=0.25, seed=1)
    model, marks = IRT("3pl", prior=None, tol=1e-5, max_iter=2000).fit(quiz.X, quiz.y), quiz.y.reshape(4000, 8)
    patterns = np.unique(marks, axis=0, return_counts=True)

    def posterior(x):
        return marginal(x[:8], x[8:16], expit(x[16:]), *patterns) - np.sum((x / 30) ** 2) / 2

    expected = np.sqrt(np.diag(np.linalg.inv(-hessian(posterior, model.items_.T.ravel()))))[:8]
    assert np.allclose(model.questions_["discrimination_se"], expected, rtol=0.1)


def test_directions_are_the_signs_of_the_first_principal_component():
    marks = simulate_class(200, 9).y.reshape(200, 9) * 1.0
    marks[:, :3] = 1 - marks[:, :3]
    signs = np.sign(np.linalg.eigh(np.corrcoef(marks.T))[1][:, -1])
    start = algorithm.starting_items(marks, 1 - marks, algorithm.typical_prior("2pl", NODES))
    assert np.sign(start[:, 0]).tolist() == (signs * np.sign(signs.sum())).tolist()


@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
def test_plain_em_settles_where_the_estimator_does_on_dense_or_sparse_marks(kind):
    quiz = simulate_class(200, 12, answered=0.8, guessing=0.1)
    model = IRT(kind, tol=1e-6).fit(quiz.X, quiz.y)
    R, W = (sparse.csr_array((1.0 * y, tuple(quiz.X.to_numpy().T))) for y in (quiz.y, 1 - quiz.y))
    for marks in (R, W), (R.toarray(), W.toarray()):
        items, _, moved = algorithm.em(*marks, model._learner.prior, range(5000), 1e-7)
        assert moved < 1e-7 and np.allclose(items, model.items_[:, : items.shape[1]], atol=1e-4)


def test_the_tables_wait_until_asked_for_and_follow_a_refit():
    small, large = simulate_class(30, 8), simulate_class(50, 9)
    model = IRT("1pl").fit(small.X, small.y)
    assert "questions_" not in vars(model)
    expected = IRT("1pl").fit(small.X, small.y).questions_
    pd.testing.assert_frame_equal(model.set_params(model="3pl", prior=None).questions_, expected)
    assert len(model.students_) == 30
    model.set_params(prior="auto").fit(large.X, large.y)
    assert (len(model.students_), len(model.questions_)) == (50, 9)
    assert not hasattr(IRT(), "questions_")


@pytest.mark.parametrize("kind", ["1pl", "2pl"])
def test_errors_for_many_questions_are_close_to_the_full_ones(kind, monkeypatch):
    quiz = simulate_class(300, 60)
    full = IRT(kind).fit(quiz.X, quiz.y).questions_
    monkeypatch.setattr(errors, "MOST_COUPLED", 0)
    blocks = IRT(kind).fit(quiz.X, quiz.y).questions_
    for column in ("difficulty_se", "discrimination_se"):
        assert np.allclose(blocks[column], full[column], rtol=0.15)


@pytest.mark.parametrize("free", [2, 3])
def test_missing_information_on_partial_credit_is_the_variance_of_the_gradient(free):
    rng, nodes, worth = np.random.default_rng(0), np.linspace(-3, 3, 7), 3  # six polynomials are exact on seven nodes
    items = rng.normal([1, 0, -1.5], 0.3, (4, 3))[:, :free]
    shares, posterior = rng.random((5, 4)), rng.dirichlet(np.full(7, 5), 5)

    def log_likelihood(x, s):
        a, d, *g = x.reshape(free, -1)
        c = expit(g[0]) if g else 0
        P = c + (1 - c) * expit(nodes[:, None] * a + d)
        return worth * (np.log(P) @ s + np.log(1 - P) @ (1 - s))

    gradients = [approx_fprime(items.T.ravel(), log_likelihood, 1e-7, s) for s in shares]
    expected = sum(np.cov(g.T, aweights=p, ddof=0) for g, p in zip(gradients, posterior, strict=True))
    answers = Answers(*np.nonzero(shares), shares.ravel(), shares.shape, worth)
    found = errors._missing_information(answers, items, posterior, nodes)
    assert np.allclose(found.reshape(expected.shape), expected, atol=1e-3)


@pytest.mark.parametrize("students, questions, classes", [(30, 15, 120), (300, 20, 120)])
def test_intervals_cover_planted_values(students, questions, classes):
    covered = []
    for seed in range(classes):
        quiz = simulate_class(students, questions, seed=seed)
        model = IRT().fit(quiz.X, quiz.y)
        tables = {"difficulty": model.questions_, "discrimination": model.questions_, "ability": model.students_}
        covered.append([np.mean(abs(t[k] - getattr(quiz, k)) < 1.96 * t[f"{k}_se"]) for k, t in tables.items()])
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.03)


def test_the_scale_holds_with_more_questions_than_students():
    quiz = simulate_class(100, 400)
    model = IRT().fit(quiz.X, quiz.y)
    assert model.students_["ability"].std() == pytest.approx(1, abs=0.05)
    assert model.questions_["discrimination"].mean() == pytest.approx(
        quiz.discrimination.mean() * quiz.ability.std(), rel=0.06
    )


def test_guessing_is_recovered():
    quiz = simulate_class(3000, 30, guessing=0.25)
    model = IRT("3pl").fit(quiz.X, quiz.y)
    assert model.questions_["guessing"].mean() == pytest.approx(0.25, abs=0.04)
    (a, d, g), marks = model.items_.T, quiz.y.reshape(3000, 30)
    assert model.log_likelihood_ == pytest.approx(marginal(a, d, expit(g), marks), rel=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("prior", ["auto", None])
@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
def test_unanimous_answers_are_finite_wide_and_flagged(kind, prior):
    quiz = simulate_class(80, 12)
    marks = quiz.y.reshape(80, 12).copy()
    marks[:, 0], marks[:, 1], marks[0] = 1, 0, 1
    keep = np.arange(marks.size) != 1
    model = IRT(kind, prior).fit(quiz.X[keep], marks.ravel()[keep])
    table = model.questions_
    assert np.isfinite(table.drop(columns="flag")).all(axis=None)
    assert table["flag"][:2].tolist() == ["all correct", "all wrong"]
    assert table["difficulty_se"][:2].min() > table["difficulty_se"].median()
    assert model.students_["flag"][0] == "all correct" and 1 < model.students_["ability"][0] < 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
@pytest.mark.parametrize("students", [5, 40, 500])
@pytest.mark.parametrize("pattern", [[0, 1], [1], [0], [1, 1, 1, 0]])
def test_a_wholly_unanimous_quiz_converges(kind, students, pattern):
    X, y = np.argwhere(np.ones((students, 12))), np.resize(pattern, students * 12)
    model = IRT(kind).fit(X, y)
    assert np.array_equal(model.predict(X), y)
    assert (model.students_["ability"].abs() < model.students_["ability_se"] / 2).all()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
def test_students_who_are_all_right_or_all_wrong_keep_the_slopes_bounded(kind):
    X = np.argwhere(np.ones((7, 52)))
    model = IRT(kind).fit(X, X[:, 0] % 2)
    assert np.array_equal(model.predict(X), X[:, 0] % 2)
    assert model.questions_["discrimination"].between(1, 32).all()


@pytest.mark.parametrize("prior", ["auto", None])
@pytest.mark.parametrize("seed", range(4))
def test_mis_keyed_questions_go_negative_and_the_scale_does_not(prior, seed):
    quiz = simulate_class(200, 15, seed=seed)
    model = IRT(prior=prior).fit(quiz.X, np.where(quiz.X["question"] < 3, 1 - quiz.y, quiz.y))
    assert model.questions_.query("flag == 'negative discrimination'").index.tolist() == [0, 1, 2]
    assert np.corrcoef(model.students_["ability"], quiz.ability)[0, 1] > 0.8


@pytest.mark.parametrize("model", [IRT(), Rasch(iterations=5)])
def test_groups_with_no_common_question_are_reported(model):
    quiz = simulate_class(30, 8)
    with pytest.warns(UserWarning, match="2 groups.*cannot be compared"):
        model.fit(pd.concat([quiz.X, quiz.X + 100]), np.tile(quiz.y, 2))


def test_the_cap_warns_with_what_is_left():
    with pytest.warns(ConvergenceWarning, match=r"still moving by \d"):
        IRT(max_iter=2).fit(*load_lsat())


def test_new_students_information_and_the_next_question():
    quiz = simulate_class(500, 12)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = IRT().fit(quiz.X, quiz.y)
    theta = np.linspace(-5, 5, 1001)
    a, b = model.questions_[["discrimination", "difficulty"]].to_numpy().T
    P = expit(a * (theta[:, None] - b))
    assert np.allclose(model.curves(theta), P) and np.allclose(model.information(theta), a**2 * P * (1 - P))
    posterior = norm.pdf(theta) * P[:, 0] * (1 - P[:, 3])
    new = ([("Ada", 0), ("Ada", 3), ("Ada", 99)], [1, 0, 1])
    assert model.abilities(*new).loc["Ada", "ability"] == pytest.approx(np.average(theta, weights=posterior), abs=1e-3)
    worth = pd.Series(posterior @ (a**2 * P * (1 - P))).drop([0, 3])
    assert model.next_questions(*new)["Ada"] == worth.idxmax()
    assert model.next_questions(quiz.X[:12], quiz.y[:12])[0] is None
    assert model.reliability_ == pytest.approx(
        np.corrcoef(model.students_["ability"], quiz.ability)[0, 1] ** 2, abs=0.05
    )


def test_fit_statistics_single_out_a_random_question():
    quiz = simulate_class(1000, 15, slope_spread=0)
    y = np.where(quiz.X["question"] == 0, np.random.default_rng(1).integers(0, 2, len(quiz.y)), quiz.y)
    fit = IRT("1pl").fit(quiz.X, y).questions_[["infit", "outfit"]]
    assert (fit.iloc[0] > 1.25).all() and np.allclose(fit.iloc[1:].mean(), 1, atol=0.06)


def test_two_parameters_on_eedi(eedi):
    assert log_loss(eedi.valid.y, IRT().fit(*eedi.train).predict_proba(eedi.valid.X)) < 0.555


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind, answered", [("2pl", 1.0), ("3pl", 1.0), ("2pl", 0.8)])
def test_questions_marked_backwards_do_not_turn_a_small_class_upside_down(kind, answered):
    upside_down = 0
    for seed in range(100):
        quiz = simulate_class(25, 10, seed=seed, answered=answered)
        model = IRT(kind).fit(quiz.X, np.where(quiz.X["question"] < 3, 1 - quiz.y, quiz.y))
        upside_down += np.corrcoef(model.students_["ability"], quiz.ability)[0, 1] < 0
    assert upside_down <= 3


def sit_forms(seed, forms=2, gap=3.0, each=150, skipped=0.0):
    """Groups `gap` apart, each on 15 questions at its own level and 5 that all share. Abilities are standardised."""
    rng, level = np.random.default_rng(seed), np.linspace(-gap / 2, gap / 2, forms)
    group, form = np.arange(forms * each) // each, np.r_[np.arange(forms * 15) // 15, [-1] * 5]
    theta, b = rng.normal(level[group]), rng.normal(np.append(level, 0)[form], 0.7)
    X = np.argwhere(((form == group[:, None]) | (form < 0)) & (rng.random((len(group), len(form))) >= skipped))
    y = rng.random(len(X)) < expit(1.2 * (theta[X[:, 0]] - b[X[:, 1]]))
    return X, y, group, (theta - theta.mean()) / theta.std()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
@pytest.mark.parametrize("design", [{}, {"skipped": 0.2}, {"gap": 0.0}, {"forms": 4, "skipped": 0.1}], ids=str)
def test_each_forms_group_has_its_own_mean(kind, design):
    X, y, group, truth = sit_forms(0, **design)
    model = IRT(kind).fit(X, y)
    students, true_means = model.students_, pd.Series(truth).groupby(group).mean()
    assert students["form"].tolist() == group.tolist()
    assert np.ptp(students.groupby(group)["ability"].mean() - true_means) < 0.2
    assert model.form_means_ == pytest.approx(true_means, abs=0.12)
    assert np.mean(abs(students["ability"] - truth) < 1.96 * students["ability_se"]) > 0.92
    assert np.allclose(model.abilities(X, y)["ability"], students["ability"], atol=0.01)


@pytest.mark.parametrize("shape, answered", [((12, 10), 0.8), ((30, 15), 0.9), ((30, 40), 0.5), ((25, 100), 0.2)])
def test_skipping_at_random_makes_no_forms(shape, answered):
    quizzes = [simulate_class(*shape, seed=seed, answered=answered) for seed in range(20)]
    assert all(len(IRT("1pl").fit(quiz.X, quiz.y).form_means_) == 1 for quiz in quizzes)


@pytest.mark.parametrize(
    "kind, students, questions, classes", [("1pl", 30, 15, 300), ("3pl", 30, 15, 100), ("3pl", 300, 20, 60)]
)
def test_slope_intervals_cover_planted_values_in_the_other_models(kind, students, questions, classes):
    planted, covered = {"slope_spread": 0} if kind == "1pl" else {"guessing": 0.2}, []
    for seed in range(classes):
        quiz = simulate_class(students, questions, seed=seed, **planted)
        table = IRT(kind).fit(quiz.X, quiz.y).questions_
        covered.append(abs(table["discrimination"] - quiz.discrimination) < 1.96 * table["discrimination_se"])
    assert 0.925 < np.mean(covered) < 0.985


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(8, 6), (30, 15), (400, 40)])
def test_rasch_by_default_is_the_penalised_fit(shape):
    quiz = simulate_class(*shape, answered=0.8)
    pairs = np.argwhere(np.ones((shape[0] + 1, shape[1] + 1)))  # with an unseen student and question
    theirs = penalised_rasch().fit(quiz.X.to_numpy(), quiz.y).predict_proba(pairs)
    assert np.allclose(Rasch().fit(quiz.X, quiz.y).predict_proba(pairs), theirs, atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*no question in common")
@pytest.mark.parametrize("skipped, strangers", [(0.5, 0), (0.0, 1), (0.0, 8)])
def test_forms_are_found_through_many_skips_and_beside_unlinked_students(skipped, strangers):
    X, y, group, truth = sit_forms(1, skipped=skipped)
    others = 1000 + np.argwhere(np.ones((strangers, 6)))
    ability = IRT().fit(np.vstack([X, others]), np.r_[y, others.sum(axis=1) % 3 > 0]).students_["ability"][:300]
    assert np.ptp((ability - truth).groupby(group).mean()) < 0.2


def ugly_answers(seed, students=2500, questions=150, floor=0.2, steep=1.0):
    """Very unequal counts, with questions that are flat, backwards, or nearly always right or wrong."""
    rng = np.random.default_rng(seed)
    a = steep * rng.lognormal(0.1, 0.5, questions) * rng.choice([1, 0.05, -1], questions, p=[0.85, 0.1, 0.05])
    b = rng.normal(size=questions) + rng.choice([0, -5, 5], questions, p=[0.9, 0.05, 0.05])
    chance = np.outer(rng.lognormal(-0.5, 1, students), rng.lognormal(-1, 1.4, questions)) * 40 / questions
    X = np.argwhere(rng.random(chance.shape) < chance)
    known = expit(a[X[:, 1]] * (rng.normal(size=students)[X[:, 0]] - b[X[:, 1]]))
    return X, rng.random(len(X)) < floor + (1 - floor) * known


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
def test_ugly_answers_settle_soon_and_where_a_long_run_does(kind, seed):
    X, y = ugly_answers(seed, **{} if kind == "3pl" else {"floor": 0, "steep": 2.5})
    model, long = IRT(kind, max_iter=80).fit(X, y), IRT(kind, tol=1e-7).fit(X, y)
    assert np.allclose(model.items_, long.items_, atol=0.02)
    assert kind != "3pl" or 0.1 < model.questions_["guessing"].median() < 0.25


@pytest.mark.filterwarnings("error")
def test_the_1pl_does_not_swing_on_unanimous_questions_even_without_leaps():
    marks = simulate_class(300, 12).y.reshape(300, 12) * 1.0
    marks[:, :2] = 0, 1
    prior = algorithm.typical_prior("1pl", algorithm.grid(12))._replace(sd=np.array([0.5, 3.75]))
    assert algorithm.em(marks, 1 - marks, prior, range(300), 1e-3)[2] < 1e-3


@pytest.mark.parametrize("pairs", [1, 1300, 20_000])
def test_blocks_and_the_whole_product_give_the_average(pairs):
    rng = np.random.default_rng(0)
    posterior, P, (i, j) = *rng.random((2, 300, 8)), rng.integers(-1, 300, (2, pairs))
    assert np.allclose(average_blocks(posterior, P, i, j), np.einsum("nk,nk->n", posterior[i], P[j]))


def test_a_fit_outlives_its_inputs_a_pickle_and_a_refit():
    quiz = simulate_class(40, 12)
    X, y = quiz.X.to_numpy().astype(np.int32), quiz.y.astype(float)
    model = IRT().fit(X[:99], 1 - y[:99])
    assert model.log_likelihood_ < 0
    expected = clone(model.fit(X, y)).fit(quiz.X, quiz.y)
    X[:], y[:] = 0, 0
    for fit in pickle.loads(pickle.dumps(model)), model:
        assert (fit.log_likelihood_, fit.reliability_) == (expected.log_likelihood_, expected.reliability_)
        for table in "questions_", "students_", "history_":
            assert getattr(fit, table).equals(getattr(expected, table))
    assert not any(hasattr(IRT(), name) for name in ("log_likelihood_", "reliability_", "history_"))


@pytest.mark.parametrize("kind", ["1pl", "2pl", "3pl"])
@pytest.mark.parametrize("forms", [1, 2])
def test_counting_each_distinct_row_once_changes_nothing(kind, forms, monkeypatch):
    quiz = simulate_class(600, 9, seed=forms)
    i, j = quiz.X.to_numpy().T
    kept = np.flatnonzero((forms == 1) | (j < 5) | (i % 2 == j % 2))
    kept = np.r_[kept, kept[::50]]  # some are answered twice
    X, y = quiz.X.iloc[kept], quiz.y[kept]
    model = IRT(kind, tol=1e-6).fit(X, y)
    assert len(model.form_means_) == forms and len(model._learner.typical.times) < 400
    monkeypatch.setattr(estimator, "distinct_rows", lambda *_: (slice(None), 1))
    plain = IRT(kind, tol=1e-6).fit(X, y)
    assert np.allclose(model.items_, plain.items_, atol=1e-5) and np.allclose(model.history_[:3], plain.history_[:3])

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from benchmarks import ablation, one_row
from benchmarks.autoencoder import plain_loop
from helpers.data.answers import split_answers
from helpers.data.paths import DATA
from helpers.data.simulate import simulate_class
from helpers.evaluation.baselines import MeanBaseline
from helpers.models.autoencoder import Autoencoder, DenoisingAutoencoder, algorithm
from helpers.models.autoencoder.blocks import SparseRows
from helpers.models.autoencoder.extras import irt_values, metadata_features, quiz_places
from helpers.models.irt import IRT

TRAIN, VALID, _ = split_answers(simulate_class(60, 20, answered=0.8).answers, (0.25, 0))
FACTS = pd.DataFrame({"age": np.arange(60.0), "school": list("abc") * 20})
Y = TRAIN.table().pivot(index="student", columns="question", values="correct").to_numpy()


def copier(**settings):
    batched = {"optimizer": "adam", "learning_rate": 0.02, "batch_size": 16, "epochs": 5, "random_state": 0}
    return Autoencoder(**batched | settings)


def denoiser(**settings):
    return DenoisingAutoencoder(**{"epochs": 10, "random_state": 0} | settings)


def predictions(model, train=TRAIN):
    return model.fit(*train).predict_proba(VALID.X)[:, 1]


both = pytest.mark.parametrize("model", [copier(depth=2, dropout=0.5), denoiser()], ids=["copying", "denoising"])


def copying_net(**settings):
    settings = Autoencoder().get_params() | {"irt": None, "valid": None} | settings
    return algorithm.new_autoencoder(Y, settings, np.random.RandomState(0))


def denoising_net(marks, size=0, **settings):
    places = np.random.default_rng(0).normal(size=(len(marks), size))
    settings = DenoisingAutoencoder().get_params() | {"places": places} | settings
    return algorithm.new_denoiser(marks, settings, np.random.RandomState(0))


def arrays(*tensors):
    return [tensor.detach().numpy().astype(float) for tensor in tensors]


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_every_answer_once(seed):
    rng = np.random.RandomState(seed)
    known = rng.rand(rng.randint(1, 30), 7) < 0.3
    marks = np.where(known, rng.randint(0, 2, known.shape), np.nan)
    for matrix in (marks, SparseRows((marks[known], known.nonzero()), shape=known.shape)):
        y, rows = map(np.concatenate, zip(*algorithm.row_batches(matrix, rng.randint(1, 9), rng), strict=True))
        np.testing.assert_array_equal(y[np.argsort(rows)], marks)
        np.testing.assert_array_equal(algorithm.answer_counts(matrix), known.sum(axis=0))


@both
def test_sparse_rows_change_nothing(model, monkeypatch):
    def sparse_rows(self, answers, weights):
        return SparseRows((answers if self.by == "user" else answers.transposed()).mean())

    expected = predictions(model)
    monkeypatch.setattr(type(model), "_matrix", sparse_rows)
    np.testing.assert_array_equal(predictions(model), expected)


@pytest.mark.parametrize("refeed", [False, True])
def test_a_fit_equals_the_derivation_in_numpy(refeed):
    """Three epochs of one batch with hand-written gradients, from the same first weights."""
    settings = {"k": 4, "penalty": 0.1, "batch_size": 60, "epochs": 3, "learning_rate": 0.5, "refeed": refeed}
    net, decay = copying_net(**settings), 0.05 if refeed else 0.1

    def step(x, weight, W, b, V, c):
        h = expit(x @ W.T + b)
        p = expit(h @ V.T + c)
        out = 2 * weight * (p - x) * p * (1 - p) / len(x)
        back = out @ V * h * (1 - h)
        W, b = W - 0.5 * (back.T @ x + decay * W), b - 0.5 * back.sum(axis=0)
        return p, (W, b, V - 0.5 * (out.T @ h + decay * V), c - 0.5 * out.sum(axis=0))

    x, mask, weights = np.nan_to_num(Y), ~np.isnan(Y), arrays(*net.encoder[0], *net.output)
    for _ in range(3):
        p, weights = step(x, mask, *weights)
        if refeed:
            _, weights = step(p, mask.mean(), *weights)
    expected = step(x, mask, *weights)[0][VALID.X["student"], VALID.X["question"]]
    np.testing.assert_allclose(predictions(Autoencoder(**settings, random_state=0)), expected, atol=1e-5)


@pytest.mark.parametrize(("name", "method"), [("sgd", torch.optim.SGD), ("adam", torch.optim.Adam)])
def test_the_steps_are_those_of_pytorchs_optimisers(name, method):
    net = copying_net(optimizer=name, penalty=0.1, batch_size=60, epochs=20, learning_rate=0.05)
    W, b, V, c = (w.detach().clone().requires_grad_() for w in (*net.encoder[0], *net.output))
    optimiser = method([{"params": [W, V], "weight_decay": 0.1}, {"params": [b, c]}], 0.05)
    x, mask = torch.Tensor(np.nan_to_num(Y)), torch.Tensor(np.isfinite(Y))
    for _ in range(20):
        optimiser.zero_grad()
        (((x @ W.T + b).sigmoid() @ V.T + c).sigmoid() - x).square().mul(mask).sum(dim=1).mean().backward()
        optimiser.step()
    algorithm.train_autoencoder(net, Y, algorithm.learn_to_copy, algorithm.reconstruct)
    for ours, expected in zip(arrays(*net.encoder[0], *net.output), arrays(W, b, V, c), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_an_unanswered_cell_has_no_part_in_the_loss():
    logits = torch.zeros(2, 3, requires_grad=True)
    algorithm.masked_loss(logits, np.float32([[np.nan, np.nan, 1], [0, np.nan, np.nan]])).backward()
    assert logits.grad.tolist() == [[0, 0, -0.25], [0.25, 0, 0]]


def test_the_denoiser_scores_only_what_it_cannot_see(monkeypatch):
    y, shown, denoise = np.ones((1, 400), np.float32), [], algorithm.denoise
    net = denoising_net(y, hide=0.25)
    monkeypatch.setattr(algorithm, "denoise", lambda *given: shown.append(given[1]) or denoise(*given))
    monkeypatch.setattr(algorithm, "step_down", lambda net, loss: loss.backward())
    algorithm.learn_to_denoise(net, y, [0])
    scored = net.theta.grad.numpy() != 0
    assert 70 < scored.sum() < 130 and (scored == np.isnan(shown[0])).all() and (y == 1).all()


def test_the_denoiser_equals_its_formula():
    net = denoising_net(Y.T, size=3, k=4, epochs=20)
    readout, _, _ = algorithm.train_autoencoder(net, Y.T, algorithm.learn_to_denoise, algorithm.denoise)
    W, W_s, W_a, v, v_i, u, theta = arrays(net.W, net.W_s, net.W_a, net.v, net.v_i, net.u, net.theta)
    for j, place in enumerate(net.places):
        who = ~np.isnan(Y[:, j])
        s, n = 2 * Y[who, j] - 1, who.sum() + 5
        summary = [3 * s.sum() / n, theta[who].sum() / n, n**-0.5, 1, *0.3 * place]
        h = np.tanh(summary @ W + s @ W_s[who] + W_a[who].sum(axis=0))
        p = algorithm.predict_cells(readout, np.full(60, j), np.arange(60))
        np.testing.assert_allclose(p, 0.1 + 0.9 * expit(theta + (v + v_i) @ h + u @ place), atol=1e-5)


def test_layers_start_and_dropout():
    net = copying_net(k=4, depth=2, metadata=np.zeros((60, 9)), irt=np.zeros(60))
    shapes = [tuple(W.shape) for W, _ in (*net.encoder, *net.decoder, net.output)]
    assert shapes == [(8, 20), (4, 8), (8, 4 + 5 + 1), (20, 8)]
    V, c = arrays(*net.output)
    shares = (np.nansum(Y, axis=0) + 2) / (np.isfinite(Y).sum(axis=0) + 4)
    np.testing.assert_allclose(expit(V.sum(axis=1) / 2 + c), shares, atol=1e-5)
    dropped = algorithm.drop_units(torch.ones(20_000), 0.25, net.luck)
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


CHANGES = {"by": "item", "depth": 2, "dropout": 0.5, "refeed": True, "metadata": FACTS, "irt": True}


@pytest.mark.parametrize("name", CHANGES)
def test_each_change_acts_alone_and_with_the_rest(name):
    others = {key: value for key, value in CHANGES.items() if key != name}
    for start in ({}, others):
        without, with_it = (predictions(copier(penalty=0, **start | extra)) for extra in ({}, {name: CHANGES[name]}))
        assert np.abs(without - with_it).max() > 1e-3


def test_by_question_is_by_student_on_swapped_columns():
    swapped = copier().fit(TRAIN.X.to_numpy()[:, ::-1], TRAIN.y).predict_proba(VALID.X.to_numpy()[:, ::-1])
    np.testing.assert_array_equal(predictions(copier(by="item")), swapped[:, 1])


def test_metadata_is_joined_by_id():
    shuffled = pd.concat([FACTS, pd.DataFrame({"age": [1e6], "school": ["z"]}, [999])]).sample(frac=1, random_state=0)
    np.testing.assert_array_equal(predictions(copier(metadata=shuffled)), predictions(copier(metadata=FACTS)))
    table = pd.DataFrame({"age": [14, 12, np.nan]}, ["b", "a", "c"])
    assert metadata_features(table, pd.Index(list("abcd"))).ravel().tolist() == [-1, 1, 0, 0]
    labels = {"b": ["x", "y"], "a": "y"}
    assert metadata_features(labels, pd.Index(list("abc"))).tolist() == [[0, 1], [1, 1], [0, 0]]


def test_irt_values_line_up_with_their_rows():
    answers, table = Autoencoder()._learn_ids(*TRAIN), TRAIN.table()
    for by, role, sign in (("user", "student", 1), ("item", "question", -1)):
        shares = table.groupby(role)["correct"].mean()
        assert sign * np.corrcoef(irt_values(answers, by).ravel().tolist(), shares)[0, 1] > 0.9


def test_validation_marks_only_choose_the_epoch():
    model = copier(irt=True, metadata=FACTS, dropout=0.2)
    watched = clone(model).fit(*TRAIN, validation=(VALID.X, 1 - VALID.y))
    np.testing.assert_array_equal(watched.predict_proba(VALID.X)[:, 1], predictions(model))

    stopped = copier(epochs=200, patience=3).fit(*TRAIN, validation=VALID)
    assert stopped.epoch_ == stopped.history_["validation"].idxmin() == len(stopped.history_) - 3
    np.testing.assert_array_equal(stopped.predict_proba(VALID.X)[:, 1], predictions(copier(epochs=stopped.epoch_)))

    cut_short = copier(epochs=stopped.epoch_ + 1, patience=3).fit(*TRAIN, validation=VALID)
    assert cut_short.epoch_ == stopped.epoch_


@both
def test_predictions_are_repeatable(model):
    state, expected = torch.get_rng_state(), predictions(model)
    assert torch.equal(state, torch.get_rng_state())
    for again in (model, pickle.loads(pickle.dumps(model)), clone(model).fit(TRAIN.X[::-1], TRAIN.y[::-1])):
        np.testing.assert_array_equal(again.predict_proba(VALID.X)[:, 1], expected)


@both
def test_text_ids_stay_distinct_and_the_unseen_get_the_prior(model):
    students = ["007", "7", "NA", "é", str(10**12)]
    X = [(student, f"q{j}") for student in students for j in range(6)]
    model = clone(model).set_params(epochs=150).fit(X, [student != "7" for student, _ in X])
    strong, weak, *unseen = model.predict_proba([("007", "q0"), ("7", "q0"), ("new", "q0"), ("new", "new")])[:, 1]
    assert all(weak < p <= strong and p > 0.5 for p in unseen)


@pytest.mark.parametrize("shape", [(40, 12), (200, 30)])
def test_defaults_suit_an_ordinary_class(shape):
    train, valid, _ = split_answers(simulate_class(*shape).answers, (0.25, 0))
    models = MeanBaseline("question"), IRT("1pl"), Autoencoder(random_state=0), DenoisingAutoencoder(random_state=0)
    mean, irt, copied, denoised = (log_loss(valid.y, m.fit(*train).predict_proba(valid.X)) for m in models)
    assert copied < mean and denoised < irt + 0.015


def test_planted_quizzes_are_found_and_used():
    cohort = simulate_class(200, 150, answered=0.3, quiz_size=15, quiz_effect=1.2)
    train, valid, _ = split_answers(cohort.answers, (0.2, 0))
    place = quiz_places(Autoencoder()._learn_ids(*train), 50)
    alike, together = place @ place.T, cohort.quiz[:, None] == cohort.quiz
    assert alike[together].min() > alike[~together].max()
    blind, aware = (denoiser(epochs=150, quizzes=q).fit(*train).predict_proba(valid.X) for q in (0, 50))
    assert log_loss(valid.y, aware) < log_loss(valid.y, blind) - 0.02


@pytest.mark.parametrize("model", [copier(epochs=1, batch_size=128), denoiser(epochs=1, quizzes=8, k=2)])
def test_no_dense_matrix_of_students_by_questions(model, monkeypatch):
    n, made, full = 4000, [], np.full
    X = np.column_stack([np.arange(3 * n) % n, np.random.default_rng(0).permutation(3 * n) % n])
    predictions(model)  # imports are not the fit's memory
    monkeypatch.setattr(np, "full", lambda *a, **k: made.append((z := full(*a, **k)).size) or z)
    tracemalloc.start()
    model.fit(X, np.arange(3 * n) % 2).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * n * n and max(made) <= 256 * n


def test_grid_search():
    search = GridSearchCV(denoiser(epochs=30), {"learning_rate": [1e-8, 0.02]}, cv=2, scoring="neg_log_loss")
    assert search.fit(*TRAIN).best_params_ == {"learning_rate": 0.02}


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        *[(copier, *bad) for bad in {"k": 0, "by": "row", "depth": 1.5, "dropout": 1, "refeed": "no"}.items()],
        *[(copier, *bad) for bad in {"penalty": -1, "optimizer": "", "epochs": 0, "patience": 3}.items()],
        *[(copier, "metadata", bad) for bad in ([1], FACTS.set_axis(FACTS.index + 99), FACTS.iloc[[0, 0]])],
        *[(denoiser, *bad) for bad in {"hide": 0, "quizzes": -1, "epochs": "many", "batch_size": 0}.items()],
        (denoiser, "hide", 1),
        *[(make, "learning_rate", rate) for make in (copier, denoiser) for rate in (1e30, 1e39)],
    ],
)
def test_a_bad_setting_is_named(make, name, value):
    with pytest.raises(ValueError, match=name):
        make(**{name: value}).fit(*TRAIN)


@both
def test_a_network_too_large_is_refused(model):
    with pytest.raises(MemoryError, match="GB"):
        clone(model).set_params(k=10**10).fit(*TRAIN)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {"depth": 2, "optimizer": "sgd", "learning_rate": 0.1, "batch_size": 1, "epochs": 8},
        {"depth": 3, "dropout": 0.5, "epochs": 30},
        {"depth": 4, "k": 5, "epochs": 30},
    ],
    ids=["one row a step", "dropout", "four levels"],
)
def test_a_deep_network_leaves_its_plateau_with_few_answers_a_row(settings, seed):
    """On the plateau it ignores the student, and scores as each question's mean does."""
    train, valid, _ = split_answers(simulate_class(300, 80, answered=0.15, seed=seed).answers, (0.3, 0))
    models = copier(**{"batch_size": 128, "learning_rate": 0.01, "random_state": seed} | settings), MeanBaseline()
    deep, plateau = (np.mean((m.fit(*train).predict_proba(valid.X)[:, 1] - valid.y) ** 2) for m in models)
    assert deep < plateau - 0.005


@pytest.mark.parametrize("seed", range(3))
def test_re_feeding_does_not_swamp_a_deep_network(seed):
    """Rows of 600 cells with 20 answers: fed back unscaled, a full one saturates the first layer."""
    train, valid, _ = split_answers(simulate_class(400, 600, answered=0.05, seed=seed).answers, (0.3, 0))
    deep = {"k": 25, "depth": 2, "batch_size": 64, "learning_rate": 0.005, "epochs": 4, "random_state": seed}
    plain, refed = (copier(**deep, refeed=on).fit(*train).predict_proba(valid.X) for on in (False, True))
    assert log_loss(valid.y, refed) < log_loss(valid.y, plain) + 0.015


@pytest.mark.parametrize("by", ["user", "item"])
@pytest.mark.parametrize("depth", [1, 2])
def test_an_irt_value_counts_from_the_first_step(by, depth):
    model = copier(by=by, depth=depth, irt=True, epochs=1, learning_rate=1e-9).fit(*TRAIN)
    table, role = TRAIN.table().assign(p=model.predict_proba(TRAIN.X)[:, 1]), "student" if by == "user" else "question"
    assert table.groupby(role)[["correct", "p"]].mean().corr().iloc[0, 1] > 0.9


def test_the_benchmarks_peer_trains_as_well_as_we_do():
    model = copier(depth=2, dropout=0.5, learning_rate=0.005, epochs=30)
    with torch.random.fork_rng():
        peer = plain_loop(model, TRAIN)(VALID.X)
    assert log_loss(VALID.y, peer) == pytest.approx(log_loss(VALID.y, predictions(model)), abs=0.01)


@pytest.mark.parametrize(("depth", "joined", "steps"), [(1, 0, 1), (1, 1, 1), (2, 0, 1), (2, 1, 2)])
def test_the_one_row_recipe_is_the_literal_loop(depth, joined, steps):
    """Uncompiled, which takes less time than compiling."""
    rng, marks = np.random.default_rng(0), Y.astype("f4")
    facts, irt = (rng.normal(size=(60, n * joined)).astype("f4") for n in (3, 1))
    layers = one_row.new_layers(20, 3, depth, 3 * joined, joined, rng)
    order, kept = rng.permutation(60), 2 * rng.integers(0, 2, (60, steps, 2 * depth - 1, 6)).astype("f4")
    *stack, describe = copies = [torch.tensor(layer, requires_grad=True) for layer in layers]

    def forward(h, rows, factors):
        for n, layer in enumerate(stack):
            h = torch.sigmoid(h @ layer[:-1] + layer[-1])
            h = h * torch.tensor(factors[n, : h.shape[-1]]) if n < len(factors) else h
            if n == depth - 1:
                h = torch.cat(
                    [h, torch.tensor(facts[rows]) @ describe[:-1] + describe[-1], torch.tensor(irt[rows])], -1
                )
        return h

    optimiser = torch.optim.SGD(copies, 0.1)
    for row in order:
        y = torch.tensor(marks[row])
        for factors in kept[row]:
            optimiser.zero_grad()
            p, penalty = forward(y.nan_to_num(), row, factors), sum(layer[:-1].square().sum() for layer in copies)
            ((p - y)[y.isfinite()].square().sum() + 0.001 / 2 * penalty).backward()
            optimiser.step()
            y = p.detach()
    one_row.epoch.py_func(layers, marks, facts, irt, order, kept)
    expected = forward(torch.tensor(marks).nan_to_num(), np.arange(60), [])
    np.testing.assert_allclose(one_row.predict(layers, marks, facts, irt), expected.detach(), atol=1e-5)


def test_the_stored_ablation_finds_no_row_worse_and_gives_the_shipped_causes():
    folds, figures = pd.read_csv(ablation.RESULTS / "ablation_folds.csv"), pd.read_csv(DATA / "reported.csv", dtype=str)
    assert len(folds) == 24 and np.where(folds["metric"] == "accuracy", folds["high"] > 0, folds["low"] < 0).all()
    pd.testing.assert_frame_equal(ablation.with_causes(figures), figures)

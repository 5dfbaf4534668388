import pickle
import subprocess
import sys
from itertools import islice, repeat

import numpy as np
import pytest
import torch
from scipy import ndimage, signal, special
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from helpers.data.images import load_images
from helpers.models.cnn import CNN, fourier
from helpers.models.cnn.algorithm import (
    ConvNet,
    adam,
    backward,
    classify,
    convolve,
    cross_entropy,
    forward,
    one_cycle,
    plan_layers,
    pool,
    random_network,
    sgd,
    shuffled,
    train_network,
)
from helpers.models.cnn.augment import random_moves, warp
from helpers.models.cnn.estimator import sharpness
from helpers.models.cnn.fourier import in_waves
from helpers.models.cnn.halves import in_halves
from helpers.models.torch_networks import DenseNetwork, TorchCNN, autograd

DIGITS = load_digits()
X, y = DIGITS.images[:129], DIGITS.target[:129]  # two batches of 64, and a last batch of one


def small(**settings):
    return CNN(**{"epochs": 2, "filters": (4, 6), "random_state": 0} | settings)


def random_problem(seed):
    """A float64 network and batch, with sides, channels, padding and depth drawn at random."""
    rng = np.random.default_rng(seed)
    image, margin = (*rng.integers(17, 24, 2), rng.integers(1, 4)), int(rng.integers(3))
    filters, size = tuple(rng.integers(1, 5, rng.integers(1, 3))), rng.integers(1, 6)

    def layer(*shape):
        return rng.normal(0, 0.3, shape), rng.normal(0, 0.3, shape[0])

    network = ConvNet([layer(n, size, size, c) for n, c in zip(filters, (image[2], *filters), strict=False)], margin)
    for units in [7, 3][seed % 2 :]:
        network.layers.append(layer(units, forward(network, np.zeros((1, *image)))[0].size))
    count = rng.integers(1, 5)
    return network, rng.normal(size=(count, *image)), rng.dirichlet(np.ones(3), count)


def torch_twin(network):
    """The same network from PyTorch's modules, sharing no code with ours."""
    modules = []
    for W, b in network.layers:
        if W.ndim == 4:
            module = torch.nn.Conv2d(W.shape[3], len(W), W.shape[1], padding=network.margin)
            modules += [module, torch.nn.ReLU(), torch.nn.MaxPool2d(2)]
        else:
            module = torch.nn.Linear(W.shape[1], len(W))
            module.register_forward_pre_hook(lambda _, x: (x[0].movedim(3, 1) if x[0].ndim == 4 else x[0]).flatten(1))
            modules += [module, torch.nn.ReLU()]
        module.weight = torch.nn.Parameter(torch.tensor(in_torch_order(W).copy()))
        module.bias = torch.nn.Parameter(torch.tensor(b))
    return torch.nn.Sequential(*modules[:-1])


def in_torch_order(W):
    return W.transpose(0, 3, 2, 1) if W.ndim == 4 else W


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("gradients_of", [backward, autograd])
def test_outputs_and_gradients_match_pytorch(seed, gradients_of):
    network, images, targets = random_problem(seed)
    twin = torch_twin(network)
    logits = twin(torch.tensor(images).movedim(3, 1))
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor(targets), reduction="sum")
    expected.backward()
    loss, gradients = gradients_of(network, images, targets)
    np.testing.assert_allclose(forward(network, images)[0].T, logits.detach(), atol=1e-10)
    np.testing.assert_allclose(classify(network, images).T, logits.detach().log_softmax(1), atol=1e-10)
    assert loss == pytest.approx(expected.item())
    for ours, theirs in zip(gradients, twin.parameters(), strict=True):
        np.testing.assert_allclose(in_torch_order(ours), theirs.grad, atol=1e-9)


@pytest.mark.parametrize(("step", "kind"), [(adam, torch.optim.Adam), (sgd, torch.optim.SGD)])
def test_the_loop_moves_the_weights_as_pytorchs_optimisers_do(step, kind):
    network, images, targets = random_problem(0)
    twin, rates = torch_twin(network), 0.02 * one_cycle(20)
    optimiser = kind(twin.parameters())
    losses = train_network(network, repeat((images, targets)), rates, step, backward)
    for rate, ours in zip(rates, losses, strict=True):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(twin(torch.tensor(images).movedim(3, 1)), torch.tensor(targets))
        loss.backward()
        optimiser.step()
        assert ours == pytest.approx(loss.item())
    for ours, theirs in zip([w for layer in network.layers for w in layer], twin.parameters(), strict=True):
        np.testing.assert_allclose(in_torch_order(ours), theirs.detach(), atol=1e-8)


def test_a_convolution_matches_scipy():
    rng = np.random.default_rng(0)
    x, W = rng.normal(size=(7, 2, 9, 1)), rng.normal(size=(1, 3, 3, 2))
    expected = sum(signal.correlate2d(x[:, c, :, 0], W[0, ..., c], "valid") for c in range(2))
    np.testing.assert_allclose(convolve(x, W, True)[0][:, 0, :, 0], expected)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_waves_give_pytorchs_convolution_and_gradients(seed, dtype, tolerance, monkeypatch):
    rng, ran_on = np.random.default_rng(seed), []
    size, (width, height), first = rng.integers(4, 8), rng.integers(13, 22, 2), seed % 4 == 0
    x, W = rng.normal(size=(width, 12, height, 2)).astype(dtype), rng.normal(size=(20, size, size, 12)).astype(dtype)
    monkeypatch.setattr(fourier, "convolve", lambda x, W, first: ran_on.append(W.ndim) or convolve(x, W, first))
    z, back = in_waves(x, W, first)
    dx, dW = back(delta := rng.normal(size=z.shape).astype(dtype))
    their_x, their_W = torch.tensor(x, requires_grad=True), torch.tensor(W, requires_grad=True)
    their_z = torch.nn.functional.conv2d(their_x.permute(3, 1, 2, 0), their_W.permute(0, 3, 2, 1)).permute(3, 1, 2, 0)
    their_z.backward(torch.tensor(delta))
    assert ran_on == [5] and (dx is None) == first
    for ours, theirs in [(z, their_z.detach()), (dW, their_W.grad), (dx, their_x.grad)][: 3 - first]:
        assert ours.dtype == dtype
        np.testing.assert_allclose(ours, theirs, atol=tolerance * abs(ours).max())


@pytest.mark.parametrize(
    ("count", "side", "parts"), [(64, 8, [64]), (64, 28, [32, 32]), (131, 28, [32, 33, 33, 33]), (1, 80, [1])]
)
def test_a_batchs_parts_add_up_to_the_whole(count, side, parts):
    rng, seen = np.random.RandomState(0), []
    network = random_network(rng, *plan_layers((side, side, 1), (16,), 3, [3]))
    batch = rng.normal(size=(count, side, side, 1)), rng.dirichlet(np.ones(3), count)
    with in_halves(lambda *part: seen.append(len(part[1])) or backward(*part)) as summed:
        (loss, gradients), (whole_loss, whole) = summed(network, *batch), backward(network, *batch)
    assert sorted(seen) == parts and loss == pytest.approx(whole_loss)
    for ours, expected in zip(gradients, whole, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-9)


def test_only_small_images_are_padded():
    assert plan_layers((28, 28, 1), (16, 32), 5, [9, 2]) == ([(16, 5, 5, 1), (32, 5, 5, 16), (9, 512), (2, 9)], 0)
    assert plan_layers((8, 13, 3), (4,), 5, [2]) == ([(4, 5, 5, 3), (2, 4 * 6 * 4)], 2)


def test_each_epoch_uses_every_image_once_in_a_new_order():
    batches = shuffled(np.arange(9), -np.arange(9), 4, np.random.RandomState(0))
    first, second = (np.hstack(list(islice(batches, 3))) for _ in range(2))
    assert sorted(first[0]) == sorted(second[0]) == list(range(9)) and (first != second).any()
    np.testing.assert_array_equal(first[0], -first[1])


def test_calibration_finds_a_planted_factor():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4, 20_000))
    codes = rng.multinomial(1, special.softmax(1.5 * logits.T, axis=1)).argmax(axis=1)
    assert sharpness(logits, codes) == pytest.approx(1.5, abs=0.05)


def test_each_network_has_its_own_arguments():
    assert TorchCNN().get_params() == CNN().get_params()
    assert clone(TorchCNN(3, augment=True)).get_params() == CNN(3, augment=True).get_params()
    assert CNN().get_params().keys() - DenseNetwork().get_params().keys() == {"filters", "kernel_size", "augment"}
    assert DenseNetwork().hidden == 100


def test_gradients_match_finite_differences():
    network, images, targets = random_problem(100)
    gradients = backward(network, images, targets)[1]
    for weights, gradient in zip([a for layer in network.layers for a in layer], gradients, strict=True):
        nudge = 1e-7 * np.random.default_rng(0).normal(size=weights.shape)
        weights += nudge
        above = backward(network, images, targets)[0]
        weights -= 2 * nudge
        below = backward(network, images, targets)[0]
        weights += nudge
        assert (above - below) / 2 == pytest.approx((gradient * nudge).sum(), rel=1e-4)


def test_a_tie_in_pooling_goes_to_the_element_that_pytorch_picks():
    maps = np.random.default_rng(0).integers(0, 2, (5, 3, 7, 9)).astype(float)  # images, channels, rows, columns
    theirs = torch.tensor(maps, requires_grad=True)
    torch.nn.functional.max_pool2d(theirs, 2).sum().backward()
    narrow, back_across = pool(maps.transpose(3, 1, 2, 0), 0)
    pooled, back_down = pool(narrow, 2)
    (dx,) = back_across(*back_down(np.ones_like(pooled)))
    assert dx.sum() == pooled.size
    np.testing.assert_array_equal(dx.transpose(3, 1, 2, 0), theirs.grad)


@pytest.mark.parametrize("settings", [{}, {"optimizer": "sgd", "learning_rate": 0.05}, {"augment": True}])
def test_training_follows_pytorch_step_by_step(settings):
    ours = small(hidden=8, **settings).fit(X, y)
    theirs = TorchCNN(**ours.get_params()).fit(X, y)
    np.testing.assert_allclose(ours.history_["loss"], theirs.history_["loss"], rtol=1e-3)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-3)


@pytest.mark.parametrize("model", [CNN(random_state=0), DenseNetwork(random_state=0)], ids=["CNN", "dense"])
def test_defaults_suit_a_small_data_set(model):
    model.fit(DIGITS.images[::2], DIGITS.target[::2])
    assert model.score(DIGITS.images[1::2], DIGITS.target[1::2]) > 0.95


def test_learns_mnist():
    mnist = load_images()
    model = CNN(1, random_state=0).fit(*mnist.train.sample(8000), validation=mnist.test.sample(1000))
    assert model.history_["validation accuracy"].iloc[-1] > 0.95


def test_odd_colour_images_with_text_labels():
    images = np.random.default_rng(0).normal(size=(90, 9, 13, 3))
    labels = np.array(["red", "green", "blue"])[np.arange(90) % 3]
    images[np.arange(90), :, :, np.arange(90) % 3] += 2
    model = small(epochs=40, learning_rate=0.02).fit(images[:60], labels[:60])
    assert model.predict(images[60:]).tolist() == labels[60:].tolist()


def test_the_number_of_threads_changes_nothing():
    images, labels = np.kron(X, np.ones((4, 4))), y
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, user_api="blas"):
            results.append(CNN(1, augment=True, random_state=0).fit(images, labels).predict_proba(images))
    np.testing.assert_array_equal(*results)


def test_type_order_and_range_of_pixels_change_nothing():
    expected, frozen = small().fit(X, y).predict_proba(X), X.copy()
    frozen.flags.writeable = False
    for images in (
        frozen,
        X.astype(np.uint8),
        X.astype(np.float32),
        np.asfortranarray(X),
        X[..., None],
        X.tolist(),
    ):
        np.testing.assert_array_equal(small().fit(images, y).predict_proba(images), expected)
    for images in (X / 16, X * 1e6 - 1e9):
        np.testing.assert_allclose(small().fit(images, y).predict_proba(images), expected, atol=1e-4)


def test_validation_images_change_nothing():
    watched = small().fit(X, y, validation=(X, y[::-1]))
    np.testing.assert_array_equal(watched.predict_proba(X), small().fit(X, y).predict_proba(X))


def test_huge_logits_stay_finite():
    loss, delta = cross_entropy(np.array([[1e4], [-1e4]]), np.array([[0.0], [1.0]]))
    assert loss == 2e4 and delta.ravel().tolist() == [1, -1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("rate", [1e3, 1e30])
def test_a_diverging_rate_is_reported(optimizer, rate):
    with pytest.raises(ValueError, match="diverged.*learning_rate"):
        small(optimizer=optimizer, learning_rate=rate).fit(X, y)


@pytest.mark.parametrize(
    ("images", "labels", "cause"),
    [
        (X * np.nan, y, "NaN"),
        (X + np.inf, y, "infinity"),
        (X[:0], y[:0], "0 sample"),
        (X, y[1:], "inconsistent numbers"),
        (X, y * 0, "one class"),
        (X, y / 7, "continuous"),
        (X.reshape(len(X), -1), y, "height, width"),
        (X[:, :3], y, "too small"),
    ],
)
def test_bad_data_is_named(images, labels, cause):
    with pytest.raises(ValueError, match=cause):
        small().fit(images, labels)


@pytest.mark.parametrize(
    "setting",
    {
        "epochs": 0,
        "filters": (),
        "kernel_size": 0,
        "hidden": -1,
        "learning_rate": np.nan,
        "batch_size": 0.5,
        "optimizer": "newton",
        "smoothing": 1,
        "augment": "false",
    }.items(),
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=setting[0]):
        small(**dict([setting])).fit(X, y)


def test_other_shapes_and_oversized_networks_are_refused():
    with pytest.raises(ValueError, match="learned from"):
        small().fit(X, y).predict(X[:, 1:])
    with pytest.raises(MemoryError, match="GB"):
        small(hidden=10**11).fit(X, y)


def test_warp_matches_scipy():
    images = np.random.default_rng(0).normal(size=(4, 9, 14, 2)).astype(np.float32)
    moves, sides = random_moves(4, np.random.RandomState(0)), np.array([9, 14])
    for image, move, ours in zip(images, moves, warp(images, moves), strict=True):
        offset = (np.eye(2) - move[:, :2]) @ (sides - 1) / 2 + move[:, 2] * sides
        expected = ndimage.affine_transform(image[..., 1], move[:, :2], offset, order=1, mode="nearest")
        np.testing.assert_allclose(ours[..., 1], expected, atol=1e-4)


def test_pipeline_search_and_pickle():
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), small(epochs=15))
    search = GridSearchCV(pipeline, {"cnn__learning_rate": [1e-7, 0.02]}, cv=2).fit(X, y)
    assert search.best_params_ == {"cnn__learning_rate": 0.02}
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X))


def test_imports_neither_torch_nor_numba():
    code = "import sys, helpers.models.cnn; sys.exit('torch' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


class RowsAsImages(CNN):
    """scikit-learn's checks pass only tables, so draw each row as an image of stripes."""

    def fit(self, X, y):
        super().fit(self.draw(X), y)
        self.n_features_in_ = self.image_shape_[1] // 2
        return self

    def predict_log_proba(self, X):
        return super().predict_log_proba(self.draw(X))

    def draw(self, X):
        return check_array(X)[:, None].repeat(2, axis=1).repeat(2, axis=2)

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


@parametrize_with_checks(
    [RowsAsImages(20, filters=(8,), kernel_size=3, learning_rate=0.05)],
    expected_failed_checks=lambda _: {
        "check_n_features_in_after_fitting": "the message names the image's shape, not a number of features"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_label_smoothing_leaves_the_probabilities_honest():
    images, labels = load_digits().images, load_digits().target
    model = CNN(random_state=0).fit(images[::2], labels[::2])
    confidence = model.predict_proba(images[1::2]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(images[1::2], labels[1::2]), abs=0.02)

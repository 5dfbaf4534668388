import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from helpers.data.images import load_images
from helpers.models.cnn import CNN
from helpers.models.cnn.augment import random_moves, warp
from helpers.models.cnn.layers import cross_entropy, max_pool
from helpers.models.cnn.network import ACROSS, DOWN, Network, weight_shapes
from helpers.models.torch_networks import DenseNetwork, TorchCNN, as_tensor, torch_twin

DIGITS = load_digits()
X, y = DIGITS.images[:129], DIGITS.target[:129]  # two batches of 64, and a last batch of one


def small(**settings):
    return CNN(**{"epochs": 2, "filters": (4, 6), "random_state": 0} | settings)


def random_problem(seed):
    """A float64 network and batch, with sides, channels, padding and depth drawn at random."""
    rng = np.random.default_rng(seed)
    image = (*rng.integers(17, 24, 2), rng.integers(1, 4))
    filters, size, margin = tuple(rng.integers(1, 5, rng.integers(1, 3))), rng.integers(1, 6), rng.integers(3)
    shapes = weight_shapes(image, filters, size, margin, [7, 3][seed % 2 :])
    network = Network([(rng.normal(0, 0.3, s), rng.normal(0, 0.3, s[0])) for s in shapes], int(margin))
    count = rng.integers(1, 5)
    return network, rng.normal(size=(count, *image)), rng.dirichlet(np.ones(3), count)


@pytest.mark.parametrize("seed", range(16))
def test_outputs_and_gradients_match_pytorch(seed):
    network, images, targets = random_problem(seed)
    twin = torch_twin(network)
    logits = twin(as_tensor(images))
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor(targets), reduction="sum")
    expected.backward()
    loss, gradients = network.backpropagate(images, targets)
    np.testing.assert_allclose(network.forward(images)[0].T, logits.detach(), atol=1e-10)
    assert loss == pytest.approx(expected.item())
    for ours, theirs in zip(gradients, twin.parameters(), strict=True):
        np.testing.assert_allclose(ours.transpose(0, 3, 2, 1) if ours.ndim == 4 else ours, theirs.grad, atol=1e-9)


def test_gradients_match_finite_differences():
    network, images, targets = random_problem(100)
    gradients = network.backpropagate(images, targets)[1]
    for weights, gradient in zip([a for layer in network.layers for a in layer], gradients, strict=True):
        nudge = 1e-7 * np.random.default_rng(0).normal(size=weights.shape)
        weights += nudge
        above = network.backpropagate(images, targets)[0]
        weights -= 2 * nudge
        below = network.backpropagate(images, targets)[0]
        weights += nudge
        assert (above - below) / 2 == pytest.approx((gradient * nudge).sum(), rel=1e-4)


def test_a_tie_in_pooling_goes_to_the_element_that_pytorch_picks():
    maps = np.random.default_rng(0).integers(0, 2, (5, 3, 7, 9)).astype(float)  # images, channels, rows, columns
    theirs = torch.tensor(maps, requires_grad=True)
    torch.nn.functional.max_pool2d(theirs, 2).sum().backward()
    narrow, back_across = max_pool(maps.transpose(3, 1, 2, 0), ACROSS)
    pooled, back_down = max_pool(narrow, DOWN)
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

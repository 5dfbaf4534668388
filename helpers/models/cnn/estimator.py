"""The `CNN` estimator, and the part of it that the PyTorch networks share."""

from dataclasses import KW_ONLY, dataclass
from math import ceil, isfinite, prod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, check_X_y

from helpers.models import progress, require
from helpers.models.cnn import algorithm, augment, fourier, halves
from helpers.models.threads import on_one_thread


def sharpness(z: Array, y: Array) -> float:
    """The factor on logits that undoes smoothing's hedging. At most 2, as a perfect score would ask for certainty."""
    return float(minimize_scalar(lambda s: -algorithm.log_softmax(s * z)[y, range(len(y))].sum(), bounds=(1, 2)).x)


class Diverged(ValueError):
    """The loss blew up."""


@dataclass(repr=False, eq=False)
class ImageClassifier(ClassifierMixin, BaseEstimator):
    epochs: int | str = "auto"
    _: KW_ONLY
    hidden: int = 128
    learning_rate: float = 0.005
    batch_size: int = 64
    optimizer: str = "adam"
    smoothing: float = 0.1
    random_state: Any = None

    _backward, _classify = staticmethod(algorithm.backward), staticmethod(algorithm.classify)
    _threads, augment = staticmethod(halves.in_halves), False

    def fit(self, X: Any, y: Any, validation: tuple | None = None) -> Self:
        """Learn from images in any pixel range. `validation` is only scored, at the end of each epoch."""
        require.count("epochs", 1 if self.epochs == "auto" else self.epochs)
        require.count("hidden", self.hidden, least=0)
        require.count("batch_size", self.batch_size)
        require.positive("learning_rate", self.learning_rate)
        require.share("smoothing", self.smoothing)
        require.choice("optimizer", self.optimizer, ("adam", "sgd"))
        X, y = check_X_y(X, y, allow_nd=True, ensure_2d=False, estimator=self)
        if X.ndim not in (3, 4) or 0 in X.shape:
            raise ValueError(f"X must be (images, height, width[, channels]), not {X.shape}. Reshape your data.")
        check_classification_targets(y)
        images, (self.classes_, codes) = X.reshape(*X.shape[:3], -1), np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class; a classifier needs two or more.")
        sample = images[:: ceil(images.size / 2**21)].astype(np.float64, order="C")
        self.image_shape_, self.mean_, self.scale_ = images.shape[1:], sample.mean(), sample.std() or 1.0
        rng, units = check_random_state(self.random_state), [n for n in (self.hidden, len(self.classes_)) if n]
        network = algorithm.random_network(rng, *self._plan(units))
        self.network_, self.sharpness_ = network._replace(shortcut=fourier.in_waves), 1.0
        self.history_ = pd.DataFrame(self._train(images, codes, rng, validation))
        if self.smoothing:
            some, their_codes = next(algorithm.shuffled(images, codes, 512, rng))
            self.sharpness_ = sharpness(self._log_p(some, np.float32), their_codes)
        return self

    def _plan(self, units: list[int]) -> tuple:
        return algorithm.plan_layers(self.image_shape_, (), 1, units)  # dense layers alone

    def _train(self, images: Array, codes: Array, rng: np.random.RandomState, validation: tuple | None) -> list[dict]:
        steps, classes, history = ceil(len(images) / self.batch_size), len(self.classes_), []
        total = steps * (max(5, ceil(500 / steps)) if self.epochs == "auto" else int(self.epochs))
        rates = self.learning_rate * (algorithm.one_cycle(total) if self.optimizer == "adam" else np.ones(total))
        targets = np.eye(classes, dtype=np.float32) * (1 - float(self.smoothing)) + float(self.smoothing) / classes
        batches = ((X, targets[y]) for X, y in algorithm.shuffled(images, codes, self.batch_size, rng))
        with self._threads(self._gradients) as run, np.errstate(over="ignore", invalid="ignore"):
            grad = (lambda net, X, t: run(net, X, t, augment.random_moves(len(X), rng))) if self.augment else run
            losses = algorithm.train_network(self.network_, batches, rates, getattr(algorithm, self.optimizer), grad)
            for t, loss in enumerate(progress.bar(losses, type(self).__name__, total), 1):
                history.append({"epoch": t / steps, "rate": rates[t - 1], "loss": loss})
                if not isfinite(loss) or loss > 1e4 * max(history[0]["loss"], 1):
                    raise Diverged(f"Training diverged at step {t}. Lower learning_rate from {self.learning_rate:g}.")
                if validation is not None and t % steps == 0:
                    history[-1]["validation accuracy"] = self.score(*validation)
        return history

    @np.errstate(over="ignore", invalid="ignore")  # on the second thread too
    def _gradients(self, network: algorithm.ConvNet, images: Array, targets: Array, *moves: Array) -> tuple:
        images = self._scaled(images)
        return self._backward(network, augment.warp(images, *moves) if moves else images, targets)

    def _scaled(self, images: Array) -> Array:
        return ((images - self.mean_) * (1 / self.scale_)).astype(np.float32, order="C")

    def _log_p(self, images: Array, precision: type) -> Array:
        blocks = np.array_split(images, ceil(len(images) / ceil(self.batch_size / 2)))  # no more than training held
        with on_one_thread(), np.errstate(over="ignore", invalid="ignore"):
            log_p = np.hstack([self._classify(self.network_, self._scaled(X).astype(precision)) for X in blocks])
        if not np.isfinite(log_p).all():
            raise Diverged("The logits overflowed: learning_rate was too high, or X is on another scale.")
        return log_p.astype(np.float64)

    def predict_log_proba(self, X: Any) -> Array:
        check_is_fitted(self, "network_")
        X = check_array(X, allow_nd=True, ensure_2d=False, input_name="X")
        if (images := X[..., None] if X.ndim == 3 else X).shape[1:] != self.image_shape_:
            raise ValueError(f"X has images of shape {X.shape[1:]}, but the network learned from {self.image_shape_}.")
        log_p = self._log_p(images, np.float64)  # so that an image's place in its block does not show
        return algorithm.log_softmax(self.sharpness_ * log_p).T

    def predict_proba(self, X: Any) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> Array:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


@dataclass(repr=False, eq=False, kw_only=True)
class CNN(ImageClassifier):
    """Convolution, pooling and ReLU for each of `filters`, `hidden` units, then softmax: see docs/estimators/cnn.md."""

    filters: tuple[int, ...] = (16, 32)
    kernel_size: int = 5
    augment: bool = False

    def _plan(self, units: list[int]) -> tuple:
        image, filters, size = self.image_shape_, self.filters, self.kernel_size
        if not (isinstance(filters, tuple | list) and filters):
            raise ValueError(f"filters must be a count for each layer, such as (16, 32), not {filters!r}.")
        for count in filters:
            require.count("Each of filters", count)
        require.count("kernel_size", size)
        require.choice("augment", self.augment, (True, False))
        shapes, margin = algorithm.plan_layers(image, filters, size, units)
        if 0 in shapes[len(filters)]:
            raise ValueError(f"Images of {image[0]} × {image[1]} are too small: each entry in filters halves them.")
        maps = self.batch_size * prod(image[:2]) * (size * image[2] + (size + 2) * max(filters))
        remedy = "Shrink the images, or lower batch_size, filters or hidden."
        require.memory(4 * (8 * sum(map(prod, shapes)) + maps), f"A network for images of shape {image}", remedy)
        return shapes, margin

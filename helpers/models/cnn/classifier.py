"""What every image classifier here shares: checking the input, scaling it, and the loop over batches."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from math import ceil, isfinite
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from helpers.models.cnn.layers import Array, log_softmax
from helpers.models.cnn.optimisers import one_cycle
from helpers.models.progress import progress
from helpers.models.validation import require_choice, require_count, require_number, require_share

EPOCHS, FEWEST_STEPS = 5, 500  # what `epochs="auto"` gives
CALIBRATING = 512  # training images
Step = Callable[[Array, Array, float], float]  # from (unscaled images, targets, rate) to the mean loss


class Diverged(ValueError):
    """The loss blew up."""


def check_images(X: ArrayLike) -> Array:
    """`X` as finite numbers of shape (images, height, width, channels), not copied."""
    images = check_array(X, allow_nd=True, ensure_2d=False, input_name="X")
    if images.ndim not in (3, 4) or 0 in images.shape:
        raise ValueError(
            f"X must have the shape (images, height, width) or (images, height, width, channels), "
            f"not {images.shape}. Reshape your data if each image is a flat row."
        )
    return images if images.ndim == 4 else images[..., None]


class ImageClassifier(ClassifierMixin, BaseEstimator):
    """A subclass supplies `_training`, which builds its network and yields a `Step`, and `_logits`."""

    epochs: int | str
    learning_rate: float
    batch_size: int
    optimizer: str
    smoothing: float
    random_state: Any

    def _training(self, rng: np.random.RandomState) -> AbstractContextManager[Step]:
        raise NotImplementedError

    def _logits(self, images: Array) -> Array:
        """Logits of shape (classes, images) for scaled images."""
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike, validation: tuple[ArrayLike, ArrayLike] | None = None) -> Self:
        """Learn from images in any pixel range. `validation` is only scored, at the end of each epoch."""
        self._check_settings()
        images, labels = check_images(X), column_or_1d(y, warn=True)
        check_consistent_length(images, check_array(labels, ensure_2d=False, dtype=None, input_name="y"))
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class; a classifier needs two or more.")
        sample = images[:: ceil(images.size / 2**21)].astype(np.float64, order="C")
        self.image_shape_, self.mean_, self.scale_ = images.shape[1:], sample.mean(), sample.std() or 1.0
        classes, self.sharpness_ = len(self.classes_), 1.0
        targets = np.eye(classes, dtype=np.float32) * (1 - float(self.smoothing)) + self.smoothing / classes

        rng, steps = check_random_state(self.random_state), ceil(len(images) / self.batch_size)
        epochs = max(EPOCHS, ceil(FEWEST_STEPS / steps)) if self.epochs == "auto" else int(self.epochs)
        shares = one_cycle(epochs * steps) if self.optimizer == "adam" else np.ones(epochs * steps)
        rates, history = (self.learning_rate * shares).tolist(), []
        with self._training(rng) as step:
            for t, rate in enumerate(progress(rates, type(self).__name__)):
                if t % steps == 0:
                    order = rng.permutation(len(images))
                batch = order[t % steps * self.batch_size :][: self.batch_size]
                loss = step(images[batch], targets[codes[batch]], rate)
                history.append({"epoch": (t + 1) / steps, "rate": rate, "loss": loss})
                if not isfinite(loss) or loss > 1e4 * max(history[0]["loss"], 1):
                    raise Diverged(
                        f"Training diverged at step {t + 1}: the loss is {loss:.3g}. "
                        f"Lower learning_rate from {self.learning_rate:g}."
                    )
                if validation is not None and (t + 1) % steps == 0:
                    history[-1]["validation accuracy"] = self.score(*validation)
        self.history_ = pd.DataFrame(history)
        if self.smoothing:
            self.sharpness_ = self._sharpness(images[order[:CALIBRATING]], codes[order[:CALIBRATING]])
        return self

    def _sharpness(self, images: Array, codes: Array) -> float:
        """Smoothed labels teach a network to hedge. This factor on its logits makes the true labels likeliest.

        It is at most 2: a network can be right on every training image, which would ask for certainty.
        """
        logits, each = self._all_logits(images), np.arange(len(codes))
        return float(minimize_scalar(lambda s: -log_softmax(s * logits)[codes, each].sum(), bounds=(1, 2)).x)

    def predict_log_proba(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "network_")
        images = check_images(X)
        if images.shape[1:] != self.image_shape_:
            raise ValueError(
                f"X has images of shape {images.shape[1:]}, but the network learned from {self.image_shape_}."
            )
        return log_softmax(self.sharpness_ * self._all_logits(images)).T

    def _all_logits(self, images: Array) -> Array:
        size = ceil(self.batch_size / 2)  # no more memory than a training step took
        with np.errstate(over="ignore", invalid="ignore"):
            blocks = [self._logits(self._scaled(images[i : i + size])) for i in range(0, len(images), size)]
        logits = np.concatenate(blocks, axis=1, dtype=np.float64)
        if not np.isfinite(logits).all():
            raise Diverged("The logits overflowed: learning_rate was too high, or X is on another scale.")
        return logits

    def predict_proba(self, X: ArrayLike) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _scaled(self, images: Array) -> Array:
        pixels = images.astype(np.float64, order="C")
        pixels -= self.mean_
        pixels *= 1 / self.scale_
        return pixels.astype(np.float32)

    def _check_settings(self) -> None:
        if self.epochs != "auto":
            require_count("epochs", self.epochs)
        require_count("batch_size", self.batch_size)
        require_number("learning_rate", self.learning_rate)
        require_share("smoothing", self.smoothing)
        require_choice("optimizer", self.optimizer, ("adam", "sgd"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

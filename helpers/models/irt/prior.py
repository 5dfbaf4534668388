"""Learn the prior between the rounds of EM: what the questions are like, and each form's mean ability."""

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.irt.algorithm import Prior
from helpers.models.irt.anderson import anderson
from helpers.models.irt.forms import Forms

_WORTH = np.array([[2, 1, 10], [6, 3, 30]])  # a typical quiz's mean and spread of (a, d, g) count as so many questions
_TAILS = 5  # degrees of freedom of the slope's Student t: heavy enough for a mis-keyed question to go negative


class Learner:
    """`mean` and `sd` describe the questions. `prior` is what they and the forms amount to for `em`."""

    def __init__(self, typical: Prior, forms: Forms) -> None:
        self.prior, self.typical, self.mean, self.sd, self.forms = typical, typical, typical.mean, typical.sd, forms
        self.past: list[tuple[Vector, Vector]] = []
        self.heavy_tailed = typical.model != "1pl" and not typical.flat

    def adapt(self, before: Matrix, items: Matrix, doubt: Matrix, ability: Vector) -> tuple[Matrix, Prior]:
        """Given a round's start and results, the questions and the prior for the next."""
        forms, (mean, sd) = self.forms, (self.mean, self.sd) if self.typical.flat else self._refitted(items, doubt)
        start = np.concatenate([forms.levels, self.mean, np.log(self.sd), before.ravel()])
        result = np.concatenate([forms.means(ability), mean, np.log(sd), items.ravel()])
        state = anderson(self.past, result, result - start)
        forms.levels, rows = state[: len(forms.sizes)], state[len(forms.sizes) :].reshape(-1, len(mean))
        self.mean, self.sd, self.doubt, items = rows[0], np.exp(rows[1]), doubt, rows[2:]
        mean, sd, weights = np.full_like(items, self.mean), np.full_like(items, self.sd), self.typical.weights
        if self.heavy_tailed:  # Student's t pulls an outlying slope as a wider normal would
            sd[:, 0] *= np.sqrt((_TAILS + ((items[:, 0] - mean[:, 0]) / sd[:, 0]) ** 2) / (_TAILS + 1))
        if len(forms.sizes) > 1:  # a form may be easy or hard as a whole, and is not pulled for it
            kind, weights = forms.kinds, forms.weights(self.typical.nodes)[forms.of]
            above = np.bincount(kind, items[:, 1] - mean[:, 1]) / (np.bincount(kind) + 0.5)
            mean[:, 1] += 0 if self.typical.flat else above[kind]
        self.prior = self.typical._replace(weights=weights, mean=mean, sd=sd)
        return items, self.prior

    def _refitted(self, items: Matrix, doubt: Matrix) -> tuple[Vector, Vector]:
        """MacKay's update: the spread of the estimates, over the number that the answers have really pinned down."""
        unit = np.array([self.forms.within(), 1, 1])[: len(self.mean)]  # a slope is typical within a group
        mean, sd, (on_mean, on_sd) = self.typical.mean / unit, self.typical.sd / unit, _WORTH[:, : len(unit)]
        weight, off = np.ones_like(items) * (self.sd / self.prior.sd) ** 2, items - self.prior.mean
        if self.prior.model == "1pl":  # a single slope says nothing of how slopes vary
            weight[:, 0] = 0
        pinned = ((weight > 0) - doubt.diagonal(0, 1, 2) / self.prior.sd**2).sum(axis=0)
        shift = ((weight * off).sum(axis=0) + on_mean * (mean - self.mean)) / (weight.sum(axis=0) + on_mean)
        spread = ((weight * off**2).sum(axis=0) + on_sd * sd**2) / (pinned + on_sd)
        # Answers that split perfectly, or never at all, would carry the prior off without end.
        return (self.mean + shift).clip(mean - 5 * sd, mean + 5 * sd), np.minimum(np.sqrt(spread), 2.5 * sd)

    def curvature(self, items: Matrix) -> Matrix:
        """Of the log prior, for the errors. A steep slope may be far steeper than it looks, so is taken further out."""
        precision, z = np.full_like(items, self.sd**-2.0), (items[:, 0] - self.mean[0]) / self.sd[0]
        square = z**2 + 2 * (z > 0)
        tail = (_TAILS + 1) / (_TAILS + square) * np.maximum((_TAILS - square) / (_TAILS + square), 0.1)
        precision[:, 0] *= tail if self.heavy_tailed else 1 / len(items) if self.prior.model == "1pl" else 1
        return precision

"""Learn the prior between the rounds of EM: what the questions are like, and each form's mean ability."""

import numpy as np

from helpers.models import Index, Matrix, Vector
from helpers.models.irt.algorithm import Prior
from helpers.models.irt.anderson import anderson
from helpers.models.irt.forms import Forms

_WORTH = (2, 6), (1, 3), (10, 30)  # a typical quiz's mean and spread of (a, d, g) count as so many questions
_TAILS = 5  # degrees of freedom of the slope's Student t: heavy enough for a mis-keyed question to go negative


class Learner:
    """`mean` and `sd` describe the questions. `prior` is what they and the forms amount to for `em`."""

    def __init__(self, typical: Prior, forms: Forms, form: Index) -> None:
        self.prior, self.typical, self.mean, self.sd, self.forms = typical, typical, typical.mean, typical.sd, forms
        self.past: list[tuple[Vector, Vector]] = []
        self.form, self.heavy_tailed = form, typical.model != "1pl" and not typical.flat

    def adapt(self, before: Matrix, items: Matrix, doubt: Matrix, ability: Vector) -> tuple[Matrix, Prior]:
        """Given a round's start and results, the questions and the prior for the next."""
        forms, (mean, sd) = self.forms, (self.mean, self.sd) if self.typical.flat else self._refitted(items, doubt)
        start = np.concatenate([forms.levels, self.mean, np.log(self.sd), before.ravel()])
        result = np.concatenate([forms.means @ np.bincount(self.form, ability), mean, np.log(sd), items.ravel()])
        state = anderson(self.past, result, result - start)
        forms.levels, rows = state[: len(forms.sizes)], state[len(forms.sizes) :].reshape(-1, len(mean))
        self.mean, self.sd, self.doubt, items = rows[0], np.exp(rows[1]), doubt, rows[2:]
        mean, sd, weights = self.mean, np.ones(items.shape) * self.sd, self.typical.weights
        if self.heavy_tailed:  # Student's t pulls an outlying slope as a wider normal would
            sd[:, 0] = np.sqrt((_TAILS * self.sd[0] ** 2 + (items[:, 0] - mean[0]) ** 2) / (_TAILS + 1))
        if len(forms.sizes) > 1:  # a form may be easy or hard as a whole, and is not pulled for it
            kind, weights, mean = forms.kinds, forms.weights(self.typical.nodes)[self.form], np.full_like(items, mean)
            above = np.bincount(kind, items[:, 1] - mean[:, 1]) / (np.bincount(kind) + 0.5)
            mean[:, 1] += 0 if self.typical.flat else above[kind]
        self.prior = self.typical._replace(weights=weights, mean=mean, sd=sd)
        return items, self.prior

    def _refitted(self, items: Matrix, doubt: Matrix) -> tuple[Vector, Vector]:
        """MacKay's update: the spread of the estimates, over the number that the answers have really pinned down."""
        off = items - self.prior.mean
        terms = np.array([off**0, off, off**2, doubt.diagonal(0, 1, 2)]) / self.prior.sd**2
        mean, sd = self.mean.copy(), self.sd.copy()
        for p, (weight, pull, squares, unpinned) in enumerate((np.ones(len(items)) @ terms).T.tolist()):
            unit = self.forms.within() if p == 0 else 1  # a slope is typical within a group
            usual, wide, (on_mean, on_sd) = self.typical.mean[p] / unit, self.typical.sd[p] / unit, _WORTH[p]
            counted = p > 0 or self.prior.model != "1pl"  # a single slope says nothing of how slopes vary
            variance, pinned = counted * sd[p] ** 2, counted * (len(items) - unpinned)
            centre = mean[p] + (variance * pull + on_mean * (usual - mean[p])) / (variance * weight + on_mean)
            spread = ((variance * squares + on_sd * wide**2) / (pinned + on_sd)) ** 0.5
            # Answers that split perfectly, or never at all, would carry the prior off without end.
            mean[p], sd[p] = min(max(centre, usual - 5 * wide), usual + 5 * wide), min(spread, 2.5 * wide)
        return mean, sd

    def curvature(self, items: Matrix) -> Matrix:
        """Of the log prior, for the errors. A steep slope may be far steeper than it looks, so is taken further out."""
        precision, z = np.full_like(items, self.sd**-2.0), (items[:, 0] - self.mean[0]) / self.sd[0]
        square = z**2 + 2 * (z > 0)
        tail = (_TAILS + 1) / (_TAILS + square) * np.maximum((_TAILS - square) / (_TAILS + square), 0.1)
        precision[:, 0] *= tail if self.heavy_tailed else 1 / len(items) if self.prior.model == "1pl" else 1
        return precision

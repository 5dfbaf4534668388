"""What to expect of a question before its answers are seen, learned from the other questions."""

from dataclasses import dataclass

import numpy as np

from helpers.models import Matrix, Vector
from helpers.models.irt.em import SLOPE

# A typical quiz, in (a, d, g). It counts for a few questions, so it matters only where there are few.
TYPICAL_MEAN = np.array([1.1, 0.0, -1.7])
TYPICAL_SD = np.array([0.5, 1.5, 0.6])
TYPICAL_WEIGHT = np.array([2.0, 1.0, 10.0]), np.array([6.0, 3.0, 30.0])  # on the mean; on the spread
TAILS = 5  # degrees of freedom of the slope's Student t: heavy enough for a mis-keyed question to go negative
FLAT_SD = 30.0  # with no prior, this only keeps finite a question that everyone got right


@dataclass(frozen=True)
class Prior:
    mean: Vector
    sd: Vector
    heavy_tailed: bool

    def precision(self, items: Matrix, exact: bool = False) -> Matrix:
        """(questions, parameters): how hard each is pulled toward the mean. An outlying slope is pulled less.

        `exact` gives the curvature of the log prior instead, which the standard errors need. It falls off sooner.
        A steep slope may be far steeper than it looks, so above the mean the curvature is taken further out.
        """
        precision = np.tile(self.sd**-2.0, (len(items), 1))
        if self.heavy_tailed:
            z = (items[:, SLOPE] - self.mean[SLOPE]) / self.sd[SLOPE]
            square = z**2 + 2 * (exact & (z > 0))
            precision[:, SLOPE] *= (TAILS + 1) / (TAILS + square)
            if exact:
                precision[:, SLOPE] *= np.maximum((TAILS - square) / (TAILS + square), 0.1)
        return precision

    def refitted(self, items: Matrix, variance: Matrix, precision: Matrix, within: float) -> "Prior":
        """MacKay's update: the spread of the estimates, over the number that the answers have really pinned down.

        `within` is the spread of ability in one form's group, to which a typical slope refers.
        """
        unit = np.array([within, 1, 1])
        typical = TYPICAL_MEAN / unit, TYPICAL_SD / unit, *TYPICAL_WEIGHT
        mean, sd, on_mean, on_sd = (values[: len(self.mean)] for values in typical)
        weight, pinned = precision * self.sd**2, (1 - variance * precision).sum(axis=0)
        pull = (weight * (items - self.mean)).sum(axis=0) + on_mean * (mean - self.mean)
        spread = ((weight * (items - self.mean) ** 2).sum(axis=0) + on_sd * sd**2) / (pinned + on_sd)
        # Answers that split perfectly, or never at all, would carry the prior off without end.
        centre = np.clip(self.mean + pull / (weight.sum(axis=0) + on_mean), mean - 5 * sd, mean + 5 * sd)
        return Prior(centre, np.minimum(np.sqrt(spread), 2.5 * sd), self.heavy_tailed)

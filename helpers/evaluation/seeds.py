"""Fit response models from several seeds, and summarise how much their scores depend on luck."""

import time
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from helpers.data.answers import Split
from helpers.evaluation.intervals import Estimate, bootstrap_mean, over_runs
from helpers.evaluation.parallel import parallel_map
from helpers.evaluation.responses import hits


@dataclass
class Fits:
    """One model, fitted from each seed, and the median seconds that a fit took."""

    models: list[Any]
    seconds: float

    def hits(self, split: Split) -> NDArray:
        """(seeds, answers): 1 where that fit calls that answer correctly."""
        return np.array([hits(split.y, model.predict_proba(split.X)[:, 1]) for model in self.models])

    def accuracy(self, split: Split) -> Estimate:
        """The mean over seeds. Its interval adds the luck of the seed to that of the students who were drawn."""
        right = self.hits(split)
        mean, low, high = bootstrap_mean(right.mean(axis=0), split.X["student"])
        seeds = np.nan_to_num(over_runs(right.mean(axis=1)).high - mean)
        return Estimate(mean, max(mean - np.hypot(mean - low, seeds), 0), min(mean + np.hypot(high - mean, seeds), 1))

    def gain_over(self, other: "Fits", split: Split) -> Estimate:
        """The gain in mean accuracy, paired answer by answer, with an interval from resampling students."""
        return bootstrap_mean(self.hits(split).mean(axis=0) - other.hits(split).mean(axis=0), split.X["student"])


def fit_seeds(models: Mapping[Any, Any], train: Split, seeds: Iterable[int], **options: Any) -> dict[Any, Fits]:
    """Fit a copy of each model from each seed. `options` go to `fit`."""
    tasks = [(name, seed) for seed in seeds for name in models]

    def fit(task: tuple[Hashable, int]) -> tuple[Any, float]:
        model, start = clone(models[task[0]]).set_params(random_state=task[1]), time.perf_counter()
        return model.fit(*train, **options), time.perf_counter() - start

    done = parallel_map(fit, tasks, "seeds")
    by_model = {name: done[n :: len(models)] for n, name in enumerate(models)}
    return {name: Fits([m for m, _ in runs], float(np.median([s for _, s in runs]))) for name, runs in by_model.items()}

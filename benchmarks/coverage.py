"""`python -m benchmarks.coverage`: how often IRT's 95% intervals hold the planted values. Rewrites its docs page."""

import numpy as np
import pandas as pd

from benchmarks.page import fill, markdown
from helpers.data.simulate import simulate_class
from helpers.models.irt import IRT

SHAPES = {(30, 15): 1000, (300, 20): 400, (1000, 30): 200}  # and how many classes of each
MODELS = {
    "1PL": ("1pl", {"slope_spread": 0}),
    "2PL": ("2pl", {}),
    "3PL, guessing 0.2": ("3pl", {"guessing": 0.2}),
    "2PL, slopes from about 0.45 to 3.2": ("2pl", {"slope_spread": 0.5}),
    "3PL, the same": ("3pl", {"slope_spread": 0.5, "guessing": 0.2}),
}


def covered(kind: str, shape: tuple[int, int], seed: int, planted: dict) -> dict[str, float]:
    truth = simulate_class(*shape, seed=seed, **planted)
    model = IRT(kind).fit(truth.X, truth.y)
    tables = {"difficulty": model.questions_, "discrimination": model.questions_, "ability": model.students_}
    return {name: np.mean(abs(t[name] - getattr(truth, name)) < 1.96 * t[f"{name}_se"]) for name, t in tables.items()}


if __name__ == "__main__":
    rows = {}
    for label, (kind, planted) in MODELS.items():
        runs = ([covered(kind, shape, seed, planted) for seed in range(count)] for shape, count in SHAPES.items())
        shares = pd.DataFrame([pd.DataFrame(classes).mean() for classes in runs]).map("{:.0%}".format)
        rows[label] = shares.agg(", ".join).rename(str.title)
    fill("estimators/irt.md", coverage=markdown(pd.DataFrame(rows).T.reset_index(names="Model")))

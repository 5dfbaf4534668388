"""The tables of the SVM lesson, and how each experiment takes them."""

from typing import Any

import numpy as np
import pandas as pd

from helpers.data.tables import Table, load_breast_cancer, load_iris, read_table
from helpers.display.text import in_plot
from helpers.evaluation.tabular import Fold, folds, prepare, sample, shuffled_split, two_classes


def clearest(table: Table, most: int, scale: bool = False) -> pd.DataFrame:
    """To draw, not to score: the columns whose class means lie furthest apart for their spread, labelled.

    A text column gives at most one, as its 0/1 columns tell the same thing. So do columns that nearly repeat another.
    """
    fold = prepare(table, table, scale)
    X, chosen = pd.DataFrame(fold.X), list[int]()
    apart = (X.groupby(fold.y).transform("mean").var() / X.var()).dropna()
    for j in apart.sort_values(ascending=False, kind="stable").index:
        if len(chosen) < most and not any(
            fold.sources[j][0] == fold.sources[k][0] or abs(X[j].corr(X[k])) > 0.995 for k in chosen
        ):
            chosen.append(j)
    chosen = sorted(chosen) or [0]
    labels = [in_plot(fold.names[j], 22) + ", standardised" * (scale and not fold.sources[j][1]) for j in chosen]
    shown = X[chosen].set_axis(labels, axis=1)
    return shown if len(chosen) > 1 else shown.assign(**{"(no second column)": 0.0})


class LessonTables(list[Table]):
    """Iris and breast cancer, or a sample of a user's table.

    Iris stays in centimetres, and the classic tables are split as in the reported experiments. A user's table may be
    in any units and have rare classes, so it is standardised and stratified. `whole` is the last table, unsampled.
    """

    def __init__(self, file: str, target: str, most: int, **choices: str) -> None:
        self._own = bool(file)
        self.whole = read_table(file, target, classes=True, **choices) if file else load_breast_cancer()
        self.extend([sample(self.whole, most, keep_classes=True)] if file else [load_iris(), self.whole])

    def thirds(self) -> dict[str, Fold]:
        """For each table, two classes, with a third of their rows held out."""
        pairs = [sample(two_classes(t), 600, keep_classes=True) if self._own else two_classes(t) for t in self]
        return {p.name: prepare(*shuffled_split(p, 0.33, stratify=self._own), scale=p is pairs[-1]) for p in pairs}

    def plane(self) -> tuple[pd.DataFrame, np.ndarray]:
        """Two classes and two columns of the first table, and each row's class."""
        pair = sample(two_classes(self[0]), 300, keep_classes=True)
        return clearest(pair, 2, scale=self._own), pair.y.to_numpy()

    def linear_folds(self, splitter: Any) -> list[Fold]:
        """The first table's folds, in units that suit a linear kernel."""
        return folds(self[0], splitter, scale=self._own)

    def sweep(self, quick: bool) -> pd.Index:
        """Values of C from 0.0001 to 1,000. A large one is slow on a noisy table, so a user's gets fewer."""
        return pd.Index(np.geomspace(1e-4, 1e3, 8 if quick or self._own else 15), name="C")

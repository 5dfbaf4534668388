"""What the SVM lesson draws."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from helpers.data.tables import Table
from helpers.lessons.svm import plots
from helpers.lessons.svm.data import LessonTables, clearest
from helpers.models.svm.algorithm import at_zero


def test_a_text_column_gives_at_most_one_axis():
    random = np.random.default_rng(0)
    y = pd.Series(random.choice(["a", "b"], 200))
    X = pd.DataFrame({"plan": y.map({"a": "free", "b": "paid"}).astype(object), "noise": random.normal(size=200)})
    X["plan_age"] = (y == "a") + random.normal(size=200)
    first, second = clearest(Table("t", X, y), 2).columns
    assert "age" in first and ("free" in second or "paid" in second)
    assert clearest(Table("t", X[["plan"]], y), 2).columns[1] == "(no second column)"


def test_a_class_keeps_its_colour_and_marker():
    tables = LessonTables("", "", 300)
    plane, labels = tables.plane()
    machine = at_zero(np.ones(len(labels)), 1.0), lambda points: points[:, 0] - 5, 0
    streets = pd.DataFrame({"C": [1, 1], "width": [2, 2]})
    figures = plots.pair_plot(tables[0]), plots.margins({"a": machine, "b": machine}, streets, plane, labels, tables[0])
    pairs, margins = (
        {text.get_text().strip(): (line.get_color(), line.get_marker()) for text, line in zip(*parts, strict=True)}
        for parts in ((figure.legends[0].texts, figure.legends[0].legend_handles) for figure in figures)
    )
    plt.close("all")
    assert all(pairs[name] == margins[name] for name in ("versicolor", "virginica"))


def test_a_column_that_repeats_another_is_no_second_axis():
    random = np.random.default_rng(0)
    y = pd.Series(random.choice(["a", "b"], 200))
    cm = 3 * (y == "a") + random.normal(size=200)
    X = pd.DataFrame({"cm": cm, "inches": cm / 2.54, "noise": random.normal(size=200)})
    X["kg"] = (y == "a") + random.normal(size=200)
    assert clearest(Table("t", X, y), 2).columns[1] == "kg"


def test_the_confusion_matrix_names_the_class_that_fares_worst():
    figure = plots.confusion_counts(pd.DataFrame([[80, 10], [3, 1]], ["a", "b"], ["a", "b"]))
    plt.close(figure)
    assert figure.get_suptitle() == "81 of 94 rows are right. No class fares worse than “b”, at 25%"

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from helpers.data.tables import Table, load_boston, load_iris
from helpers.display.text import as_csv
from helpers.evaluation import tabular


def table(size, colour):
    return Table(
        "t", pd.DataFrame({"size": size, "colour": pd.Series(colour, dtype=object)}), pd.Series(range(len(size)))
    )


def test_empty_cells_and_new_categories_are_filled_from_the_training_rows():
    train, test = table([1, 2, 9, np.nan], ["a", "b", "a", np.nan]), table([np.nan, 1e6], ["new", "b"])
    fold = tabular.prepare(train, test, scale=False)
    assert fold.names == ["size", "colour = a", "colour = b", "colour = (empty)"]
    assert fold.X_test.tolist() == [[2, 0, 0, 0], [1e6, 0, 1, 0]]


def test_the_rows_held_out_change_no_fitted_feature():
    train, test = tabular.shuffled_split(load_boston(), 0.2)
    other = test._replace(X=pd.concat([test.X.head(1), test.X.iloc[1:] * 100]), y=-test.y)
    one, two = (tabular.with_products(tabular.prepare(train, rows)) for rows in (test, other))
    assert np.array_equal(one.X, two.X) and np.array_equal(one.X_test[0], two.X_test[0])


def test_the_split_and_the_products_match_scikit_learn():
    boston = load_boston()
    X, X_test = train_test_split(boston.X, test_size=0.2, random_state=42)
    steps = make_pipeline(StandardScaler(), PolynomialFeatures(include_bias=False), StandardScaler()).fit(X)
    fold = tabular.with_products(tabular.prepare(*tabular.shuffled_split(boston, 0.2)))
    assert fold.X_test == pytest.approx(steps.transform(X_test)) and fold.names[13:15] == ["CRIM²", "CRIM × ZN"]


def test_accuracies_match_a_pipeline():
    iris, models = load_iris(), [SVC(C=0.1), SVC(C=100)]
    wanted = [cross_val_score(make_pipeline(StandardScaler(), model), iris.X, iris.y) for model in models]
    assert tabular.accuracies(models, tabular.folds(iris, StratifiedKFold(5))) == pytest.approx(np.transpose(wanted))


def test_no_training_target_falls_in_the_last_fifth():
    train, test = tabular.last_fifth(table(range(100), ["a"] * 100), gap=5)
    assert test.y.tolist() == list(range(80, 100)) and train.y.max() + 5 < 80


def test_a_sample_keeps_enough_of_a_rare_class_and_says_that_it_is_one():
    whole = table(range(1000), ["a"] * 1000)._replace(y=pd.Series(["rare"] * 5 + ["common"] * 995))
    part = tabular.sample(whole, 50, keep_classes=True)
    assert (part.y == "rare").sum() == 5 and len(part.y) <= 55 and "Of 1,000 rows" in part.notes[0]
    assert part.X["size"].tolist() == part.y.index.tolist()


def test_folds_that_agree_by_luck_do_not_narrow_an_interval():
    binomial = stats.binomtest(553, 569).proportion_ci(method="wilson")
    assert tabular.share_over_runs([553 / 569] * 5, 569)[1:] == pytest.approx(tuple(binomial))
    assert tabular.share_over_runs([0.8, 1, 1, 0.9, 1], 569).low < stats.binomtest(535, 569).proportion_ci().low
    assert tabular.gain_over_folds([1 / 114] * 5, 570).low < 0.001 and tabular.gain_over_folds([0.0] * 5, 570).high > 0


def test_intervals_of_errors_cover_the_truth():
    rng, truth, covered = np.random.default_rng(0), {"mse": 1, "r2": 0.8, "mae": np.sqrt(2 / np.pi)}, []
    for signal, noise in rng.normal(size=(100, 2, 200)):
        found = tabular.error_intervals(2 * signal + noise, 2 * signal)
        covered.append([found[name].low < value < found[name].high for name, value in truth.items()])
    assert np.mean(covered, axis=0).min() >= 0.85


def test_each_column_is_named_for_what_it_holds():
    colours = [f"c{k}" for k in range(25) for _ in range(k + 2)] + [np.nan]
    rows = table(range(len(colours)), colours)
    fold = tabular.prepare(rows, rows)
    assert len(fold.names) == fold.X.shape[1] == 21 and fold.names[-1] == "colour = (other)"
    for column, (_, category) in list(zip(fold.X.T, fold.sources, strict=True))[1:-1]:
        assert column.tolist() == [colour == category for colour in colours]


def test_every_row_is_predicted_once_by_a_model_that_never_saw_it():
    whole = table(range(100), ["a"] * 100)
    parts = tabular.splits(tabular.sample(whole, 40), KFold(5))
    seen = tabular.predict_unseen(whole, parts, lambda _, train, rows: rows.y + 1000 * rows.y.isin(train.y))
    assert seen.tolist() == seen.index.tolist() == list(range(100))


def test_saved_predictions_keep_their_digits_and_their_ids():
    ids = pd.DataFrame({"row": ["007", "=1"], "actual": ["a", "b"]})
    rows = table([1, 2], ["a", "a"])._replace(y=pd.Series([12345678.9, -1]), ids=ids)
    saved = as_csv(tabular.prediction_rows(rows, pd.Series([0.5, -2])).reset_index())
    assert saved == "row,row (2),actual (2),actual,predicted\n0,007,a,12345678.9,0.5\n1,'=1,b,-1,-2\n"


def test_confusions_put_numbered_classes_in_their_order():
    counts = tabular.count_confusions(pd.Series(["10", "2", "1", "2"]), pd.Series(["2", "2", "1", "1"]))
    assert list(counts.index) == list(counts) == ["1", "2", "10"] and counts.index.name == "actual"
    assert counts.to_numpy().tolist() == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]

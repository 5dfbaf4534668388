"""Split an ordinary table, and turn it into numbers with nothing learnt from the rows held out."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from helpers.data.sheet import distinct
from helpers.data.tables import FEWEST_IN_CLASS, Table
from helpers.evaluation.intervals import Estimate, bootstrap_mean, over_runs, wilson
from helpers.evaluation.parallel import parallel_map

MOST_CATEGORIES = 20  # columns for one text column; the rarest categories share the last
MOST_MULTIPLIED = 20  # columns whose products are added


class Fold(NamedTuple):
    """Rows to fit on and rows to score, as numbers, with the names of their columns."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    names: list[str]
    sources: Sequence[tuple[str, str]] = ()  # for each column, the table's column and the category, if any


def prepare(train: Table, test: Table, scale: bool = True) -> Fold:
    """Fill empty numbers with the median, standardise them if asked, and give each category a 0/1 column."""
    numeric = train.X.dtypes.map(pd.api.types.is_numeric_dtype).to_numpy(bool)
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler() if scale else "passthrough"
    )
    text = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MOST_CATEGORIES, sparse_output=False)
    steps = ColumnTransformer([("numbers", numbers, numeric), ("text", text, ~numeric)]).fit(train.X)
    sources = [(name, "") for name in train.X.columns[numeric]]
    encoder = steps.named_transformers_["text"]
    for j, name in enumerate(train.X.columns[~numeric]):
        rare = pd.Index([] if encoder.infrequent_categories_[j] is None else encoder.infrequent_categories_[j])
        common = pd.Index(encoder.categories_[j]).drop(rare).fillna("(empty)")
        sources += [(name, category) for category in [*common, *["(other)"] * (len(rare) > 0)]]
    names = [f"{name} = {category}" if category else name for name, category in sources]
    X, X_test = steps.transform(train.X), steps.transform(test.X)
    return Fold(X, train.y.to_numpy(), X_test, test.y.to_numpy(), names, sources)


def with_products(fold: Fold) -> Fold:
    """Add squares and products, of the columns most correlated with y if there are many, and standardise."""
    strength = np.abs((fold.y - fold.y.mean()) @ StandardScaler().fit_transform(fold.X))
    chosen = np.sort(np.argsort(-strength, kind="stable")[:MOST_MULTIPLIED])
    a, b = (chosen[index] for index in np.triu_indices(len(chosen)))
    X, X_test = (np.hstack([part, part[:, a] * part[:, b]]) for part in (fold.X, fold.X_test))
    scaler = StandardScaler().fit(X)
    names = [f"{fold.names[i]}²" if i == j else f"{fold.names[i]} × {fold.names[j]}" for i, j in zip(a, b, strict=True)]
    return Fold(scaler.transform(X), fold.y, scaler.transform(X_test), fold.y_test, fold.names + names)


def splits(table: Table, splitter: Any) -> list[tuple[Table, Table]]:
    """The training and held-out rows of each of a scikit-learn splitter's splits."""
    return [(table.rows(seen), table.rows(unseen)) for seen, unseen in splitter.split(table.X, table.y)]


def folds(table: Table, splitter: Any, scale: bool = True) -> list[Fold]:
    """Each split, prepared on its own training rows."""
    return [prepare(train, test, scale) for train, test in splits(table, splitter)]


def shuffled_split(table: Table, share: float, stratify: bool = False) -> tuple[Table, Table]:
    """Hold out a random share of the rows: those that `train_test_split` picks with seed 42."""
    splitter = StratifiedShuffleSplit if stratify else ShuffleSplit
    return splits(table, splitter(1, test_size=share, random_state=42))[0]


def last_fifth(table: Table, gap: int) -> tuple[Table, Table]:
    """Hold out the last fifth of the rows, and drop the `gap` before them, whose targets lie in that period."""
    return splits(table, TimeSeriesSplit(4, gap=gap))[-1]


def sample(table: Table, most: int, keep_classes: bool = False) -> Table:
    """About `most` rows in a seeded random order, with enough of each class to split if `keep_classes`."""
    shuffled = table.rows(np.random.default_rng(0).permutation(len(table.y)))
    chosen = np.arange(len(table.y)) < most
    if keep_classes:
        chosen |= shuffled.y.groupby(shuffled.y).cumcount().to_numpy() < FEWEST_IN_CLASS
    notes = () if chosen.all() else (f"Of {len(chosen):,} rows, a random {chosen.sum():,} are used (“max_rows”).",)
    return shuffled.rows(chosen)._replace(notes=table.notes + notes)


def predict_unseen(
    table: Table, parts: Sequence[tuple[Table, Table]], predict: Callable[[int, Table, Table], np.ndarray]
) -> pd.Series:
    """Predict each part's held-out rows by `predict(number of the part, training rows, rows to predict)`.

    Rows of `table` that are in no part, as it was sampled, are dealt out among the parts.
    """
    used = pd.concat([rows.y for part in parts for rows in part]).index
    spare, found = np.flatnonzero(~table.y.index.isin(used)), []
    for k, (train, test) in enumerate(parts):
        unseen = table.rows(np.concatenate([table.y.index.get_indexer(test.y.index), spare[k :: len(parts)]]))
        found.append(pd.Series(predict(k, train, unseen), unseen.y.index))
    return pd.concat(found).sort_index()


def prediction_rows(table: Table, predicted: pd.Series) -> pd.DataFrame:
    """Each prediction beside its row's number in the file, its ids and its target."""
    ids = pd.DataFrame(index=table.y.index) if table.ids is None else table.ids
    pair = pd.DataFrame({"actual": table.y[predicted.index], "predicted": predicted})
    if pair.astype(str).stack().str.fullmatch(r"-?\d+(\.\d+)?(e[+-]\d+)?").all():  # saved with every digit
        pair = pair.map(lambda value: Decimal(value if isinstance(value, str) else f"{value:.12g}"))
    own = [predicted.index.name or "row", *pair]
    rows = pd.concat([ids.loc[pair.index], pair], axis=1)
    return rows.set_axis([*distinct([*own, *ids])[3:], *pair], axis=1).rename_axis(own[0])


def count_confusions(actual: pd.Series, predicted: pd.Series) -> pd.DataFrame:
    """Rows counted by actual class (down) and predicted class (across), with class 2 before class 10."""
    counts = pd.crosstab(actual.rename("actual"), predicted)
    order = pd.to_numeric(counts.index.to_series(), errors="coerce").sort_values(kind="stable").index
    return counts.reindex(index=order, columns=order, fill_value=0)


def two_classes(table: Table) -> Table:
    """The rows of the two most common classes; of equals, the last by name."""
    return table.rows(table.y.isin(table.y.value_counts().sort_index().nlargest(2, keep="last").index))


def accuracies(models: Sequence[Any], parts: Iterable[Fold], training: bool = False) -> np.ndarray:
    """A row a fold and a column a model: its accuracy on the rows held out, or on those that it was fitted on."""

    def score(fold: Fold) -> list[float]:
        classes, y = np.unique(fold.y, return_inverse=True)  # numbers are quicker to fit than text
        X, truth = (fold.X, fold.y) if training else (fold.X_test, fold.y_test)
        return [np.mean(classes[clone(model).fit(fold.X, y).predict(X)] == truth) for model in models]

    return np.array(parallel_map(score, parts, "folds"))


def share_over_runs(scores: Any, rows: int) -> Estimate:
    """The mean accuracy over folds. Folds can agree by luck, so its interval spans that of so many `rows` too."""
    mean, low, high = np.clip(over_runs(scores), 0, 1).tolist()
    _, least, most = wilson(mean, rows)
    return Estimate(mean, min(low, least), max(high, most))


def gain_over_folds(gains: Any, rows: int) -> Estimate:
    """The mean gain in accuracy, fold by fold. Each row that one model alone gets right could have gone either way."""
    mean, _, high = over_runs(gains)
    margin = max(high - mean, 1.96 * np.sqrt(np.abs(gains).mean() * rows + 1) / rows)
    return Estimate(mean, mean - margin, mean + margin)


def errors(actual: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Mean squared error, the share of variance explained, and mean absolute error."""
    metrics = {"mse": mean_squared_error, "r2": r2_score, "mae": mean_absolute_error}
    return {name: float(metric(actual, predicted)) for name, metric in metrics.items()}


def error_intervals(actual: np.ndarray, predicted: np.ndarray, block: int = 1) -> dict[str, Estimate]:
    """The same, with intervals from resampling rows, `block` neighbours at a time."""
    groups = np.arange(len(actual)) // block
    mse, mae = (bootstrap_mean(np.abs(predicted - actual) ** power, groups) for power in (2, 1))
    low, high = 1 - np.array([mse.high, mse.low]) / (np.var(actual) or np.nan)
    return {"mse": mse, "r2": Estimate(float(r2_score(actual, predicted)), low, high), "mae": mae}

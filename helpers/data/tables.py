"""Ordinary tables, a row a case: the ones that ship, and a user's own."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets

from helpers.data.advice import option
from helpers.data.amounts import EMPTY, read_amounts
from helpers.data.choices import as_parameter, named_columns, require_choice
from helpers.data.columns import as_categories, is_id
from helpers.data.paths import DATA
from helpers.data.sheet import read_sheet
from helpers.data.summaries import without_remarks, without_summaries

BOSTON = ["CRIM", "ZN", "INDUS", "CHAS", "NOX", "RM", "AGE", "DIS", "RAD", "TAX", "PTRATIO", "B", "LSTAT", "MEDV"]
BOSTON_SHA256 = "8594f084258ead302f20a7479463f7a7584d33fe00042d442a7101530c8b46de"
FEWEST_ROWS = 30
FEWEST_IN_CLASS = 5
MOST_CLASSES = 30


class Table(NamedTuple):
    """Features (floats or text, NaN where empty), the target, and what the reader set aside or changed."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    notes: tuple[str, ...] = ()
    ids: pd.DataFrame | None = None  # the columns that name a row, as written, for every row of the file

    def rows(self, chosen: np.ndarray | pd.Series) -> "Table":
        """The rows at these positions, or where this mask is true."""
        return self._replace(X=self.X.iloc[np.asarray(chosen)], y=self.y.iloc[np.asarray(chosen)])


def load_iris() -> Table:
    """Fisher's 150 flowers of three species."""
    iris = datasets.load_iris(as_frame=True)
    return Table("Iris", iris.data, pd.Series(iris.target_names[iris.target], name="species"))


def load_breast_cancer() -> Table:
    """Measurements of cell nuclei from 569 breast masses."""
    cancer = datasets.load_breast_cancer(as_frame=True)
    return Table("Breast cancer", cancer.data, pd.Series(cancer.target_names[cancer.target], name="diagnosis"))


def load_boston(path: Path = DATA / "boston_housing.csv") -> Table:
    """506 census tracts of 1970. The target is the median value of a home, in thousands of dollars."""
    remedy = "Restore it from the repository, or install the workbook again."
    if not path.is_file():
        raise ValueError(f"{path} is missing. {remedy}")
    if hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() != BOSTON_SHA256:
        raise ValueError(f"{path} is damaged: its checksum is wrong. {remedy}")
    homes = pd.read_csv(path, names=BOSTON)
    return Table("Boston", homes.drop(columns="MEDV"), homes["MEDV"])


def read_table(
    path: str | Path, target: str, *, classes: bool, decimal: str = "", na: str = "", keep: str = "", ignore: str = ""
) -> Table:
    """A user's table, to predict the column `target` from the others: as `classes`, or else as a number.

    The rest settle what the file cannot: its `decimal` mark, whether `na` is a "category" or "missing", and the
    columns to `keep` or `ignore`, with commas between them.
    """
    name, notes, sheet = Path(path).name, list[str](), read_sheet(path)
    try:
        require_choice("na", na, "category", "missing")
        target = _find(sheet, target)
        kept, ignored = (named_columns(names, sheet.columns.drop(target)) for names in (keep, ignore))
        cells = without_remarks(sheet, notes).drop(columns=ignored)
        numbers = read_amounts(cells, sheet.attrs["separator"], decimal, notes)
        cells = without_summaries(cells, numbers, notes)
        typed = pd.DataFrame({c: _typed(text, numbers, na, c == target, notes) for c, text in cells.items()})
        y = _target(cells[target], typed.pop(target), classes, notes)
        ids = _ids(cells, typed.drop(columns=kept), numbers.get(target, y)[y.index], keep, ignore, notes)
        X = _features(typed.loc[y.index].drop(columns=ids), notes)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if ignored:
        notes.append(f"Columns left out as asked: {', '.join(ignored)}.")
    unique = [column for column in ignored if sheet[column].is_unique]
    return Table(name, X, y, tuple(notes), sheet[(ids + unique)[:3]])


def _find(cells: pd.DataFrame, target: str) -> str:
    wanted = " ".join(str(target).split())
    matches = [wanted] if wanted in cells else [c for c in cells if c.casefold() == wanted.casefold()]
    if len(matches) != 1:
        problem = f"it has no column {target!r}" if wanted else f"name the column to predict with {option('target')}"
        listed = ", ".join(cells.columns[:30]) + (", …" if cells.shape[1] > 30 else "")
        raise ValueError(f"{problem}. Its columns are: {listed}.")
    if f"{matches[0]} (2)" in cells:
        raise ValueError(f"two columns are called {matches[0]!r}. Rename or remove one.")
    return matches[0]


def _typed(text: pd.Series, numbers: pd.DataFrame, na: str, is_target: bool, notes: list[str]) -> pd.Series:
    """Floats if the column is one of `numbers`, and else categories."""
    if text.name not in numbers:
        return as_categories(text, na, is_target)
    column = numbers.loc[text.index, text.name]
    unread = text[column.isna()]
    if len(stray := unread[~unread.str.casefold().isin(EMPTY)]):
        notes.append(
            f"In {text.name}, cells that are not numbers count as empty: {len(stray):,}, "
            f"such as “{stray.iloc[0][:40]}” in row {stray.index[0]}."
        )
    return column


def _target(text: pd.Series, y: pd.Series, classes: bool, notes: list[str]) -> pd.Series:
    if y.hasnans:
        marks = [f"“{mark[:40]}”" for mark in text[y.isna()].unique()[:3] if mark]
        written = f" Written as {', '.join(marks)}, a cell counts as empty." * bool(marks)
        notes.append(f"Rows with no {y.name} are set aside: {y.isna().sum():,}.{written}")
    y = (_as_classes if classes else _as_number)(y.dropna(), notes)
    if len(y) < FEWEST_ROWS:
        raise ValueError(f"it has {len(y)} usable rows, and a lesson needs {FEWEST_ROWS} to test a model.")
    return y


def _as_classes(y: pd.Series, notes: list[str]) -> pd.Series:
    if y.dtype != object and y.nunique() > min(MOST_CLASSES, max(2, len(y) / FEWEST_IN_CLASS / 2)):
        cut = y[y < y.max()].max() if y.median() == y.max() else y.median()
        notes.append(f"{y.name} holds measurements, not classes, so the task is to tell if it is above {cut:g}.")
        y = (y > cut).map({True: f"above {cut:g}", False: f"up to {cut:g}"})
    elif y.dtype != object:
        y = y.map("{:.15g}".format)
    if y.nunique() > MOST_CLASSES:
        raise ValueError(f"{y.name} has {y.nunique():,} different values, and the limit is {MOST_CLASSES} classes.")
    rare = y.map(y.value_counts()) < FEWEST_IN_CLASS
    if rare.any():
        notes.append(f"Classes with under {FEWEST_IN_CLASS} rows are set aside: {', '.join(y[rare].unique())}.")
    if y[~rare].nunique() < 2:
        raise ValueError(f"{y.name} needs two classes or more, each with at least {FEWEST_IN_CLASS} rows.")
    return y[~rare].astype(object)


def _as_number(y: pd.Series, notes: list[str]) -> pd.Series:
    if y.nunique() < 2:
        raise ValueError(f"{y.name} is the same in every row, or empty, so there is nothing to predict.")
    if y.dtype != object:
        return y
    if y.nunique() > 2:
        text = y[~y.str.fullmatch(r"[\d.,+-]+")]
        raise ValueError(
            f"{y.name} holds text, such as {text.iloc[0]!r} in row {text.index[0]}, and regression predicts a number. "
            f"Name another column with {option('target')}, or use the svm lesson."
        )
    notes.append(f"{y.name} has two categories, so {y.max()} counts as 1 and {y.min()} as 0.")
    return (y == y.max()).astype(float)


def _ids(cells: pd.DataFrame, typed: pd.DataFrame, y: pd.Series, keep: str, ignore: str, notes: list[str]) -> list[str]:
    """The columns that only tell rows apart. A row counter would give away a target that the file is sorted by."""
    counters, texts = [], []
    for name, column in typed.items():
        if column.dtype == object:
            texts += [name] * int(column.nunique() > max(10, column.count() / 2))
        elif (verdict := is_id(cells[name], column, y)) is None:
            raise ValueError(
                f"{name} runs from {column.min():.15g} to {column.max():.15g}, and {y.name} follows its order. "
                f"If it numbers the rows, give {as_parameter('ignore', f'{ignore},{name}'.lstrip(','))}; "
                f"if it is a measurement, {as_parameter('keep', f'{keep},{name}'.lstrip(','))}."
            )
        elif verdict:
            counters.append(name)
        elif column.is_unique and column.is_monotonic_increasing and not (column % 1).any():
            notes.append(f"{name} is in order, and is used. If it is an id, give {as_parameter('ignore', name)}.")
    if found := counters + texts:
        notes.append(
            f"Columns left out as ids, names, dates or free text: {', '.join(found)}. "
            f"To use one, give {as_parameter('keep', found[0])}."
        )
    return found


def _features(typed: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    flat = [name for name, c in typed.items() if c.nunique() < (1 if c.dtype == object and c.hasnans else 2)]
    if flat:
        notes.append(f"Columns left out as empty or constant: {', '.join(flat)}.")
    X = typed.drop(columns=flat)
    if text_columns := [name for name, column in X.items() if column.dtype == object]:
        notes.append(f"Columns read as categories: {', '.join(text_columns)}.")
    if X.columns.empty:
        raise ValueError(" ".join(["no other column holds numbers or categories to predict from.", *notes]))
    return X

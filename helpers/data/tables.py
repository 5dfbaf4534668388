"""Ordinary tables, a row a case: the ones that ship, and a user's own."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets

from helpers.data.advice import option
from helpers.data.numerals import to_numbers
from helpers.data.paths import DATA
from helpers.data.sheet import read_sheet

BOSTON = ["CRIM", "ZN", "INDUS", "CHAS", "NOX", "RM", "AGE", "DIS", "RAD", "TAX", "PTRATIO", "B", "LSTAT", "MEDV"]
BOSTON_SHA256 = "8594f084258ead302f20a7479463f7a7584d33fe00042d442a7101530c8b46de"
EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—", "."}
SUMMARY = re.compile(r"(grand |overall )?(totals?|sum|average|mean):?", re.IGNORECASE)
ID = re.compile(r"(?i:(.*[ _.])?(id|index)|row|no\.?|#|column 1|unnamed: 0)|.*[a-z]I[dD]")
FEWEST_ROWS = 30
FEWEST_IN_CLASS = 5
MOST_CLASSES = 30


class Table(NamedTuple):
    """Features (floats or text, NaN where empty), the target, and what the reader set aside or changed."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    notes: tuple[str, ...] = ()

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


def read_table(path: str | Path, target: str, *, classes: bool) -> Table:
    """A user's table, to predict the column `target` from the others: as `classes`, or else as a number."""
    name, notes = Path(path).name, list[str]()
    cells = without_summary(read_sheet(path), notes)
    try:
        target = _find(cells, target)
        y = _typed(cells[target], notes)
        if unknown := int(y.isna().sum()):
            notes.append(f"Rows with no {target} are set aside: {unknown:,}.")
        y = (_as_classes if classes else _as_number)(y.dropna(), notes)
        if len(y) < FEWEST_ROWS:
            raise ValueError(f"it has {len(y)} usable rows, and a lesson needs {FEWEST_ROWS} to test a model.")
        X = _features(cells.loc[y.index].drop(columns=target), notes)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return Table(name, X, y, tuple(notes))


def without_summary(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the rows at the end that are a total, an average or a lone remark."""
    while len(cells) > 1:
        filled = cells.iloc[-1][cells.iloc[-1] != ""]
        label = filled.iloc[0]
        is_summary = SUMMARY.fullmatch(label) and (cells[filled.index[0]].head(-3) != label).all()
        if not (is_summary or (len(filled) == 1 and cells.shape[1] > 2)):
            break
        notes.append(f"Row {cells.index[-1]} ({label[:40]}) is set aside as a summary or a remark.")
        cells = cells.iloc[:-1]
    return cells


def amounts(column: pd.Series) -> pd.Series:
    """The column as floats, without currency or per cent signs, and NaN for any other text."""
    bare = column.str.replace(r" ?[$€£¥%] ?", "", regex=True).str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    return to_numbers(bare)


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


def _typed(column: pd.Series, notes: list[str]) -> pd.Series:
    """Floats if nearly all filled cells are numbers; else text, with one spelling for each category."""
    folded = column.str.casefold()
    filled, numbers = ~folded.isin(EMPTY), amounts(column)
    stray = column[filled & numbers.isna()]
    if len(stray) > 0.1 * filled.sum():
        return column.groupby(folded).transform("first").where(filled).astype(object)
    if len(stray):
        notes.append(
            f"In {column.name}, cells that are not numbers count as empty: {len(stray):,}, "
            f"such as “{stray.iloc[0][:40]}” in row {stray.index[0]}."
        )
    return numbers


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
        text = y[amounts(y).isna()]
        raise ValueError(
            f"{y.name} holds text, such as {text.iloc[0]!r} in row {text.index[0]}, and regression predicts a number. "
            f"Name another column with {option('target')}, or use the svm lesson."
        )
    notes.append(f"{y.name} has two categories, so {y.max()} counts as 1 and {y.min()} as 0.")
    return (y == y.max()).astype(float)


def _features(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    kept, left_out = {}, dict[str, list[str]]()
    for name, text in cells.items():
        column = _typed(text, notes)
        values = column.nunique()
        if values < (1 if column.dtype == object and column.hasnans else 2):
            left_out.setdefault("empty or constant", []).append(name)
        elif values > column.count() / 2 and (ID.fullmatch(name) or (column.dtype == object and values > 10)):
            left_out.setdefault("ids, names, dates or free text", []).append(name)
        else:
            kept[name] = column
    notes += [f"Columns left out as {reason}: {', '.join(names)}." for reason, names in left_out.items()]
    if text_columns := [name for name, column in kept.items() if column.dtype == object]:
        notes.append(f"Columns read as categories: {', '.join(text_columns)}.")
    if not kept:
        raise ValueError("no other column holds numbers or categories to predict from.")
    return pd.DataFrame(kept)

"""The rows of a table that are no cases: totals, averages and remarks."""

import re

import numpy as np
import pandas as pd

_LABEL = re.compile(r"(grand |overall )?(totals?|sum|average|mean):?", re.IGNORECASE)
_FOOT = 8  # summaries are looked for in this many last rows, and in the first


def without_remarks(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the last rows that hold one cell alone."""
    while len(cells) > 1 and cells.shape[1] > 2 and (filled := cells.iloc[-1] != "").sum() == 1:
        notes.append(f"Row {cells.index[-1]} ({cells.iloc[-1][filled].iloc[0][:40]}) is set aside as a remark.")
        cells = cells.iloc[:-1]
    return cells


def without_summaries(cells: pd.DataFrame, numbers: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop the rows that sum up the others. A label may show that, and in any language the arithmetic does."""
    values, last = numbers.to_numpy(), len(cells)
    if last <= 2 * _FOOT:
        return cells
    labels = {k: next((c for c in cells.iloc[k] if c), "") for k in (0, *range(last - _FOOT, last))}
    body, found = cells.iloc[1:-_FOOT], list[int]()

    def is_summary(k: int, cases: np.ndarray) -> bool:
        column = cells.iloc[k].ne("").idxmax()
        if _LABEL.fullmatch(labels[k]) and (body[column] != labels[k]).all():  # "average" may be a category
            return True
        if k and found and cases.size:  # below a total may stand the least, the largest or the median of every column
            alike = np.isclose(values[k], pd.DataFrame(cases).describe(), 0.01, 0.05) | np.isnan(values[k])
            if alike.all(axis=1).any():
                return True
        return _by_chance(values[k], cases) < (1e-4 if k == last - 1 else 1e-5)

    for k in range(last - _FOOT, last):
        if is_summary(k, values[: min(found, default=k)]):
            found.append(k)
    if is_summary(0, values[1 : min(found, default=last)]):
        found.insert(0, 0)
    for k in found:
        notes.append(f"Row {cells.index[k]} ({labels[k][:40]}) is set aside as a summary of the others.")
    return cells.drop(cells.index[found])


def _by_chance(row: np.ndarray, cases: np.ndarray) -> float:
    """About how likely a case is to lie this near the columns' sums or means. Half must be telling, or it is 1."""
    table = pd.DataFrame(cases).loc[:, pd.notna(row)].loc[:, lambda table: table.max() > table.min()]
    chances = pd.Series({j: _in_column(row[j], table[j].dropna().to_numpy()) for j in table}, dtype=float)
    telling = chances[chances < 0.05]
    if telling.empty or 2 * len(telling) < len(chances):
        return 1.0
    repeats = (table[telling.index].head(1000).corr() ** 2).sum().clip(lower=1)  # columns that agree count as one
    return float((telling ** (1 / repeats)).prod())


def _in_column(value: float, column: np.ndarray) -> float:
    """The same for one cell. A value that cases have too, such as 3 on a scale of 1 to 5, shows nothing."""
    rounding = _last_digit(np.array([value])) / 2 + 1e-9 * abs(value)
    hidden = min(_last_digit(column[:50]) * np.sqrt(len(column)), 1e-3 * abs(value))  # cells are shown rounded
    size, largest, off = abs(value), np.abs(column).max(), abs(value - column.sum())
    # A total dwarfs its parts. If it does so by far, it may be a little off, as when some parts are not listed.
    if size > 2 * largest and off <= max(rounding + hidden, 0.05 * size * (size > 10 * largest)):
        return float(max(off, rounding) / size * (largest / size) ** 2)
    if off <= rounding + hidden or abs(value - column.mean()) <= rounding + hidden / len(column):
        return float(max(rounding / column.std(), np.mean(np.abs(column - value) <= rounding)))
    return 1.0


def _last_digit(values: np.ndarray) -> float:
    """What the last digit of these numbers is worth: 0.01 for 2.25."""
    return 10.0 ** -next((places for places in range(9) if (values.round(places) == values).all()), 9)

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
        return _by_chance(values[k], cases, below_another=bool(found)) < (1e-3 if k == last - 1 else 1e-4)

    for k in range(last - _FOOT, last):
        if is_summary(k, values[: min(found, default=k)]):
            found.append(k)
    if is_summary(0, values[1 : min(found, default=last)]):
        found.insert(0, 0)
    for k in found:
        notes.append(f"Row {cells.index[k]} ({labels[k][:40]}) is set aside as a summary of the others.")
    return cells.drop(cells.index[found])


def _by_chance(row: np.ndarray, cases: np.ndarray, below_another: bool) -> float:
    """About how likely an ordinary row is to lie this near the columns' sums or means. 1 if most do not."""
    chances = []
    for value, column in zip(row, cases.T, strict=True):
        column = column[~np.isnan(column)]
        if np.isnan(value) or len(column) < 2 or not (spread := column.std(ddof=1)):
            continue
        rounding = _last_digit(np.array([value])) / 2 + 1e-9 * abs(value)
        hidden = min(_last_digit(column[:50]) * np.sqrt(len(column)), 1e-3 * abs(value))  # cells are shown rounded
        near = min(1.0, rounding / spread)
        if abs(value - column.sum()) <= rounding + hidden:
            chances.append(1e-5 if abs(value) > 2 * np.abs(column).max() else near)
        elif abs(value - column.mean()) <= rounding + hidden / len(column):
            chances.append(near)
        elif below_another and (
            np.abs(value - np.array([*np.percentile(column, [0, 50, 100]), spread, len(column)])).min() <= rounding
        ):
            chances.append(0.01)
        else:
            chances.append(np.nan)
    missed, proven = np.isnan(chances).sum(), np.nanprod(chances)
    return float(proven) if not missed or (2 * missed <= len(chances) and proven <= 1e-5) else 1.0


def _last_digit(values: np.ndarray) -> float:
    """What the last digit of these numbers is worth: 0.01 for 2.25."""
    return 10.0 ** -next((places for places in range(9) if (values.round(places) == values).all()), 9)

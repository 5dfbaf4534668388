"""Daily stock prices: the sample that ships with matplotlib, or a user's Kaggle NYSE or Yahoo file."""

import re
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import cbook
from pandas.tseries.api import guess_datetime_format

from helpers.data.advice import option
from helpers.data.amounts import EMPTY, bare_amount, read_amounts
from helpers.data.numerals import WITH_COMMA, WITH_POINT
from helpers.data.sheet import read_sheet
from helpers.data.stock_splits import undo_splits
from helpers.data.summaries import without_remarks, without_summaries
from helpers.data.tables import Table

PRICE_COLUMNS = ["open", "low", "high", "volume", "close"]
_OTHER_HEADINGS = {
    "symbol": r"ticker",
    "close": r"close/last",
    "adjusted": r"adj(usted)?[ ._]*(close)?|close[ ._]*adj(usted)?",
    "split": r"(stock )?splits?([ _]?(coefficient|factor|ratio))?",
}
FEWEST_DAYS = 60


class Prices(NamedTuple):
    """A row a trading day, oldest first, and what the reader set aside or changed."""

    name: str
    days: pd.DataFrame
    notes: tuple[str, ...] = ()

    def ahead(self, horizon: int) -> Table:
        """The task of predicting the close, `horizon` trading days later, from a day's other columns."""
        if not 1 <= horizon <= len(self.days) // 12:
            raise ValueError(f"With {len(self.days):,} days, horizon must be from 1 to {len(self.days) // 12}.")
        later = self.days["close"].shift(-horizon).dropna().rename(f"close {horizon} days later")
        return Table(self.name, self.days.loc[later.index].drop(columns="close"), later, self.notes)


def load_google() -> Prices:
    """Google's 1,047 trading days from 2004 to 2008."""
    with np.load(cbook.get_sample_data("goog.npz", asfileobj=False)) as sample:
        return Prices("Google", pd.DataFrame(sample["price_data"]).set_index("date")[PRICE_COLUMNS].astype(float))


def read_prices(path: str | Path, symbol: str = "", *, decimal: str = "", split_days: str = "") -> Prices:
    """One stock of a user's file: `symbol`, or else GOOG if it is there, or else the one with the most days.

    The rest settle what the file cannot: its `decimal` mark, and the dates of all its splits, or "none".
    """
    name, notes, cells = Path(path).name, list[str](), read_sheet(path)
    separator = cells.attrs["separator"]
    if cells.iloc[0, 0] == "Ticker":  # yfinance writes three rows of headings
        cells = cells[~cells.iloc[:, 0].isin(["Ticker", "Date"])].rename(columns={cells.columns[0]: "date"})
    headings = ", ".join(cells.columns[:30])
    cells = without_remarks(cells, notes).rename(columns=_heading).loc[:, lambda table: ~table.columns.duplicated()]
    try:
        if lacking := [column for column in ["date", "open", "low", "high", "close"] if column not in cells]:
            raise ValueError(
                f"name the column to predict with {option('target')}. Its columns are: {headings}. "
                f"A price file needs no target, but would also have: {', '.join(lacking)}."
            )
        if "symbol" in cells:
            cells = _one_stock(cells, symbol, notes)
        numbers = read_amounts(cells.filter([*PRICE_COLUMNS, "adjusted", "split"]), separator, decimal, notes)
        days = undo_splits(_days(without_summaries(cells, numbers, notes), numbers, notes), split_days, notes)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return Prices(name, days.filter(PRICE_COLUMNS), tuple(notes))


def _heading(written: str) -> str:
    heading = written.casefold().rstrip("*")
    return next((name for name, others in _OTHER_HEADINGS.items() if re.fullmatch(others, heading)), heading)


def _one_stock(cells: pd.DataFrame, symbol: str, notes: list[str]) -> pd.DataFrame:
    symbols = cells["symbol"].str.upper()
    counts = symbols.value_counts().sort_index()
    symbol = symbol.upper() or ("GOOG" if "GOOG" in counts else counts.idxmax())
    if symbol not in counts:
        raise ValueError(f"it has no stock {symbol!r}. Its first symbols are: {', '.join(counts.index[:20])}.")
    if len(counts) > 1:
        notes.append(f"Of {len(counts):,} stocks, this is {symbol}. The parameter “symbol” chooses another.")
    return cells[symbols == symbol]


def _dates(text: pd.Series) -> pd.DatetimeIndex:
    """Read every date in one format. Only a format that fits all rows can be the right one."""
    text = text.str.replace(r"[ T]\d\d?:\d\d.*", "", regex=True)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on the order that it did not use
        guesses = {guess_datetime_format(date, first) for date in text.head(40) for first in (False, True)}
    formats = {guess for guess in guesses if guess} | {"%Y-%m-%d", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y"}
    readings = [pd.to_datetime(text, format=form, errors="coerce") for form in sorted(formats)]
    best = max(readings, key=pd.Series.count)
    if best.hasnans:
        row = best.isna().idxmax()
        raise ValueError(f"the date {text[row]!r} in row {row} cannot be read. Write dates as 2016-12-31.")
    if any(not reading.hasnans and (reading != best).any() for reading in readings):
        raise ValueError("its dates could have the day or the month first. Write them as 2016-12-31.")
    return pd.DatetimeIndex(best, name="date")


def _days(cells: pd.DataFrame, numbers: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    days = numbers.loc[cells.index].dropna(axis=1, how="all")
    for column, text in cells.filter(PRICE_COLUMNS).items():
        for row, cell in (text[days[column].isna()] if column in days else text).items():
            bare, _ = bare_amount(cell)
            if not (bare.casefold() in EMPTY or WITH_POINT.fullmatch(bare) or WITH_COMMA.fullmatch(bare)):
                raise ValueError(f"the {column} in row {row} is {cell!r}, which is not a number.")
    prices = days.reindex(columns=["open", "low", "high", "close"])
    whole = days.filter(PRICE_COLUMNS).notna().all(axis=1) & (prices > 0).all(axis=1)
    if not whole.all():
        notes.append(f"Days with an empty cell or no price are set aside: {(~whole).sum():,}.")
    if whole.sum() < FEWEST_DAYS:
        raise ValueError(f"it has {whole.sum()} days with every price, and the lesson needs {FEWEST_DAYS}.")
    days = days[whole].set_index(_dates(cells.loc[whole, "date"])).sort_index()
    repeats = days.filter(PRICE_COLUMNS).reset_index().duplicated().to_numpy()
    if repeats.any():
        notes.append(f"Repeated rows are set aside: {repeats.sum():,}.")
    days = days[~repeats]
    if days.index.has_duplicates:
        date = days.index[days.index.duplicated()][0]
        raise ValueError(f"{date:%Y-%m-%d} has two different rows. Give one row a day, or add a symbol column.")
    return days

"""Daily stock prices: the sample that ships with matplotlib, or a user's Kaggle NYSE or Yahoo file."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import cbook
from pandas.tseries.api import guess_datetime_format

from helpers.data.advice import option
from helpers.data.sheet import read_sheet
from helpers.data.tables import EMPTY, Table, amounts, without_summary

FEATURES = ["open", "low", "high", "volume"]
PRICE_COLUMNS = [*FEATURES, "close"]
SPLITS = np.array([1.5, *range(2, 11), 15, 20, 25, 30, 40, 50])  # new shares for one old share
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
        return Table(self.name, self.days.loc[later.index, FEATURES], later, self.notes)


def load_google() -> Prices:
    """Google's 1,047 trading days from 2004 to 2008."""
    with np.load(cbook.get_sample_data("goog.npz", asfileobj=False)) as sample:
        return Prices("Google", pd.DataFrame(sample["price_data"]).set_index("date")[PRICE_COLUMNS].astype(float))


def read_prices(path: str | Path, symbol: str = "") -> Prices:
    """One stock of a user's file: `symbol`, or else GOOG if it is there, or else the one with the most days."""
    name, notes, cells = Path(path).name, list[str](), read_sheet(path)
    if cells.iloc[0, 0] == "Ticker":  # yfinance writes three rows of headings
        cells = cells[~cells.iloc[:, 0].isin(["Ticker", "Date"])].rename(columns={cells.columns[0]: "date"})
    headings = ", ".join(cells.columns[:30])
    cells = without_summary(cells, notes).rename(columns=lambda heading: heading.casefold().rstrip("*"))
    cells = cells.rename(columns={"ticker": "symbol"}).loc[:, lambda table: ~table.columns.duplicated()]
    try:
        if lacking := [column for column in ["date", *PRICE_COLUMNS] if column not in cells]:
            raise ValueError(
                f"name the column to predict with {option('target')}. Its columns are: {headings}. "
                f"A price file needs no target, but would also have: {', '.join(lacking)}."
            )
        if "symbol" in cells:
            cells = _one_stock(cells, symbol, notes)
        days = _days(cells, notes)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return Prices(name, _undo_splits(days, notes), tuple(notes))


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


def _days(cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    days = cells[PRICE_COLUMNS].apply(amounts)
    for column in PRICE_COLUMNS:
        unread = cells.loc[days[column].isna(), column]
        if len(stray := unread[~unread.str.casefold().isin(EMPTY)]):
            raise ValueError(f"the {column} in row {stray.index[0]} is {stray.iloc[0]!r}, which is not a number.")
    whole = days.notna().all(axis=1) & (days.drop(columns="volume") > 0).all(axis=1)
    if not whole.all():
        notes.append(f"Days with an empty cell or no price are set aside: {(~whole).sum():,}.")
    if whole.sum() < FEWEST_DAYS:
        raise ValueError(f"it has {whole.sum()} days with every price, and the lesson needs {FEWEST_DAYS}.")
    days = days[whole].set_index(_dates(cells.loc[whole, "date"])).sort_index()
    repeats = days.reset_index().duplicated().to_numpy()
    if repeats.any():
        notes.append(f"Repeated rows are set aside: {repeats.sum():,}.")
    days = days[~repeats]
    if days.index.has_duplicates:
        date = days.index[days.index.duplicated()][0]
        raise ValueError(f"{date:%Y-%m-%d} has two different rows. Give one row a day, or add a symbol column.")
    return days


def _undo_splits(days: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Put earlier days in today's shares wherever the price changed overnight by the ratio of a split."""
    ratios = np.concatenate([SPLITS, 1 / SPLITS])
    overnight = days["close"].shift() / days["open"]
    for date, change in overnight[(overnight > 1.4) | (overnight < 1 / 1.4)].items():
        ratio = ratios[np.abs(np.log(ratios / change)).argmin()]
        if abs(change / ratio - 1) < 0.04:
            notes.append(f"The price was divided by {ratio:.3g} on {date:%Y-%m-%d}. That is undone, as a split.")
            days.loc[days.index < date, PRICE_COLUMNS] *= [ratio if c == "volume" else 1 / ratio for c in PRICE_COLUMNS]
        else:
            notes.append(f"The price was divided by {change:.3g} on {date:%Y-%m-%d}. That is left as it is.")
    return days

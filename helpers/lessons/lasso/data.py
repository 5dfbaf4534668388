"""The lesson's two data sets, and all that depends on whether they are the defaults, a table or a price file."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import KFold, TimeSeriesSplit

from helpers.data.stocks import Prices, load_google, read_prices
from helpers.data.tables import Table, load_boston, read_table
from helpers.display.text import in_markdown
from helpers.evaluation.tabular import last_fifth, sample, shuffled_split, splits


class Regression(NamedTuple):
    """A table split for the test, and how its rows may be treated."""

    whole: Table  # before any sampling
    used: Table
    train: Table
    test: Table
    splitter: Any  # for cross-validation on the training rows
    block: int = 1  # neighbouring rows that share their errors
    scale: bool = True  # whether the first comparison standardises; the reported figures for Boston did not
    unfair: tuple[str, ...] = ()  # columns that a model should not use

    def blocks(self) -> np.ndarray:
        """For each test row, the group that it is resampled with."""
        return np.arange(len(self.test.y)) // self.block

    def _fair(self, table: Table) -> Table:
        return table._replace(X=table.X.drop(columns=list(self.unfair)))

    def fair(self) -> tuple[Table, Table, str]:
        """The training and test rows without the unfair columns, and a name that says so."""
        return self._fair(self.train), self._fair(self.test), " without ".join([self.train.name, *self.unfair])

    def in_turn(self) -> tuple[Table, list[tuple[Table, Table]], Any]:
        """All rows without the unfair columns, five splits that hold out different ones, and how to tune in each."""
        outer = inner = self.splitter
        if isinstance(outer, TimeSeriesSplit):  # even the first model needs enough days before it
            outer = TimeSeriesSplit(5, test_size=len(self.used.y) // 10, gap=outer.gap)
            inner = TimeSeriesSplit(2, gap=outer.gap)
        return self._fair(self.whole), splits(self._fair(self.used), outer), inner


def load_regression(
    data: str, target: str, symbol: str, horizon: int, max_rows: int, split_days: str = "", **choices: str
) -> tuple[Regression, list[Prices]]:
    """The table for the first half of the lesson, and the stocks for the second: one, or none with a user's table."""
    if data and not target:
        prices = read_prices(data, symbol, decimal=choices.get("decimal", ""), split_days=split_days)
        days, in_order = prices.ahead(horizon), TimeSeriesSplit(5, gap=horizon)
        return Regression(days, days, *last_fifth(days, gap=horizon), in_order, block=2 * horizon), [prices]
    whole = read_table(data, target, classes=False, **choices) if data else load_boston()
    used = sample(whole, max_rows) if data else whole
    task = Regression(whole, used, *shuffled_split(used, 0.2), KFold(5, shuffle=True, random_state=0))
    return (task, []) if data else (task._replace(scale=False, unfair=("B",)), [load_google()])


def about_stocks(stocks: list[Prices]) -> str:
    """Which prices are forecast, in Markdown."""
    spans = (f"{in_markdown(name)}, from {days.index[0]:%B %Y} to {days.index[-1]:%B %Y}" for name, days, _ in stocks)
    if not stocks:
        return "This section and the next need a file of daily prices, so they have nothing to run on here."
    return f"The prices: {'; '.join(spans)}."

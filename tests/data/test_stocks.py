import numpy as np
import pandas as pd
import pytest

from helpers.data.stocks import PRICE_COLUMNS, load_google, read_prices

DAYS = load_google().days.head(120)


@pytest.fixture
def read(tmp_path):
    def write_and_read(frame, symbol="", **options):
        frame.to_csv(tmp_path / "prices.csv", **options)
        return read_prices(tmp_path / "prices.csv", symbol)

    return write_and_read


def assert_same(prices, days=DAYS):
    assert prices.days.index.tolist() == days.index.tolist()
    assert prices.days.to_numpy() == pytest.approx(days.to_numpy())


def test_the_target_is_the_close_some_days_later():
    google = load_google()
    task = google.ahead(5)
    assert len(google.days) == 1047 and "close" not in task.X
    assert task.y.tolist() == google.days["close"].tolist()[5:] and task.X.index.equals(google.days.index[:-5])
    with pytest.raises(ValueError, match="horizon"):
        google.ahead(0)


def test_a_kaggle_file_is_sorted_and_its_splits_undone(read):
    unadjusted = DAYS.copy()
    unadjusted.iloc[:50] *= [0.5 if column == "volume" else 2 for column in PRICE_COLUMNS]
    both = pd.concat([unadjusted.assign(symbol="GOOG"), (DAYS * 3).assign(symbol="NA")]).sample(frac=1, random_state=0)
    both.index = pd.Index([f"{day}"[: 10 + 9 * (k % 2)] for k, day in enumerate(both.index)], name="date")
    assert_same(read(both))
    assert "this is GOOG" in read(both).notes[0] and "as a split" in read(both).notes[1]
    assert_same(read(both, "na"), DAYS * 3)
    with pytest.raises(ValueError, match="no stock 'IBM'"):
        read(both, "IBM")


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%b %d, %Y", "%Y-%m-%d 00:00:00-05:00"]
)
def test_a_yahoo_file_with_any_dates(read, form):
    yahoo = DAYS.rename(columns=str.title).rename_axis("Date").assign(**{"Adj Close": 1.0})
    yahoo.iloc[7] = np.nan
    prices = read(yahoo[::-1], date_format=form, na_rep="null")
    assert_same(prices, DAYS.drop(DAYS.index[7]))
    assert "set aside: 1" in prices.notes[0]


def test_a_file_from_yfinance(read):
    columns = pd.MultiIndex.from_product([DAYS.columns.str.title(), ["GOOG"]], names=["Price", "Ticker"])
    assert_same(read(DAYS.set_axis(columns, axis=1).rename_axis("Date")))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (DAYS.drop(columns="volume"), "--target.*would also have: volume"),
        (DAYS.head(20), "20 days"),
        (pd.concat([DAYS, DAYS.head(1) + 1]), "2004-08-19 has two different rows"),
        (DAYS.rename({DAYS.index[3]: "soon"}), "'soon' in row 5"),
        (DAYS.astype(object).replace(DAYS["open"].iloc[0], "shut"), "open in row 2 is 'shut'"),
        (
            DAYS.set_axis([f"01/{m % 12 + 1:02}/{2000 + m // 12}" for m in range(120)]).rename_axis("date"),
            "month first",
        ),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(read, frame, cause):
    with pytest.raises(ValueError, match=f"prices.csv: .*{cause}"):
        read(frame)

import re

import numpy as np
import pandas as pd
import pytest

from helpers.data.stocks import PRICE_COLUMNS, load_google, read_prices

DAYS = load_google().days.head(120)
STEADY = DAYS.assign(volume=np.random.default_rng(0).lognormal(14, 0.2, 120).round())


def before_a_split(days, ratio, volume_too=True):
    days = days.copy()
    days.iloc[:60] *= [ratio**-volume_too if column == "volume" else ratio for column in PRICE_COLUMNS]
    return days


def busy(days, times):
    """With more trading on the day of the jump."""
    return days.assign(volume=days["volume"] * np.where(np.arange(len(days)) == 60, times, 1))


@pytest.fixture
def read(tmp_path):
    def write_and_read(frame, symbol="", split_days="", **options):
        frame.to_csv(tmp_path / "prices.csv", **options)
        return read_prices(tmp_path / "prices.csv", symbol, split_days=split_days)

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
    unadjusted = before_a_split(STEADY, 2)
    both = pd.concat([unadjusted.assign(symbol="GOOG"), (DAYS * 3).assign(symbol="NA")]).sample(frac=1, random_state=0)
    both.index = pd.Index([f"{day}"[: 10 + 9 * (k % 2)] for k, day in enumerate(both.index)], name="date")
    assert_same(read(both), STEADY)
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
        (DAYS.drop(columns="low"), "--target.*would also have: low"),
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


@pytest.mark.parametrize("ratio", [1.5, 2, 7, 1 / 2, 1 / 10])
def test_a_split_shows_in_the_adjusted_close_or_in_the_volume(read, ratio):
    unadjusted = before_a_split(STEADY, ratio)
    assert_same(read(unadjusted), STEADY)
    adjusted = unadjusted.assign(adj_close=STEADY["close"] * np.linspace(0.97, 1, 120))  # dividends too
    assert_same(read(adjusted.drop(columns="volume")), STEADY.drop(columns="volume"))


@pytest.mark.parametrize("ratio", [1.5, 2, 1 / 2])
def test_a_real_move_is_left(read, ratio):
    moved = before_a_split(STEADY, ratio, volume_too=False)
    assert_same(read(moved.assign(**{"Adj Close": 0.9 * moved["close"]})), moved)
    assert_same(read(moved.assign(**{"Stock Splits": 0.0})), moved)
    moved = busy(moved, 12)
    assert_same(read(moved), moved)
    assert "left as it is" in read(moved).notes[0]


@pytest.mark.parametrize("days", [busy(STEADY, 4), STEADY.drop(columns="volume"), STEADY.assign(volume=0.0)])
def test_a_jump_that_nothing_explains_is_a_question(read, days):
    jumped = before_a_split(STEADY, 2, volume_too=False).assign(volume=days.get("volume"))[days.columns]
    with pytest.raises(ValueError, match=f"on {DAYS.index[60]:%Y-%m-%d}") as refusal:
        read(jumped)
    split, real = re.findall(r"--set split_days=(.*?)\)", str(refusal.value))
    assert read(jumped, split_days=split).days["close"].tolist() == pytest.approx(days["close"].tolist())
    assert_same(read(jumped, split_days=real), jumped)
    with pytest.raises(ValueError, match="the price jumps on"):
        read(jumped, split_days="2001-01-01")


@pytest.mark.parametrize(("ratio", "times"), [(2, 1), (2, 0.01), (3, 1.5), (7, 3.5), (1 / 10, 2)])
def test_a_large_split_needs_no_change_in_volume(read, ratio, times):
    days = busy(STEADY, times)
    assert_same(read(before_a_split(days, ratio, volume_too=False)), days)


@pytest.mark.parametrize(("ratio", "volume_too", "times"), [(1.5, True, 2.5), (1.5, False, 1), (7, False, 12)])
def test_a_jump_with_mixed_signs_is_a_question(read, ratio, volume_too, times):
    with pytest.raises(ValueError, match="split_days=none"):
        read(busy(before_a_split(STEADY, ratio, volume_too), times))


def test_the_note_on_a_split_says_how_to_leave_it(read):
    jumped = before_a_split(STEADY, 1.5)
    (advice,) = re.findall(r"--set split_days=(.*?)\)", read(jumped).notes[0])
    assert_same(read(jumped, split_days=advice), jumped)


def test_a_split_in_a_week_that_is_busy_anyway(read):
    unadjusted = DAYS.copy()
    unadjusted.iloc[:50] *= [0.5 if column == "volume" else 2 for column in DAYS]
    assert_same(read(unadjusted))

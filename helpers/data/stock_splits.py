"""Tell a stock's splits from real jumps in its price, and undo them."""

import numpy as np
import pandas as pd

from helpers.data.choices import as_parameter

_USUAL = np.array([1.5, *range(2, 11), 12, 15, 20, 25, 30, 40, 50, 100])  # new shares for one old share
_RARE = np.array([1.2, 1.25, 4 / 3, 2.5])  # too like a real move to go by the price alone
_WINDOW = 40  # days of volume on each side of a jump


def undo_splits(days: pd.DataFrame, split_days: str, notes: list[str]) -> pd.DataFrame:
    """Put earlier days in today's shares. `split_days`, if given, lists every split's date, or is "none"."""
    overnight = (days["close"].shift() / days["open"]).set_axis(days.index.strftime("%Y-%m-%d"))
    named = set(split_days.replace(",", " ").casefold().split()) - {"none"}
    jumps = overnight[np.abs(np.log(overnight)) > np.log(1.15)]
    if unknown := sorted(named - set(jumps.index)):
        raise ValueError(f"split_days has {unknown[0]!r}, but the price jumps on: {', '.join(jumps.index) or 'none'}.")
    if split_days:
        ratios = {day: _nearest(change, _USUAL, _RARE) if day in named else 1.0 for day, change in jumps.items()}
    else:
        ratios = {day: _ratio(days, overnight.index.get_loc(day), change) for day, change in jumps.items()}
    splits = [day for day, ratio in ratios.items() if ratio != 1]
    if doubts := [day for day, ratio in ratios.items() if np.isnan(ratio)]:
        sure = ",".join(day for day in splits if day not in doubts) or "none"
        raise ValueError(
            f"the price was divided by {', '.join(f'{jumps[day]:.3g} on {day}' for day in doubts)}, and neither an "
            f"adjusted close nor the volume shows why. For a split, give {as_parameter('split_days', ','.join(splits))}"
            f"; for a real move, {as_parameter('split_days', sure)}."
        )
    days = days.copy()
    for day, ratio in ratios.items():
        if ratio != 1:
            others = as_parameter("split_days", ",".join(other for other in splits if other != day) or "none")
            notes.append(
                f"The price was divided by {ratio:.3g} on {day}. That is undone, as a split. "
                f"If it was a real move, give {others}."
            )
            _, lasting = _volume(days, overnight.index.get_loc(day), ratio)
            shares = 1 if abs(lasting) < 0.3 else ratio  # some files' volumes are in today's shares already
            days.loc[days.index < day] *= [shares if column == "volume" else 1 / ratio for column in days]
        elif max(jumps[day], 1 / jumps[day]) > 1.4:
            notes.append(
                f"The price was divided by {jumps[day]:.3g} on {day}. That is left as it is. "
                f"If it was a split, give {as_parameter('split_days', ','.join(sorted([*splits, day])))}."
            )
    return days


def _nearest(change: float, *kinds: np.ndarray) -> float:
    """Of these splits and their reverses."""
    ratios = np.concatenate([*kinds, *(1 / kind for kind in kinds)])
    return float(ratios[np.abs(np.log(ratios / change)).argmin()])


def _ratio(days: pd.DataFrame, k: int, change: float) -> float:
    """New shares for one old share on day number k: 1 if the price's `change` was real, and NaN if that is unclear."""
    before, day = days.iloc[k - 1], days.iloc[k]
    if day.get("adjusted", 0) > 0 and before["adjusted"] > 0:
        stated = before["close"] / before["adjusted"] * day["adjusted"] / day["close"]
        if abs(np.log(stated)) < 0.14 or abs(np.log(change / stated)) > abs(np.log(change)):
            return 1.0  # the adjusted close moves too
        usual = _nearest(stated, _USUAL, _RARE)
        return usual if abs(stated / usual - 1) < 0.04 else stated
    if "split" in days:
        return float(day["split"]) if day["split"] > 0 and abs(np.log(change / day["split"])) < 0.15 else 1.0
    ratio = _nearest(change, _USUAL)
    size, off = max(ratio, 1 / ratio), abs(change / ratio - 1)
    if max(change, 1 / change) < 1.4 or off > 0.1:
        return 1.0
    # News that moves a price so far brings a rush of trading. A split multiplies the volume for good, unless the file
    # gives all volumes in today's shares.
    rush, lasting = _volume(days, k, ratio)
    if rush < size and (lasting > 0.7 or (size >= 2 and off < 0.04)):
        return ratio
    return 1.0 if rush > 3 * size and lasting < 0.5 else np.nan


def _volume(days: pd.DataFrame, k: int, ratio: float) -> tuple[float, float]:
    """Day k's volume over the usual, and how the usual changes: 0 for not at all, 1 for `ratio`. NaN if unknown."""
    volume = days.reindex(columns=["volume"])["volume"].replace(0, np.nan)
    earlier, later = volume.iloc[:k].tail(_WINDOW).median(), volume.iloc[k + 3 :].head(_WINDOW).median()
    usual = pd.Series([earlier, volume.iloc[:k].tail(5).median(), later]).max()
    return volume.iloc[k] / usual, np.log(later / earlier) / np.log(ratio)

"""What a column holds: an id or a measurement, and categories or empty cells."""

import re

import numpy as np
import pandas as pd

from helpers.data.amounts import EMPTY, bare_amount
from helpers.data.choices import as_parameter

_ID = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*|index|idx|row|#|column 1|unnamed: 0)|.*[a-z]I[dD]")
_NUMBERED = re.compile(r"(?i)(.*[ _.-])?(s?no|nr|n[°º]|№|#|serial)\.?")
_WORDS = {"na", "nan", "null"}  # they may mark an empty cell, or name a category
_YES_NO = {
    *("yes", "no", "y", "n", "true", "false", "t", "f", "pass", "fail", "ja", "nein", "nee", "nej", "oui", "non"),
    *("sí", "sì", "si", "sim", "não", "tak", "nie", "да", "нет"),
}


def is_id(text: pd.Series, numbers: pd.Series, target: pd.Series) -> bool | None:
    """Whether a column of numbers only tells rows apart. None if it is either a good predictor or a leak."""
    values, name = numbers.dropna(), str(text.name)
    if values.nunique() <= 10 or (values % 1).any() or values.min() < 0 or bare_amount(text[values.index[0]])[1]:
        return False
    labelled, numbered = _ID.fullmatch(name), _NUMBERED.fullmatch(name)
    steps_by_one = (values.diff() == 1).mean() > 0.8
    if (labelled and values.nunique() > len(values) / 2) or ((labelled or numbered) and steps_by_one):
        return True
    if values.nunique() < 0.95 * len(values):  # it may still start again with each class
        y = target.reindex(values.index).ffill()
        return None if steps_by_one and (values.diff() < 0).iloc[1:].equals(y.ne(y.shift()).iloc[1:]) else False
    density = values.nunique() / (values.max() - values.min() + 1)  # 1 for a count with no gaps
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    if text.str.match(r"0\d").any() or (numbered and (in_order or density > 0.5)):
        return True
    if values.between(1800, 2100).all() or not (in_order or density > 0.1):  # years, or scattered
        return False
    y, counts = target.reindex(values.sort_values(kind="stable").index).dropna(), density > 0.8
    if _is_sorted(y):
        return True if counts and values.min() == 1 else None
    return None if counts and _drifts(y) else bool(counts and (values.min() == 1 or values.min() >= 1000))


def _is_sorted(y: pd.Series) -> bool:
    """Whether numbers only rise or only fall, or a few classes come in a block each."""
    if y.dtype != object and (y.is_monotonic_increasing or y.is_monotonic_decreasing):
        return True
    return bool((y != y.shift()).sum() == y.nunique() <= len(y) / 5)


def _drifts(y: pd.Series) -> bool:
    """Whether the target has a trend, or neighbours are alike, by over three standard errors."""
    ranks = y.rank(method="dense").to_numpy()
    pairs = (ranks, np.arange(len(y))), (ranks[1:], ranks[:-1])
    return any(np.ptp(a) and np.ptp(b) and abs(np.corrcoef(a, b)[0, 1]) > 3 / np.sqrt(len(y)) for a, b in pairs)


def as_categories(text: pd.Series, na: str, is_target: bool) -> pd.Series:
    """Text with one spelling for each category, and NaN where empty. `na` says what a cell such as NA is."""
    folded = text.str.casefold()
    spelt = text.groupby(folded).transform("first")
    counts = spelt.value_counts()
    others = counts[[name.casefold() not in EMPTY for name in counts.index]]
    empty = EMPTY - {"-"} if "+" in others else EMPTY.copy()
    if na == "category":
        empty -= _WORDS | {"n/a", "-"}
    elif not na and not set(others.index.str.casefold()) <= _YES_NO:
        for word in (name for name in counts.index if name.casefold() in _WORDS):
            alike = np.mean([_looks_like(word, name) for name in others.index]) >= 0.5
            if is_target and counts[word] >= 5 and (alike or counts[word] > 0.6 * others.mean()):
                raise ValueError(
                    f"in {text.name}, {word!r} fills {counts[word]:,} rows beside {', '.join(others.index[:3])}. "
                    f"If it is a class, give {as_parameter('na', 'category')}; "
                    f"if it marks an empty cell, {as_parameter('na', 'missing')}."
                )
            if alike and not is_target:
                empty.remove(word.casefold())
    return spelt.where(~folded.isin(empty)).astype(object)


def _looks_like(word: str, name: str) -> bool:
    """As NA looks like EU and APAC, and Na like Ca."""
    same_case = (word.isupper(), word.islower()) == (name.isupper(), name.islower())
    return same_case and 2 <= len(name) <= (5 if word.isupper() else len(word) + 2)

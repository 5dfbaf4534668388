"""What a column holds: an id or a measurement, and categories or empty cells."""

import re

import numpy as np
import pandas as pd

from helpers.data.amounts import EMPTY, bare_amount
from helpers.data.choices import as_parameter

_ID = re.compile(r"(?i:(.*[ _.-])?id|id[ _.-].*|index|idx|row|#|column 1|unnamed: 0)|.*[a-z]I[dD]")
_NUMBERED = re.compile(r"(?i)(.*[ _.-])?(s?no|nr|num|n[°º]|№|#|code|key|serial)\.?|.*(number|nummer)|n[uú]m[eé]ro")
_WORDS = {"na", "nan", "null"}  # they may mark an empty cell, or name a category
_YES_NO = {
    *("yes", "no", "y", "n", "true", "false", "t", "f", "pass", "fail", "ja", "nein", "nee", "nej", "oui", "non"),
    *("sí", "sì", "si", "sim", "não", "tak", "nie", "да", "нет"),
}


def is_id(text: pd.Series, numbers: pd.Series, target_sorted: bool) -> bool | None:
    """Whether a column of numbers only tells rows apart. None where it may as well be a measurement."""
    values, name = numbers.dropna(), str(text.name)
    if values.nunique() <= max(10, len(values) / 2) or (values % 1).any() or values.min() < 0:
        return False
    if bare_amount(text[values.index[0]])[1]:
        return False
    if _ID.fullmatch(name):
        return True
    if values.nunique() < 0.95 * len(values):
        return False
    low, high = values.min(), values.max()
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    density = values.nunique() / (high - low + 1)  # 1 for a count with no gaps
    one_width = low >= 10_000 and int(np.log10(low)) == int(np.log10(high))
    if text.str.match(r"0\d").any() or (_NUMBERED.fullmatch(name) and (in_order or one_width or density > 0.5)):
        return True
    if low >= 1800 and high <= 2100:  # years
        return False
    from_the_top = low <= 5 or (low >= 100 and low % 100 <= 1)
    if density > 0.5 and len(values) > 200:  # so many measurements in so small a range would repeat
        return True
    if not in_order:
        return bool(from_the_top and density > 0.9)
    if (density == 1 and low >= 100) or (from_the_top and density > (0.2 if target_sorted else 0.7)):
        return True
    return None if target_sorted or density > 0.9 else False


def is_sorted(column: pd.Series) -> bool:
    """Whether numbers only rise or only fall, or a few classes come in a block each."""
    column = column.dropna()
    if column.dtype != object and (column.is_monotonic_increasing or column.is_monotonic_decreasing):
        return True
    return bool((column != column.shift()).sum() == column.nunique() <= len(column) / 5)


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

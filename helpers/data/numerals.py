"""From text to numbers, with a decimal point or a decimal comma."""

import re
import unicodedata

import numpy as np
import pandas as pd


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return re.compile(rf"[+-]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][+-]?\d+)?")


WITH_POINT, WITH_COMMA = _number_pattern(".", ","), _number_pattern(",", ".")


def plain_numeral(text: str) -> str:
    """With ordinary digits, spaces and minus signs."""
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def to_numbers(column: pd.Series, decimal: str = "") -> pd.Series:
    """Return floats, with NaN for text that is no number.

    The column's own cells show whether its decimal mark is a point or a comma. Where they cannot, as with
    `1,234` alone, `decimal` does, or else that is an error.
    """
    codes, values = pd.factorize(column.to_numpy(dtype=object), use_na_sentinel=False)
    texts = [plain_numeral(str(value)) for value in values]
    point = {text for text in texts if WITH_POINT.fullmatch(text)}
    comma = {text for text in texts if WITH_COMMA.fullmatch(text)}
    has_point, has_comma = bool(point - comma), bool(comma - point)
    if decimal and has_point == has_comma:
        has_point, has_comma = decimal == ".", decimal == ","
    unclear = [text for text in point & comma if "," in text or (has_comma and "." in text)]
    if unclear and has_point == has_comma:
        raise ValueError(
            f"In column {column.name!r}, {min(unclear)!r} could have a decimal mark or a thousands mark. "
            "Write the numbers with a decimal point and no thousands mark, or save the file as .xlsx."
        )

    def number(text: str) -> float:
        if text in comma and (text not in point or has_comma):
            return float(re.sub("[. ']", "", text).replace(",", "."))
        return float(re.sub("[, ']", "", text)) if text in point else np.nan

    numbers = np.array([number(text) for text in texts], dtype=float)
    return pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)[codes], column.index, name=column.name)

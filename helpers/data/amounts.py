"""A table's numbers: with currency and per cent signs, and with marks that only the whole file can explain."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from helpers.data.choices import as_parameter, require_choice
from helpers.data.numerals import WITH_COMMA, WITH_POINT, plain_numeral, to_numbers

EMPTY = {"", "na", "n/a", "#n/a", "nan", "null", "?", "-", "–", "—", "."}
_CODES = (
    "USD EUR GBP JPY CNY RMB INR CHF CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN TRY RUB UAH BRL MXN ARS CLP COP "
    "ZAR NGN KES EGP AED SAR ILS KRW IDR MYR SGD HKD TWD THB PHP VND PKR "
    "Euro Euros euro euros kr Kr zł Kč Ft lei TL Rs Rp RM Fr лв руб грн đ 円 元 원"
)
_SIGN = rf"%|[A-Z]{{0,2}}[$¢£¥฿\u20a0-\u20c0]|(?:{_CODES.replace(' ', '|')})\.?"
_AMOUNT = re.compile(rf"([(+-]?) ?({_SIGN})? ?(\(?[+-]?[\d.,][\d.,' ]*?)(?:[.,][-–]+)?(\)?) ?({_SIGN})?(\)?)")
_LAKHS = re.compile(r"-?\d\d?(,\d\d)+,\d{3}(\.\d*)?")


class _Written(NamedTuple):
    """A column's distinct cells without their signs, and what they show of its decimal mark."""

    codes: np.ndarray  # for each row, its place in `texts`
    texts: list[str]
    signs: set[str]
    proven: set[str]  # the decimal marks of cells that can be read in one way alone
    unclear: list[str]  # such as 1.584 and 1,584
    numeric: bool


def read_amounts(cells: pd.DataFrame, separator: str, decimal: str, notes: list[str]) -> pd.DataFrame:
    """The columns in which nine tenths of the filled cells are numbers, as floats with NaN for the rest."""
    require_choice("decimal", decimal, ".", ",")
    columns = {name: found for name, column in cells.items() if (found := _written(column)).numeric}
    elsewhere = {mark for column in columns.values() for mark in column.proven}
    if not separator:
        elsewhere -= {"."}  # a workbook's true numbers say nothing of those typed as text
    numbers = {}
    for name, column in columns.items():
        mark = min(column.proven) if len(column.proven) == 1 else decimal
        if column.unclear and not mark:
            example = column.unclear[0]
            if not (mark := _likely_decimal(column, elsewhere, separator)):
                raise ValueError(
                    f"in {name}, {example!r} in row {cells.index[column.codes == column.texts.index(example)][0]} "
                    "could have a decimal mark or a thousands mark. Give the file's decimal mark: "
                    f"{as_parameter('decimal', '.')} or {as_parameter('decimal', ',')}."
                )
            if column.signs or mark not in example or (mark not in elsewhere and separator not in ("", ",")):
                value, other = to_numbers(pd.Series([example]), mark)[0], as_parameter("decimal", ".,".strip(mark))
                notes.append(f"In {name}, {example} is read as {value:g}. If that is wrong, give {other}.")
        if len(column.signs) > 1:
            notes.append(f"{name} mixes {' and '.join(sorted(column.signs))}. Its numbers are used as written.")
        numbers[name] = to_numbers(pd.Series(column.texts), mark or ".").to_numpy()[column.codes]
    return pd.DataFrame(numbers, cells.index)


def bare_amount(cell: str) -> tuple[str, str]:
    """A cell without its currency or per cent sign, and that sign. An accountant's (5) is -5."""
    text = plain_numeral(cell).replace("’", "'")
    if not (found := _AMOUNT.fullmatch(text)):
        return text, ""
    start, before, digits, close, after, end = found.groups("")
    text = re.sub(r"^\((.*)\)$", r"-\1", start + digits + close + end)
    return text.replace(",", "") if _LAKHS.fullmatch(text) else text, before or after


def _written(column: pd.Series) -> _Written:
    codes, values = pd.factorize(column.to_numpy(dtype=object))
    texts, signs, proven, unclear = [], set(), set(), []
    is_stray, is_filled = np.zeros(len(values), bool), np.ones(len(values), bool)
    for k, value in enumerate(values):
        text, sign = (value, "") if WITH_POINT.fullmatch(value) else bare_amount(value)
        point, comma = WITH_POINT.fullmatch(text), WITH_COMMA.fullmatch(text)
        texts.append(text)
        signs.add(sign)
        if not (point or comma):
            is_stray[k] = is_filled[k] = text.casefold() not in EMPTY
        elif not (point and comma):
            proven.add("." if point else ",")
        elif "e" in text.lower():  # as in 7.962E+01
            proven.update({".", ","} & set(text))
        elif "." in text or "," in text:
            unclear.append(text)
    numeric = is_stray[codes].sum() <= 0.1 * is_filled[codes].sum()
    return _Written(codes, texts, signs - {""}, proven, unclear, numeric)


def _likely_decimal(column: _Written, elsewhere: set[str], separator: str) -> str:
    """The decimal mark of a column whose only mark always has three digits after it, or "" if the evidence is split."""
    marks = {text[-4:-3] for text in column.unclear}
    if column.proven or marks not in ({"."}, {","}):
        return ""
    (mark,), other = marks, min({".", ","} - marks)
    usual = min(elsewhere) if len(elsewhere) == 1 else {",": ".", ";": ","}.get(separator, "")
    small = to_numbers(pd.Series(column.unclear), mark).abs().max() < 10
    hundreds = sum(text.isdecimal() and len(text) == 3 for text in column.texts)  # such as 889 beside 1.584
    if column.signs - {"%"}:  # money has no third decimal, except in a small price such as fuel's
        native = "." if column.signs <= set("$£¥₹") else ","
        if small and not hundreds and mark == usual == native:
            return mark
        grouped = usual == other or other == native == "." or hundreds > 1 or not (usual or small)
        return other if grouped else ""
    if hundreds > 1:
        return "" if mark == (usual or ".") else other
    if len(elsewhere) == 1 or mark == usual or (usual == "." and not small):
        return usual
    return "." if mark == "." and not (usual or hundreds) else ""

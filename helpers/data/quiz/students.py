"""Who each row belongs to, and which of a student's attempts came first."""

import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd

from helpers.data.quiz import words
from helpers.data.quiz.marks import numbers
from helpers.data.quiz.table import QuizTable
from helpers.data.sheet import distinct, per_value

EMAIL = r"^\S+@\S+\.\w+$"
DATE_AND_TIME = r"\d{4}.*\d:\d\d"


def find_by_content(table: QuizTable) -> None:
    """Addresses and times look the same under a heading in any language."""
    for j in table.having(""):
        if table.mostly(j, EMAIL) and not table.having("email"):
            table.roles[j] = "email"
        elif table.mostly(j, DATE_AND_TIME):
            table.roles[j] = "time"


def _first_filled(table: QuizTable, columns: list[int]) -> np.ndarray:
    """For each row, the first of these columns that names somebody."""
    result = np.full(len(table.rows), "", dtype=object)
    for j in columns:
        cells = per_value(lambda text: "" if text.casefold() in words.NOBODY else text, table.rows[:, j])
        if table.roles[j] == "email":
            cells = per_value(str.casefold, cells)
        result = np.where(result == "", cells, result)
    return result


def identify(table: QuizTable) -> tuple[np.ndarray, list[str]]:
    """Each row's student, as an index into a list of distinct labels.

    Students are told apart by id or e-mail where there is one, and shown by name where there is one.
    """
    name = _first_filled(table, table.having("name"))
    if table.having("first name", "last name"):
        first, last = (_first_filled(table, table.having(role)) for role in ("first name", "last name"))
        if table.having("first name") and table.having("last name"):
            name = np.where((first == "") & (last == ""), name, per_value(str.strip, first + " " + last))
        else:  # "Name" beside "Surname" or "Vorname" is the other half of it
            name = per_value(str.strip, first + " " + name + " " + last)
    for j in table.having("student id", "email", "id"):
        filled = table.rows[:, j] != ""
        if 2 * len(set(table.rows[filled, j])) < len(set(name[filled])):
            table.roles[j] = "other"  # a class's code, or the address of the teacher whose computer they used
    key = _first_filled(table, table.having("student id", "email", "id"))
    key = np.where(key == "", name, key)
    if (nameless := key == "").any():
        key[nameless] = [f"Row {number}" for number in table.numbers[nameless]]
        table.notes.append(f"With no name or id in the file, {nameless.sum():,} of the rows go by their row number.")
    student, keys = pd.factorize(key)
    names = name[np.unique(student, return_index=True)[1]]
    shared = Counter(names)
    labels = [
        key if not name else name if shared[name] == 1 or name == key else f"{name} ({key})"
        for name, key in zip(names, keys, strict=True)
    ]
    return student.astype(np.int32), distinct(labels)


def attempt_order(table: QuizTable, repeated: np.ndarray, newest_first: bool) -> tuple[np.ndarray, str]:
    """A number to sort the `repeated` rows by, and the words for how it was found."""
    for j in table.having("attempt", "time"):
        cells = table.rows[repeated, j]
        order = numbers(cells)
        if np.isnan(order).any():
            order = _times(cells, table.rows[:, j])
        if not np.isnan(order).any():
            return order, f"by the column “{table.header[j]}”"
    return (
        (-repeated, "taken to be the last in the file")
        if newest_first
        else (repeated, "taken to be the first in the file")
    )


def _times(cells: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The rank of each time, or NaN if one is unreadable or the order depends on what 03/04 means."""
    pairs = np.array(
        [m.groups() for text in set(column) if (m := re.match(r"(\d\d?)[/.-](\d\d?)[/.-]", text))], dtype=int
    )
    highest = pairs.max(axis=0) if len(pairs) else (0, 31)
    with warnings.catch_warnings(action="ignore"):
        ranks = [
            pd.to_datetime(pd.Series(cells), format="mixed", dayfirst=dayfirst, utc=True, errors="coerce")
            .rank()
            .to_numpy()
            for dayfirst, month in ((False, highest[0]), (True, highest[1]))
            if month <= 12
        ]
    return ranks[0] if ranks and np.array_equal(ranks[0], ranks[-1]) else np.full(len(cells), np.nan)

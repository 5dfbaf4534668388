"""What a layout declares, and how any layout unfolds into one long table.

A row of the file holds one answer or several. A layout's `find` returns None unless it knows the page, and then says where
those answers are. For each field it gives a list, with an entry for each answer in a row: a column, or a fixed text.

| Field | |
| question, number | The label, and the quiz's own number |
| mark, override, out_of | The mark as written, one given by hand in its place, and full marks |
| response, key | What the student answered, and the right answer |
| version | Differs where students were given different questions in one place |

Any other entry either gives a role to some columns, such as "last name" or "total", or is a field for the layout's `tidy`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from helpers.data.quiz import words
from helpers.data.quiz.page import Page

Fields = dict[str, Sequence[Any]]
FIELDS = ("question", "number", "mark", "override", "out_of", "response", "key", "version")


@dataclass(frozen=True)
class Layout:
    name: str
    find: Callable[[Page], Fields | None]
    tidy: Callable[[pd.DataFrame, Page], pd.DataFrame] = lambda table, page: table  # its own conventions
    long: bool = False  # a row for each answer, and not for each attempt
    plain: bool = False  # written by hand or by an unknown program, so that less can be assumed
    newest_first: bool = False  # the order of a student's attempts, where nothing else gives it


def each(field: pd.Series, function: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
    """Apply a function to every cell of a field, calling it once for each distinct text."""
    return np.array([function(text) for text in field.cat.categories], dtype)[field.cat.codes]


def categories(texts: Any) -> pd.Categorical:
    """In the order of their first appearance."""
    codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object))


def claim(page: Page, found: Fields) -> Fields:
    """Give the layout's columns their roles, and return its fields, without the questions to be ignored."""
    fields = {name: entries for name, entries in found.items() if name in FIELDS or name not in words.ROLES}
    for role in found.keys() - fields.keys():
        known = page.having(*words.NAMES) if role in words.NAMES else []
        if role == "total" or not page.having(role):
            page.assign([j for j in found[role] if page.roles[j] != "ignored" and j not in known], role)
    ignored = set(page.having("ignored"))
    wanted = [ignored.isdisjoint(answer) for answer in zip(*fields.values(), strict=True)]
    if not any(wanted):
        raise ValueError("it holds no question that carries points.")
    page.assign([j for entries in fields.values() for j in entries if not isinstance(j, str)], "used")
    return {
        name: [entry for entry, kept in zip(entries, wanted, strict=True) if kept] for name, entries in fields.items()
    }


def unfold(page: Page, fields: Fields) -> pd.DataFrame:
    """A row for each answer: its `row` in the page, its `slot` in that row, and each field as text."""
    rows, slots = len(page.rows), len(fields["question"])
    row, slot = np.indices((rows, slots), dtype=np.int32).reshape(2, -1)
    table = pd.DataFrame({"row": row, "slot": slot}, copy=False)
    for name, entries in (dict.fromkeys(FIELDS, [""] * slots) | fields).items():
        if isinstance(entries[0], str):
            table[name] = categories(entries)[slot]
        else:
            table[name] = categories(page.rows[:, entries].ravel())
    for name in ("mark", "response") if page.given.missing else ():
        table[name] = categories(each(table[name], lambda text: "" if page.is_missing(text) else text))
    return table

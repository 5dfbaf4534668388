"""What a layout declares, and how any layout unfolds into one long table.

A row of the file holds one answer or several. A layout's `find` returns None unless it knows the page, and then says
where those answers are. For each field it lists, answer by answer, a column or a fixed text.

| question, number | The label, and the quiz's own number |
| mark, override, out_of | The mark as written, one given by hand in its place, and full marks |
| response, key | What the student answered, and the right answer |
| version | Differs where students were given different questions in one place |

Any other entry gives some columns a role, such as "last name" or "total", or is a field for the layout's `tidy`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from helpers.data.quiz import words
from helpers.data.quiz.page import Page
from helpers.data.quiz.values import as_mark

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


def claim_columns(page: Page, found: Fields) -> Fields:
    """Give the layout's columns their roles, and return its fields, without the questions to be ignored."""
    fields = {name: entries for name, entries in found.items() if name in FIELDS or name not in words.ROLES}
    for role in found.keys() - fields.keys():  # where the headings did not say so already
        page.assign([j for j in found[role] if page.roles[j] not in words.NAMES and not page.having(role)], role)
    ignored = set(page.having("ignored"))
    if not (kept := [answer for answer in zip(*fields.values(), strict=True) if ignored.isdisjoint(answer)]):
        raise ValueError("it holds no question that carries points.")
    page.assign([j for entries in fields.values() for j in entries if not isinstance(j, str)], "used")
    return dict(zip(fields, zip(*kept, strict=True), strict=True))


def unfold(page: Page, fields: Fields) -> pd.DataFrame:
    """A row for each answer: its `row` in the page, its `slot` in that row, and each field as text."""
    slots = len(fields["question"])
    row, slot = np.indices((len(page.rows), slots), dtype=np.int32).reshape(2, -1)
    table = {
        name: categories(at)[slot] if isinstance(at[0], str) else categories(page.rows[:, np.array(at)].ravel())
        for name, at in (dict.fromkeys(FIELDS, [""] * slots) | fields).items()
    }
    table |= {name: retext(pd.Series(table[name]), page.unless_missing) for name in ("mark", "response")}
    return pd.DataFrame({"row": row, "slot": slot} | table, copy=False)


def categories(texts: Any) -> pd.Categorical:
    """In the order of their first appearance."""
    codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=object))


def each(field: pd.Series, function: Callable[[str], Any], dtype: Any = object) -> np.ndarray:
    """Apply a function to every cell of a field, calling it once for each distinct text."""
    return np.array([function(text) for text in field.cat.categories], dtype)[field.cat.codes]


def retext(field: pd.Series, function: Callable[[str], str]) -> pd.Categorical:
    return categories([function(text) for text in field.cat.categories])[field.cat.codes.to_numpy()]


def amounts(field: pd.Series) -> np.ndarray:
    return each(field, lambda text: as_mark(text)[0], float)


def unmarked(table: pd.DataFrame, which: Any) -> pd.DataFrame:
    return table.assign(mark=categories(np.where(which, "ungraded", table["mark"])))

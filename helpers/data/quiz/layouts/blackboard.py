"""Blackboard's results. Three columns name the student, and six, from `Question ID` to `Manual Score`, hold an answer."""

import re

import pandas as pd

from helpers.data.quiz.layout import Fields, Layout, retext
from helpers.data.quiz.layouts.shapes import by_text, numbered_blocks, numeric, sittings
from helpers.data.quiz.page import Page


def _fields(columns: list[list[int]]) -> Fields:
    people: Fields = {"student id": [0], "last name": [1], "first name": [2]} if columns[0][0] >= 3 else {}
    return people | dict(zip(("number", "question", "response", "out_of", "mark", "override"), columns, strict=False))


def _wide(page: Page) -> Fields | None:
    columns = list(numbered_blocks(page)[1].values())
    fits = len(columns) >= 6 and page.mostly(columns[0][0], r"\D \d+$") and numeric(page, columns[3][0])
    return _fields(columns) if fits else None


def _long(page: Page) -> Fields | None:
    """Under the heading `Question ID` stand `Question ID 1` and so on."""
    for j, heading in enumerate(page.header[:-5]):
        if page.mostly(j, rf"(?i)^(?=\D)(question id|{re.escape(heading)}) \d+$") and numeric(page, j + 3):
            return _fields([[j + k] for k in range(6)])
    return None


def _conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """`<Unanswered>`, in any language, is a skip. A position that comes again starts a student's next attempt."""
    table = table[(table["number"] != "") | (table["question"] != "")]
    table = table.assign(response=retext(table["response"], lambda text: re.sub(r"^<[^<>=/]{7,30}>$", "", text)))
    who = sittings(table, page)
    return by_text(table, table.groupby([who, table.groupby([who, "number"]).cumcount()]).ngroup())


BLACKBOARD_WIDE = Layout("Blackboard results by user", _wide, _conventions)
BLACKBOARD_LONG = Layout("Blackboard results by question and user", _long, _conventions, long=True)

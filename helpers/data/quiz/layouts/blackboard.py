"""Blackboard's results. Three columns name a student, and six hold an answer."""

import re
from itertools import pairwise

import pandas as pd

from helpers.data.quiz.layout import Fields, Layout, retext
from helpers.data.quiz.layouts.shapes import by_heading, by_text, numbered_blocks, numeric, sittings
from helpers.data.quiz.page import Page
from helpers.data.quiz.words import plain

_UNANSWERED = r"^<([A-Z][^<>=/]{6,29}|[^ -~]+)>$"  # in any language, but no HTML tag
_ENGLISH = {
    "number": "Question ID", "question": "Question", "response": "Answer",
    "out_of": "Possible Points", "mark": "Auto Score", "override": "Manual Score",
}  # fmt: skip


def _in_order(columns: list[list[int]]) -> Fields:
    people: Fields = {"student id": [0], "last name": [1], "first name": [2]} if columns[0][0] >= 3 else {}
    return people | dict(zip(_ENGLISH, columns, strict=False))


def _wide(page: Page) -> Fields | None:
    blocks = numbered_blocks(page)[1]
    stems = {field: heading.lower() for field, heading in _ENGLISH.items()}
    if {*stems.values()} <= blocks.keys():
        return {field: blocks[stem] for field, stem in stems.items()}
    columns = list(blocks.values())
    fits = len(columns) >= 6 and page.mostly(columns[0][0], r"\D \d+$") and numeric(page, columns[3][0])
    return _in_order(columns) if fits else None


def _long(page: Page) -> Fields | None:
    """Under the heading `Question ID` stand `Question ID 1` and so on, and `Question` comes next."""
    if {"number", "question", "response", "mark"} <= (english := by_heading(page, **_ENGLISH)).keys():
        return english
    for j, (heading, following) in enumerate(pairwise(page.header[:-4])):
        named_after = j > 0 and following != heading and plain(following) in plain(heading)
        if named_after and page.mostly(j, rf"(?i)^(question id|{re.escape(heading)}) \d+$"):
            return _in_order([[j + k] for k in range(6)]) if numeric(page, j + 3) else None
    return None


def _conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """`<Unanswered>` is a skip. A position that comes again starts a student's next attempt."""
    table = table[(table["number"] != "") | (table["question"] != "")]
    table = table.assign(response=retext(table["response"], lambda text: re.sub(_UNANSWERED, "", text)))
    who = sittings(table, page)
    return by_text(table, table.groupby([who, table.groupby([who, "number"]).cumcount()]).ngroup())


BLACKBOARD_WIDE = Layout("Blackboard results by user", _wide, _conventions)
BLACKBOARD_LONG = Layout("Blackboard results by question and user", _long, _conventions, long=True)

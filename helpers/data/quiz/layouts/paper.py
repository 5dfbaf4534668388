"""Tests on paper, scanned and marked by Gradescope, ZipGrade or the like."""

import re

from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout, unmarked
from helpers.data.quiz.layouts.shapes import AMOUNT, numbered_blocks, numeric
from helpers.data.quiz.page import Page
from helpers.data.sheet import distinct

_ZIPGRADE = {"stu": "response", "prikey": "key", "earnedpt": "mark", "posspt": "out_of"}


def _gradescope(page: Page) -> Fields | None:
    """`3.1: Forces (2.0 pts)`, after columns on the submission. A blank has not been graded."""
    found = page.matching(rf"(?i)((\d[\d.]*)(?::.*)?) \(({AMOUNT}) pts\)")
    if not found or not page.matching(r"(?i)submission.*"):
        return None
    labels, numbers, out_of = zip(*(match.groups() for match in found.values()), strict=True)
    return {"question": distinct(labels), "number": numbers, "mark": list(found), "out_of": out_of}


def _numbered(page: Page) -> Fields | None:
    """Several columns for each question, as in `Stu1, PriKey1, Points1` or `Q1 answer, Q1 score`."""
    numbers, blocks = numbered_blocks(page)
    fields: Fields = {}
    for stem, columns in sorted(blocks.items(), key=lambda block: not numeric(page, block[1][0])):  # points first
        word = re.sub("^(q|question) ", "", stem)
        if (role := _ZIPGRADE.get(word) or words.role(word)[0]) in ("response", "key", "mark", "out_of"):
            fields.setdefault(role, columns)
    if len(fields) < 2 or not fields.keys() & {"mark", "key"}:
        return None
    page.assign([j for columns in blocks.values() for j in columns], "other")
    if versions := list(page.matching("(?i)key ?version")):
        fields["version"] = versions[:1] * len(numbers)
    return fields | {"question": [f"Q{number}" for number in numbers], "number": numbers}


def _zipgrade(page: Page) -> Fields | None:
    fields = _numbered(page) if page.matching("(?i)stu1|#1 primary answer") else None
    return fields and fields | {"student id": list(page.matching("(?i)zipgrade ?id"))}


GRADESCOPE = Layout("Gradescope scores", _gradescope, lambda table, page: unmarked(table, table["mark"] == ""))
ZIPGRADE = Layout("ZipGrade export", _zipgrade)
NUMBERED_COLUMNS = Layout("wide table, with several columns for each question", _numbered, plain=True)

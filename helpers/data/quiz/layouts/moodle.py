"""Moodle's two reports on a quiz. Both have a row for each attempt, with two names, times and `Grade/10.00`."""

import re
from os.path import commonprefix

import pandas as pd

from helpers.data.advice import quoted
from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout, each, retext, unmarked
from helpers.data.quiz.layouts.shapes import AMOUNT, numbered_blocks
from helpers.data.quiz.page import Page
from helpers.data.quiz.values import NO_MARK, as_mark
from helpers.data.sheet import distinct

_QUESTION = rf"(.+) /({AMOUNT})"  # Q. 6(a) /2.00, where the number is free text
_UNFINISHED = {"in progress", "never submitted", "overdue", "abandoned", "not started", "not yet started"}


def _attempts(page: Page) -> Fields | None:
    grade = list(page.matching(rf"\D*[^\s\d]/ ?{AMOUNT}"))
    if not grade or not any(page.mostly(j, r"\d[:.]\d\d\b(?![./])") for j in page.having("time")):
        return None
    return {"total": grade[:1]} | ({} if page.having("name") else {"last name": [0], "first name": [1]})


def _grades(page: Page) -> Fields | None:
    if not (found := page.matching(_QUESTION)) or not (roles := _attempts(page)):
        return None
    labels, out_of = zip(*(match.groups() for match in found.values()), strict=True)
    word = re.split(r"\d", commonprefix(labels))[0]
    numbers = [label.removeprefix(word) for label in labels]
    return roles | {"question": distinct(labels), "number": numbers, "mark": list(found), "out_of": out_of}


def _responses(page: Page) -> Fields | None:
    """`Question 1`, `Response 1` and `Right answer 1`, of which the first and the last may be left out."""
    numbers, blocks = numbered_blocks(page)
    if not 1 <= len(blocks) <= 3 or not (roles := _attempts(page)):
        return None
    cells = [page.rows[:300, columns] for columns in blocks.values()]
    if len(cells) == 1 and not (page.marks(cells[0])[1] == NO_MARK).any():
        return None
    has_key = len(cells) > 1 and (cells[-1] == cells[-2]).mean() > 0.05
    fields = dict(zip(("key", "response", "version")[not has_key :], reversed(blocks.values()), strict=False))
    return roles | fields | {"question": [f"Q. {number}" for number in numbers], "number": numbers}


def _conventions(table: pd.DataFrame, page: Page) -> pd.DataFrame:
    """An attempt that was never finished has no grade. A phrase, such as `Requires grading`, stands for no mark."""
    unfinished = page.count(page.having("total"), "-".__eq__) > 0
    unfinished |= page.count(page.having("status"), lambda text: words.plain(text) in _UNFINISHED) > 0
    page.note_aside(unfinished, "attempt", "never finished")
    phrase = each(table["mark"], lambda text: as_mark(text)[2] == NO_MARK and re.fullmatch(r"[^\d#]{3,}", text), bool)
    if phrase.any():
        page.notes.append(f"Read as awaiting marking: {quoted(table['mark'][phrase].unique())}.")
    version = retext(table["version"], lambda text: text.split(" : ")[0])  # the options follow, shuffled
    return unmarked(table, phrase).assign(version=version)[~unfinished[table["row"]]]


MOODLE_GRADES = Layout("Moodle grades report", _grades, _conventions)
MOODLE_RESPONSES = Layout("Moodle responses report", _responses, _conventions)

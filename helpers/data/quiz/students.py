"""Who each row belongs to."""

import re

import numpy as np
import pandas as pd

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.layout import Layout
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import NO_MARK, as_mark
from helpers.data.sheet import distinct, per_value

_NOBODY = {"-", "anonymous", "anonym", "anonyme", "anónimo", "anônimo", "anonimo", "anoniem"}
_WORD = r"[^\W\d_](?:[^\W\d_]|['’.-])*"
_NAME = re.compile(rf"{_WORD}(?:,? {_WORD}){{0,3}}")
FULL_NAME = re.compile(
    rf"\b(?=[^a-z]){_WORD},? (?:{_WORD} ){{0,4}}(?=[^a-z]){_WORD}|[\u3400-\u9fff\uac00-\ud7af]{{2,4}}"
)


def find_names(page: Page, among: list[int]) -> None:
    """Where no heading says so, the names are the first column of words that mostly differ."""
    for j in [] if _filled(page, page.having(*words.NAMES)).any() or "student id" in page.given.named else among:
        cells = page.sample(j)
        differ = len({*cells}) / min(len(page.rows), 300) >= (0.4 if mostly(cells, FULL_NAME.fullmatch) else 0.75)
        if differ and mostly(cells, lambda text: _NAME.fullmatch(text) and as_mark(text)[2] == NO_MARK):
            return page.assign([j], "name")


def _filled(page: Page, columns: list[int], nobody: set[str] = _NOBODY) -> np.ndarray:
    """For each row, the first of these columns that names somebody. An address has no letter case."""
    cells = per_value(lambda t: "" if t.casefold() in nobody else t.lower() if "@" in t else t, page.rows[:, columns])
    return cells[np.arange(len(cells)), (cells != "").argmax(axis=1)] if columns else np.full(len(cells), "", object)


def _name_and_id(page: Page, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    first, name, last = (_filled(page, page.having(role), set() if layout.long else _NOBODY) for role in words.NAMES)
    if page.having("first name", "last name"):  # “Name” beside just one of them is the other half
        name = np.where((first != "") & (last != ""), "", name)
        name = per_value(lambda text: " ".join(text.split()), first + " " + name + " " + last)
    ids = page.having(*words.IDS)
    for j in list(ids) if len(page.having(*words.IDENTITY)) > 1 else ():
        given = page.rows[:, j] != ""
        count = len({*page.rows[given, j]})
        if 2 * count < len({*name[given]}) or (layout.long and page.roles[j] == "id" and count == given.sum()):
            ids.remove(j)  # a class's code or the teacher's address, or it numbers the rows
    code = _filled(page, ids)
    if ids and (name == "").any() and (name != "").any():  # a name may be written just once
        known = pd.Series(name).mask(name == "").groupby(code).transform("first").fillna("")
        name = np.where((name == "") & (code != ""), known, name)
    return name, code


def _numbered(*columns: np.ndarray) -> np.ndarray:
    """A number for each distinct row of these columns, in order of appearance."""
    table = pd.DataFrame(dict(enumerate(columns)), dtype=object)
    return table.groupby(list(table), sort=False).ngroup().to_numpy()


def identify(page: Page, layout: Layout) -> tuple[np.ndarray, list[str]]:
    """Each row's student, as an index into a list of distinct labels.

    Rows are one student's only if no id, name or class differs. Two whole attempts need evidence too: an id and a name
    that both match, or times or attempt numbers that differ.
    """
    find_names(page, page.having(""))
    page.assign([0] * (layout.long and not layout.plain and not page.having(*words.IDENTITY)), "name")
    name, code = _name_and_id(page, layout)
    if (nameless := (code == "") & (name == "")).any():
        if layout.long:
            raise ValueError(
                f"row {page.numbers[nameless][0]} has no student. Name their column with {option('student')}."
            )
        code[nameless] = [f"Row {number}" for number in page.numbers[nameless]]
        page.notes.append(f"With no name or id in the file, {nameless.sum():,} of the rows go by their row number.")
    leading = [j for j in page.having("") if j < page.roles.index("used") and layout.plain and not layout.long]
    classes = page.rows[:, page.having("group") + leading if layout.plain or (code == "").any() else []].T
    spelt = name if layout.long else per_value(str.casefold, name)
    if not layout.plain:  # under one account, a name may be typed in two ways
        spelt = np.where(code == "", spelt, per_value(lambda text: words.plain(text)[:3], name))
    student = _numbered(code, spelt, *classes)
    if not layout.long:
        sitting = pd.Series(_numbered(student, *page.rows[:, page.having("attempt", "time")].T))
        student = _numbered(student, np.where((code != "") & (name != ""), 0, sitting.groupby(sitting).cumcount()))

    first = np.unique(student, return_index=True)[1]
    label = pd.Series(np.where(name == "", code, name)[first])
    if shared := label.duplicated(keep=False).sum():
        page.notes.append(f"Kept apart, though they share a name or an id: {counted(shared, 'student')}.")
        for detail in (pd.Series(column[first]) for column in (code, *classes)):
            label = label.where(detail.groupby(label).transform("nunique") < 2, label + " (" + detail + ")")
    return student, distinct(list(label))

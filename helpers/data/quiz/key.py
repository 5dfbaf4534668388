"""The answer key: as the user gives it, and used to mark responses."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers.data.advice import option, quoted
from helpers.data.quiz import words
from helpers.data.quiz.layout import categories
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import not_given, spelling, teachers_note
from helpers.data.sheet import read_cells

CODES = {"0", "8", "9", "99", "999", "-1", "-9", "-99"}  # that often stand for no answer


def read_key(page: Page) -> list[str] | dict[str, str] | None:
    """`ABCA`, `A,B,C|D,A`, or a file. None where there is none, or it names a row or a column of the page."""
    key = page.given.key.strip()
    if len(key) > 1 and (page.headed(key) or key.casefold() in map(str.casefold, page.rows[:, :2].ravel())):
        page.assign(page.headed(key), "key")
        return None
    if Path(key).suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx"):
        return [part.strip() for part in (key.split(",") if "," in key else key.split() if " " in key else key)] or None
    grid = read_cells(key, headed=False).rows
    if grid.shape[1] > 2 or len(grid) == 1:
        grid = (
            grid.T
            if len(grid) <= 2
            else grid[:, [0, *[j for j, t in enumerate(grid[0]) if words.role(t)[0] in ("key", "response")][:1]]]
        )
    if grid.shape[1] == 1:
        return list(grid[int(words.role(grid[0, 0])[0] in ("key", "response")) :, 0])
    return {question.casefold(): answer for question, answer in grid}


def keys_for(items: pd.DataFrame, key: list[str] | dict[str, str], in_order: bool) -> np.ndarray:
    """Each question's right answer. `in_order` is whether the questions stand in the quiz's order."""
    labels = list(items.index)
    if isinstance(key, dict):
        pairs = zip(key, words.series(list(key)), strict=True)
        key = {pair[1]: key[name] for name, pair in pairs if pair} | key
        found = [key.get(label.casefold(), key.get(number.casefold())) for label, number in items["number"].items()]
        if lacking := [label for label, answer in zip(labels, found, strict=True) if answer is None]:
            raise ValueError(f"the key has no answer for {quoted(lacking)}. Add it, or use {option('ignore')}.")
        return np.array(found, dtype=object)
    if len(key) not in (1, len(labels)):
        raise ValueError(
            f"the key has {counted(len(key), 'answer')} for {counted(len(labels), 'question')}: {quoted(labels, 20)}. "
            f"Correct the key, or choose the columns with {option('ignore')} and {option('include')}."
        )
    answers = np.broadcast_to(np.array(key, dtype=object), len(labels))
    if in_order or len(key) == 1:
        return answers
    if not items["number"].str.isdecimal().all():
        raise ValueError(
            f"it does not give the questions' order. Give {option('key')} a file of questions and answers."
        )
    return answers[items["number"].astype(float).rank(method="first").astype(int) - 1]


def accepted(key: str) -> list[str]:
    """`A|C` accepts either."""
    return [part.strip() for part in key.split("|")] if all(key.split("|")) else [key]


def mark_by_key(table: pd.DataFrame, page: Page, by_hand: bool) -> pd.Categorical:
    """A mark for each response. In a table kept `by_hand`, a cell may be a note such as `abs`."""

    def mark(given: str, key: str) -> str:
        if key in ("", "-") and given != key or key == "":
            return "ungraded"
        if spelling(given) in map(spelling, accepted(key)) and (by_hand or given != "-"):
            return "right"
        return "" if not_given(given) else given if by_hand and teachers_note(given) else "wrong"

    pairs = table.groupby(["response", "key"], sort=False)
    found = pairs.size().index
    marks = np.array([mark(*pair) for pair in found], dtype=object)
    if "right" not in marks:
        raise ValueError(
            f"no answer matches the key. Write {option('key')} as the answers are written: {quoted(found.levels[0], 4)}."
        )
    keys, given = (
        {*map(spelling, found.levels[1])} - {""},
        {*map(spelling, found[marks == "wrong"].get_level_values(0))},
    )
    options = {*"1234567"} if mostly(list(keys), str.isdigit) else {*"abcdefghtv"}
    if keys <= options and len(stray := given - options) == 1 and stray <= CODES:
        raise ValueError(
            f"{quoted(stray)} is unlike the other answers. If it means unanswered, give {option('missing', *stray)}, "
            f"and add {option('skipped', 'wrong')} to count that as wrong."
        )
    page.notes.append("Answers were marked against the key, ignoring letter case and spacing.")
    return categories(marks)[pairs.ngroup().to_numpy()]

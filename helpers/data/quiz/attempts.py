"""Which of a student's attempts came first."""

import re
import warnings

import numpy as np
import pandas as pd

from helpers.data.quiz.layout import Layout
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.words import IDS


def first_attempts(table: pd.DataFrame, page: Page, layout: Layout) -> pd.DataFrame:
    """The answers of each first attempt: at the quiz or, in a plain table of answers, at the question."""
    student, question = (table[name].cat.codes.to_numpy(np.int64) for name in ("student", "question"))
    pair = pd.Series(student * (question.max() + 1) + question, table.index)
    unit = pair if layout.long and layout.plain else pd.Series(student, table.index)
    if (tried := table[unit.isin(unit[pair.duplicated()])]).empty:
        return table
    rows, place = np.unique(tried["row"], return_inverse=True)
    order, how = _order(page, rows)
    nth = tried.groupby([pair[tried.index], order[place]]).cumcount() if layout.long else tried["row"]
    attempt = tried.groupby([unit[tried.index], order[place], -nth if layout.newest_first else nth]).ngroup()
    counts = tried["points"].notna().groupby(attempt).transform("any")  # an empty attempt is none
    later = attempt != attempt.where(counts).groupby(unit[tried.index]).transform("min")
    if (noted := later & counts).any():
        how = how or f"taken to be the {'last' if layout.newest_first else 'first'} in the file"
        aside = counted(attempt[noted].nunique(), "later attempt") + page.places(np.unique(tried["row"][noted]))
        hint = "" if page.having(*IDS) else " If two students share a name, add a column of ids."
        page.notes.append(f"Set aside: {aside}. Only a student's first attempt counts, {how}.{hint}")
    return table.drop(tried.index[later])


def _order(page: Page, rows: np.ndarray) -> tuple[np.ndarray, str]:
    """A number to sort these rows by, and the words for how it was found; zeros if no column tells."""
    for j in page.having("attempt", "time"):
        order = page.marks(page.rows[rows, j])[0]
        order = _times(page.rows[rows, j], page.rows[:, j]) if np.isnan(order).any() else order
        if not np.isnan(order).any():
            return order, f"by the column {page.name([j])}"
    return np.zeros(len(rows)), ""


def _times(cells: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The rank of each time, or NaN if one is unreadable or the order depends on what 03/04 means."""
    pairs = [match.groups() for text in set(column) if (match := re.match(r"(\d\d?)[/.-](\d\d?)[/.-]", text))]
    highest = np.array(pairs, dtype=int).max(axis=0) if pairs else (0, 31)
    ranks = []
    for order in [order for order, month in zip(("MDY", "DMY"), highest, strict=True) if month <= 12]:
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(pd.Series(cells), format="mixed", dayfirst=order == "DMY", utc=True, errors="coerce")
        if times.isna().any():  # another language, which only this slower library reads
            from dateparser.date import DateDataParser

            settings = {"PARSERS": ["absolute-time"], "TIMEZONE": "UTC", "RETURN_AS_TIMEZONE_AWARE": True}
            parser = DateDataParser(settings=settings | ({"DATE_ORDER": order} if pairs else {}))
            times = pd.Series([parser.get_date_data(text.replace(". m.", "m")).date_obj for text in cells])
        ranks.append(times.rank().to_numpy(float))
    return ranks[0] if ranks and np.array_equal(ranks[0], ranks[-1]) else np.full(len(cells), np.nan)

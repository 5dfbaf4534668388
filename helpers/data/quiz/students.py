"""Who each row belongs to, and which of a student's attempts came first."""

import re
import warnings

import numpy as np
import pandas as pd

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.layout import Layout
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import NO_MARK, as_mark
from helpers.data.sheet import distinct, per_value

_WORD = r"[^\W\d_]+(?:['’.-][^\W\d_]*)*"
FULL_NAME = re.compile(rf"(?=[^a-z]){_WORD},? (?:{_WORD} ){{0,3}}(?=[^a-z]){_WORD}|[\u3400-\u9fff\uac00-\ud7af]{{2,4}}")
_ANY_NAME = re.compile(rf"{_WORD}(?:,? {_WORD}){{0,3}}")


def find_names(page: Page, among: list[int]) -> None:
    """Where no heading says so, the names are the first column of words that mostly differ."""
    for j in [] if page.having(*words.NAMES) or "student id" in page.given.named else among:
        cells = page.sample(j)
        least = 0.4 if mostly(cells, FULL_NAME.fullmatch) else 0.75
        is_name = mostly(cells, lambda text: _ANY_NAME.fullmatch(text) and as_mark(text)[2] == NO_MARK)
        if is_name and len({*cells}) >= least * min(len(page.rows), 300):
            page.roles[j] = "name"
            return


def _filled(page: Page, *roles: str) -> np.ndarray:
    """For each row, the first column of these roles that names somebody."""
    result = np.full(len(page.rows), "", dtype=object)
    for j in page.having(*roles):
        tidy = str.casefold if page.roles[j] == "email" or "@" in page.rows[0, j] else str
        cells = per_value(
            lambda text, tidy=tidy: "" if text.casefold() in words.NOBODY else tidy(text), page.rows[:, j]
        )  # type: ignore[misc]
        result = np.where(result == "", cells, result)
    return result


def _names(page: Page) -> np.ndarray:
    first, name, last = (_filled(page, role) for role in words.NAMES)
    if not page.having("first name", "last name"):
        return name
    if page.having("first name") and page.having("last name"):  # else “Name” beside “Surname” is the other half of it
        name = np.where(first + last == "", name, "")
    return per_value(lambda text: " ".join(text.split()), first + " " + name + " " + last)


def _numbered(*columns: np.ndarray) -> np.ndarray:
    """A number for each distinct row of these columns, in order of appearance."""
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    return table.groupby(list(table), sort=False).ngroup().to_numpy()


def identify(page: Page, layout: Layout) -> tuple[np.ndarray, list[str]]:
    """Each row's student, as an index into a list of distinct labels.

    Rows are one student only if no id, name or class differs. With no id, they also need differing times or attempt numbers.
    """
    find_names(page, page.having(""))
    if layout.long and not page.having(*words.IDENTITY):
        page.assign(page.having("")[: not layout.plain], "name")
        if layout.plain:
            raise ValueError(
                f"it has a row for each answer, but no column is headed as the student. Name it with {option('student')}."
            )
    name = _names(page)
    for j in page.having(*words.IDS):
        ids = page.rows[page.rows[:, j] != "", j]
        numbers_rows = layout.long and len(page.having(*words.IDENTITY)) > 1 and len({*ids}) == len(ids)
        if numbers_rows or (name.any() and 4 * len({*ids}) < len({*name[page.rows[:, j] != ""]})):
            page.roles[j] = "other"  # or a class's code, or the address of the teacher whose computer they used
    code = _filled(page, *words.IDS)
    if name.any() and (lacking := (name == "") & (code != "")).any():
        name = np.where(
            lacking, pd.Series(np.where(name == "", None, name)).groupby(code).transform("first").fillna(""), name
        )
    if (nameless := (code == "") & (name == "")).any():
        if layout.long:
            raise ValueError(
                f"row {page.numbers[nameless][0]} has no student. Fill it in, or give {option('student')}."
            )
        code[nameless] = [f"Row {number}" for number in page.numbers[nameless]]
        page.notes.append(f"With no name or id in the file, {nameless.sum():,} of the rows go by their row number.")

    leading = [j for j in page.having("") if j < page.roles.index("used")] if layout.plain else []
    apart = page.having("group") + leading * (not layout.long and not (code.any() and name.any()))
    apart = (
        []
        if code.all() and (not layout.plain or (layout.long and not name.any() and len(page.having("group")) > 1))
        else apart
    )
    spelt = per_value(lambda text: " ".join(sorted(words.plain(text).split())) or text, name)
    student = _numbered(code, np.where(code == "", per_value(str.casefold, name), spelt), *page.rows[:, apart].T)
    if not layout.long:
        when = _numbered(student, *page.rows[:, page.having("attempt", "time")].T)
        again = np.where(
            (code != "") & ((name != "") | (not layout.plain)), 0, pd.Series(when).groupby(when).cumcount()
        )
        student = _numbered(student, again)

    first = np.unique(student, return_index=True)[1]
    label = pd.Series(np.where(name[first] == "", code[first], name[first]), dtype=object)
    if shared := label.duplicated(keep=False).sum():
        page.notes.append(f"Kept apart, though they share a name or an id: {counted(shared, 'student')}.")
        for detail in map(pd.Series, (code[first], *page.rows[first][:, apart].T)):
            label = label.where(detail.groupby(label).transform("nunique") < 2, label + " (" + detail + ")")
    return student.astype(np.int32), distinct(list(label))


def first_attempts(table: pd.DataFrame, page: Page, layout: Layout) -> np.ndarray:
    """Which answers belong to a first attempt: at the quiz or, in a plain table of answers, at the question."""
    student, question = table["student"].cat.codes.to_numpy(np.int64), table["question"].cat.codes.to_numpy()
    pair = student * (int(question.max()) + 1) + question
    unit = pair if layout.long and layout.plain else student
    again = pd.Series(pair).duplicated(keep=False).to_numpy()
    first = np.ones(len(table), dtype=bool)
    if not again.any():
        return first
    again = np.flatnonzero(np.isin(unit, unit[again]))
    rows, place = np.unique(table["row"].to_numpy()[again], return_inverse=True)
    order, how = _attempt_order(page, rows)
    tried = pd.DataFrame(
        {"unit": unit[again], "order": order[place], "marked": table["points"].notna().to_numpy()[again]}
    )
    sequence = pd.Series(pair[again]).groupby([pair[again], order[place]]).cumcount() if layout.long else rows[place]
    tried["sequence"] = -sequence if layout.newest_first else sequence
    attempts = tried.groupby(["unit", "order", "sequence"])
    tried = tried.assign(attempt=attempts.ngroup(), marked=attempts["marked"].transform("any"))  # an empty one is none
    first[again] = tried["attempt"] == tried["attempt"].where(tried["marked"]).groupby(tried["unit"]).transform("min")
    if len(later := tried[~first[again] & tried["marked"]]):
        places = page.places(np.isin(np.arange(len(page.rows)), rows[place][later.index]))
        how = how or f"taken to be the {'last' if layout.newest_first else 'first'} in the file"
        page.notes.append(
            f"Set aside: {counted(later['attempt'].nunique(), 'later attempt')}{places}. Only the first counts, {how}."
            + " If two students share a name, add a column of ids or classes." * (not page.having(*words.IDS))
        )
    return first


def _attempt_order(page: Page, rows: np.ndarray) -> tuple[np.ndarray, str]:
    """A number to sort these rows by, and the words for how it was found; zeros if no column tells."""
    for j in page.having("attempt", "time"):
        order = per_value(lambda text: as_mark(text)[0], page.rows[rows, j], float)
        if np.isnan(order).any():
            order = _times(page.rows[rows, j], page.rows[:, j])
        if not np.isnan(order).any():
            return order, f"by the column {page.name([j])}"
    return np.zeros(len(rows)), ""


def _times(cells: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The rank of each time, or NaN if one is unreadable or the order depends on what 03/04 means."""
    pairs = [m.groups() for text in set(column) if (m := re.match(r"(\d\d?)[/.-](\d\d?)[/.-]", text))]
    highest = np.array(pairs, dtype=int).max(axis=0) if pairs else (0, 31)
    ranks = []
    for day_first in [day_first for day_first, month in zip((False, True), highest, strict=True) if month <= 12]:
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(pd.Series(cells), format="mixed", dayfirst=day_first, utc=True, errors="coerce")
        if times.isna().any():  # months and hours in another language
            from dateparser.date import DateDataParser

            settings = {"PARSERS": ["absolute-time"], "TIMEZONE": "UTC", "RETURN_AS_TIMEZONE_AWARE": True}
            order = {"DATE_ORDER": "DMY" if day_first else "MDY"} if pairs else {}
            parse = DateDataParser(settings=settings | order).get_date_data
            times = pd.Series(per_value(lambda t, parse=parse: parse(t.replace(". m.", "m")).date_obj, cells))  # type: ignore[misc]
        ranks.append(times.rank().to_numpy(float))
    return ranks[0] if ranks and np.array_equal(ranks[0], ranks[-1]) else np.full(len(cells), np.nan)

"""A teacher's own table, with a row for each student and a column for each question."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from helpers.data.advice import DISCREET, option, quoted
from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout
from helpers.data.quiz.layouts.markbook_columns import answer_columns, mark_columns, styles_of
from helpers.data.quiz.layouts.markbook_rows import (
    TOPICS,
    drop_figures,
    maxima_are_stated,
    take_full_marks,
    take_key,
    take_unlabelled_maxima,
)
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.students import FULL_NAME, find_names
from helpers.data.quiz.values import NO_MARK, TICKS, canonical
from helpers.data.sheet import Cells, distinct

_QUESTION = re.compile(r"(?i)^(q|question|item)\W*\d|\?$")


def upright(cells: Cells, rows: str) -> Cells:
    """With the students in rows, and the row that names the questions as its header."""
    header = np.array(cells.header, dtype=object)
    if rows == "questions":  # messages then count its columns as rows
        turned = np.vstack([header, cells.rows]).T
        return replace(
            cells, header=["student", *turned[0, 1:]], rows=turned[1:], numbers=np.arange(2, len(turned) + 1)
        )
    top = [header, *cells.rows[:3]]  # a row of topics or of full marks may stand above the header
    i = next((i for i, row in enumerate(top) if any(words.role(text)[0] in words.IDENTITY for text in row[:4])), 0)
    if not i or not mostly(words.series(list(top[i])), bool):
        return cells
    numbers = np.r_[cells.numbers[0] - 1, np.delete(cells.numbers, i - 1)]
    return replace(cells, header=list(top[i]), rows=np.vstack([*top[:i], cells.rows[i:]]), numbers=numbers)


def _or_a_row_for_each_answer() -> str:
    columns = f"{option('student')}, {option('question')} and {option('correct')}"
    return f"If each row is one answer, name its columns with {columns}."


def _students_are_in_rows(page: Page, styles: dict[int, str]) -> bool:
    """Whether that is sure. Read the wrong way round, the students' names would become the questions."""
    across = [words.title_and_worth(page.header[j])[0] for j in styles]
    down = page.sample((page.having(*words.NAMES) or [0])[0])
    stems = Counter(re.sub(words.NUMBER, "", heading) for heading in across)

    def asks(heading: str) -> bool:
        stem = re.sub(words.NUMBER, "", heading)
        numbered = stems[stem] > 1 and not re.search(r"\d{4}", heading) and words.role(stem)[0] != "name"
        return (
            numbered
            or len(heading) == 1
            or bool(_QUESTION.search(heading))
            or bool(re.match(r"[^a-z].* [a-z]\S*$", heading))
        )

    if page.roles[0] == "question" or TOPICS.fullmatch(words.plain(page.header[0])) or mostly(down, _QUESTION.search):
        return False
    if mostly(across, asks) or sum(bool(_QUESTION.search(heading)) for heading in across) >= 3:
        return True
    # Topics and names look alike, so the heading, the names and the table's shape must agree.
    says_so = any(words.role(heading)[0] in words.IDENTITY for heading in page.header) or bool(page.given.named)
    people_down = mostly(down, FULL_NAME.search) or page.mostly(0, r"@|\d{3}")
    people_across = mostly(across, FULL_NAME.search) or mostly(across, re.compile(r"@|\d{4}").search)
    return len(page.rows) > len(across) and says_so + people_down > people_across and not DISCREET.get()


def _require_a_row_for_each_student(page: Page, styles: dict[int, str]) -> None:
    if not _students_are_in_rows(page, styles):
        raise ValueError(
            f"it does not say which way round it is. If each row is a student, give {option('rows', 'students')}. "
            f"If each row is a question, give {option('rows', 'questions')}. {_or_a_row_for_each_answer()}"
        )
    who = page.having(*words.IDENTITY, "group", "attempt", "time")
    if who and len(page.rows) > 2 * len({tuple(row) for row in page.rows[:, who]}) and page.having(*words.IDENTITY):
        raise ValueError(
            f"the same students appear in many rows. {_or_a_row_for_each_answer()} "
            f"If each row is a whole attempt, give {option('rows', 'students')}."
        )


def _holds_answers(page: Page, key: dict[int, str]) -> bool:
    """A key may also stand above marks, for the teacher's own reference."""
    given = mostly(list(key), lambda j: canonical(key[j]) in map(canonical, page.sample(j)))
    return given or 2 * (page.marks(page.rows[:300, list(key)])[1] == NO_MARK).sum() > page.rows[:300, list(key)].size


def _find(page: Page) -> Fields:
    if page.given.named.keys() & {"question", "mark"}:
        raise ValueError(f"{option('question')} and {option('correct')} are for a row for each answer. Give both.")
    like_a_student = mostly(range(len(page.header)), lambda j: page.header[j] in page.sample(j))
    if like_a_student and len({*page.header}) < len(page.header) and not page.having(*words.IDENTITY):
        raise ValueError("its first row holds marks or answers. Add a header row that names the questions.")
    key = take_key(page)
    styles = styles_of(page)
    find_names(page, [j for j in styles if styles[j] == "word"])
    starts_with_marks = len({*page.sample(0)}) <= min(6, len(page.rows) / 2) and not page.mostly(0, r"[^\d.,]|\d\d")
    if not page.having(*words.IDENTITY) and styles.get(0) == "word" and not starts_with_marks:
        page.assign([0], "name")
    styles = {j: style for j, style in styles.items() if page.roles[j] != "name"}
    if not page.given.rows:
        _require_a_row_for_each_student(page, styles)

    key, full = {j: key[j] for j in styles if j in key}, take_full_marks(page, list(styles)) if styles else {}
    for j in page.having("total"):
        page.header[j] += f" /{full[j]}" if j in full else ""
    keyed = page.key is not None or _holds_answers(page, key)
    columns = answer_columns(page, styles, key) if keyed else mark_columns(page, styles, full)
    if len(columns) < 2:
        raise ValueError(
            f"fewer than two of its columns ({quoted(page.header, 12)}) hold marks such as 1 and 0. If they hold the "
            f"students' answers, give the right ones with {option('key')}. {_or_a_row_for_each_answer()}"
        )
    if not keyed and page.count(columns, TICKS.__contains__).any():  # beside ticks, an x is a cross
        page.rows[:, columns] = np.where(np.isin(page.rows[:, columns], ("x", "X")), "✗", page.rows[:, columns])
    drop_figures(page, columns, keyed)
    if not (keyed or full or maxima_are_stated(page, columns)):
        full = take_unlabelled_maxima(page, columns)
    labels, stated = zip(*(words.title_and_worth(page.header[j] or f"column {j + 1}") for j in columns), strict=True)
    fields: Fields = {
        "question": distinct(labels),
        "out_of": [full.get(j, n) for j, n in zip(columns, stated, strict=True)],
    }
    fields["response" if keyed else "mark"] = columns
    return fields | {"key": [key.get(j, "") if keyed else "" for j in columns]}


MARK_BOOK = Layout("wide table", _find, plain=True)

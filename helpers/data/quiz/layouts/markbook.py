"""A teacher's own table, with a row for each student and a column for each question."""

import re
from dataclasses import replace

import numpy as np

from helpers.data.advice import DISCREET, option, quoted
from helpers.data.quiz import words
from helpers.data.quiz.layout import Fields, Layout
from helpers.data.quiz.layouts.markbook_columns import answer_columns, mark_columns, styles_of
from helpers.data.quiz.layouts.markbook_rows import take_key_and_full_marks, take_unlabelled_rows
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.students import FULL_NAME, find_names
from helpers.data.quiz.values import NO_MARK, TICKS, canonical
from helpers.data.sheet import Cells, distinct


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
    across, down = [page.header[j] for j in styles], page.sample((page.having(*words.NAMES) or [0])[0])
    questions_down = page.roles[0] == "question" or mostly(down, re.compile(r"(?i)^q\w*\W*\d+[a-z]?$|\?$").search)
    ids_across = mostly(across, lambda text: words.role(text.strip("0123456789"))[0] == "name" or "@" in text)
    if questions_down or ids_across or mostly(across, FULL_NAME.fullmatch):
        return False
    if mostly(list(styles.values()), {"question", "sentence"}.__contains__) and not mostly(across, str.isdigit):
        return True
    signs = (
        any(words.role(heading)[0] in words.IDENTITY for heading in page.header) or "student id" in page.given.named,
        mostly(down, FULL_NAME.fullmatch) or page.mostly(0, r"@|\d{3}"),
        len(page.rows) > len(across) and not DISCREET.get(),
        mostly(words.series(across), lambda pair: pair and len(pair[1]) < 4) or "question" in styles.values(),
    )
    return sum(signs) >= 2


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
    key, full = take_key_and_full_marks(page)
    styles = styles_of(page)
    find_names(page, [j for j in styles if styles[j] == "word"])
    if not page.having(*words.IDENTITY) and styles.get(0) == "word" and not {*page.sample(0)} <= {"0", "1"}:
        page.assign([0], "name")
    styles = {j: style for j, style in styles.items() if page.roles[j] != "name"}
    if not page.given.rows:
        _require_a_row_for_each_student(page, styles)

    key = {j: key[j] for j in styles if j in key}
    keyed = page.key is not None or _holds_answers(page, key)
    columns = answer_columns(page, styles, key) if keyed else mark_columns(page, styles, full)
    if len(columns) < 2:
        raise ValueError(
            f"fewer than two of its columns ({quoted(page.header, 12)}) hold marks such as 1 and 0. If they hold the "
            f"students' answers, give the right ones with {option('key')}. {_or_a_row_for_each_answer()}"
        )
    if not keyed:
        if page.count(columns, TICKS.__contains__).any():  # beside ticks, an x is a cross
            page.rows[:, columns] = np.where(np.isin(page.rows[:, columns], ("x", "X")), "✗", page.rows[:, columns])
        full = take_unlabelled_rows(page, columns) | full
    labels, stated = zip(*(words.title_and_worth(page.header[j] or f"column {j + 1}") for j in columns), strict=True)
    fields: Fields = {
        "question": distinct(labels),
        "out_of": [full.get(j, n) for j, n in zip(columns, stated, strict=True)],
    }
    fields["response" if keyed else "mark"] = columns
    return fields | {"key": [key.get(j, "") if keyed else "" for j in columns]}


MARK_BOOK = Layout("wide table", _find, plain=True)

"""The one path that every quiz file takes: cells, layout, long table, rules, proof, Quiz."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from helpers.data.advice import DISCREET, option, quoted, shown, wording
from helpers.data.paths import users_file
from helpers.data.quiz import words
from helpers.data.quiz.anonymous import anonymised
from helpers.data.quiz.attempts import first_attempts
from helpers.data.quiz.key import read_key
from helpers.data.quiz.layout import Fields, Layout, categories, claim_columns, unfold
from helpers.data.quiz.layouts import ASSISTMENTS, EEDI, MARK_BOOK, PLAIN_TABLES, PLATFORMS
from helpers.data.quiz.layouts.markbook import upright
from helpers.data.quiz.page import Given, Page
from helpers.data.quiz.proof import proved
from helpers.data.quiz.quiz import Limits, Quiz
from helpers.data.quiz.rescore import rescored
from helpers.data.quiz.rules import in_points
from helpers.data.quiz.students import identify
from helpers.data.quiz.tally import questions_of, tallied
from helpers.data.quiz.values import not_given
from helpers.data.sheet import Cells, read_cells

Several = str | Sequence[str]


def read_quiz(
    path: str | Path,
    *,
    student: str = "",
    question: str = "",
    correct: str = "",
    ignore: Several = (),
    include: Several = (),
    rows: str = "",
    key: str = "",
    full_marks: str = "",
    missing: Several = (),
    skipped: str = "",
    rekey: Several = (),
    drop: Several = (),
    anonymous: bool = False,
    sheet: str = "",
    encoding: str = "",
    limits: Limits = Limits(),  # noqa: B008 (frozen)
) -> Quiz:
    """Read a quiz export. docs/quiz-files.md gives the layouts, the rules and the options.

    Only a student's first attempt counts, and a blank is unanswered unless `skipped="wrong"`. The result's `notes` say
    whether the marks add up to the file's own totals, and count whatever was set aside.
    """
    if skipped not in ("", "unanswered", "wrong"):
        raise ValueError(f"skipped must be 'unanswered' or 'wrong', not {skipped!r}.")
    if rows not in ("", "students", "questions"):
        raise ValueError(f"rows must be 'students' or 'questions', not {rows!r}.")
    named = {role: name for role, name in (("student id", student), ("question", question), ("mark", correct)) if name}
    codes = [code for several in _listed(missing) for code in several.split(",")]
    key, full_marks = ",".join(_listed(key)), ",".join(_listed(full_marks))
    given = Given(named, _listed(ignore), _listed(include), codes, rows, key, full_marks, skipped)
    with wording(DISCREET, anonymous):
        if not (path := users_file(path)).is_file():
            raise ValueError(f"There is no file {shown(str(path), 'of that name')}.")
        page = _page(path, given, sheet, encoding, limits)
        try:
            quiz = _read(path.name, page, limits)
            quiz = rescored(quiz, _listed(rekey), _listed(drop)) if _listed(rekey) + _listed(drop) else quiz
        except ValueError as error:
            hint = f" (Without {option('anonymous')}, this message quotes the file.)" * anonymous
            raise ValueError(f"{shown(path.name, 'The file')}: {error}{hint}") from None
    return anonymised(quiz, page) if anonymous else quiz


def _listed(value: object) -> list[str]:
    """A lesson's options come as JSON, so 7 may stand for "7" and either for ["7"]."""
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value]) if item != ""]


def _page(path: Path, given: Given, sheet: str, encoding: str, limits: Limits) -> Page:
    def columns_to_hold(top: Cells) -> Sequence[int]:
        """Eedi's and ASSISTments' files are very long, and their other columns would fill the memory."""
        limits.require_room(len(top.header), "columns", "questions", each=6)
        page = Page(top, given)
        known = EEDI.find(page) or ASSISTMENTS.find(page)
        return [j for j, role in enumerate(page.roles) if not known or role not in ("", "other")]

    cells = read_cells(
        path, sheet=sheet, encoding=encoding, keep=columns_to_hold, max_bytes=limits.file_bytes, max_cells=limits.cells
    )
    page = Page(upright(cells, given.rows), given)
    if cells.sheet:
        page.notes.append(f"The sheet {quoted([cells.sheet])} was read ({option('sheet')} chooses another).")
    if guess := cells.guessed_encoding:
        page.notes.append(f"The text was read as {guess}. If names look garbled, give {option('encoding')}.")
    if cells.cut_off:
        page.notes.append(f"The file stops in the middle of row {cells.numbers[-1]}, and may have been cut off.")
    return page


def _layout(page: Page) -> tuple[Layout, Fields]:
    """The first layout that knows the page, which is left with a student in each of its rows."""
    given = page.given
    for name in [*given.named.values(), *given.ignore, *given.include]:
        if not page.headed([name]) and (name in given.named.values() or not page.named([name]).any()):
            raise ValueError(f"it has no column {quoted([name])}. Its columns are {quoted(page.header, 20)}.")
    page.set_aside((page.rows[:, :3] == page.header[:3]).all(axis=1), "repeating the header")
    page.set_aside(page.named(given.ignore), "as asked")
    summary = page.labelled(lambda text: words.SUMMARY_ROW.fullmatch(words.plain(text)))
    summary[:-4] &= ~np.isin(page.rows[:-4, :2], ["Sum", "Mean"]).any(axis=1)  # among the students, these are names
    page.set_aside(summary, page.SUMMARY)

    page.key = read_key(page)
    platforms = () if given.rows or given.named.keys() & {"question", "mark"} else PLATFORMS
    layout, found = next((layout, found) for layout in (*platforms, *PLAIN_TABLES) if (found := layout.find(page)))
    fields = claim_columns(page, found)
    if layout.long:
        page.set_aside((page.rows != "").sum(axis=1) == 1, "with only one cell filled")
    else:  # an export's average has its label, and none of a student's details
        details = page.count(page.having(*{*page.roles} - {"used", "total"}), lambda text: not not_given(text))
        page.set_aside((details <= 1) & (np.median(details) >= 4) & (not layout.plain), page.SUMMARY)
    return layout, fields


def _read(name: str, page: Page, limits: Limits) -> Quiz:
    layout, fields = _layout(page)
    limits.require_room(len(page.rows), "rows", "answers" if layout.long else "students")
    student, labels = identify(page, layout)
    table = layout.tidy(unfold(page, fields), page)
    table = table.assign(student=categories(labels)[student[table["row"]]])
    table["question"] = table["question"].cat.remove_unused_categories()
    limits.require(students=len(labels), questions=len(table["question"].cat.categories))
    items = questions_of(table)
    table = proved(in_points(table, items, page, layout), page, layout, fields)
    if unread := page.having("", "ignored", *["other"] * (layout is MARK_BOOK)):
        hint = f" ({option('include')} makes one a question)" if layout is MARK_BOOK else ""
        page.notes.append(f"Columns not used: {page.name(unread)}{hint}.")
    return tallied(name, first_attempts(table, page, layout), items, page, layout, limits)

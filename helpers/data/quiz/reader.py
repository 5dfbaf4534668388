"""The one path that every quiz file takes: cells, layout, long table, rules, proof, Quiz."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from helpers.data.advice import DISCREET, option, quoted, shown, wording
from helpers.data.paths import users_file
from helpers.data.quiz import margins, rules, students, words
from helpers.data.quiz.anonymous import anonymised
from helpers.data.quiz.key import read_key
from helpers.data.quiz.layout import Fields, Layout, claim, unfold
from helpers.data.quiz.markbook import MARK_BOOK, upright
from helpers.data.quiz.page import Given, Page
from helpers.data.quiz.platforms import ANSWER_TABLES, PLATFORMS
from helpers.data.quiz.proof import prove
from helpers.data.quiz.quiz import Limits, Quiz
from helpers.data.quiz.rescore import rescored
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
    given = Given(
        named, _listed(ignore), _listed(include), codes, rows, *map(",".join, map(_listed, (key, full_marks))), skipped
    )
    with wording(DISCREET, anonymous):
        if not (path := users_file(path)).is_file():
            raise ValueError(f"There is no file {shown(str(path), 'of that name')}.")
        page = _page(path, given, sheet, encoding, limits)
        try:
            quiz = _read(path.name, page, limits)
            quiz = rescored(quiz, _listed(rekey), _listed(drop)) if _listed(rekey) + _listed(drop) else quiz
        except ValueError as error:
            hint = f" (Without {option('anonymous', 'true')}, this message quotes the file.)" * anonymous
            raise ValueError(f"{shown(path.name, 'The file')}: {error}{hint}") from None
    return anonymised(quiz, set(page.rows[:, page.having(*words.IDENTITY)].ravel())) if anonymous else quiz


def _listed(value: object) -> list[str]:
    """A lesson's options come as JSON, so 7 may stand for "7" and either for ["7"]."""
    return [str(item) for item in (value if isinstance(value, list | tuple) else [value]) if item != ""]


def _page(path: Path, given: Given, sheet: str, encoding: str, limits: Limits) -> Page:
    def columns_to_hold(top: Cells) -> Sequence[int]:
        """A plain table of answers may be very long, and its other columns would fill the memory."""
        if len(top.header) > 6 * limits.questions + 100:
            raise ValueError(f"it has {len(top.header):,} columns, and the limit is {limits.questions:,} questions.")
        page = Page.of(top, given)
        if page.having("other") and any(layout.find(page) for layout in ANSWER_TABLES[:2]):
            return [j for j, role in enumerate(page.roles) if role not in ("", "other")]
        return range(len(top.header))

    cells = read_cells(
        path, sheet=sheet, encoding=encoding, keep=columns_to_hold, max_bytes=limits.file_bytes, max_cells=limits.cells
    )
    page = Page.of(upright(cells, given.rows), given)
    for applies, note in (
        (
            cells.sheet,
            f"Of the workbook's sheets, {quoted([cells.sheet])} was read ({option('sheet')} chooses another).",
        ),
        (
            cells.guessed_encoding,
            f"The text was read as {cells.guessed_encoding}. If names look garbled, give {option('encoding')}.",
        ),
        (cells.cut_off, f"The file stops in the middle of row {cells.numbers[-1]}, and may have been cut off."),
    ):
        page.notes += [note] * bool(applies)
    return page


def _layout(page: Page) -> tuple[Layout, Fields]:
    """The first layout that knows the page. Naming the columns of a table of answers overrules the platforms."""
    platforms = () if page.given.named.keys() & {"question", "mark"} or page.given.rows else PLATFORMS
    layouts = (*platforms, *ANSWER_TABLES, MARK_BOOK)
    return next((layout, claim(page, found)) for layout in layouts if (found := layout.find(page)))


def _read(name: str, page: Page, limits: Limits) -> Quiz:
    page.require_headings()
    page.key = read_key(page)
    margins.drop_labelled_rows(page)
    layout, fields = _layout(page)
    limits.require_rows(len(page.rows), "answers" if layout.long else "students")
    margins.drop_bare_rows(page, layout.long)
    student, labels = students.identify(page, layout)

    table = layout.tidy(unfold(page, fields), page)
    if table.empty:
        raise ValueError("it holds no marked answers.")
    table = table.assign(
        student=pd.Categorical.from_codes(student[table["row"]], pd.Index(labels, dtype=object)),
        question=table["question"].cat.remove_unused_categories(),
    )
    limits.require(students=len(labels), questions=len(table["question"].cat.categories))

    items = rules.describe(table)
    table = prove(rules.score(table, items, page, layout), page, layout, fields)
    if unread := page.having("", "ignored", *["other"] * (layout is MARK_BOOK)):
        hint = f" ({option('include')} makes one a question)" * (layout is MARK_BOOK and bool(page.having("")))
        page.notes.append(f"Columns not used: {page.name(unread)}{hint}.")
    table = table[students.first_attempts(table, page, layout)]
    quiz = Quiz.of(name, layout.name, *rules.count_up(table, items, page), page.notes)
    limits.require(answers=len(quiz.marks))
    return rules.with_skipped(quiz, table, page, layout, limits)

"""Find a quiz file's layout, and apply the same rules to all layouts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.data.advice import option
from helpers.data.paths import users_file
from helpers.data.quiz import long, platforms, students, wide
from helpers.data.quiz.marks import PARTIAL, RIGHT, SKIPPED, UNMARKED, Marks, grade, read_key
from helpers.data.quiz.quiz import Limits, Quiz, counted, quoted
from helpers.data.quiz.table import QuizTable, roles_of
from helpers.data.sheet import read_cells


def read_quiz(
    path: str | Path,
    *,
    student: str = "",
    question: str = "",
    correct: str = "",
    ignore: Sequence[str] = (),
    rows: str = "",
    key: str = "",
    full_marks: str = "",
    skipped: str = "unanswered",
    sheet: str = "",
    encoding: str = "",
    limits: Limits = Limits(),  # noqa: B008 (frozen)
) -> Quiz:
    """Read a quiz export. docs/your-data.md gives the layouts, the rules and the options.

    Only full marks count as right, only a student's first attempt counts, and a blank is unanswered unless
    `skipped="wrong"`. Whatever is set aside is counted in the result's `notes`.
    """
    if skipped not in ("unanswered", "wrong"):
        raise ValueError(f"skipped must be 'unanswered' or 'wrong', not {skipped!r}.")
    if rows not in ("", "students", "questions"):
        raise ValueError(f"rows must be 'students' or 'questions', not {rows!r}.")
    path, ignored = users_file(path), [ignore] if isinstance(ignore, str) else list(ignore)
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    named = {role: name for role, name in (("student id", student), ("question", question), ("mark", correct)) if name}
    answer_key = read_key(key) if key else None

    def is_long(header: list[str]) -> bool:
        return not rows and not platforms.platform(header) and long.is_long(roles_of(header, named, ignored))

    def columns_to_hold(header: list[str]) -> Sequence[int]:
        if len(header) > 3 * limits.questions + 100:
            raise ValueError(f"it has {len(header):,} columns, and the limit is {limits.questions:,} questions.")
        if is_long(header):
            return [j for j, role in enumerate(roles_of(header, named, ignored)) if role in long.USED]
        return range(len(header))

    cells = read_cells(
        path, sheet=sheet, encoding=encoding, keep=columns_to_hold, max_bytes=limits.file_bytes, max_cells=limits.cells
    )
    try:
        one_answer_a_row = is_long(cells.header)
        table = QuizTable.of(wide.transposed(cells) if rows == "questions" else cells, named, ignored)
        limits.require_rows(len(table.rows), "answers" if one_answer_a_row else "students")
        del cells  # so that rows set aside free their memory
        table.drop_summaries()
        students.find_by_content(table)
        if one_answer_a_row:
            marks = long.long_table(table, answer_key)
        elif question or correct:
            raise ValueError(
                f"{option('question')} and {option('correct')} are for a table with a row for each answer, "
                "and it needs both columns."
            )
        elif reader := platforms.platform(table.header):
            if key:
                raise ValueError(
                    f"it holds its own marks, so {option('key')} does not apply. "
                    "Correct the key in the quiz, and export again."
                )
            marks = reader(table)
        else:
            marks = wide.wide_table(table, answer_key, rows_are_known=bool(rows))
        return _assemble(path.name, table, marks, one_answer_a_row, full_marks, skipped == "wrong", limits)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _assemble(
    name: str,
    table: QuizTable,
    marks: Marks,
    one_answer_a_row: bool,
    full_marks: str,
    skipped_is_wrong: bool,
    limits: Limits,
) -> Quiz:
    owner, labels = students.identify(table)
    limits.require(students=len(labels), questions=len(marks.questions))
    if not marks.questions:
        raise ValueError("it holds no question that carries points.")
    if unread := [table.header[j] or f"column {j + 1}" for j in table.having("", "ignored")]:
        table.notes.append(f"Columns not used: {quoted(unread)}.")
    state, student = grade(marks, table, full_marks), owner[marks.row]
    first = _first_attempts(table, marks, owner, state, one_answer_a_row)
    answered = first & (state < SKIPPED)
    if not answered.any():
        raise ValueError("it holds no marked answers.")

    answers_by = np.bincount(student[answered], minlength=len(labels))
    took_part, was_answered = answers_by > 0, np.bincount(marks.question[answered], minlength=len(marks.questions)) > 0
    names, questions = np.array(labels, dtype=object), np.array(marks.questions, dtype=object)
    if not took_part.all():
        table.notes.append(
            f"Set aside: {counted((~took_part).sum(), 'student')} with no marked answer"
            f"{table.places(~took_part[owner])}."
        )
    if not was_answered.all():
        table.notes.append(
            f"Set aside, as worth no points or with no marked answer: {quoted(list(questions[~was_answered]))}."
        )
    if partial := np.count_nonzero(state[answered] == PARTIAL):
        table.notes.append(f"{counted(partial, 'answer')} earned partial credit. Only full marks count as right.")

    who, what, right = student[answered], marks.question[answered], state[answered] == RIGHT
    response = None if marks.response is None else marks.response[answered]
    skipped = pd.Series(was_answered.sum() - answers_by[took_part], index=names[took_part], name="skipped")
    limits.require(answers=int(took_part.sum() * was_answered.sum()) if skipped_is_wrong else len(who))
    if skipped_is_wrong:
        blank = np.outer(took_part, was_answered)
        excused = first & (state == UNMARKED)
        blank[who, what] = blank[student[excused], marks.question[excused]] = False
        who, what = np.concatenate([[who, what], np.nonzero(blank)], axis=1)
        right = np.append(right, np.zeros(blank.sum(), dtype=bool))
        response = None if response is None else np.append(response, np.full(blank.sum(), "", dtype=object))
        table.notes.append(f"{counted(blank.sum(), 'skipped question')} counted as wrong, as in an exam.")
    elif skipped.any():
        table.notes.append(
            f"{skipped.sum():,} of the {counted(took_part.sum() * was_answered.sum(), 'possible answer')} are missing. "
            f"They count as unanswered, not as wrong ({option('skipped', 'wrong')} scores as an exam does)."
        )
    answers = pd.DataFrame({"student": names[who], "question": questions[what], "correct": right.astype(np.int8)})
    responses = None if response is None else pd.Series(response)
    return Quiz(name, marks.layout, answers, list(questions[was_answered]), skipped, table.notes, responses)


def _first_attempts(
    table: QuizTable, marks: Marks, owner: np.ndarray, state: np.ndarray, one_answer_a_row: bool
) -> np.ndarray:
    """Which cells belong to a first attempt: at the quiz or, with a row for each answer, at the question."""
    attempt_at = owner.astype(np.int64) * len(marks.questions) + marks.question if one_answer_a_row else owner
    repeated = np.flatnonzero(pd.Series(attempt_at).duplicated(keep=False))
    later = np.zeros(len(owner), dtype=bool)
    if len(repeated):
        order, how = students.attempt_order(table, repeated, newest_first=marks.newest_first)
        empty = np.bincount(marks.row[state < SKIPPED], minlength=len(owner))[repeated] == 0  # no attempt at all
        in_order = repeated[np.lexsort((order, empty))]
        later[in_order] = pd.Series(attempt_at[in_order]).duplicated()
        note = (
            f"Set aside: {counted(later.sum(), 'later attempt')}{table.places(later)}. "
            f"Only the first attempt counts, {how}."
        )
        by_name = not table.having("student id", "email", "id")
        table.notes.append(note + " If two students share a name, add a column of ids or e-mails." * by_name)
    return ~later[marks.row]

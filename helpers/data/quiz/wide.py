"""Plain tables with a row for each student and a column for each question."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from helpers.data.advice import option
from helpers.data.quiz import words
from helpers.data.quiz.marks import Marks, key_for, mark_with_key, numbers, parse
from helpers.data.quiz.quiz import quoted
from helpers.data.quiz.table import QuizTable
from helpers.data.sheet import Cells

NUMBERED = re.compile(r"(q|question|item)\W*\d+[a-z]?", re.IGNORECASE)
WORTH = re.compile(  # Q1 /3, or any title and (3 points)
    r"([^\W\d]+\.? ?\d+[a-z]?) ?/(\d+[.,]?\d*)|(.+?) ?[(\[](\d+[.,]?\d*) ?(?:pts?|points?|marks?)[)\]]", re.IGNORECASE
)


def _name_the_columns() -> str:
    columns = f"{option('student')}, {option('question')} and {option('correct')}"
    return f"If each row is one answer, name its columns with {columns}."


def transposed(cells: Cells) -> Cells:
    """Turn a table with a row for each question. Messages then count its columns as rows."""
    rows = np.column_stack([np.array(cells.header[1:], dtype=object), cells.rows[:, 1:].T])
    return replace(cells, header=["student", *cells.rows[:, 0]], rows=rows, numbers=np.arange(2, len(rows) + 2))


def wide_table(table: QuizTable, key: list[str] | dict[str, str] | None, rows_are_known: bool) -> Marks:
    if len(table.header) > 3 and {*table.header[1:]} <= {"0", "1", ""}:
        raise ValueError("its first row holds marks. Add a header row that names the questions.")
    if not rows_are_known and (table.roles[0] == "question" or table.mostly(0, rf"(?i)^{NUMBERED.pattern}$|\?$")):
        raise ValueError(
            "its first column looks like questions. If each row is a question and each column a student, give "
            f"{option('rows', 'questions')}; for the reverse, {option('rows', 'students')}. {_name_the_columns()}"
        )
    titled = _titled_as_questions(table)
    key_row, full_row = table.take_row("key"), table.take_row("full marks")
    if key is not None or key_row is not None:
        columns = _keyed_columns(table, titled, key, key_row)
    else:
        _drop_unlabelled_summaries(table)
        _reconsider_headings(table, titled)
        columns = _marked_columns(table, titled)
    if len(columns) < 2:
        raise ValueError(
            f"fewer than two of its columns ({quoted(table.header, 12)}) hold marks such as 1 and 0. "
            f"If they hold the students' answers, give the right ones with {option('key')}. {_name_the_columns()}"
        )
    table.assign(columns, "marks")
    _find_students(table, rows_are_known)
    if 0 < len(untitled := [table.header[j] for j in columns if j not in titled]) <= len(columns) / 4:
        table.notes.append(f"Also read as a question: {quoted(untitled)} ({option('ignore')} leaves a column out).")

    stated = [WORTH.fullmatch(table.header[j]) for j in columns]
    questions = [
        (m[1] or m[3]) if m else table.header[j] or f"column {j + 1}" for j, m in zip(columns, stated, strict=True)
    ]
    cells = table.rows[:, columns]
    if key is None and key_row is None:
        full = numbers([(m[2] or m[4]) if m else "" for m in stated] if full_row is None else full_row[columns])
        return Marks.of_grid("wide table", questions, cells, full)
    right = key_row[columns] if key is None else key_for(questions, key)  # type: ignore[index]
    return Marks.of_grid("wide table", questions, mark_with_key(cells, right, table), response=cells)


def _titled_as_questions(table: QuizTable) -> set[int]:
    """Columns headed Q3, or in a numbered series, or with a sentence."""
    stems = [re.sub(r"\d+[a-z]?", "#", words.plain(heading)) for heading in table.header]
    series = Counter(stems)
    titled = set()
    for j, (heading, stem, role) in enumerate(zip(table.header, stems, table.roles, strict=True)):
        in_series = "#" in stem and series[stem] > 1
        alone = NUMBERED.match(heading) or WORTH.fullmatch(heading) or "?" in heading or len(heading.split()) > 4
        if (in_series and role in ("", "total")) or (alone and not role):
            titled.add(j)
    return titled


def _keyed_columns(
    table: QuizTable, titled: set[int], key: list[str] | dict[str, str] | None, key_row: np.ndarray | None
) -> list[int]:
    columns = sorted({*table.having(""), *titled})
    if 0 in columns and 0 not in titled and not table.having(*words.IDENTITY):
        columns.remove(0)  # the students
    if isinstance(key, dict):
        return [j for j in columns if j in titled or table.header[j].casefold() in key]
    if key is not None:
        return sorted(titled) if len(titled) == len(key) else columns
    assert key_row is not None
    return [j for j in columns if key_row[j]]


def _marked_columns(table: QuizTable, titled: set[int]) -> list[int]:
    """Columns of marks. One with no telling heading must look like right and wrong, or it may be an age or an id."""
    points, sure, numeric, answers = {}, [], [], []
    for j in sorted({*table.having(""), *titled}):
        points[j], _, known = parse(table.rows[:, j])
        values = set(points[j][~np.isnan(points[j])])
        if np.count_nonzero(~known) > np.count_nonzero(~np.isnan(points[j])):
            if j in titled or (j > 0 and table.mostly(j, r"^[A-Fa-fTt]$")):
                answers.append(j)
        elif j in titled or (values and (values <= {0, 0.5, 1} or (0 in values and len(values) <= 3))):
            sure.append(j)
        elif 0 in values and j > 0:
            numeric.append(j)
    if titled & {*answers} or (len(answers) > 1 and not titled):
        example = next(text for text in table.rows[:, answers[0]] if text)
        raise ValueError(
            f"{quoted([table.header[j] for j in answers], 3)} hold{'s' * (len(answers) == 1)} answers such as "
            f"{quoted([example])}, and the file does not say which is right. "
            f"Give the key, as in {option('key', 'B,A,D')}, or "
            f"add a row named “key”. To leave a column out, use {option('ignore')}."
        )
    columns = sorted(sure + numeric) if len(numeric) > len(sure) else sure
    everything = sum(np.nan_to_num(points[j]) for j in columns)
    totals = [
        j
        for j in columns
        if len(columns) > 3 and (points[j] > 2).any() and np.allclose(2 * np.nan_to_num(points[j]), everything)
    ]
    if totals:
        table.notes.append(f"Set aside as the sum of the other columns: {quoted([table.header[j] for j in totals])}.")
        table.assign(totals, "total")
    return [j for j in columns if j not in totals]


def _reconsider_headings(table: QuizTable, titled: set[int]) -> None:
    """Where questions are headed by topic, “Mean” or “Time” over ones and zeros is a question too."""
    by_topic = 2 * len(titled) < len(table.having(""))
    for j in table.having("total", "mark", "time", "question", "full marks", "other"):
        points = parse(table.rows[:, j])[0]
        if j not in titled and set(points[~np.isnan(points)]) in ({0, 1}, {1}):
            table.roles[j] = "" if by_topic and table.roles[j] != "other" else "ignored"


def _drop_unlabelled_summaries(table: QuizTable) -> None:
    """Drop first and last rows that, whatever their label, hold figures on the class and not a student's marks."""
    columns, n = table.having(""), len(table.rows)
    if n < 5 or len(columns) < 2:
        return
    points = parse(table.rows[:, columns].ravel())[0].reshape(n, -1)
    middle = points[2:-4]
    usual = np.unique(middle[~np.isnan(middle)])
    summary = np.zeros(n, dtype=bool)
    for i in (0, 1, *range(max(n - 4, 2), n)):
        others = points[2:] if i < 2 else points[:i][~summary[:i]]
        sums, counts = np.nansum(others, axis=0), np.maximum((~np.isnan(others)).sum(axis=0), 1)
        figures = (sums, sums / counts, sums / max(len(others), 1), 100 * sums / counts)
        odd = np.any([np.isclose(points[i], figure, rtol=0.02, atol=0.051) for figure in figures], axis=0)
        if len(middle) >= 4 and 0 < len(usual) <= 3:  # among plain marks, any other kind of figure stands out
            odd |= (points[i] % 0.5 > 0) | (points[i] > 2 * max(usual[-1], 1))
        odd &= ~(others == points[i]).any(axis=0)
        summary[i] = len(others) >= 4 and odd.sum() >= max(2, 0.6 * (~np.isnan(points[i])).sum())
    table.set_aside(summary, "row", " of averages or totals")


def _find_students(table: QuizTable, rows_are_known: bool) -> None:
    if not table.having(*words.IDENTITY) and (spare := table.having("")):
        j = max(spare, key=lambda j: len(set(table.rows[:, j])))
        if j == 0 or 0 in spare or len(set(table.rows[:, j])) == len(table.rows):
            table.roles[j] = "name"
    if rows_are_known or table.having("attempt") or not (columns := table.having(*words.IDENTITY)):
        return
    if len(table.rows) > 2 * len({tuple(row) for row in table.rows[:, columns]}):
        raise ValueError(
            f"the same students appear in many rows. {_name_the_columns()} "
            f"If each row is a whole attempt, give {option('rows', 'students')}."
        )

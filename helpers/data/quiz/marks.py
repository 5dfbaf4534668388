"""From the text of a mark to right, wrong or unanswered. Every layout ends here."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from helpers.data.advice import option
from helpers.data.numerals import to_numbers
from helpers.data.quiz import words
from helpers.data.quiz.quiz import counted, quoted
from helpers.data.quiz.table import QuizTable
from helpers.data.sheet import distinct, per_value, read_cells

# The state of a cell. A question that was not shown, or awaits marking, is never held against a student.
WRONG, RIGHT, PARTIAL, SKIPPED, UNMARKED = range(5)
ROUNDING = 0.0051  # Moodle rounds marks to two decimals


@dataclass
class Marks:
    """What a layout finds: a flat list of cells, each with its row in the table and its question."""

    layout: str
    questions: list[str]
    row: np.ndarray  # (cell,)
    question: np.ndarray  # (cell,) index into `questions`
    text: np.ndarray  # (cell,) the mark as written
    full: np.ndarray | None = None  # (cell,) full marks, NaN where the file does not say
    response: np.ndarray | None = None  # (cell,) what the student wrote
    newest_first: bool = False  # whether a student's attempts are listed from the last to the first

    @classmethod
    def of_grid(
        cls,
        layout: str,
        questions: list[str],
        text: np.ndarray,
        full: np.ndarray | None = None,
        response: np.ndarray | None = None,
    ) -> "Marks":
        """From a (row, question) grid of marks, with full marks by question."""
        row, question = np.indices(text.shape, dtype=np.int32).reshape(2, -1)
        full, response = None if full is None else full[question], None if response is None else response.ravel()
        return cls(layout, distinct(questions), row, question, text.ravel(), full, response)


def numbers(texts: object) -> np.ndarray:
    return to_numbers(pd.Series(texts, dtype=object, name="marks")).to_numpy()


def word(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().removeprefix("'").rstrip(".\ufe0f")


def _split(text: str) -> tuple[str, str]:
    """The points and, if the cell gives them, the full marks: `1.00 / 2`, `50%`, `TRUE`."""
    text = word(text)
    if text in words.FOR_RIGHT | words.FOR_WRONG:
        return "1" if text in words.FOR_RIGHT else "0", "1"
    if text.endswith("%"):
        return f"{text[:-1].strip()}e-2", ""
    fraction = re.fullmatch(r"(-*[\d.,]*) ?/ ?([\d.,]+)", text)
    return (fraction[1], fraction[2]) if fraction else (text, "")


def parse(text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell: its points, the full marks that it states, and whether it is a mark or a blank at all."""
    codes, values = pd.factorize(text)
    parts = np.array([_split(value) for value in values], dtype=object).reshape(-1, 2)
    points, full = numbers(parts.ravel()).reshape(-1, 2).T
    known = ~np.isnan(points) | [part in words.BLANK or part in words.UNGRADED for part in parts[:, 0]]
    return points[codes], full[codes], known[codes]


def grade(marks: Marks, table: QuizTable, full_marks: str) -> np.ndarray:
    """The state of each cell. Only full marks are right."""
    points, full, known = parse(marks.text)
    if not known.all():
        k = int(np.argmin(known))
        raise ValueError(
            f"{_cell(marks, table, k)} holds {quoted([marks.text[k]])}, which is not a mark. Use 1 or 0, points, "
            f"or a blank for unanswered. If the cells hold the students' answers, "
            f"give the right ones with {option('key')}."
        )
    if marks.full is not None:
        full = np.where(np.isnan(full), marks.full, full)
    if full_marks:
        full = np.where(np.isnan(full), _given_full_marks(full_marks, marks.questions)[marks.question], full)
    if (unstated := np.isnan(full) & ~np.isnan(points)).any():
        full = np.where(
            unstated, _highest_marks(marks, table, np.where(unstated, points, np.nan))[marks.question], full
        )

    state = np.full(len(points), WRONG, dtype=np.int8)
    state[points > 0] = PARTIAL
    state[(points > 0) & (points >= full - ROUNDING)] = RIGHT
    state[np.isnan(points)] = SKIPPED
    state[per_value(lambda text: word(text) in words.UNGRADED, marks.text, bool)] = UNMARKED
    if marks.response is not None:
        _tell_skipped_from_wrong(state, marks, table)
    if waiting := np.count_nonzero((state == UNMARKED) & (full != 0)):
        table.notes.append(
            f"Not shown to the student or not yet marked, and so never counted as wrong: {counted(waiting, 'cell')}."
        )
    state[full == 0] = UNMARKED
    for odd, what in (
        (points < 0, "below zero, counted as wrong"),
        (points > full + ROUNDING, "above full marks, counted as right"),
    ):
        if count := np.count_nonzero(odd & (state < SKIPPED)):
            table.notes.append(f"{counted(count, 'mark')} {what}.")
    return state


def _cell(marks: Marks, table: QuizTable, k: int) -> str:
    return f"row {table.numbers[marks.row[k]]}, question {quoted([marks.questions[marks.question[k]]])},"


def _given_full_marks(given: str, questions: list[str]) -> np.ndarray:
    full = numbers(given.split(","))
    if len(full) not in (1, len(questions)) or not (full >= 0).all():
        raise ValueError(f"{option('full_marks')} needs one number, or one for each of the {len(questions)} questions.")
    return np.broadcast_to(full, len(questions))


def _highest_marks(marks: Marks, table: QuizTable, points: np.ndarray) -> np.ndarray:
    """Take each question's highest mark for its full marks, unless the numbers may be something else."""
    typed = marks.layout != "Microsoft Forms export"  # by hand, or by an unknown program
    if typed and np.nanmin(points) < -max(np.nanmax(points), 1):
        raise ValueError(
            f"{_cell(marks, table, int(np.nanargmin(points)))} holds {np.nanmin(points):g}. If that means "
            f"unanswered, empty those cells. If it is a penalty, give {option('full_marks')}."
        )
    if np.nanmax(points) <= 0 or (np.nanmax(points) == 1 and (typed or not (points % 1 > 0).any())):
        return np.ones(len(marks.questions))
    top = np.zeros(len(marks.questions))
    np.fmax.at(top, marks.question, points)
    top[top == 0] = 1
    at_top = points == top[marks.question]
    second = np.zeros_like(top)
    np.fmax.at(second, marks.question[~at_top], points[~at_top])
    if typed:
        if (np.nanmin(points) >= 1 and second.any()) or (top.min() == top.max() >= 3 and second.all()):
            raise ValueError(
                f"its numbers, {np.nanmin(points):g} to {top.max():g}, could be points or the options that students "
                f"chose. For options, give the right ones with {option('key')}. "
                f"For points, give {option('full_marks')}."
            )
        alone = np.bincount(marks.question[at_top], minlength=len(top)) == 1
        stray = (top > 1) & (second == 1) & ((top > 2) | alone)  # a slip such as 11, or a code such as 9
        lowest = top.copy()
        np.fmin.at(lowest, marks.question, points)
        stray |= (lowest > 1) & (second > 0) & (np.median(top) == 1)  # an age, say, among ones and zeros
        if (stray := stray | ((second > 0) & (top >= 9 * second))).any():
            k = int(np.argmax(at_top & stray[marks.question]))
            raise ValueError(
                f"{_cell(marks, table, k)} holds {points[k]:g}, and its next highest mark is "
                f"{second[marks.question[k]]:g}. If that is a slip or means unanswered, correct or empty the cell. "
                f"If it is points, give {option('full_marks')}. If the column is no question, use {option('ignore')}."
            )
    worths = ", ".join(f"{full:g} for {counted(n, 'question')}" for full, n in Counter(top.tolist()).most_common(5))
    table.notes.append(
        "The file does not say what each question is worth, so the highest mark earned was taken as full "
        f"marks: {worths} ({option('full_marks')} sets them)."
    )
    return top


def _tell_skipped_from_wrong(state: np.ndarray, marks: Marks, table: QuizTable) -> None:
    """Some programs give 0 to a skipped question, so only the empty response tells it from a wrong one."""
    assert marks.response is not None
    empty = marks.response == ""

    def anywhere(cells: np.ndarray) -> np.ndarray:
        return np.bincount(marks.question[cells], minlength=len(marks.questions)) > 0

    textless = anywhere(empty & np.isin(state, (RIGHT, PARTIAL)))  # such as a choice among pictures
    has_text = anywhere(~empty)
    state[(state == SKIPPED) & ~empty & ~per_value(lambda text: text == "-", marks.response, bool)] = UNMARKED
    state[(state == WRONG) & empty & (has_text | ~textless)[marks.question]] = SKIPPED
    for which, reading in ((textless & ~has_text, "wrong"), (textless & has_text, "skipped")):
        if which.any():
            table.notes.append(
                f"In {quoted([marks.questions[j] for j in np.flatnonzero(which)])}, points were earned with no "
                f"answer text, as with picture options. There, no text and no points was counted as {reading}."
            )


def read_key(key: str) -> list[str] | dict[str, str]:
    """`ABCA`, `A,B,C|D,A`, or a file of two columns: question and answer."""
    if Path(key).suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx"):
        return [part.strip() for part in (key.split(",") if "," in key else key.split() if " " in key.strip() else key)]
    cells = read_cells(key)
    if len(cells.header) != 2:
        raise ValueError(f"the key {Path(key).name} needs two columns: question and answer.")
    return {question.casefold(): answer for question, answer in [cells.header, *cells.rows]}


def key_for(questions: list[str], key: list[str] | dict[str, str]) -> np.ndarray:
    if isinstance(key, dict):
        if missing := [question for question in questions if question.casefold() not in key]:
            raise ValueError(f"the key has no answer for {quoted(missing)}. Add it, or use {option('ignore')}.")
        key = [key[question.casefold()] for question in questions]
    if len(key) != len(questions):
        raise ValueError(
            f"the key has {counted(len(key), 'answer')} for {counted(len(questions), 'question')}: "
            f"{quoted(questions, 20)}. Correct the key, or leave columns out with {option('ignore')}."
        )
    return np.array(key, dtype=object)


def mark_with_key(response: np.ndarray, key: np.ndarray, table: QuizTable) -> np.ndarray:
    """The text of a mark for each response. `A|C` in the key accepts either."""

    def spelling(text: str) -> str:
        return re.sub(r"^(-?\d+)\.0+$", r"\1", word(text.strip()))

    def mark(given: str, right: str) -> str:
        if not right:
            return "ungraded"
        if spelling(given) in map(spelling, right.split("|")):
            return "1"
        return "" if spelling(given) in words.BLANK else "0"

    codes, pairs = pd.MultiIndex.from_arrays(
        [response.ravel(), np.broadcast_to(key, response.shape).ravel()]
    ).factorize()
    text = np.array([mark(*pair) for pair in pairs], dtype=object)
    if "1" not in text:
        raise ValueError("no answer matches the key. Write the key as the answers are written in the file.")
    table.notes.append("Answers were marked against the key, ignoring letter case.")
    return text[codes].reshape(response.shape)

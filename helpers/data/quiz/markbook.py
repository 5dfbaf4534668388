"""A teacher's own table, with a row for each student. No standard says which of its columns are questions."""

import re
from dataclasses import replace

import numpy as np

from helpers.data.advice import DISCREET, option, quoted
from helpers.data.quiz import margins, words
from helpers.data.quiz.layout import Fields, Layout
from helpers.data.quiz.page import Page, mostly
from helpers.data.quiz.students import FULL_NAME, find_names
from helpers.data.quiz.values import NO_MARK, SHARE, TICKS, spelling
from helpers.data.sheet import Cells, distinct


def upright(cells: Cells, rows: str) -> Cells:
    """With the students in rows, and the row that names the questions as its header."""
    grid, numbers = (
        np.vstack([np.array(cells.header, dtype=object), cells.rows[: None if rows == "questions" else 3]]),
        cells.numbers,
    )
    if rows == "questions":  # messages then count its columns as rows
        return replace(
            cells, header=["student", *grid[1:, 0]], rows=grid.T[1:], numbers=np.arange(2, grid.shape[1] + 1)
        )
    for i, row in enumerate(grid):  # a row of topics or of full marks may stand above it
        if any(words.role(text)[0] in words.IDENTITY for text in row[:4]):
            if i and mostly(list(row), lambda text: words.series([text])[0]):
                below = np.vstack([grid[:i], cells.rows[i:]])
                return replace(
                    cells, header=list(row), rows=below, numbers=np.r_[numbers[0] - 1, np.delete(numbers, i - 1)]
                )
            break
    return cells


def _or_name_the_columns() -> str:
    return f"If each row is one answer, name its columns with {option('student')}, {option('question')} and {option('correct')}."


def _styles(page: Page) -> dict[int, str]:
    """How each column that may be a question is headed: as a question, in another series, or by a sentence or a word."""
    styles = {}
    for j, pair in enumerate(words.series([page.title(j) if name else "" for j, name in enumerate(page.header)])):
        heading, role = page.header[j], page.roles[j]
        about = pair and words.role(heading.partition(pair[1])[2])[0] in ("other", "time", "total")  # Q1 comment
        if role == "included" or (not role and (words.title_and_worth(heading)[1] or words.BONUS.search(heading))):
            styles[j] = "question"
        elif pair and role in ("", "total") and not about:
            styles[j] = "series" if pair[0] else "question"
        elif not role and not about:
            styles[j] = "sentence" if "?" in heading or len(heading.split()) > 4 else "word"
        elif role in ("total", "mark", "question", "group") and {"0"} < {*page.sample(j)} <= {*"012345"}:
            styles[j] = "word"  # over small marks, “Mean” or “Sets” is a topic
    return styles


def _require_students_in_rows(page: Page, styles: dict[int, str]) -> None:
    """Read the wrong way round, the students' names would become the questions."""
    across, down = [page.header[j] for j in styles], page.sample((page.having(*words.NAMES) or [0])[0])
    says_so = (
        any(words.role(heading)[0] in words.IDENTITY for heading in page.header) or "student id" in page.given.named
    )
    people_down, taller = mostly(down, FULL_NAME.fullmatch), len(page.rows) > len(across)
    if page.roles[0] == "question" or mostly(down, lambda text: re.search(r"(?i)^q\w*\W*\d+[a-z]?$|\?$", text)):
        sure = False
    elif mostly(
        across, lambda text: words.role(re.sub(r"\d", "", text))[0] == "name" or re.search(r"@|^\d{4,}$", text)
    ):
        sure = False
    elif {*styles.values()} & {"question", "sentence"} and not mostly(across, FULL_NAME.fullmatch):
        sure = True
    elif mostly(list(styles.values()), "series".__eq__):
        sure = says_so or people_down or taller
    else:
        people_down |= page.mostly(0, r"@|\d{3}")
        sure = not mostly(across, FULL_NAME.fullmatch) and (
            says_so + people_down + (taller and not DISCREET.get()) >= 2
        )
    if not sure:
        raise ValueError(
            f"it does not say which way round it is. If each row is a student, give {option('rows', 'students')}. "
            f"If each row is a question, give {option('rows', 'questions')}. {_or_name_the_columns()}"
        )
    who = page.having(*words.IDENTITY, "group", "attempt") or [0]
    if len(page.rows) > 2 * len({tuple(row) for row in page.rows[:, who]}) and page.having(
        *words.IDENTITY
    ) + page.sample(0):
        raise ValueError(
            f"the same students appear in many rows. {_or_name_the_columns()} "
            f"If each row is a whole attempt, give {option('rows', 'students')}."
        )


def _headed_alike(styles: dict[int, str]) -> list[int]:
    """The columns that are headed as this table heads its questions. None are, if it heads them by topic."""
    by = {style: [j for j in styles if styles[j] == style] for style in ("question", "series", "sentence")}
    if len(by["question"]) >= max(len(by["sentence"]), len(by["series"]), min(3, len(styles) / 2)):
        return by["question"]
    main = max(by["series"], by["sentence"], key=len)
    return sorted(main + by["question"]) if 2 * len(main) >= len(styles) else []


def _answer_columns(page: Page, styles: dict[int, str], key_row: np.ndarray | None) -> list[int]:
    alike = _headed_alike(styles)
    between = [j for j in styles if alike and alike[0] <= j <= alike[-1] and not page.roles[j] == "name"]
    if isinstance(page.key, list):
        return next((c for c in (alike, between, list(styles)) if len(c) == len(page.key)), alike or list(styles))
    if page.key is not None:
        return [j for j in styles if j in alike or page.title(j).casefold() in page.key]
    assert key_row is not None
    return [j for j in styles if j in alike or (key_row[j] and (j in between or not alike or not key_row[j].isdigit()))]


def _sums(value: np.ndarray, suspects: list[bool]) -> list[int]:
    """Which of the suspect columns are the sum of a run of their neighbours: totals and subtotals."""
    found: list[int] = []
    value = np.nan_to_num(value[:100])
    for order in (range(len(suspects)), range(len(suspects))[::-1]):
        kept: list[int] = []
        for k in (k for k in order if k not in found):
            runs = value[:, kept[::-1][:300]].cumsum(axis=1)[:, 1:]
            adds_up = (np.abs(runs - value[:, [k]]) < 0.02).mean(axis=0) >= 0.9
            (found if suspects[k] and len(value) > 4 and value[:, k].max() > 1 and adds_up.any() else kept).append(k)
    return found


def _counted_in_total(page: Page, sure: list[int], doubtful: list[int]) -> list[int] | None:
    """Which of the doubtful columns a total includes, if some column adds up for any choice of them."""
    earned = np.nansum(page.marks(page.rows[:, sure])[0], axis=1)
    for t in page.having("total", "mark"):
        total = page.marks(page.rows[:, t])[0]
        extra, rest = np.nan_to_num(page.marks(page.rows[:, doubtful])[0])[total >= 0], (total - earned)[total >= 0]
        counts = np.linalg.lstsq(extra, rest)[0] > 0.5
        if len(rest) > 4 and (np.abs(extra @ counts - rest) < 0.02).mean() >= 0.9:
            return [j for j, counted in zip(doubtful, counts, strict=True) if counted]
    return None


def _mark_columns(page: Page, styles: dict[int, str], full_row: np.ndarray | None) -> list[int]:
    value, kind = page.marks(page.rows[:300, list(styles)])
    is_marks = (kind == NO_MARK).sum(axis=0) <= (~np.isnan(value)).sum(axis=0)
    text = [j for j, marks in zip(styles, is_marks, strict=True) if not marks]
    if any(styles[j] == "question" for j in text) or len(text) > max(2, is_marks.sum()):
        raise ValueError(
            f"{page.name([j for j in text if styles[j] == 'question'] or text)} may hold answers, and the file does not say "
            f"which are right. Give the key, as in {option('key', 'B,A,D')}, or the name of its row. "
            f"If a column is no question, give it to {option('ignore')}."
        )
    is_marks &= ~np.isnan(value).all(axis=0) | [style == "question" for style in styles.values()]
    columns, value, kind = (
        [j for j, marks in zip(styles, is_marks, strict=True) if marks],
        value[:, is_marks],
        kind[:, is_marks],
    )
    numbered = words.series(page.header)
    totals = [columns[k] for k in _sums(value, [not numbered[j] and page.roles[j] != "included" for j in columns])]
    page.assign(totals, "total")
    if len(columns := [j for j in columns if j not in totals]) < 2:
        return columns
    value, kind = page.marks(page.rows[:300, columns])
    top, low, in_words = (
        np.fmax.reduce(value, initial=0),
        np.fmin.reduce(value, initial=np.inf),
        (kind == SHARE).any(axis=0),
    )
    on_scale = (top <= max(5, 3 * np.median(top))) & ((low <= max(1, np.median(low))) | (top <= np.median(top)))
    sure = alike = _headed_alike({j: styles[j] for j in columns})
    if not alike:  # among topics, an acronym or another way of writing marks stands out
        acronym = np.array([page.header[j].isupper() for j in columns])
        usual = on_scale & (in_words == (in_words.mean() > 0.5)) & (~acronym | (acronym.mean() > 0.5))
        sure = [j for j, like in zip(columns, usual, strict=True) if like or styles[j] == "question"]
    sure = [j for j in columns if j in sure or (full_row is not None and page.marks(full_row[[j]])[0] > 0)]
    if not (doubtful := [j for j in columns if j not in sure]):
        return sure
    if (settled := _counted_in_total(page, sure, doubtful)) is not None:
        return sorted(sure + settled)
    possible = [j for j in doubtful if on_scale[columns.index(j)]]
    between = [j for j in doubtful if alike and alike[0] < j < alike[-1]]
    by_number = alike and mostly([styles[j] for j in alike], "sentence".__ne__)
    if unclear := [j for j in possible if j not in between and (styles[j] == "series" or not by_number)]:
        raise ValueError(
            f"it has no total to tell whether these are questions: {page.name(unclear)}. "
            f"Give each to {option('include')} if it is one, and to {option('ignore')} if not."
        )
    if between:
        page.notes.append(f"Also read as a question: {page.name(between)} ({option('ignore')} leaves a column out).")
    return sorted(sure + between)


def _holds_answers(page: Page, styles: dict[int, str], key_row: np.ndarray) -> bool:
    """A key may also stand above marks, for the teacher's own reference."""
    keyed = [j for j in styles if key_row[j]]
    found = [spelling(key_row[j]) in map(spelling, page.sample(j)) for j in keyed]
    return 2 * sum(found) > len(found) or (page.marks(page.rows[:300, keyed])[1] == NO_MARK).mean() > 0.5


def _mark_book(page: Page) -> Fields:
    if page.given.named.keys() & {"question", "mark"}:
        raise ValueError(
            f"{option('question')} and {option('correct')} are for a row for each answer, and it needs both."
        )
    if len(page.header) > 3 and {*page.header[1:]} <= {"0", "1", ""}:
        raise ValueError("its first row holds marks. Add a header row that names the questions.")
    key_row, full_row = margins.take_rows(page)
    find_names(page, [j for j, style in _styles(page).items() if style == "word"])
    styles = _styles(page)
    if not page.having(*words.IDENTITY) and styles.get(0) == "word" and not {*page.sample(0)} <= {"0", "1"}:
        page.roles[0] = "name"
        del styles[0]
    if not page.given.rows:
        _require_students_in_rows(page, styles)
    if key_row is not None and page.key is None and not _holds_answers(page, styles, key_row):
        page.notes.append("The key was not needed, as the cells are marks.")
        key_row = None
    if keyed := key_row is not None or page.key is not None:
        columns = _answer_columns(page, styles, key_row)
    else:
        columns = _mark_columns(page, styles, full_row)
    if len(columns) < 2:
        raise ValueError(
            f"fewer than two of its columns ({quoted(page.header, 12)}) hold marks such as 1 and 0. If they hold the "
            f"students' answers, give the right ones with {option('key')}. {_or_name_the_columns()}"
        )
    if not keyed:
        if page.test(columns, TICKS.__contains__).any():
            page.rows[:, columns] = np.where(np.isin(page.rows[:, columns], ("x", "X")), "✗", page.rows[:, columns])
        found = margins.drop_unlabelled_rows(page, columns)
        full_row = found if full_row is None else full_row
    if full_row is not None:
        page.header = [
            f"{name} /{full_row[j]}" if page.roles[j] == "total" and full_row[j] else name
            for j, name in enumerate(page.header)
        ]
    out_of = [(full_row is not None and full_row[j]) or words.title_and_worth(page.header[j])[1] for j in columns]
    fields: Fields = {"question": distinct([page.title(j) for j in columns]), "out_of": out_of}
    fields["response" if keyed else "mark"] = columns
    return fields | ({"key": list(key_row[columns])} if key_row is not None else {})


MARK_BOOK = Layout("wide table", _mark_book, plain=True)

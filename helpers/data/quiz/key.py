"""The answer key: as the user gives it, and used to mark responses."""

import pandas as pd

from helpers.data.advice import option, quoted
from helpers.data.paths import KEY_FILES
from helpers.data.quiz import words
from helpers.data.quiz.layout import Layout, categories
from helpers.data.quiz.page import Page
from helpers.data.quiz.quiz import counted
from helpers.data.quiz.values import canonical, not_given, teachers_note
from helpers.data.sheet import read_cells

_OPTIONS, _CODES = {*"1234567abcdefghtv"}, {"0", "8", "9", "99", "999", "-1", "-9", "-99"}  # these often mean no answer


def read_key(page: Page) -> list[str] | dict[str, str] | None:
    """`ABCA`, `A,B,C|D,A`, or a file. None where there is none, or it names a row or a column of the page."""
    key = page.given.key.strip()
    if not key or (len(key) > 1 and (page.headed([key]) or page.named([key]).any())):
        page.assign(page.headed([key]), "key")
        return None
    if not key.lower().endswith(KEY_FILES):
        return [part.strip() for part in (key.split(",") if "," in key else key.split() if " " in key else key)]
    grid = read_cells(key, headed=False).rows
    grid = grid.T if len(grid) == 1 or grid.shape[1] > 2 else grid
    if grid.shape[1] > 2:
        raise ValueError("a key's file needs one row or column of answers, and may have one of questions beside it.")
    if grid.shape[1] == 2:
        return {question.casefold(): answer for question, answer in grid}
    return list(grid[int(words.role(grid[0, 0])[0] in ("key", "response")) :, 0])


def _keys_for(items: pd.DataFrame, key: list[str] | dict[str, str], in_order: bool) -> list[str]:
    """Each question's right answer. `in_order` is whether the questions stand in the quiz's order."""
    if isinstance(key, dict):
        by_number = {pair[1]: key[name] for name, pair in zip(key, words.series(list(key)), strict=True) if pair}
        found = {label: key.get(label.casefold(), by_number.get(number)) for label, number in items["number"].items()}
        if lacking := [label for label in found if found[label] is None]:
            raise ValueError(f"the key has no answer for {quoted(lacking)}. Add it, or use {option('ignore')}.")
        return list(map(str, found.values()))
    if len(key) not in (1, len(items)):
        raise ValueError(
            f"the key has {counted(len(key), 'answer')} for {len(items):,} questions: {quoted(items.index, 20)}. "
            f"Correct the key, or choose the columns with {option('ignore')} and {option('include')}."
        )
    if len(key) == 1 or in_order:
        return key * (len(items) // len(key))
    if not items["number"].str.isdecimal().all():
        raise ValueError(
            f"it does not give the questions' order. Give {option('key')} a file of questions and answers."
        )
    return [key[int(rank) - 1] for rank in items["number"].astype(float).rank()]


def accepted(key: str) -> list[str]:
    """`A|C` accepts either."""
    return [part.strip() for part in key.split("|")] if all(key.split("|")) else [key]


def _mark(given: str, key: str, by_hand: bool) -> str:
    """In a table kept `by_hand`, a cell may be a note such as `abs`. A program writes `-` for an essay's key."""
    if not key or (key == "-" and not by_hand):
        return "ungraded"
    if canonical(given) in map(canonical, accepted(key)):
        return "right"
    return "" if not_given(given) else given if by_hand and teachers_note(given) else "wrong"


def marked_by_key(table: pd.DataFrame, items: pd.DataFrame, page: Page, layout: Layout) -> pd.DataFrame:
    """Fill in each `mark`, from the user's key or the file's."""
    if page.key is not None:
        whole_paper = table["student"][: len(items)].nunique() == 1 and (items["number"] == "").all()
        keys = _keys_for(items, page.key, in_order=not layout.long or whole_paper)
        table = table.assign(key=categories(keys)[table["question"].cat.codes.to_numpy()])
    if (table["key"] == "").all():
        marks_instead = f" If they are marks, name their column with {option('correct')}." * layout.long
        raise ValueError(f"it holds answers. Give the right ones, as in {option('key', 'B,A,D')}.{marks_instead}")
    groups = table.groupby(["response", "key"], sort=False)
    marks = {(given, key): _mark(given, key, layout.plain) for given, key in groups.size().index}
    wrong = {canonical(given) for (given, _), mark in marks.items() if mark == "wrong"}
    if "right" not in marks.values():
        raise ValueError(
            f"no answer matches the key. Write {option('key')} as the answers are: {quoted(sorted(wrong), 4)}."
        )
    if {canonical(key) for _, key in marks} <= _OPTIONS and len(stray := wrong - _OPTIONS) == 1 and stray <= _CODES:
        raise ValueError(
            f"{quoted(stray)} is unlike the other answers. If it means unanswered, give {option('missing', *stray)}, "
            f"and add {option('skipped', 'wrong')} to count that as wrong."
        )
    page.notes.append("Answers were marked against the key, ignoring letter case and spacing.")
    return table.assign(mark=categories(list(marks.values()))[groups.ngroup().to_numpy()])
